/* pmdaperfevent's metrics, as definitions for pmLoadDerivedConfig(3). */
#ifndef CLIENT_IMPORT_OLD_NAMES_H
#define CLIENT_IMPORT_OLD_NAMES_H

#include "client/import/translation.h"

/* To free().  A derived event that cannot be had is added to the translation's losses. */
char *old_names_define(struct translation *translation, const struct list *sections);

#endif
