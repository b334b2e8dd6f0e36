/*
 * One frame of `top` as lines of plain text: a heading, the sorted table, and notes on every
 * value that is missing or estimated.
 */
#ifndef CLIENT_FRAME_H
#define CLIENT_FRAME_H

#include "client/view.h"

enum {
    FRAME_TITLE_LINE = 1 /* counted from 0: the one with the columns' titles */
};

struct layout {
    size_t sort;      /* a column; the number of columns stands for the name */
    size_t max_rows;  /* 0: all */
    size_t max_lines; /* 0: any number */
};

/* The column that a word of the command line stands for, as in `sort`; false if none. */
bool frame_column(const struct view *view, const struct events *events, const char *word,
                  size_t *column);
void frame_print(FILE *out, const struct view *view, const struct layout *layout);

#endif
