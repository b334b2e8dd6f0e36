#include "event/spec_event.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <pcp/pmapi.h>
#include <strings.h>

#include "base/memory.h"
#include "event/generic.h"
#include "event/idmap.h"
#include "event/ids.h"
#include "event/lookup.h"
#include "event/names.h"
#include "event/spec_native.h"
#include "event/tracepoints.h"
#include "event/vendor_events.h"

enum {
    RAW_DIGITS = 16
};

/* Each way to read a spec returns 1 if it fits, 0 if it is not of that kind, or an error. */

static int take_name(struct spec *spec, const char *name, const char *qualifiers,
                     struct reason *why)
{
    int error = spec_take_qualifiers(spec, qualifiers, why);

    if (error < 0)
        return error;
    spec_set_name(spec, name);
    return 1;
}

static const char *without(const char *text, const char *prefix)
{
    return name_after(text, prefix) != NULL ? name_after(text, prefix) : text;
}

static const char *match_fixed(const char *typed)
{
    for (uint32_t id = FIRST_PRESET_ID; id < FIRST_GENERIC_ID; id++) {
        const char *name = lookup_fixed_name(id);

        if (name != NULL && name_matches(without(without(typed, "PAPI_"), "uncore."), name))
            return name;
    }
    return generic_match(without(without(typed, "perf::"), "perf."));
}

/* The end of the first word, which "perf::" does not end. */
static const char *word_end(const char *text)
{
    const char *colon = strchrnul(text, ':');

    return colon[0] == ':' && colon[1] == ':' ? strchrnul(colon + 2, ':') : colon;
}

/* The longest run of up to three words wins, for PERF_COUNT_HW_CACHE_L1D:READ:ACCESS. */
static int read_fixed(const char *text, struct spec *spec, struct reason *why)
{
    const char *name = NULL;
    const char *rest = NULL;
    const char *end = word_end(text);
    int most = strcasestr(text, "PERF_COUNT_HW_CACHE_") != NULL ? 3 : 1;

    for (int words = 1; words <= most; words++) {
        char *typed = mem_strndup(text, (size_t)(end - text));
        const char *found = match_fixed(typed);

        free(typed);
        if (found != NULL) {
            name = found;
            rest = end;
        }
        if (*end != '\0')
            end = strchrnul(end + 1, ':');
    }
    return name != NULL ? take_name(spec, name, rest, why) : 0;
}

static int read_cache(const char *text, struct spec *spec, struct reason *why)
{
    const char *end = word_end(text);
    char *typed = mem_strndup(text, (size_t)(end - text));
    const char *name = generic_match_cache(typed);

    free(typed);
    return name != NULL ? take_name(spec, name, end, why) : 0;
}

static int read_synonym(const char *text, struct spec *spec, struct reason *why)
{
    const char *rest = NULL;
    const char *name = spec_synonym(text, &rest);

    return name != NULL ? take_name(spec, name, rest, why) : 0;
}

static int read_raw(const char *text, struct spec *spec, struct reason *why)
{
    if (name_after(text, "perf_raw::") != NULL)
        text = name_after(text, "perf_raw::");

    const char *digits = name_after(text, name_after(text, "r0x") != NULL ? "r0x" : "r");
    size_t count = digits != NULL ? strspn(digits, "0123456789abcdefABCDEF") : 0;

    if (count == 0 || (digits[count] != '\0' && digits[count] != ':'))
        return 0;
    if (count > RAW_DIGITS)
        return reason_set(why, PM_ERR_BADSTORE, "a raw event has at most %d digits", RAW_DIGITS);

    const struct encoding encoding = {.config = strtoull(digits, NULL, 16)};
    int error = spec_take_qualifiers(spec, digits + count, why);

    spec->base = mem_printf("r%" PRIx64, encoding.config);
    draft_need_cores(&spec->draft);
    draft_add_each(&spec->draft, devices_cores(), &encoding, 1, NULL);
    return error < 0 ? error : 1;
}

/* By its name without the prefix: in that letter case if there is one, else in any; or NULL. */
static const struct mapped *match_custom(const char *typed)
{
    char *name = mem_printf(CUSTOM_PREFIX ".%s", typed);
    const struct mapped *found = idmap_by_name(name);

    for (size_t i = 0; found == NULL && i < idmap_customs()->count; i++) {
        const struct mapped *custom = idmap_customs()->items[i];

        if (strcasecmp(custom->name, name) == 0)
            found = custom;
    }
    free(name);
    return found;
}

static int read_custom(const char *text, struct spec *spec, struct reason *why)
{
    const char *end = word_end(text);
    char *typed = mem_strndup(text, (size_t)(end - text));
    const struct mapped *custom = match_custom(without(typed, CUSTOM_PREFIX "."));

    free(typed);
    return custom != NULL ? take_name(spec, custom->name, end, why) : 0;
}

/* A name of the vendor's, or an exact one of any other mixed table. */
static int read_vendor(const char *text, struct spec *spec, struct reason *why)
{
    const char *end = strchrnul(text, ':');
    char *typed = mem_strndup(text, (size_t)(end - text));
    struct table *table = tables_find(typed);
    bool exact = table != NULL && table_is_mixed(table) && table_load(table, NULL) == 0 &&
                 name_index_get(&table->index, typed) != NULL;
    const char *name = exact ? typed : vendor_events_match(typed, NULL);
    int result = name != NULL ? take_name(spec, name, end, why) : 0;

    free(typed);
    return result;
}

/* "sched:sched_switch", with or without "perf::" before it, or "tracepoint.sched.sched_switch". */
static int read_tracepoint(const char *text, struct spec *spec, struct reason *why)
{
    const char *start = without(without(text, "perf::"), TRACEPOINT_PREFIX ".");
    const char *between = start + strcspn(start, ".:");
    bool certain = name_after(text, TRACEPOINT_PREFIX ".") != NULL;

    if (*between == '\0' || (!certain && (*between != ':' || between[1] == ':')))
        return 0;

    const char *end = strchrnul(between + 1, ':');
    char *typed = mem_strndup(start, (size_t)(end - start));
    struct nearest nearest = {.typed = typed};
    struct qualifiers unused = {0};
    struct reason cause;
    int result = 0;

    /* "cyclez:u" is a typo, not a tracepoint. */
    if (!certain && qualifiers_take(&unused, typed + (between - start) + 1, NULL) != 0) {
        free(typed);
        return 0;
    }
    /* The kernel's groups of tracepoints are in small letters; other tools' events are not. */
    if (tracepoints_load(&cause) < 0 && (certain || !isupper((unsigned char)*typed)))
        result =
            reason_set(why, PM_ERR_BADSTORE,
                       "there is no event \"%.80s\"; if it is a tracepoint: %s", typed, cause.text);
    for (size_t i = 0; result == 0 && i < tracepoints_all()->count; i++) {
        const struct tracepoint *tracepoint = tracepoints_all()->items[i];

        if (name_matches(typed, tracepoint->source) ||
            name_matches(typed, without(tracepoint->name, TRACEPOINT_PREFIX ".")))
            result = take_name(spec, tracepoint->name, end, why);
    }
    for (size_t i = 0; result == 0 && i < tracepoints_all()->count; i++) {
        const struct tracepoint *tracepoint = tracepoints_all()->items[i];

        if (tracepoint->source[0] == typed[0])
            nearest_offer(&nearest, tracepoint->source, tracepoint->source);
    }
    if (result == 0 && (certain || nearest.count > 0))
        result = reason_set(why, PM_ERR_BADSTORE, "there is no tracepoint \"%.80s\"%s", typed,
                            nearest_hint(&nearest));
    free(typed);
    return result;
}

/* Says so if there is a likely meaning; otherwise leaves `why` alone and returns 0. */
static int suggest(const char *text, struct reason *why)
{
    char *word = mem_strndup(text, (size_t)(word_end(text) - text));
    const struct table *table = text[strlen(word)] == ':' ? spec_find_table(word) : NULL;

    if (table != NULL && table->members.count > 0) {
        reason_set(why, 0, "%s is a table of libpfm4's, whose events are written %s::EVENT",
                   table->name, table->name);
        free(word);
        return PM_ERR_BADSTORE;
    }

    const char *bare = without(without(without(word, "PAPI_"), "perf::"), "perf.");
    struct nearest nearest = {.typed =
                                  without(without(bare, CUSTOM_PREFIX "."), VENDOR_PREFIX ".")};

    for (uint32_t id = CATALOG_FIRST_ID; id < FIRST_TEMPORARY_ID; id++) {
        const char *name = lookup_fixed_name(id);

        if (name != NULL)
            nearest_offer(&nearest, without(name, "perf."),
                          lookup_fixed_name(generic_listed_id(id)));
    }
    for (size_t i = 0; i < idmap_customs()->count; i++) {
        const struct mapped *custom = idmap_customs()->items[i];

        nearest_offer(&nearest, without(custom->name, CUSTOM_PREFIX "."), custom->name);
    }
    spec_offer_natives(&nearest);
    if (nearest.count == 0)
        vendor_events_offer(&nearest);
    reason_set(why, 0, "there is no event \"%.80s\"%s", word, nearest_hint(&nearest));
    free(word);
    return nearest.count > 0 ? PM_ERR_BADSTORE : 0;
}

/* perf's lists have "l1d.replacement" and "ex_ret_ops". */
static bool may_be_vendors(const char *text, const struct reason *why)
{
    size_t length = strcspn(text, ":");

    if (name_after(text, VENDOR_PREFIX ".") != NULL)
        return true;
    if (name_after(text + length, "::") != NULL || tables_find(text) != NULL ||
        name_after(text, CUSTOM_PREFIX ".") != NULL || name_after(text, "perf.") != NULL)
        return false;
    return strcspn(text, ".") < length ||
           (strcspn(text, "_") < length && name_after(text, "PAPI_") == NULL &&
            name_after(why->text, "there is no event") != NULL && strchr(why->text, '?') == NULL);
}

static int mention_tables(const char *text, struct reason *why)
{
    struct reason lack;

    if (why != NULL && may_be_vendors(text, why) && vendor_load(&lack) < 0) {
        const struct reason first = *why;

        reason_set(why, 0, "%.160s (if it is the vendor's name: %s)", first.text, lack.text);
    }
    return PM_ERR_BADSTORE;
}

typedef int reader(const char *text, struct spec *spec, struct reason *why);

/* Leaves `spec` as it was unless the text fits. */
static int try_reader(reader *read, const char *text, struct spec *spec, struct reason *why)
{
    struct spec trial = {.qualifiers = spec->qualifiers};

    draft_start(&trial.draft, EVENT_NATIVE);

    int result = read(text, &trial, why);

    if (result <= 0) {
        spec_free(&trial);
        return result;
    }
    trial.label = spec->label != NULL ? spec->label : trial.label;
    *spec = trial;
    return result;
}

/*
 * The first reader that takes the whole text wins, for their names overlap: DTLB_LOAD_MISSES is a
 * generic event, but with a umask a native one.  Else the last to know the name says what is wrong.
 */
int spec_read_event(const char *text, struct spec *spec, struct reason *why)
{
    static reader *const readers[] = {read_fixed,  read_raw,   spec_read_native,
                                      read_custom, read_cache, read_synonym};
    struct reason no_tracepoint;
    int error = 0;

    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        int result = try_reader(readers[i], text, spec, why);

        if (result > 0)
            return 0;
        error = result < 0 ? result : error;
    }

    int result = try_reader(read_tracepoint, text, spec, &no_tracepoint);

    /* The vendor's come last, so that their tables are not read for any other name. */
    int vendor = result > 0 ? 0 : try_reader(read_vendor, text, spec, why);

    if (result > 0 || vendor != 0)
        return vendor < 0 ? vendor : 0;
    if (error < 0)
        return mention_tables(text, why);
    if (name_after(text, CUSTOM_PREFIX ".") != NULL && idmap_load(why) < 0)
        return PM_ERR_BADSTORE;
    if (suggest(text, why) == 0 && result < 0 && why != NULL)
        *why = no_tracepoint;
    return result < 0 ? PM_ERR_BADSTORE : mention_tables(text, why);
}
