#include "roced/settings/stray.h"

#include "roced/base/alloc.h"
#include "roced/base/log.h"

typedef struct Reading {
    char port_id[sizeof(((Port *)NULL)->id)];
    int ifindex;
    DcbState state;
} Reading;

/* Only of ports that were read anyway. A request to any other could meet a driver in mid-teardown. */
static VEC(Reading) readings;

void stray_remember(const Port *port, const DcbState *state)
{
    Reading latest = {.ifindex = port->link.ifindex, .state = *state};
    STRING_COPY(latest.port_id, port->id);
    VEC_FOREACH(reading, &readings)
        if (streq(reading->port_id, port->id)) {
            *reading = latest;
            return;
        }
    VEC_PUSH(&readings, latest);
}

void stray_forget(void)
{
    VEC_FREE(&readings);
}

static const DcbState *last_reading(int ifindex)
{
    VEC_FOREACH(reading, &readings)
        if (reading->ifindex == ifindex)
            return &reading->state;
    return NULL;
}

static bool has_app(const DcbState *state, const struct dcb_app *app)
{
    for (size_t i = 0; i < state->n_apps; i++)
        if (memcmp(&state->apps[i], app, sizeof(*app)) == 0)
            return true;
    return false;
}

static bool has_apps_of(const DcbState *state, const DcbState *other)
{
    for (size_t i = 0; i < other->n_apps; i++)
        if (!has_app(state, &other->apps[i]))
            return false;
    return true;
}

static bool is_same(int type, const DcbState *a, const DcbState *b)
{
    switch (type) {
    case DCB_ATTR_DCBX:
        return (a->dcbx & DCB_CAP_DCBX_HOST) == (b->dcbx & DCB_CAP_DCBX_HOST);
    case DCB_ATTR_IEEE_PFC:
        return a->pfc.pfc_en == b->pfc.pfc_en && a->pfc.delay == b->pfc.delay;
    case DCB_ATTR_IEEE_ETS:
        return memcmp(&a->ets, &b->ets, sizeof(a->ets)) == 0;
    case DCB_ATTR_IEEE_MAXRATE:
        return memcmp(&a->maxrate, &b->maxrate, sizeof(a->maxrate)) == 0;
    case DCB_ATTR_DCB_BUFFER:
        return memcmp(&a->buffer, &b->buffer, sizeof(a->buffer)) == 0;
    default:
        return has_apps_of(a, b) && has_apps_of(b, a);
    }
}

/* Sends, one by one as ice needs them, the entries that only the first state has. */
static void send_difference(const char *name, DcbAppSender send, const DcbState *first,
                            const DcbState *second)
{
    for (size_t i = 0; i < first->n_apps; i++)
        if (!has_app(second, &first->apps[i]))
            (void)send((DcbAddress){name}, &first->apps[i], 1);
}

/* Adding comes first, because on mlx5 it replaces an entry and deleting the last one drops trust. Other
 * drivers refuse a second entry for a DSCP, so it comes last too. */
static void restore_apps(const char *name, const DcbState *before, DcbState *now)
{
    send_difference(name, dcb_add_apps, before, now);
    if (dcb_get(name, now) < 0)
        return;
    send_difference(name, dcb_delete_apps, now, before);
    send_difference(name, dcb_add_apps, before, now);
}

static int restore(const char *name, int type, const DcbState *before, DcbState *now)
{
    switch (type) {
    case DCB_ATTR_DCBX:
        /* mlx5 refuses its own reading of firmware mode, and takes 0 for it. */
        if (dcb_set_dcbx(name, before->dcbx) < 0 && !(before->dcbx & DCB_CAP_DCBX_HOST))
            return dcb_set_dcbx(name, 0);
        return 0;
    case DCB_ATTR_IEEE_PFC:
        return dcb_set((DcbAddress){name}, type, &before->pfc, sizeof(before->pfc));
    case DCB_ATTR_IEEE_ETS:
        return dcb_set((DcbAddress){name}, type, &before->ets, sizeof(before->ets));
    case DCB_ATTR_IEEE_MAXRATE:
        return dcb_set((DcbAddress){name}, type, &before->maxrate, sizeof(before->maxrate));
    case DCB_ATTR_DCB_BUFFER:
        return dcb_set((DcbAddress){name}, type, &before->buffer, sizeof(before->buffer));
    default:
        restore_apps(name, before, now);
        return 0;
    }
}

static int read_owner(const char *name, int ifindex, DcbState *ret)
{
    return dcb_get(name, ret) ?: link_check_name(name, ifindex);
}

void stray_undo(const Port *meant, const char *name, int type)
{
    CLEANUP(links_done) Links links = {0};
    int owner = 0;
    (void)link_dump(&links);
    VEC_FOREACH(link, &links)
        if (streq(link->name, name))
            owner = link->ifindex;
    if (owner == 0 || owner == meant->link.ifindex)
        return;

    const DcbState *before = last_reading(owner);
    DcbState now;
    if (!before || read_owner(name, owner, &now) < 0) {
        log_warning("%s: a DCB write for %s may have reached this interface, which took its name. "
                    "Check it with \"rocectl qos %s\".",
                    name, meant->pci, name);
        return;
    }
    if (is_same(type, before, &now))
        return;

    bool undone = restore(name, type, before, &now) >= 0 && read_owner(name, owner, &now) >= 0 &&
                  is_same(type, before, &now);
    log_warning("%s: a DCB write for %s reached this interface, which took its name. %s", name, meant->pci,
                undone ? "It was undone." : "It could not be undone.");
}
