/* Conditions on version numbers, such as ">=16.27.1016 <17". */
#pragma once

#include "roced/base/macros.h"

/* Conditions are separated by spaces or commas. Each is a version after one of >= > <= < = != or none. */
bool version_conditions_valid(const char *conditions);
/* Parts compare as numbers, and only as many as the condition gives: 16.27.1016 is "16.27", not ">16.27". */
bool version_satisfies(const char *version, const char *conditions);
