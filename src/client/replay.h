/*
 * An archive played into a view, a frame at a time.  It reads the records as they were written:
 * libpcp's interpolation would draw a rate across a time in which nothing was counted.
 */
#ifndef CLIENT_REPLAY_H
#define CLIENT_REPLAY_H

#include "client/view.h"

/* Starts as {0}. */
struct replay {
    pmResult *ahead; /* read, but part of the next frame */
    double finish;
};

/* Gives the view its first readings, from `start` on; times are seconds since the epoch. */
void replay_start(struct replay *replay, struct view *view, double start, double finish);
/* Moves on by whole records, for about `interval` seconds.  At the end: false, and no change. */
bool replay_advance(struct replay *replay, struct view *view, double interval);
void replay_finish(struct replay *replay);

#endif
