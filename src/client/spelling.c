#include "client/spelling.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/entries.h"
#include "base/memory.h"
#include "client/words.h"
#include "event/generic.h"
#include "event/ids.h"
#include "event/names.h"
#include "event/qualifiers.h"

void spelling_split(struct list *entries, const char *list)
{
    struct list parts = {0};

    /* "msr/tsc" lacks its last slash, but names an event all the same. */
    if (entries_split(list, ENTRY_EVENTS, &parts, NULL) < 0) {
        list_free_items(&parts);
        words_split(&parts, list, ", \t\n");
    }
    for (size_t i = 0; i < parts.count; i++)
        list_append(entries, parts.items[i]);
    list_clear(&parts);
}

static bool skip(const char **text, const char *prefix)
{
    const char *rest = name_after(*text, prefix);

    if (rest != NULL)
        *text = rest;
    return rest != NULL;
}

/* Cuts the qualifiers off the end of `name` that only choose a mode.  No metric has any other. */
static enum mode cut_mode(char *name)
{
    struct qualifiers taken = {0};
    uint32_t exclude = 0;

    for (size_t at = strlen(name); at-- > 1;) {
        if (name[at] != ':' && name[at] != '/')
            continue;

        struct qualifiers trial = taken;
        uint32_t excluded = 0;

        if (qualifiers_take(&trial, name + at + 1, NULL) <= 0 || trial.has_cpus ||
            ((trial.on | trial.off) & ~(uint32_t)(EXCLUDE_USER | EXCLUDE_KERNEL)) != 0 ||
            qualifiers_exclusions(&trial, &excluded, NULL) < 0)
            break;
        taken = trial;
        exclude = excluded;
        name[name[at] == ':' ? at : at + 1] = '\0';
    }
    if (exclude == 0)
        return MODE_ALL;
    return (exclude & EXCLUDE_KERNEL) != 0 ? MODE_USER : MODE_KERNEL;
}

char *spelling_strip(const char *entry, enum mode *mode)
{
    static const char *const scopes[] = {"papi.proc.",      "papi.cgroup.",    "papi.system.",
                                         "papi.percpu.",    "papi.pernode.",   "papi.perprocess.",
                                         "papi.perthread.", "papi.percommand."};

    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        if (skip(&entry, scopes[i]))
            break;
    /* Only the prefix or the suffixes give a mode: with both, the entry is left to be unknown. */
    for (*mode = MODE_USER; *mode < MODE_COUNT; ++*mode)
        if (skip(&entry, mode_prefix(*mode)))
            return mem_strdup(entry);

    char *name = mem_strdup(entry);

    *mode = cut_mode(name);
    return name;
}

/* Equal but for letter case and the marks between words. */
static bool same_letters(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, "-_.");
        other += strspn(other, "-_.");
        if (tolower((unsigned char)*one) != tolower((unsigned char)*other))
            return false;
        if (*one == '\0')
            return true;
    }
}

/* True if there was a prefix that only generic events have. */
static bool skip_generic(const char **text)
{
    bool perf = skip(text, "perf::") || skip(text, "perf.");

    return skip(text, "PERF_COUNT_HW_") || skip(text, "PERF_COUNT_SW_") || perf;
}

/* The id of the generic event that has such an alias, or 0. */
static uint32_t generic_id(const char *typed)
{
    for (uint32_t id = FIRST_GENERIC_ID; id < FIRST_TEMPORARY_ID; id++) {
        const char *alias = generic_name(id);

        /* Without its prefix, PERF_COUNT_HW_CACHE_L1D could hide a custom event. */
        if (alias != NULL && strstr(alias, "_HW_CACHE_") == NULL && skip_generic(&alias) &&
            same_letters(typed, alias))
            return generic_listed_id(id);
    }
    return 0;
}

const char *spelling_known(const char *entry, const struct list *known)
{
    bool preset = skip(&entry, "PAPI_");
    bool generic = !preset && skip_generic(&entry);
    uint32_t id = preset ? 0 : generic_id(entry);

    for (size_t i = 0; i < known->count; i++) {
        const char *name = known->items[i];
        bool is_generic = skip(&name, "perf.");

        if (is_generic ? preset : generic)
            continue;
        /* An archive has the alias that was logged. */
        if (same_letters(entry, name) || (is_generic && id != 0 && generic_id(name) == id))
            return known->items[i];
    }
    return NULL;
}

/* pmu::EVENT:UMASK and pmu/event/ with dots; NULL if it has what no metric's name can hold. */
static char *dotted(const char *entry)
{
    char *name = mem_alloc(2 * strlen(entry) + 1, 1);
    size_t used = 0;

    for (; *entry != '\0'; entry++) {
        if (strchr(":/.", *entry) != NULL) {
            if (used > 0 && name[used - 1] != '.')
                name[used++] = '.';
        } else if (*entry == '-' || *entry == '_') {
            name[used++] = '_';
        } else if (isalnum((unsigned char)*entry)) {
            if (isdigit((unsigned char)*entry) && used > 0 && name[used - 1] == '.')
                name[used++] = 'N';
            name[used++] = *entry;
        } else {
            used = 0;
            break;
        }
    }
    if (used > 0 && name[used - 1] == '.')
        used--;
    name[used] = '\0';
    if (used > 0)
        return name;
    free(name);
    return NULL;
}

static void guess(struct list *names, const char *table, const char *event, int (*recase)(int))
{
    char *name = mem_printf("%s.%s.default", table, event);
    size_t length = strlen(name) - strlen(".default");

    for (size_t i = strlen(table); i < length && recase != NULL; i++)
        name[i] = (char)recase((unsigned char)name[i]);
    list_append(names, mem_strndup(name, length));
    list_append(names, name);
}

void spelling_guesses(struct list *names, const char *entry, const struct list *tables)
{
    char *name = dotted(entry);

    if (name == NULL)
        return;
    list_append(names, name);
    for (size_t i = 0; i < tables->count; i++) {
        const char *table = tables->items[i];
        const char *rest = name_after(name, table);
        const char *event = rest != NULL && *rest == '.' ? rest + 1 : name;

        /* libpfm4's names are in upper case, those of sysfs mostly in lower. */
        guess(names, table, event, NULL);
        guess(names, table, event, toupper);
        guess(names, table, event, tolower);
    }
    guess(names, "custom", name, NULL);
    guess(names, "tracepoint", name, NULL);
    guess(names, "vendor", name, tolower); /* which an archive does not list */
}

bool spelling_matches(const char *pattern, const char *text)
{
    char *anywhere = mem_printf("*%s*", pattern);
    char *folded = mem_strdup(text);
    bool in_brackets = false;

    for (char *at = anywhere; *at != '\0'; at++) {
        if (*at == '[' || *at == ']')
            in_brackets = *at == '[';
        else if (*at == '-' && !in_brackets)
            *at = '_';
    }
    for (char *at = strchr(folded, '-'); at != NULL; at = strchr(at, '-'))
        *at = '_';

    bool matches = fnmatch(anywhere, folded, FNM_CASEFOLD) == 0;

    free(anywhere);
    free(folded);
    return matches;
}
