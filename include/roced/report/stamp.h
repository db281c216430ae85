/* Which host a description is of, and from when. */
#pragma once

#include "roced/base/clock.h"
#include "roced/base/json.h"

/* A real time as RFC 3339 has it, in UTC. */
NEVER_NULL char *time_format(usec_t time);

/* Sets hostname and time. */
void stamp_description(json_object *object);
