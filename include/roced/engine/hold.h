/* Holds: pauses of all writes, kept in the runtime directory so that they outlive the daemon. */
#pragma once

#include <sys/types.h>

#include "roced/base/json.h"
#include "roced/device/port.h"

#define HOLD_DEFAULT USEC_PER_HOUR
#define HOLD_LONGEST (366 * 24 * USEC_PER_HOUR)
#define HOLD_RANGE_MESSAGE "A hold must last for some time, and for a year at most."

typedef struct Hold {
    char *port_id; /* NULL: every port, also those that arrive later, and the host */
    usec_t until;  /* monotonic */
    uid_t caller;
    char *who;
    char *reason;
} Hold;

typedef VEC(Hold) Holds;

void holds_done(Holds *holds);
void holds_remove(Holds *holds, size_t index);
/* Takes over hold, in place of the one with the same port. */
void holds_put(Holds *holds, Hold hold);
/* The longest one that covers the port, which is NULL for the host. */
const Hold *holds_find(const Holds *holds, const Port *port, usec_t now);

json_object *holds_pack(const Holds *holds);
void holds_unpack(json_object *file, Holds *ret);
/* Reading takes no privilege. */
void holds_load(Holds *ret);
int holds_save(const Holds *holds);

usec_t hold_until_realtime(const Hold *hold);
/* "held by alice until 2026-01-02 15:04:05 UTC: debugging". */
NEVER_NULL char *hold_describe(const Hold *hold);
