/*
 * What can be counted here, by name and by id.  A name is the part of a metric's name after its
 * scope and mode: "TOT_INS", "perf.CYCLES", "skx.INST_RETIRED.ANY_P", "custom.pf".
 */
#ifndef EVENT_CATALOG_H
#define EVENT_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/list.h"
#include "base/log.h"
#include "event/event.h"

/* A name's id is 18 bits of its PMIDs.  One id, one name, for ever. */
enum {
    CATALOG_FIRST_ID = 1024,
    CATALOG_ID_LIMIT = 1 << 18,
};

/*
 * After library_start(), with the rights to count.  It leaves no counter open, writes nothing,
 * and never fails.  Without `state_directory` (--check), ids are not kept.
 */
void catalog_start(const char *state_directory);
/*
 * Takes in the PMUs of modules that have been loaded since.  Other PMUs keep their addresses and
 * indexes, and each event is looked at anew when it is next asked for.
 */
void catalog_rescan(void);
/*
 * Where the vendor tables are; NULL for where their package has them.  If they have changed, each
 * event is looked at anew.
 */
void catalog_set_tables(const char *directory);
/* Rises whenever the PMUs or the vendor tables have changed. */
unsigned catalog_generation(void);
/* Which of them hold here, or why none does: a sentence. */
const char *catalog_vendor_source(void);
void catalog_finish(void);

/*
 * The id of an exact name or alias, countable here or not.  PM_ERR_NAME if there is none,
 * PM_ERR_NONLEAF if it only has names below it, another error if no id could be kept for it.
 */
int catalog_id(const char *name, uint32_t *id, struct reason *why);
/* The one name of an id, alias or not, with any PROVIDER_MARK; NULL if it has none. */
const char *catalog_name(uint32_t id);
/*
 * NULL if the id has no name.  An alias gives the very event that it stands for.  It does not ask
 * the kernel, so the event's error is PM_ERR_AGAIN until catalog_probe() has.  The event keeps
 * its address until catalog_trim().
 */
const struct event *catalog_describe(uint32_t id, enum mode mode);
/*
 * Asks the kernel whether the event counts, unless the deadline has passed or its last answer
 * still holds, and updates the event in place.
 */
void catalog_probe(const struct event *event);
/* Both. */
const struct event *catalog_event(uint32_t id, enum mode mode);
/* Probes all presets, generic events and portable names.  False if some are left to the loop. */
bool catalog_probe_fixed(void);

/* `change` is 1 or -1.  An event that is held outlasts catalog_trim(). */
void catalog_hold(const struct event *event, int change);
/* The same for one that is being counted, which catalog_probe() leaves as it is. */
void catalog_freeze(const struct event *event, int change);
/*
 * Frees what can be read again, where there is much of it: native and custom events that nobody
 * holds, and other machines' tables.  With `all`, every such table, and a large id map too.
 * True if it freed anything.
 */
bool catalog_trim(bool all);

/* A name that a walk has come to; valid during the call. */
struct listing {
    const char *name;
    enum event_class class;
    bool uncore;
    bool user;    /* "user." does */
    bool kernel;  /* "kernel." does */
    bool partial; /* some kind of core lacks it */
};

typedef void catalog_visitor(const struct listing *listing, void *context);

/*
 * Visits names that this host can count, never aliases, and keeps no id for them.  Past the
 * deadline it also visits those that the kernel has not been asked about.
 *
 * With the prefix "": all presets, generic events, portable names and custom events, in that
 * order, then whole native tables, core tables first, as far as they come to `native_budget`
 * names, where an uncore name counts twice.  A core table too big for it is cut; any other is
 * left out, and so are the vendor's events and tracepoints.
 *
 * With any other prefix, of whole components ("skx", "skx.INST_RETIRED"): all at or below it.
 */
void catalog_walk(const char *prefix, size_t native_budget, catalog_visitor *visit, void *context);

/*
 * One entry of a store or of the config, with any "papi.SCOPE." already taken off: a name with
 * or without a mode, what people type for PAPI, libpfm4 or perf, NAME=SPEC, a pattern of
 * tracepoints, or {A,B}, whose events must share a group.  Appends const struct event pointers to
 * `events`.
 *
 * PM_ERR_BADSTORE for a wrong entry, with the wrong part and the nearest names in `why`.  An event
 * that this host cannot count is no failure here: see its `error`.
 */
enum catalog_use {
    CATALOG_DEFINE,       /* defines the custom events that the entry needs, and keeps them */
    CATALOG_FIND,         /* defines nothing: an entry for an undefined custom event is wrong */
    CATALOG_CHECK,        /* fails where CATALOG_DEFINE would, but keeps and appends nothing */
    CATALOG_UNPROBED = 4, /* with either of the first two: as catalog_describe() */
};

int catalog_parse(const char *entry, unsigned use, struct list *events, struct reason *why);

/*
 * Defines the custom events of many entries, strings, with one write to disk in place of one for
 * each.  Call it before catalog_parse() on each of them, which reports what is wrong.  It stops
 * at the deadline, and returns how many it has seen to.
 */
size_t catalog_prepare(const struct list *entries);

/* One member of an entry, for a client that needs no lasting name for it.  Texts are to free(). */
struct resolution {
    uint32_t id;
    enum mode mode;
    char *key;   /* its lasting name or its definition, without `mode` */
    char *label; /* its NAME=, or else the member */
};

/*
 * It becomes a temporary event if it needs a definition, if it stands between the braces of the
 * entry `group`, or if it has no id yet and not `may_map`.  Fails as catalog_parse() does.
 */
int catalog_resolve(const char *member, const char *group, bool may_map, struct resolution *found,
                    struct reason *why);
/* Frees a temporary event that nobody holds, and its id. */
void catalog_forget(uint32_t id);

/* Every PMU that was found, by index. */
size_t catalog_pmu_count(void);
const struct pmu *catalog_pmu(size_t index);

/* For papi.available and --check. */
struct catalog_summary {
    unsigned counters;         /* of the core PMU, general and fixed; the least on hybrid hosts */
    const char *tables;        /* the first components of native names here, between spaces */
    const char *preset_source; /* where the presets come from, as a sentence */
    const char *no_hardware;   /* why hardware events are missing, or "" */
    const char *no_counting;   /* why the kernel refuses even software events, or "" */
    const char *no_guests;     /* why core events leave out virtual machines, or "" */
    const char *id_trouble;    /* what is wrong with the id map, or "" */
};

const struct catalog_summary *catalog_summary(void);

#endif
