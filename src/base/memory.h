/*
 * Allocation that cannot return NULL.  Without memory the agent could only serve
 * partial totals, so it logs the cause and exits instead.
 */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Zeroed; release with free(). */
NEVER_NULL void *mem_alloc(size_t count, size_t size);
/* What grows is not zeroed. */
NEVER_NULL void *mem_resize(void *block, size_t count, size_t size);
/* Grows from `old_count` to `count` elements and zeroes the new ones. */
NEVER_NULL void *mem_extend(void *block, size_t old_count, size_t count, size_t size);
NEVER_NULL char *mem_strdup(const char *text);
NEVER_NULL char *mem_strndup(const char *text, size_t length);
NEVER_NULL char *mem_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* For what a library allocated: returns `block`, or exits if it is NULL. */
NEVER_NULL void *mem_check(void *block);

#endif
