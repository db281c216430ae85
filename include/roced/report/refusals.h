/* The journal's record of changes that were refused to ordinary users. Anyone can cause one, and journald
 * drops all of a unit's entries past its rate limit, so only the first few of a minute get one each. */
#pragma once

#include "roced/base/clock.h"
#include "roced/engine/event.h"

#define REFUSALS_PERIOD USEC_PER_MINUTE
#define REFUSALS_PER_USER 10
/* One user can own thousands of UIDs, through user namespaces. */
#define REFUSALS_USERS_APART 8
#define REFUSALS_USERS_NAMED 4096

typedef struct RefusedUser {
    uid_t uid;
    uint64_t calls;
} RefusedUser;

typedef struct Refusals {
    VEC(RefusedUser) users; /* of this period, in the order of their first calls */
    uint64_t unnamed_calls;
} Refusals;

typedef void (*RefusalWriter)(const Event *event);

/* Returns whether this call begins a period, which refusals_flush() is to end. */
bool refusals_add(Refusals *refusals, const char *method, uid_t uid, RefusalWriter writer);
/* Sums up what got no entry of its own, and frees everything. */
void refusals_flush(Refusals *refusals, RefusalWriter writer);
