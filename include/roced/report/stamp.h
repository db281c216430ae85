/* Which host a description is of, and from when. */
#pragma once

#include "roced/base/json.h"

/* Sets hostname, and time as RFC 3339 has it. */
void stamp_description(json_object *object);
