#include "client/print.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/context.h"
#include "client/words.h"

void print_plain(FILE *out, const char *text)
{
    char *escaped = text_escaped(text, "");

    fputs(escaped, out);
    free(escaped);
}

void print_json_string(FILE *out, const char *text)
{
    if (text == NULL) {
        fputs("null", out);
        return;
    }

    /* Walks both together: `escaped` has \ooo for each byte of `text` that JSON cannot hold. */
    char *escaped = text_escaped(text, "\"\\");
    const unsigned char *in = (const unsigned char *)text;

    fputc('"', out);
    for (const char *at = escaped; *at != '\0'; at += *at == '\\' ? 4 : 1, in++) {
        if (*at != '\\') {
            fputc(*in, out);
        } else if (*in == '"' || *in == '\\') {
            fprintf(out, "\\%c", *in);
        } else if (*in == 0xc2 && in[1] >= 0x80 && in[1] < 0xa0) {
            fprintf(out, "\\u%04x", *++in); /* a C1 control, which takes two bytes */
            at += 4;
        } else {
            fprintf(out, "\\u%04x", *in < 0x80 ? *in : 0xfffdU);
        }
    }
    fputc('"', out);
    free(escaped);
}

void print_amount(FILE *out, long double amount)
{
    bool whole = amount >= 0 && amount < 0x1p64L && amount == (long double)(uint64_t)amount;

    fprintf(out, whole ? "%.0Lf" : "%.9Lg", amount);
}

struct figure figure_time(double time)
{
    struct figure figure = {""};
    time_t seconds = (time_t)time;
    struct tm local;

    strftime(figure.text, sizeof figure.text, "%Y-%m-%d %H:%M:%S", pmLocaltime(&seconds, &local));
    return figure;
}

struct figure figure_grouped(long double count)
{
    struct figure figure = {""};
    char digits[28];
    size_t used = 0;

    snprintf(digits, sizeof digits, "%.0Lf", count);
    for (size_t i = 0, length = strlen(digits); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            figure.text[used++] = ',';
        figure.text[used++] = digits[i];
    }
    return figure;
}

struct figure figure_short(double rate)
{
    static const char *const prefixes[] = {"", "K", "M", "G", "T", "P"};
    struct figure figure;
    size_t prefix = 0;

    /* Up to five digits fit as they are. */
    if (rate >= 99999.5)
        for (; rate >= 999.995 && prefix + 1 < COUNT_OF(prefixes); prefix++)
            rate /= 1000;
    if (prefix > 0)
        snprintf(figure.text, sizeof figure.text, "%.2f%s", rate, prefixes[prefix]);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f", rate > 0 && rate < 10 ? 2 : 0, rate);
    return figure;
}

size_t note_number(struct list *notes, const char *reason)
{
    size_t index = list_find_text(notes, reason);

    if (index == notes->count)
        list_append(notes, mem_strdup(reason));
    return index + 1;
}

struct figure figure_missing(struct list *notes, const char *reason)
{
    struct figure figure;

    snprintf(figure.text, sizeof figure.text, "- [%zu]", note_number(notes, reason));
    return figure;
}

void print_notes(FILE *out, const struct list *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        fprintf(out, "[%zu] ", i + 1);
        print_plain(out, notes->items[i]);
        fputc('\n', out);
    }
}
