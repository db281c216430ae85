/* The keys of a managed port that no file declares. They are never written, but a change is logged.
 *
 * What a pass has read anyway is followed from the start. The rest is first read at the next poll or reload,
 * so that it takes no time from a port that is being set. */
#pragma once

#include "roced/settings/group.h"

struct Manager;
struct Subject;

typedef struct Observed {
    char *name;
    const Key *key;
    Way way;
    Value value;
    bool has_found, has_left;
    Value found; /* by the present pass, before its writes */
    Value left;  /* after them */
} Observed;

typedef struct Undeclared {
    VEC(Observed) keys;
    uint64_t incarnation;
    bool settled;       /* a poll or a reload has come since the port did */
    bool files_written; /* or not read yet */
    bool written;       /* by the present pass */
} Undeclared;

void undeclared_done(Undeclared *undeclared);
void undeclared_settle(struct Subject *subject);
void undeclared_before_writes(struct Subject *subject, Target *target);
void undeclared_after_writes(struct Manager *manager, struct Subject *subject, Target *target);
