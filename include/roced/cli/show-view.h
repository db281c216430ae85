#pragma once

#include "roced/base/json.h"

/* The JSON of rocectl show, for a person: the ports of one driver together, and each value once. */
void view_actual_values(json_object *result);
