#include "client/spelling.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Names that perf or libpfm4 give to one generic event, as letters_of() writes them. */
static const char *const synonyms[][2] = {
    {"cycles", "cpucycles"},
    {"branches", "branchinstructions"},
    {"faults", "pagefaults"},
    {"cs", "contextswitches"},
    {"migrations", "cpumigrations"},
    {"minorfaults", "pagefaultsmin"},
    {"majorfaults", "pagefaultsmaj"},
    {"refcycles", "refcpucycles"},
    {"idlecyclesfrontend", "stalledcyclesfrontend"},
    {"idlecyclesbackend", "stalledcyclesbackend"},
};

const char *mode_prefix(enum cpu_mode mode)
{
    static const char *const prefixes[CPU_MODES] = {"", "user.", "kernel."};

    return prefixes[mode];
}

void spelling_split(struct words *entries, const char *list)
{
    const char *start = list;
    bool in_slashes = false;

    for (const char *at = list;; at++) {
        if (*at == '/')
            in_slashes = !in_slashes;
        if (*at != '\0' && (in_slashes || (*at != ',' && !isspace((unsigned char)*at))))
            continue;
        if (at > start)
            words_add(entries, start, (size_t)(at - start));
        if (*at == '\0')
            return;
        start = at + 1;
    }
}

static bool skip(const char **text, const char *prefix)
{
    if (strncasecmp(*text, prefix, strlen(prefix)) != 0)
        return false;
    *text += strlen(prefix);
    return true;
}

char *spelling_strip(const char *entry, enum cpu_mode *mode)
{
    static const char *const scopes[] = {"papi.proc.", "papi.cgroup.", "papi.system.",
                                         "papi.percpu.", "papi.pernode."};

    for (size_t i = 0; i < LENGTH(scopes); i++)
        if (skip(&entry, scopes[i]))
            break;
    *mode = IN_BOTH;
    if (skip(&entry, mode_prefix(IN_USER)))
        *mode = IN_USER;
    else if (skip(&entry, mode_prefix(IN_KERNEL)))
        *mode = IN_KERNEL;

    char *name = formatted("%s", entry);
    bool user = false;
    bool kernel = false;

    /* Only the prefix or the suffixes give a mode: with both, the entry is left to be unknown. */
    for (size_t end = strlen(name); *mode == IN_BOTH; end = strlen(name)) {
        size_t start = end;

        while (start > 0 && strchr("ukUK", name[start - 1]) != NULL)
            start--;
        if (start == end || start < 2 || strchr(":/", name[start - 1]) == NULL)
            break;
        user = user || strpbrk(name + start, "uU") != NULL;
        kernel = kernel || strpbrk(name + start, "kK") != NULL;
        name[name[start - 1] == ':' ? start - 1 : start] = '\0';
    }
    if (user != kernel)
        *mode = user ? IN_USER : IN_KERNEL;
    return name;
}

/* In lower case and without the marks that stand between words; to free(). */
static char *letters_of(const char *text)
{
    char *letters = formatted("%s", text);
    size_t used = 0;

    for (; *text != '\0'; text++)
        if (strchr("-_.", *text) == NULL)
            letters[used++] = (char)tolower((unsigned char)*text);
    letters[used] = '\0';
    return letters;
}

static bool same_event(const char *one, const char *other)
{
    for (size_t i = 0; i < LENGTH(synonyms); i++)
        for (size_t side = 0; side < 2; side++)
            if (strcmp(one, synonyms[i][side]) == 0 && strcmp(other, synonyms[i][!side]) == 0)
                return true;
    return strcmp(one, other) == 0;
}

const char *spelling_known(const char *entry, const struct words *known)
{
    bool preset = skip(&entry, "PAPI_");
    bool generic = !preset && (skip(&entry, "perf::") || skip(&entry, "perf."));

    if (!preset && (skip(&entry, "PERF_COUNT_HW_") || skip(&entry, "PERF_COUNT_SW_")))
        generic = true;

    char *wanted = letters_of(entry);
    const char *found = NULL;

    for (size_t i = 0; i < known->count && found == NULL; i++) {
        const char *name = known->items[i];

        if (skip(&name, "perf.") ? preset : generic)
            continue;

        char *letters = letters_of(name);

        if (same_event(wanted, letters))
            found = known->items[i];
        free(letters);
    }
    free(wanted);
    return found;
}

/* pmu::EVENT:UMASK and pmu/event/ with dots; NULL if it has what no metric's name can hold. */
static char *dotted(const char *entry)
{
    char *name = formatted("%s", entry);
    size_t used = 0;

    for (; *entry != '\0'; entry++) {
        if (strchr(":/.", *entry) != NULL) {
            if (used > 0 && name[used - 1] != '.')
                name[used++] = '.';
        } else if (*entry == '-' || *entry == '_') {
            name[used++] = '_';
        } else if (isalnum((unsigned char)*entry)) {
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

static void guess(struct words *names, const char *table, const char *event, int (*recase)(int))
{
    char *name = formatted("%s.%s.default", table, event);
    size_t length = strlen(name) - strlen(".default");

    for (size_t i = strlen(table); i < length && recase != NULL; i++)
        name[i] = (char)recase((unsigned char)name[i]);
    words_add(names, name, length);
    words_add(names, name, strlen(name));
    free(name);
}

void spelling_guesses(struct words *names, const char *entry, const struct words *tables)
{
    char *name = dotted(entry);

    if (name == NULL)
        return;
    words_add(names, name, strlen(name));
    for (size_t i = 0; i < tables->count; i++) {
        const char *table = tables->items[i];
        size_t length = strlen(table);
        bool named = strncasecmp(name, table, length) == 0 && name[length] == '.';
        const char *event = named ? name + length + 1 : name;

        /* libpfm4's names are in upper case, those of sysfs mostly in lower. */
        guess(names, table, event, NULL);
        guess(names, table, event, toupper);
        guess(names, table, event, tolower);
    }
    guess(names, "custom", name, NULL);
    guess(names, "tracepoint", name, NULL);
    free(name);
}

bool spelling_matches(const char *pattern, const char *text)
{
    char *anywhere = formatted("*%s*", pattern);
    char *subject = formatted("%s", text);
    bool in_brackets = false;

    for (char *at = anywhere; *at != '\0'; at++) {
        if (*at == '[' || *at == ']')
            in_brackets = *at == '[';
        else if (*at == '-' && !in_brackets)
            *at = '_';
    }
    for (char *at = strchr(subject, '-'); at != NULL; at = strchr(at, '-'))
        *at = '_';

    bool matches = fnmatch(anywhere, subject, FNM_CASEFOLD) == 0;

    free(anywhere);
    free(subject);
    return matches;
}
