/*
 * The command that `stat` counts: a child that waits until its counters run, then becomes the
 * command.  If this program ends first, the child ends without running it.
 */
#ifndef CLIENT_STAT_COMMAND_H
#define CLIENT_STAT_COMMAND_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct command {
    char **arguments;
    char name[16]; /* what the kernel calls the child, before the exec as after it */
    pid_t pid;
    int gate;
    double user_time; /* in seconds, once it is finished */
    double system_time;
};

/* Call it first: a command gets the environment and the signals that the caller had. */
void command_remember_caller(void);
/* SIGCHLD, and those that ask us to stop. */
sigset_t command_signals(void);
/* From here on, no signal but SIGKILL keeps us from detaching and from waiting for the command. */
void command_hold_signals(void);

void command_prepare(struct command *command, char **arguments);
/* 0, or the errno of an exec that failed. */
int command_release(struct command *command);
/* Leaves it unreaped, so that its pid is not given to another process. */
bool command_has_ended(const struct command *command);
/* Waits for it.  The status is as a shell gives it: 128 + N after signal N. */
int command_finish(struct command *command);

#endif
