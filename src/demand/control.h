/* Enabled events: from stores and the config, and across a restart of the agent. */
#ifndef DEMAND_CONTROL_H
#define DEMAND_CONTROL_H

#include "base/config.h"
#include "demand/model.h"

/*
 * Each acts on every entry of the list that it can, and returns the first error, a wrong entry
 * before any other.  Reasons go to the log and to the user's notes.
 */
int control_enable(const char *list, uid_t uid);
int control_disable(const char *list, uid_t uid);
void control_reset(void);
/* Logs a store that failed, and leaves the user a note of it.  Returns `error`. */
int control_refuse(const char *entry, uid_t uid, int error, const char *reason);
/* Books the outcome of one entry, and returns the outcome of the store so far. */
int control_account(int so_far, const char *entry, uid_t uid, int status, const struct reason *why);
/* PM_ERR_AGAIN if pmcd cannot be kept waiting for the entry `next`. */
int control_check_time(const struct list *entries, size_t next, uint64_t deadline,
                       struct reason *why);

/* 0, or the first wrong entry of the config's list, with its file and line. */
int control_check(const struct config *config, struct reason *why);
typedef void control_visitor(const struct config *config, const struct config_entry *entry,
                             const char *reason);
/* Visits the events of the config's list that this host cannot count. */
void control_each_uncountable(const struct config *config, control_visitor *visit);
/* Enables the config's events, in place of those of the config before it. */
void control_configure(void);
/* Starts the enabled events of its scope on a new target. */
void control_welcome(struct target *target);
bool control_any_enabled(enum scope scope);
/* Makes the topic enabled, whether or not it can start just now. */
int control_enable_topic(struct topic *topic, enum enabler enabler, struct reason *why);
/* A number that no {A,B} has yet. */
uint32_t control_new_set(void);
void control_finish(void);

#endif
