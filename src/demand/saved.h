/* What stores have enabled or suspended, kept so that a restart within one boot loses none of it.
 */
#ifndef DEMAND_SAVED_H
#define DEMAND_SAVED_H

/* After a store.  A failure is logged, and counting goes on. */
void saved_write(void);
/* Once, at the start. */
void saved_restore(void);

#endif
