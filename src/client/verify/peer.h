/* perf stat, counting the same process at the same time. */
#ifndef CLIENT_VERIFY_PEER_H
#define CLIENT_VERIFY_PEER_H

#include <stdio.h>
#include <sys/types.h>

/* Starts as {0}, which is also what it stays where perf is missing or fails. */
struct peer {
    pid_t pid;
    int input;
    FILE *output;
};

/* Returns once it is counting. */
void peer_start(struct peer *peer, const char *event, pid_t process);
/* Its count, or -1. */
long double peer_finish(struct peer *peer);
/* Such as "6.1.187", to free(); NULL if it is not installed. */
char *peer_version(void);

#endif
