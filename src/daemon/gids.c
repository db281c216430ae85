#include "roced/daemon/gids.h"

#include "roced/base/digest.h"
#include "roced/daemon/outbox.h"
#include "roced/device/adapter.h"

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

int gids_read_origin(const Subject *subject, const Strv *named, Origin *ret)
{
    GidFilter filter = {.roce_version =
                            subject->port->infiniband ? 0 : (unsigned)declared(subject, "roce-version", 0)};
    return origin_read(subject->port, named, filter, ret, NULL);
}

static const Gid *gid_of(const Origin *origin)
{
    return origin->has_gid ? &origin->gid : NULL;
}

void gids_check(Manager *manager, Subject *subject)
{
    Tracking *tracking = tracking_of(subject);
    AUTO_STRV named = settings_named_uppers(&subject->settings);
    EnvPort now = {.port = subject->port};

    tracking->gid_due_at = 0;
    if (gids_read_origin(subject, &named, &now.origin) == -ENOENT)
        return;
    env_port_read_role(&now);

    const Origin *old = &tracking->env.origin, *new = &now.origin;
    if (tracking->gid_seen && (new->has_gid != old->has_gid || new->gid.index != old->gid.index))
        announce_gid(manager, subject, gid_of(old), gid_of(new));
    tracking->gid_seen = true;
    tracking->env = now;
    if (health_watches(subject))
        health_sense_origin(&manager->health, &manager->engine, subject, &now.origin);
    manager->summary_due = true;
    if (settings_find(&subject->settings, "expect.gid-index") ||
        (!subject->port->infiniband && subject->port->upper_names.count > 0 &&
         settings_find(&subject->settings, "expect.lossless")))
        subject_mark(subject, URGENCY_EVENT, "its GIDs may have changed");
}

void gids_follow(const Manager *manager, Subject *subject)
{
    const Link *link = &subject->port->link;
    /* A subnet manager's work sends no event. */
    PortState state = PORT_STATE_DOWN;
    if (subject->port->infiniband)
        (void)adapter_state(HOST_ROOT, subject->port, &state);

    const uint64_t causes[] = {state,
                               link->standby,
                               link->mtu,
                               subject->port->upper_names.count,
                               subject->arrival.rdma_generation,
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
