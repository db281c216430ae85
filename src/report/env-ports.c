/* Which ports a job should be given. */
#include "roced/device/adapter.h"
#include "roced/report/env.h"

/* Why the port should give way to the other, or NULL. */
typedef const char *(*Objection)(const EnvPort *port, const EnvPort *other);

void env_port_read_role(EnvPort *port)
{
    port->default_route = route_is_default(port->origin.interface);
    if (adapter_rate(HOST_ROOT, port->port, &port->rate) < 0)
        port->rate = 0;
}

static bool is_set_up_for_roce(const EnvPort *port)
{
    return !port->port->infiniband && (port->tos != TOS_NONE || port->service_level != PRIORITY_UNKNOWN);
}

static const char *object_to_idle_leg(const EnvPort *port, const EnvPort *other)
{
    const Link *link = &port->port->link;
    bool fellows = link->bond_member && link->master == other->port->link.master;
    return fellows && port->origin.state <= ORIGIN_DOWN && other->origin.state > ORIGIN_DOWN
               ? origin_shortcoming(&port->origin)
               : NULL;
}

static const char *object_to_kind(const EnvPort *port, const EnvPort *other)
{
    if (is_set_up_for_roce(port))
        return NULL;
    if (port->port->infiniband)
        return is_set_up_for_roce(other) ? "it is InfiniBand, and the others are RoCE" : NULL;
    bool fabric = other->port->infiniband && other->origin.state == ORIGIN_READY;
    return fabric || is_set_up_for_roce(other) ? "it has no ToS" : NULL;
}

static const char *object_to_state(const EnvPort *port, const EnvPort *other)
{
    return port->origin.state < other->origin.state ? origin_shortcoming(&port->origin) : NULL;
}

/* A rail may have the default route too, but is then like the other rails. */
static const char *object_to_management(const EnvPort *port, const EnvPort *other)
{
    bool lesser = !is_set_up_for_roce(port) || (port->rate > 0 && port->rate < other->rate) ||
                  port->origin.stack.mtu < other->origin.stack.mtu;
    return port->default_route && !other->default_route && lesser
               ? "it has the default route, and looks like the management network"
               : NULL;
}

static void leave_out(EnvPorts *ports, Objection objection, Strv *reasons)
{
    AUTO_ENV_PORTS kept = {0};

    VEC_FOREACH(port, ports) {
        const char *reason = NULL;
        for (size_t i = 0; !reason && i < ports->count; i++)
            reason = objection(port, &ports->items[i]);
        if (!reason)
            VEC_PUSH(&kept, *port);
        else if (reasons)
            strv_take(reasons, xasprintf("%s: %s", port->port->name, reason));
    }
    env_ports_done(ports);
    *ports = TAKE(kept);
}

void env_choose_ports(EnvPorts *ports, bool named, Strv *reasons)
{
    leave_out(ports, object_to_idle_leg, NULL);
    if (named)
        return;
    leave_out(ports, object_to_kind, reasons);
    leave_out(ports, object_to_state, reasons);
    leave_out(ports, object_to_management, reasons);
}
