/* What `stat` counts on: a scope, and those of its instances that each line adds up. */
#ifndef CLIENT_STAT_PLACES_H
#define CLIENT_STAT_PLACES_H

#include "client/attachment.h"
#include "client/counts.h"
#include "client/stat/request.h"

struct place {
    char *name; /* "CPU3", "S0", "nginx-12", a cgroup; "" if it is the only one */
    int *instances;
    size_t count;
    size_t cpus; /* that it stands for; 0 for tasks and cgroups */
    int socket;  /* if it is all of one, whose boxes are then its own; else -1 */
};

struct places {
    const char *scope;
    struct list all;         /* of struct place */
    struct place host;       /* for what is counted host-wide beside them */
    struct list attachments; /* of struct attachment */
};

/* Attaches what the request names, or fails.  A command is attached by places_follow(). */
void places_open(struct places *places, const struct request *request);
/* Makes that process the only place, until places_detach().  Fails if it cannot. */
void places_follow(struct places *places, pid_t command);
/* For every thread of the host: makes a place of each that has run, by this clock. */
void places_list_threads(struct places *places, const struct count *clock);
/* NULL if there is none. */
struct place *places_find(const struct places *places, const char *name);
/* The place's boxes that have this uncore event, in a struct to free with place_free(). */
struct place place_of_boxes(const struct place *place, const struct count *count);
void place_free(struct place *place);
void places_detach(struct places *places);
void places_close(struct places *places);

#endif
