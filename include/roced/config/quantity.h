/* Numbers with and without units. */
#pragma once

#include "roced/settings/value.h"

/* Returns NULL, or the end of a sentence that begins with the text: "has a leading zero, ...". That end is
 * empty if the text is no number at all. */
const char *quantity_parse(const char *text, Unit unit, uint64_t *ret);
