/* pmdaperfevent's config file, as plain data. */
#ifndef CLIENT_IMPORT_PERFEVENT_CONF_H
#define CLIENT_IMPORT_PERFEVENT_CONF_H

#include "base/list.h"
#include "base/log.h"
#include "base/text.h"

/* Its CPU option. */
enum placing {
    ON_EACH_CPU,
    ON_ONE_CPU,
    ON_NEXT_CPU, /* cpu_rr */
    ON_EACH_NODE,
    ON_NEXT_OF_EACH_NODE, /* node_rr */
};

/* A line that names an event. */
struct setting {
    int line;
    char *name;
    enum placing placing;
    int cpu;
    char *raw_code;      /* its hexadecimal digits, or NULL */
    struct buffer terms; /* ",chip=1" for chip:1 */
    /* In a derived event: */
    double scale;
    bool takes_kernels_scale;
    int alternative; /* the number of || before it */
};

enum section_kind {
    SECTION_OF_PMUS,
    SECTION_DYNAMIC,
    SECTION_DERIVED,
};

struct section {
    int line;
    enum section_kind kind;
    struct list names; /* of the PMUs, or of the derived event */
    struct list settings;
};

/*
 * Appends a struct section for each.  Changes `text`, which has a NUL after its `length` bytes.
 * On failure `*line` is the culprit.
 */
int perfevent_parse(char *text, size_t length, struct list *sections, int *line,
                    struct reason *why);
void perfevent_free(struct list *sections);

#endif
