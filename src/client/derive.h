#ifndef CLIENT_DERIVE_H
#define CLIENT_DERIVE_H

#include "base/text.h"

/* Adds a number to the definition of a derived metric. */
void derive_write_number(struct buffer *text, double number);

#endif
