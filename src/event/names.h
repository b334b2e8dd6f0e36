/*
 * Names as text: legal spellings for metric names, the ways in which people type them, an index
 * by name, and the nearest names to a typo.
 */
#ifndef EVENT_NAMES_H
#define EVENT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/map.h"

/* A letter, then letters, digits and underscores: one component of a metric's name. */
bool name_is_legal(const char *component);
/* Underscores for what is not legal, and an N before a leading digit.  To free(). */
char *name_make_legal(const char *text);
/* The same for each component between dots; empty ones are left out. */
char *name_make_legal_path(const char *text);
/*
 * Gives each of `count` siblings a legal name of its own, to free().  Names that are legal as
 * they stand are served first, so that a made-up name never displaces a real one; a name that is
 * taken gets _ALT, _ALT2 and so on.
 */
void names_spell(const char *const *originals, size_t count, char **spellings);

/* To free(). */
char *name_in_small_letters(const char *text);

/* True if `name` is `prefix` or lies below it. */
bool name_within(const char *name, const char *prefix);
/* What follows `prefix`, in any letter case, in `text`; or NULL. */
const char *name_after(const char *text, const char *prefix);
/* Equal but for letter case, '-' for '_', and ':' for '.'. */
bool name_matches(const char *typed, const char *name);
/* The same, but with no difference between any of those four. */
bool name_matches_loosely(const char *typed, const char *name);

enum {
    NEAREST_COUNT = 3,
    NEAREST_BYTES = 96,
};

/* Starts as {.typed = text}. */
struct nearest {
    const char *typed;
    size_t count;
    unsigned distances[NEAREST_COUNT];
    char names[NEAREST_COUNT][NEAREST_BYTES];
    char hint[NEAREST_COUNT * (NEAREST_BYTES + 4) + 24];
};

/* Suggests `name` if `spelling` is close to what was typed. */
void nearest_offer(struct nearest *nearest, const char *spelling, const char *name);
/* "; did you mean A, B or C?", or "" if nothing was close. */
const char *nearest_hint(struct nearest *nearest);

#endif
