/* What an entry in the syntax of a store stands for, as the agent's papi.control.define says. */
#ifndef CLIENT_DEFINITION_H
#define CLIENT_DEFINITION_H

#include "client/events.h"

/* As in base/protocol.h. */
enum reach {
    REACHES_ANY,
    REACHES_CPUS,
    REACHES_BOXES,
    REACHES_HOST,
};

struct definition {
    enum reach reach;
    enum mode mode;
    char *name;  /* under a scope and that mode, for as long as this connection lasts */
    char *key;   /* its lasting name, or how it is defined */
    char *label; /* as it was typed */
};

/* Appends a struct definition for each of its events.  Returns NULL, or why not, to free(). */
char *definitions_of(const char *entry, struct list *definitions);
void definitions_free(struct list *definitions);

#endif
