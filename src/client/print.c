#include "client/print.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);

    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;

    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

void print_plain(FILE *out, const char *text)
{
    while (*text != '\0') {
        uint32_t code;
        size_t length = decode(text, &code);

        if (length == 0 || is_control(code)) {
            fprintf(out, "\\%03o", (unsigned char)*text++);
        } else {
            fwrite(text, 1, length, out);
            text += length;
        }
    }
}

void print_json_string(FILE *out, const char *text)
{
    if (text == NULL) {
        fputs("null", out);
        return;
    }
    fputc('"', out);
    while (*text != '\0') {
        uint32_t code;
        size_t length = decode(text, &code);

        if (length == 0)
            fputs("\\ufffd", out);
        else if (is_control(code))
            fprintf(out, "\\u%04x", code);
        else if (code == '"' || code == '\\')
            fprintf(out, "\\%c", *text);
        else
            fwrite(text, 1, length, out);
        text += length > 0 ? length : 1;
    }
    fputc('"', out);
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
        for (; rate >= 999.995 && prefix + 1 < LENGTH(prefixes); prefix++)
            rate /= 1000;
    if (prefix > 0)
        snprintf(figure.text, sizeof figure.text, "%.2f%s", rate, prefixes[prefix]);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f", rate > 0 && rate < 10 ? 2 : 0, rate);
    return figure;
}

size_t note_number(struct words *notes, const char *reason)
{
    size_t index = words_find(notes, reason);

    if (index == notes->count)
        words_add(notes, reason, strlen(reason));
    return index + 1;
}

struct figure figure_missing(struct words *notes, const char *reason)
{
    struct figure figure;

    snprintf(figure.text, sizeof figure.text, "- [%zu]", note_number(notes, reason));
    return figure;
}

void print_notes(FILE *out, const struct words *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        fprintf(out, "[%zu] ", i + 1);
        print_plain(out, notes->items[i]);
        fputc('\n', out);
    }
}
