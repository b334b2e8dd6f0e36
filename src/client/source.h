/*
 * The source of metrics, a pmcd or an archive: connecting to it, and single fetches and stores.
 * Errors are PCP's negative codes.
 */
#ifndef CLIENT_SOURCE_H
#define CLIENT_SOURCE_H

#include <stdbool.h>

/* The one version of the interface that every PCP from 6.0 to 7.2 offers. */
#define PMAPI_VERSION 2
#include <pcp/pmapi.h>

struct metric {
    pmID id;
    pmDesc desc;
};

/* After the last pmGetOptions(): exits with the usage if that was asked for or is needed. */
void source_check_options(pmOptions *options);
/* Connects to what the options and pcp(1)'s environment name, or fails. */
void source_open(pmOptions *options);
void source_close(pmOptions *options);
bool source_is_archive(void);

int metric_find(const char *name, struct metric *metric);
int metric_instance(const struct metric *metric, const char *name);
/* The value of `instance` in a fetched set: its error, or PM_ERR_VALUE if it has none. */
int metric_number(const struct metric *metric, const pmValueSet *set, int instance,
                  long double *number);
/* The same for the value at an index of the set. */
int metric_number_at(const struct metric *metric, const pmValueSet *set, int index,
                     long double *number);

/* A string to free(), or NULL.  `instance` is NULL for a metric without instances. */
char *source_string(const char *name, const char *instance);
int source_store(const char *name, const char *text);

#endif
