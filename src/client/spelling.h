/*
 * From what people type for perf, PAPI and libpfm4 to the names of the agent's events.
 * Pure functions: the caller says which names there are.
 */
#ifndef CLIENT_SPELLING_H
#define CLIENT_SPELLING_H

#include <stdbool.h>

#include "client/support.h"

enum cpu_mode {
    IN_BOTH,
    IN_USER,
    IN_KERNEL,
    CPU_MODES
};

/* "", "user." or "kernel." */
const char *mode_prefix(enum cpu_mode mode);

/* Adds the entries of a list, split at commas and spaces but not between a PMU's slashes. */
void spelling_split(struct words *entries, const char *list);
/* The entry without "papi.SCOPE." and without its mode, to free(). */
char *spelling_strip(const char *entry, enum cpu_mode *mode);
/* Which of the `known` presets and generic events a stripped entry stands for, or NULL. */
const char *spelling_known(const char *entry, const struct words *known);
/* Adds the names that a stripped entry may have as a native or custom event, likeliest first. */
void spelling_guesses(struct words *names, const char *entry, const struct words *tables);
/* Whether `text` holds the shell pattern, in any letter case and with '-' for '_'. */
bool spelling_matches(const char *pattern, const char *text);

#endif
