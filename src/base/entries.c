#include "base/entries.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/memory.h"

static const char separators[] = " \t\r\n\v\f,";

/* Copies the entry at `*text` to `entry` and moves past it.  Returns what is amiss, or NULL. */
static const char *take_entry(const char **text, enum entry_syntax syntax, char *entry)
{
    const char *in = *text;
    char quote = '\0';
    bool slash = false;
    size_t braces = 0;

    for (; *in != '\0'; in++) {
        if (quote != '\0') {
            if (*in == quote)
                quote = '\0';
            else
                *entry++ = *in;
            continue;
        }
        if (*in == '"' || *in == '\'') {
            quote = *in;
            continue;
        }
        if (!slash && braces == 0 && strchr(separators, *in) != NULL)
            break;
        *entry++ = *in;
        if (syntax != ENTRY_EVENTS)
            continue;
        if (*in == '}' && braces == 0)
            return "has a } without its {";
        slash ^= *in == '/';
        braces += *in == '{';
        braces -= *in == '}';
    }
    *entry = '\0';
    *text = in;
    if (quote != '\0')
        return "has a quote that is not closed";
    if (slash)
        return "has a / that is not closed; write PMU/TERMS/";
    return braces > 0 ? "has a { that is not closed" : NULL;
}

int entries_split(const char *text, enum entry_syntax syntax, struct list *entries,
                  struct reason *why)
{
    size_t length = strlen(text);
    size_t before = entries->count;
    int error = 0;

    if (length > ENTRIES_MAX_BYTES)
        return reason_set(why, PM_ERR_BADSTORE, "the list has %zu bytes; the limit is %d", length,
                          ENTRIES_MAX_BYTES);

    char *entry = mem_alloc(length + 1, 1);

    while (error == 0 && *(text += strspn(text, separators)) != '\0') {
        const char *start = text;
        const char *fault = take_entry(&text, syntax, entry);

        if (fault != NULL)
            error = reason_set(why, PM_ERR_BADSTORE, "%.80s %s", start, fault);
        else if (entry[0] != '\0' && entries->count - before == ENTRIES_MAX_COUNT)
            error = reason_set(why, PM_ERR_BADSTORE, "the list has more than %d entries",
                               ENTRIES_MAX_COUNT);
        else if (entry[0] != '\0')
            list_append(entries, mem_strdup(entry));
    }
    free(entry);
    while (error < 0 && entries->count > before)
        free(entries->items[--entries->count]);
    return error;
}
