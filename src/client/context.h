/*
 * The PMAPI context, a pmcd or an archive: opening it, and single fetches and stores.
 * Errors are PCP's negative codes.
 */
#ifndef CLIENT_CONTEXT_H
#define CLIENT_CONTEXT_H

#include <stdbool.h>

/* The one version of the interface that every PCP from 6.0 to 7.2 offers. */
#define PMAPI_VERSION 2
#include <pcp/pmapi.h>

struct metric {
    pmID id;
    pmDesc desc;
};

/* For pmOptions.override: -n and -p do not mean what they do to other PCP tools. */
int option_is_ours(int option, pmOptions *options);
/* 0, after saying that `text` is not `what`, unless it is a positive int. */
int option_positive(const char *text, const char *what);
/* After the last pmGetOptions(): exits with the usage if that was asked for or is needed. */
void options_check(pmOptions *options);

/* Connects to what the options and pcp(1)'s environment name, or fails. */
void context_open(pmOptions *options);
void context_close(pmOptions *options);
bool context_is_archive(void);
/* Whether the options name the pmcd of this host, by its socket. */
bool context_is_local(const pmOptions *options);

/* Those that a domain has now; none if it cannot be listed. */
struct instances {
    int count;
    int *ids;
    char **names;
};

struct instances instances_of(pmInDom indom);
/* In an archive, all that it ever has. */
struct instances instances_ever_of(pmInDom indom);
void instances_release(struct instances *instances);

int metric_find(const char *name, struct metric *metric);
int metric_instance(const struct metric *metric, const char *name);
/* The value of `instance` in a fetched set: its error, or PM_ERR_VALUE if it has none. */
int metric_number(const struct metric *metric, const pmValueSet *set, int instance,
                  long double *number);
/* The same for the value at an index of the set. */
int metric_number_at(const struct metric *metric, const pmValueSet *set, int index,
                     long double *number);

/* The string at an index of the set, to free(); or NULL. */
char *metric_string_at(const pmValueSet *set, int index);
/* The same for an instance. */
char *metric_string(const pmValueSet *set, int instance);
/* NULL if the record lacks the metric. */
const pmValueSet *record_set(const pmResult *record, pmID id);
/* The next of an archive's records, as it was written; NULL at the end. */
pmResult *context_next_record(void);
/* Seconds since the epoch. */
void context_seek(double time);

/* A string to free(), or NULL.  `instance` is NULL for a metric without instances. */
char *context_string(const char *name, const char *instance);
/* Of a metric without instances. */
int context_number(const char *name, long double *number);
int context_store(const char *name, const char *text);
/* The same two for a metric that has been found. */
char *metric_fetch_string(const struct metric *metric, int instance);
int metric_store(const struct metric *metric, const char *text);

/* A label's value without its quotes, to free(); or NULL. */
char *label_text(const pmLabelSet *set, const char *name);
/* The same for a label of a metric itself. */
char *metric_label(pmID id, const char *name);
/* -1 if there is none. */
int label_number(const pmLabelSet *set, const char *name);
/* The labels of each CPU that the agent counts on, for pmFreeLabelSets(); or it fails. */
int context_cpus(pmLabelSet **labels);
/* Begins anew as another client of the same pmcd, or fails. */
void context_reconnect(void);

#endif
