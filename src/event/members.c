#include "event/members.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>

#include "base/entries.h"
#include "base/memory.h"
#include "event/idmap.h"
#include "event/names.h"
#include "event/tracepoints.h"

enum {
    ENTRY_MAX_BYTES = 2048,
    GROUP_MAX_EVENTS = 32,
    PATTERN_MAX_EVENTS = 1024,
};

const char *member_take_label(const char *member, char **label)
{
    size_t length = strcspn(member, "=:/{");
    const char *start = name_after(member, CUSTOM_PREFIX ".");

    *label = NULL;
    if (length == 0 || member[length] != '=')
        return member;
    start = start != NULL ? start : member;
    *label = mem_strndup(start, length - (size_t)(start - member));
    return member + length + 1;
}

/* The length of the SYSTEM:EVENT that `text` begins with, if that has a wildcard; else 0. */
static size_t pattern_length(const char *text)
{
    size_t system = strcspn(text, ":=/");
    size_t length = text[system] == ':' ? system + 1 + strcspn(text + system + 1, ":") : 0;

    return strcspn(text, "*?[") < length ? length : 0;
}

static int add_matches(const char *text, size_t length, struct list *members, struct reason *why)
{
    struct reason cause;
    size_t before = members->count;

    if (tracepoints_load(&cause) < 0)
        return reason_set(why, PM_ERR_BADSTORE, "a pattern stands for tracepoints: %s", cause.text);

    char *pattern = mem_strndup(text, length);

    for (size_t i = 0; i < tracepoints_all()->count; i++) {
        const struct tracepoint *tracepoint = tracepoints_all()->items[i];

        if (fnmatch(pattern, tracepoint->source, FNM_CASEFOLD) == 0)
            list_append(members, mem_printf("%s%s", tracepoint->source, text + length));
    }
    free(pattern);
    if (members->count == before)
        return reason_set(why, PM_ERR_BADSTORE, "no tracepoint fits \"%.80s\"", text);
    if (members->count - before > PATTERN_MAX_EVENTS)
        return reason_set(why, PM_ERR_BADSTORE, "%zu tracepoints fit \"%.80s\"; the limit is %d",
                          members->count - before, text, PATTERN_MAX_EVENTS);
    return 0;
}

static int add_member(const char *text, struct list *members, struct reason *why)
{
    if (pattern_length(text) > 0)
        return add_matches(text, pattern_length(text), members, why);
    list_append(members, mem_strdup(text));
    return 0;
}

/* "{A,B}", and qualifiers for all of them after it. */
static int add_group(const char *text, struct list *members, struct reason *why)
{
    const char *close = strchr(text, '}');

    if (close == NULL || (close[1] != '\0' && close[1] != ':'))
        return reason_set(why, PM_ERR_BADSTORE, "a group is {A,B}, or {A,B}:QUALIFIERS");

    struct list parts = {0};
    char *inside = mem_strndup(text + 1, (size_t)(close - text) - 1);
    int error = entries_split(inside, ENTRY_EVENTS, &parts, why);

    for (size_t i = 0; error >= 0 && i < parts.count && members->count <= GROUP_MAX_EVENTS; i++) {
        char *member = mem_printf("%s%s", (const char *)parts.items[i], close + 1);

        error = add_member(member, members, why);
        free(member);
    }
    if (error >= 0 && (members->count == 0 || members->count > GROUP_MAX_EVENTS))
        error = reason_set(why, PM_ERR_BADSTORE, "a group holds 1 to %d events", GROUP_MAX_EVENTS);
    list_free_items(&parts);
    free(inside);
    return error < 0 ? error : 0;
}

int members_of(const char *entry, struct list *members, struct reason *why)
{
    if (strlen(entry) > ENTRY_MAX_BYTES)
        return reason_set(why, PM_ERR_BADSTORE, "an entry has at most %d bytes", ENTRY_MAX_BYTES);

    /* Definitions go into the id map, one to a line, and into help text. */
    for (const char *c = entry; *c != '\0'; c++) {
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            return reason_set(why, PM_ERR_BADSTORE, "no event has the byte \\%03o in its name",
                              (unsigned char)*c);
    }
    if (*entry == '{')
        return add_group(entry, members, why);
    if (strchr(entry, '{') != NULL)
        return reason_set(why, PM_ERR_BADSTORE,
                          "a group has no name and stands alone; name its events: {a=A,b=B}");
    return add_member(entry, members, why);
}
