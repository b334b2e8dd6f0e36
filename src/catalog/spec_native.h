/*
 * Native events as they are typed: "skx.INST_RETIRED.ANY_P", "skx::INST_RETIRED:ANY_P:c=1", or
 * without the table for one that this host has.
 */
#ifndef CATALOG_SPEC_NATIVE_H
#define CATALOG_SPEC_NATIVE_H

#include "catalog/names.h"
#include "catalog/spec.h"

/* 1 if `text` is a native event, 0 if it names no table and none has it, or PM_ERR_BADSTORE. */
int spec_read_native(const char *text, struct spec *spec, struct reason *why);
/* Offers this host's tables, and the events of all but the uncore ones. */
void spec_offer_natives(struct nearest *nearest);

#endif
