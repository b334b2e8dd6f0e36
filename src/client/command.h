/*
 * The command that `stat` counts: a child that waits until its counters run, then becomes the
 * command.  If this program ends first, the child ends without running it.
 */
#ifndef CLIENT_COMMAND_H
#define CLIENT_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

struct command {
    char **arguments;
    char name[16]; /* what the kernel calls the child, before the exec as after it */
    pid_t pid;
    int gate;
};

/* Call it before anything is opened that the command must not inherit. */
void command_prepare(struct command *command, char **arguments);
/* 0, or the errno of an exec that failed. */
int command_release(struct command *command);
/* Leaves it unreaped, so that its pid is not given to another process. */
bool command_has_ended(const struct command *command);
/* Waits for it.  The status is as a shell gives it: 128 + N after signal N. */
int command_finish(struct command *command);

#endif
