#include "roced/daemon/gids.h"

#include "roced/base/digest.h"
#include "roced/daemon/outbox.h"

/* The kernel updates the GID table from a work queue, a little after the address event. */
#define GID_DELAY (200 * USEC_PER_MSEC)

void gids_expect_change(Subject *subject)
{
    Tracking *tracking = tracking_of(subject);
    if (subject->port && subject->managed)
        tracking->gid_due_at = now_monotonic() + GID_DELAY;
}

static uint64_t declared(const Subject *subject, const char *name, uint64_t otherwise)
{
    const Setting *setting = settings_find(&subject->settings, name);
    return setting && !setting->conflict && setting->want.number != NUMBER_OFF ? setting->want.number
                                                                               : otherwise;
}

static void announce_gid(Manager *manager, const Subject *subject, const Gid *old, const Gid *new)
{
    AUTO_FREE char *old_index = old ? xasprintf("%u", old->index) : xstrdup("none");
    AUTO_FREE char *new_index = new ? xasprintf("%u", new->index) : xstrdup("none");
    AUTO_FREE char *description = new ? gid_describe(new) : xstrdup("none");
    AUTO_FREE char *detail = xasprintf("the best GID index is now %s, was %s", description, old_index);
    outbox_add(manager, &(Event){.kind = EVENT_GID,
                                 .port = subject_name(subject),
                                 .key = "gid-index",
                                 .old_value = old_index,
                                 .new_value = new_index,
                                 .detail = detail});
}

void gids_check(Manager *manager, Subject *subject)
{
    Tracking *tracking = tracking_of(subject);
    tracking->gid_due_at = 0;
    Gid gid = {0};
    int r = port_best_gid(subject->port, (unsigned)declared(subject, "roce-version", 0), &gid);
    if (r == -ENOENT)
        return;

    bool has_gid = r >= 0;
    if (tracking->gid_seen && (has_gid != tracking->has_gid || gid.index != tracking->gid.index))
        announce_gid(manager, subject, tracking->has_gid ? &tracking->gid : NULL, has_gid ? &gid : NULL);
    tracking->gid_seen = true;
    tracking->has_gid = has_gid;
    tracking->gid = gid;
    manager->summary_due = true;
    if (settings_find(&subject->settings, "expect.gid-index"))
        subject_mark(subject, URGENCY_EVENT, "its GIDs may have changed");
}

void gids_follow(const Manager *manager, Subject *subject)
{
    const Link *link = &subject->port->link;
    const uint64_t causes[] = {subject->arrival.rdma_generation,
                               (uint64_t)link->master,
                               link->carrier_losses,
                               link->carrier,
                               link->up,
                               subject->managed,
                               manager->engine.config_generation};
    uint64_t signature = digest_bytes(DIGEST_START, causes, sizeof(causes));

    Tracking *tracking = tracking_of(subject);
    if (signature != tracking->gid_signature && subject->port->rdma.count > 0)
        gids_expect_change(subject);
    tracking->gid_signature = signature;
}
