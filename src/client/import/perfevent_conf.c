#include "client/import/perfevent_conf.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/words.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
    struct list *sections;
    int line;
    int alternative;
    struct reason *why;
};

static bool is_made_of(const char *text, const char *characters)
{
    return *text != '\0' && text[strspn(text, characters)] == '\0';
}

static int read_heading(struct parser *parser, char *text)
{
    char *end = strchr(text, ']');
    struct section *section = mem_alloc(1, sizeof *section);

    section->line = parser->line;
    parser->alternative = 0;
    list_append(parser->sections, section);
    if (end == NULL || end[1 + strspn(end + 1, BLANKS)] != '\0')
        return reason_set(parser->why, -EINVAL,
                          "a section's heading is [NAME ...], alone on its line");
    *end = '\0';
    words_split(&section->names, text + 1, BLANKS "\"");
    if (section->names.count == 0)
        return reason_set(parser->why, -EINVAL, "the section has no name");

    char *first = section->names.items[0];
    char *derived = strstr(first, ":derived");

    if (derived != NULL)
        *derived = '\0';
    section->kind = derived != NULL                 ? SECTION_DERIVED
                    : strcmp(first, "dynamic") == 0 ? SECTION_DYNAMIC
                                                    : SECTION_OF_PMUS;
    return 0;
}

/* The parameters of POWER's hv_24x7 and hv_gpci events. */
static bool take_term(struct setting *setting, const char *word)
{
    static const char *const terms[] = {
        "chip:",         "domain:",     "core:",           "lpar:", "phys_processor_idx:",
        "partition_id:", "hw_chip_id:", "sibling_part_id:"};

    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        size_t length = strlen(terms[i]);

        if (strncmp(word, terms[i], length) == 0 && is_made_of(word + length, DIGITS)) {
            buffer_printf(&setting->terms, ",%.*s=%s", (int)length - 1, word, word + length);
            return true;
        }
    }
    return false;
}

static bool take_option(struct setting *setting, const char *word)
{
    static const char *const placings[] = {"cpu", "", "cpu_rr", "node", "node_rr"};
    static const char raw[] = "rawcode=0x";
    char *end = NULL;
    double number = strtod(word, &end);

    for (enum placing placing = 0; placing < COUNT_OF(placings); placing++) {
        if (strcmp(word, placings[placing]) == 0) {
            setting->placing = placing;
            return true;
        }
    }
    if (is_made_of(word, DIGITS) && number < CPU_LIMIT) {
        setting->placing = ON_ONE_CPU;
        setting->cpu = (int)number;
    } else if (*end == '\0' && strchr(word, '.') != NULL && isfinite(number) && number >= 0) {
        setting->scale = number;
    } else if (strcmp(word, "perf_scale") == 0) {
        setting->takes_kernels_scale = true;
    } else if (text_after(word, raw) != NULL && setting->raw_code == NULL &&
               is_made_of(word + strlen(raw), DIGITS "abcdefABCDEF")) {
        setting->raw_code = mem_strdup(word + strlen(raw));
    } else {
        return take_term(setting, word);
    }
    return true;
}

static int read_setting(struct parser *parser, const char *text)
{
    struct section *section = parser->sections->items[parser->sections->count - 1];
    struct setting *setting = mem_alloc(1, sizeof *setting);
    struct list words = {0};
    int error = 0;

    words_split(&words, text, BLANKS);
    *setting = (struct setting){parser->line, mem_strdup(words.items[0]), .scale = 1,
                                .alternative = parser->alternative};
    list_append(&section->settings, setting);
    for (const char *at = text; *at != '\0' && error == 0; at++)
        if (!isprint((unsigned char)*at) && *at != '\t')
            error = reason_set(parser->why, -EINVAL, "no event or option has the byte \\%03o in it",
                               (unsigned char)*at);
    if (error == 0 && !isalpha((unsigned char)*text))
        error = reason_set(parser->why, -EINVAL, "\"%.60s\" is not the name of an event",
                           setting->name);
    for (size_t i = 1; i < words.count && error == 0; i++)
        if (!take_option(setting, words.items[i]))
            error = reason_set(
                parser->why, -EINVAL, "\"%.60s\" is not an option; %s", (char *)words.items[i],
                *(char *)words.items[i] == '='
                    ? "a perfevent.conf has an event on each line, and no KEY = VALUE"
                    : "there are cpu, cpu_rr, node, node_rr, a CPU's number, a scale such "
                      "as 0.5, perf_scale, rawcode=0xN, and chip:N and its like");
    list_free_items(&words);
    return error;
}

/* A # within a word is part of it. */
static int read_line(struct parser *parser, char *text)
{
    text += strspn(text, BLANKS);

    char *comment = strchrnul(text, '#');

    while (comment > text && *comment != '\0' && strchr(BLANKS "]", comment[-1]) == NULL)
        comment = strchrnul(comment + 1, '#');
    *comment = '\0';
    if (*text == '\0')
        return 0;
    if (*text == '[')
        return read_heading(parser, text);
    if (parser->sections->count == 0)
        return reason_set(parser->why, -EINVAL,
                          "\"%.40s\" stands before any [section], so this is no perfevent.conf",
                          text);
    if (strncmp(text, "||", 2) != 0)
        return read_setting(parser, text);
    parser->alternative++;
    return text[2 + strspn(text + 2, BLANKS)] == '\0'
               ? 0
               : reason_set(parser->why, -EINVAL, "|| stands alone on its line");
}

int perfevent_parse(char *text, size_t length, struct list *sections, int *line, struct reason *why)
{
    struct parser parser = {sections, .why = why};
    int error = 0;

    *line = 1;
    if (strlen(text) != length)
        return reason_set(why, -EINVAL,
                          "a NUL byte: the file is UTF-16, or not text; save it as UTF-8");
    if (text_after(text, BYTE_ORDER_MARK) != NULL)
        text += strlen(BYTE_ORDER_MARK);
    while (error == 0 && *text != '\0') {
        size_t size = strcspn(text, "\r\n");
        char *copy = mem_strndup(text, size);

        *line = ++parser.line;
        error = read_line(&parser, copy);
        free(copy);
        text += size;
        text += *text == '\r';
        text += *text == '\n';
    }
    if (error == 0 && sections->count == 0)
        return reason_set(why, -EINVAL, "it has no [section], so this is no perfevent.conf");
    return error;
}

void perfevent_free(struct list *sections)
{
    for (size_t i = 0; i < sections->count; i++) {
        struct section *section = sections->items[i];

        for (size_t k = 0; k < section->settings.count; k++) {
            struct setting *setting = section->settings.items[k];

            free(setting->name);
            free(setting->raw_code);
            free(setting->terms.text);
        }
        list_free_items(&section->settings);
        list_free_items(&section->names);
    }
    list_free_items(sections);
}
