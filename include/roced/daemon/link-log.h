/* The journal's record of a port's carrier and rate. A link that keeps changing is summed up. */
#pragma once

#include "roced/engine/event.h"
#include "roced/health/vitals.h"

struct Manager;
struct Subject;

typedef struct LinkLog {
    unsigned entries, summaries; /* since the link was last steady */
    usec_t changed_at;

    usec_t held_since; /* 0 unless changes are waiting for a summary */
    uint64_t held_losses;
    LinkNews held; /* from before the first of them to after the last */
} LinkLog;

void link_log_add(struct Manager *manager, struct Subject *subject, const LinkNews *news);
/* Whether the event only repeats a change of a link that is being summed up. */
bool link_log_covers(const LinkLog *log, const Event *event);
/* Writes the summary if it is due, or with force if there is one. */
void link_log_tend(struct Manager *manager, struct Subject *subject, bool force);
