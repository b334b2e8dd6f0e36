/* What each event of a perfevent.conf comes to on the host whose agent is asked. */
#ifndef CLIENT_IMPORT_TRANSLATION_H
#define CLIENT_IMPORT_TRANSLATION_H

#include "client/definition.h"
#include "client/import/perfevent_conf.h"

struct carried {
    const struct setting *setting;
    char *entry; /* for [events] enable */
    char *name;  /* under a scope, with its mode */
    bool is_uncore;
    pmUnits units;
    double factor; /* from its value here to the one that pmdaperfevent gave */
    pmID id;       /* good while this client stays connected */
};

/* Starts as {0}. */
struct translation {
    const struct section *section; /* that is for this host's PMUs, or NULL */
    struct list carried;
    struct list losses; /* a sentence for each line that is left out */
};

void translate(struct translation *translation, const struct list *sections);
void translation_free(struct translation *translation);
/* NULL if no event of that name was carried over. */
const struct carried *translation_find(const struct translation *translation, const char *name);
void translation_lose(struct translation *translation, int line, const char *name,
                      const char *reason);
/* The .scale that sysfs has for an event of the same code, or 0. */
double carried_kernels_scale(const struct carried *carried);

#endif
