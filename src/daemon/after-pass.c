#include "roced/daemon/after-pass.h"

#include "roced/daemon/bus-port.h"
#include "roced/daemon/gids.h"
#include "roced/daemon/on-ready.h"
#include "roced/daemon/summary.h"
#include "roced/daemon/verdict.h"
#include "roced/daemon/watches.h"

static void follow_up(Manager *manager, Subject *subject)
{
    tracking_of(subject)->follow_up_due = false;
    engine_save(&manager->engine, subject);
    watches_update(manager, subject);
    if (!subject->port)
        return;
    verdict_follow_link(manager, subject, false);
    gids_follow(manager, subject);
    bus_port_publish(manager, subject);
    on_ready_start(manager, subject);
}

bool after_pass_step(Manager *manager)
{
    usec_t now = now_monotonic();
    /* Once a second the summary goes first, so that it does not wait for a host that never rests. */
    bool summary_overdue = manager->summary_due && now > summary_due_at(manager) + USEC_PER_SEC &&
                           engine_next_work(&manager->engine) == 0;

    VEC_FOREACH(entry, &manager->engine.subjects) {
        const Tracking *tracking = (*entry)->userdata;
        if (summary_overdue || !tracking)
            continue;
        if (tracking->follow_up_due) {
            follow_up(manager, *entry);
            return true;
        }
        if (tracking->gid_due_at > 0 && tracking->gid_due_at <= now) {
            gids_check(manager, *entry);
            return true;
        }
    }

    if (summary_due_at(manager) > now)
        return false;
    summary_publish(manager);
    return true;
}

usec_t after_pass_next_work(const Manager *manager)
{
    usec_t next = summary_due_at(manager);
    VEC_FOREACH(subject, &manager->engine.subjects) {
        const Tracking *tracking = (*subject)->userdata;
        if (tracking && tracking->follow_up_due)
            return 0;
        if (tracking && tracking->gid_due_at > 0)
            next = MIN(next, tracking->gid_due_at);
    }
    return next;
}
