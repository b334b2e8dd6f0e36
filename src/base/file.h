/* Files that an administrator provides, read whole. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

/*
 * Fills `out`, which starts as {0} and is to be freed either way.  0 or a negative errno: -EFBIG
 * past `limit` bytes, -ESPIPE for a named pipe.
 */
int file_read(const char *path, size_t limit, struct buffer *out);
/* Appends what changes whenever the file does, or is made or removed. */
void file_stamp(const char *path, struct buffer *out);

/* The path of `name` in that file's directory, to free(). */
char *file_beside(const char *path, const char *name);

#endif
