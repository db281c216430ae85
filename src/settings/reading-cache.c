#include "roced/settings/reading-cache.h"

#include <linux/rtnetlink.h>

#include "roced/base/alloc.h"
#include "roced/kernel/netlink.h"

#define DRAINS_MAX 8

struct Reading {
    char port_id[sizeof(((Port *)NULL)->id)];
    int ifindex;
    char name[IF_NAMESIZE]; /* which is all that a notification says of its port */
    uint32_t carrier_losses;
    bool doubted;
    bool whole; /* else the next notification will do */
    DcbState state;
};

void reading_cache_start(ReadingCache *readings)
{
    CLEANUP(nl_socket_freep) struct nl_sock *socket = NULL;
    if (netlink_listener_new(NETLINK_ROUTE, &socket) >= 0 &&
        nl_socket_add_memberships(socket, RTNLGRP_DCB, 0) >= 0)
        readings->socket = TAKE(socket);
}

void reading_cache_done(ReadingCache *readings)
{
    nl_socket_freep(&readings->socket);
    VEC_FOREACH(reading, &readings->ports)
        free(*reading);
    VEC_FREE(&readings->ports);
    *readings = (ReadingCache){0};
}

/* A notification in the CEE format has neither part, and a getter that failed is worth asking again. */
static bool is_whole(const DcbState *state)
{
    return state->has_ets && state->has_pfc;
}

typedef struct Drain {
    ReadingCache *readings;
    bool any;
} Drain;

static void take_notification(struct nlmsghdr *message, void *userdata)
{
    Drain *drain = userdata;
    char name[IF_NAMESIZE];
    DcbState state;

    drain->any = true;
    if ((message->nlmsg_type != RTM_SETDCB && message->nlmsg_type != RTM_GETDCB) ||
        dcb_parse(message, name, &state) < 0)
        return;
    VEC_FOREACH(reading, &drain->readings->ports)
        if (streq((*reading)->name, name)) {
            (*reading)->state = state;
            (*reading)->whole = is_whole(&state);
        }
}

static void doubt_all(ReadingCache *readings)
{
    VEC_FOREACH(reading, &readings->ports)
        (*reading)->doubted = true;
}

void reading_cache_collect(ReadingCache *readings)
{
    for (int i = 0; readings->socket && i < DRAINS_MAX; i++) {
        Drain drain = {readings};
        if (netlink_listener_drain(readings->socket, take_notification, &drain) < 0)
            doubt_all(readings);
        else if (!drain.any)
            return;
    }
    doubt_all(readings);
}

static Reading *find(const ReadingCache *readings, const Port *port)
{
    if (readings && port)
        VEC_FOREACH(reading, &readings->ports)
            if (streq((*reading)->port_id, port->id))
                return *reading;
    return NULL;
}

bool reading_cache_get(ReadingCache *readings, const Port *port, DcbState *ret)
{
    if (readings)
        reading_cache_collect(readings);
    Reading *reading = find(readings, port);
    if (!reading)
        return false;
    reading->doubted |= reading->ifindex != port->link.ifindex || !streq(reading->name, port->link.name);
    /* Firmware that runs DCBX negotiates anew with each link. */
    reading->doubted |= !(reading->state.dcbx & DCB_CAP_DCBX_HOST) && port->link.carrier &&
                        port->link.carrier_losses != reading->carrier_losses;
    if (reading->doubted || !reading->whole)
        return false;
    *ret = reading->state;
    return true;
}

void reading_cache_put(ReadingCache *readings, const Port *port, const DcbState *state)
{
    if (!readings || !readings->socket)
        return;
    Reading *reading = find(readings, port) ?: *VEC_PUSH(&readings->ports, NEW(Reading));
    *reading = (Reading){.ifindex = port->link.ifindex,
                         .carrier_losses = port->link.carrier_losses,
                         .whole = is_whole(state),
                         .state = *state};
    STRING_COPY(reading->port_id, port->id);
    STRING_COPY(reading->name, port->link.name);
}

void reading_cache_doubt(ReadingCache *readings, const Port *port)
{
    Reading *reading = find(readings, port);
    if (reading)
        reading->doubted = true;
}

void reading_cache_await(ReadingCache *readings, const Port *port)
{
    Reading *reading = find(readings, port);
    if (!reading)
        return;
    reading_cache_collect(readings);
    reading->doubted = false;
    reading->whole = false;
}
