/* Foreign text made safe for logs, instance names and labels, and a growing string. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Copies `text`, writing control characters, bad UTF-8 and the characters in `also` as \ooo.
 * What does not fit is cut at a whole character.
 */
void text_escape(char *out, size_t size, const char *text, const char *also);
/* The same, whole, to free(). */
char *text_escaped(const char *text, const char *also);

/*
 * A name for an instance, to free().  PCP tells instances apart by what precedes their first
 * space, so spaces are escaped too, and backslashes so that distinct texts stay distinct.
 */
char *text_instance_name(const char *text);

/* Turns \ooo back into bytes, in place. */
void text_unescape(char *text);

/* FNV-1a.  Instance ids in archives derive from it, so it must not change. */
uint32_t text_hash(const char *text);

/* What follows `prefix` in `text`, or NULL. */
const char *text_after(const char *text, const char *prefix);

/* Starts as {0}; `text` is NULL until something is appended.  Release with free(text). */
struct buffer {
    char *text;
    size_t length;
    size_t capacity;
};

void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The last line of the id map and of a vendor table: "end" and the hash of all before it. */
void buffer_add_checksum(struct buffer *buffer);
/* Takes that line off a file of `length` bytes.  False if it is missing or wrong. */
bool text_cut_checksum(char *text, size_t length);

#endif
