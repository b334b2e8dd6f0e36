/*
 * The terminal while `top` fills it: whole pages of text out, single keys in.  It is put back as
 * it was at any exit and while the program is stopped.
 */
#ifndef CLIENT_SCREEN_H
#define CLIENT_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

/* What screen_wait() returns besides characters. */
enum {
    SCREEN_TIME_UP = -1,
    SCREEN_REDRAW = -2,
    SCREEN_QUIT = -3,
};

/* False, and nothing changes, unless both input and output are a capable terminal. */
bool screen_open(void);
void screen_close(void);
size_t screen_height(void);
/* Shows the lines of `page`, that with the index `marked` in reverse, and `footer` at the foot. */
void screen_show(const char *page, size_t marked, const char *footer);
/* Waits until seconds_now() reaches `deadline`.  The left and right arrows are '<' and '>'. */
int screen_wait(double deadline);

#endif
