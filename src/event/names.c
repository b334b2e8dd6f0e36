#include "event/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_legal(char c)
{
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_';
}

bool name_is_legal(const char *component)
{
    if (!is_letter(*component))
        return false;
    while (is_legal(*component))
        component++;
    return *component == '\0';
}

char *name_make_legal(const char *text)
{
    char *name = mem_printf("%s%s", is_letter(*text) ? "" : "N", text);

    for (char *c = name; *c != '\0'; c++) {
        if (!is_legal(*c))
            *c = '_';
    }
    return name;
}

char *name_make_legal_path(const char *text)
{
    struct buffer legal = {0};
    char *copy = mem_strdup(text);

    buffer_printf(&legal, "%s", "");
    for (char *rest = copy, *word; (word = strsep(&rest, ".")) != NULL;) {
        char *component = name_make_legal(word);

        if (*word != '\0')
            buffer_printf(&legal, "%s%s", legal.length > 0 ? "." : "", component);
        free(component);
    }
    free(copy);
    return legal.text;
}

/* Letter case does not tell names apart, since people may type them in any. */
static bool is_taken(const char *name, char *const *spellings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (spellings[i] != NULL && strcasecmp(spellings[i], name) == 0)
            return true;
    }
    return false;
}

void names_spell(const char *const *originals, size_t count, char **spellings)
{
    for (size_t i = 0; i < count; i++) {
        bool keeps = name_is_legal(originals[i]) && !is_taken(originals[i], spellings, i);

        spellings[i] = keeps ? mem_strdup(originals[i]) : NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (spellings[i] != NULL)
            continue;

        char *stem = name_make_legal(originals[i]);
        char *name = mem_strdup(stem);

        for (unsigned alt = 1; is_taken(name, spellings, count); alt++) {
            free(name);
            name = alt == 1 ? mem_printf("%s_ALT", stem) : mem_printf("%s_ALT%u", stem, alt);
        }
        spellings[i] = name;
        free(stem);
    }
}

char *name_in_small_letters(const char *text)
{
    char *small = mem_strdup(text);

    for (char *c = small; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    return small;
}

bool name_within(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(name, prefix, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

const char *name_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

static int fold(char c, bool loosely)
{
    if (c == '.' || c == ':')
        return loosely ? '_' : '.';
    return c == '-' ? '_' : toupper((unsigned char)c);
}

static bool matches(const char *a, const char *b, bool loosely)
{
    for (; *a != '\0' && fold(*a, loosely) == fold(*b, loosely); a++)
        b++;
    return *a == '\0' && *b == '\0';
}

bool name_matches(const char *typed, const char *name)
{
    return matches(typed, name, false);
}

bool name_matches_loosely(const char *typed, const char *name)
{
    return matches(typed, name, true);
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* The edits between two names, or anything above `limit` as soon as it is clear that it is. */
static unsigned distance(const char *a, const char *b, unsigned limit)
{
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    unsigned row[NEAREST_BYTES];

    if (b_length >= NEAREST_BYTES || a_length > b_length + limit || b_length > a_length + limit)
        return limit + 1;
    for (size_t j = 0; j <= b_length; j++)
        row[j] = (unsigned)j;
    for (size_t i = 0; i < a_length; i++) {
        unsigned diagonal = row[0]++;
        unsigned best = row[0];
        int letter = fold(a[i], true);

        for (size_t j = 1; j <= b_length; j++) {
            unsigned changed = diagonal + (letter != fold(b[j - 1], true));

            diagonal = row[j];
            row[j] = least(changed, least(row[j], row[j - 1]) + 1);
            best = least(best, row[j]);
        }
        if (best > limit)
            return best;
    }
    return row[b_length];
}

void nearest_offer(struct nearest *nearest, const char *spelling, const char *name)
{
    unsigned limit = least(3, 1 + (unsigned)strnlen(nearest->typed, NEAREST_BYTES) / 5);
    unsigned edits = distance(nearest->typed, spelling, limit);
    size_t place = 0;

    if (edits > limit || strlen(name) >= NEAREST_BYTES)
        return;
    for (size_t i = 0; i < nearest->count; i++) {
        if (strcmp(nearest->names[i], name) == 0)
            return;
        place += nearest->distances[i] <= edits;
    }
    if (place == NEAREST_COUNT)
        return;
    if (nearest->count < NEAREST_COUNT)
        nearest->count++;
    for (size_t i = nearest->count - 1; i > place; i--) {
        nearest->distances[i] = nearest->distances[i - 1];
        memcpy(nearest->names[i], nearest->names[i - 1], NEAREST_BYTES);
    }
    nearest->distances[place] = edits;
    (void)snprintf(nearest->names[place], NEAREST_BYTES, "%s", name);
}

const char *nearest_hint(struct nearest *nearest)
{
    struct buffer hint = {0};

    if (nearest->count == 0)
        return "";
    /* Beside a name that differs only in its marks, others would mislead. */
    while (nearest->distances[0] == 0 && nearest->distances[nearest->count - 1] > 0)
        nearest->count--;
    buffer_printf(&hint, "; did you mean %s", nearest->names[0]);
    for (size_t i = 1; i < nearest->count; i++)
        buffer_printf(&hint, "%s%s", i + 1 < nearest->count ? ", " : " or ", nearest->names[i]);
    (void)snprintf(nearest->hint, sizeof(nearest->hint), "%s?", hint.text);
    free(hint.text);
    return nearest->hint;
}
