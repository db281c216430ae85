#include "roced/settings/path.h"

#include <inttypes.h>

#include "roced/settings/agent.h"
#include "roced/settings/dcb/dcb.h"

Path path_unknown(void)
{
    Path path = {.marking = {.tos = TOS_UNKNOWN, .forced_tos = TOS_UNKNOWN}};
    memset(path.flow_control.dscp_map, DSCP_UNMAPPED, DSCPS);
    return path;
}

Path path_of_port(const Port *port)
{
    Path path = path_unknown();
    path.flow_control.tagged = port->upper_names.count > port->link.bond_member;
    return path;
}

static int tos_of(const Value *value)
{
    if (!value)
        return TOS_UNKNOWN;
    return value->number > UINT8_MAX ? TOS_NONE : (int)value->number;
}

void path_set(Path *path, const Key *key, const Value *value)
{
    FlowControl *port = &path->flow_control;
    switch (key->on_path) {
    case PATH_TRUST:
        port->trust_known = value;
        port->trusts_dscp = value && value->number == TRUST_DSCP;
        break;
    case PATH_DSCP_MAP:
        for (unsigned dscp = 0; dscp < DSCPS; dscp++)
            port->dscp_map[dscp] = value ? value->map[dscp] : DSCP_UNMAPPED;
        break;
    case PATH_PAUSE:
        /* Pause in one direction protects only half of a connection. */
        port->pause_known = value;
        port->pause = value && !value->text && value->number;
        break;
    case PATH_PFC:
        port->pfc_known = value;
        port->pfc = value ? (uint8_t)value->number : 0;
        port->unbuffered = 0;
        port->pfc_absent = false;
        break;
    case PATH_PRIO_BUFFER:
        port->prio_buffer_known = value;
        if (value)
            memcpy(port->prio_buffer, value->each, sizeof(port->prio_buffer));
        break;
    case PATH_BUFFER_SIZE:
        port->buffer_size_known = value;
        if (value)
            memcpy(port->buffer_size, value->each, sizeof(port->buffer_size));
        break;
    case PATH_FORCED_TOS:
        path->marking.forced_tos = tos_of(value);
        break;
    case PATH_TOS:
        path->marking.tos = tos_of(value);
        break;
    case PATH_NONE:
    case PATH_ROLE_COUNT:
        break;
    }
}

void path_set_absent(Path *path, const Key *key)
{
    if (key->on_path == PATH_TRUST || key->on_path == PATH_PAUSE || key->on_path == PATH_PFC)
        path_set(path, key, &(Value){0});
    else
        path_set(path, key, key_marks_traffic(key) ? &(Value){.number = NUMBER_OFF} : NULL);
    path->flow_control.pfc_absent |= key->on_path == PATH_PFC;
}

void path_set_disputed(Path *path, const Key *key)
{
    path_set(path, key, NULL);
    if (key_marks_traffic(key))
        *(key->on_path == PATH_TOS ? &path->marking.tos : &path->marking.forced_tos) = TOS_DISPUTED;
}

/* A port has one kind of flow control or the other. */
static void displace_pause(FlowControl *port)
{
    if (port->pfc != 0) {
        port->pause_known = true;
        port->pause = false;
    }
}

void path_write(Path *path, const Key *key, const Value *value)
{
    FlowControl *port = &path->flow_control;
    if (key->on_path == PATH_DSCP_MAP) {
        for (unsigned dscp = 0; dscp < DSCPS; dscp++)
            if (value->map[dscp] != DSCP_UNMAPPED)
                port->dscp_map[dscp] = value->map[dscp];
        return;
    }

    path_set(path, key, value);
    if (key->on_path == PATH_PFC)
        displace_pause(port);
}

bool path_lacks(const Port *port, const Setting *setting)
{
    if (setting->group->lacks && setting->group->lacks(port, setting->key))
        return true;
    /* No ToS is forced through a file that is not there yet. */
    if (setting->key->on_path == PATH_FORCED_TOS)
        return setting->status == STATUS_PENDING || setting->status == STATUS_UNSUPPORTED;
    return setting->status == STATUS_UNSUPPORTED && setting->key->on_path != PATH_TOS;
}

uint32_t path_hollow_part(const Setting *setting)
{
    return setting->key->on_path == PATH_PFC ? headroom_unbuffered(setting) : 0;
}

void path_set_found(Path *path, const Key *key, const Value *value, uint32_t hollow)
{
    path_set(path, key, value);
    path->flow_control.unbuffered |= (uint8_t)hollow;
}

void path_put_back(Path *path, const Key *key, const Value *value, uint32_t hollow)
{
    /* Whatever pause was, it does not come back by itself. */
    if (key->on_path == PATH_PFC && !path->flow_control.pause_known)
        displace_pause(&path->flow_control);
    path_set_found(path, key, value, hollow);
}

void path_set_reading(Path *path, const Port *port, const Setting *setting)
{
    if (setting->known)
        path_set_found(path, setting->key, &setting->have, path_hollow_part(setting));
    else if (path_lacks(port, setting))
        path_set_absent(path, setting->key);
    else
        path_set(path, setting->key, NULL);
}

Path path_declared(const Settings *settings)
{
    Path path = path_unknown();
    path.marking.forced_tos = TOS_NONE;
    VEC_FOREACH(setting, settings)
        path_set(&path, setting->key, &setting->want);
    return path;
}

/* What the target's pass has read already is not read again. */
static int read_key(Target *target, const Key *key, Path *path)
{
    const Setting *declared = target_setting(target, key->name);
    if (declared && declared->known) {
        path_set_reading(path, target->port, declared);
        return 0;
    }

    AUTO_VALUE value = {0};
    int r = target_read(target, key->name, &value);
    if (r == -EOPNOTSUPP)
        path_set_absent(path, key);
    else
        path_set(path, key, r < 0 ? NULL : &value);
    /* A driver without buffer control only leaves them out of its reply. */
    bool optional = key->on_path == PATH_PRIO_BUFFER || key->on_path == PATH_BUFFER_SIZE;
    return r == -EOPNOTSUPP || optional ? 0 : r;
}

int path_read(Target *target, Path *ret, const char **ret_key)
{
    Port *port = target->port;
    AUTO_TARGET parent = {0};
    target_init(&parent, port->parent, NULL);

    int first_error = 0;
    *ret = path_of_port(port);
    GROUP_FOREACH(group)
        KEY_FOREACH(key, *group) {
            /* Inside a guest, a VF's PF is out of sight, as is the port below a pod's interface. */
            bool of_parent = (port->vf || port->borrowed) && !key_marks_traffic(key);
            if (key->on_path == PATH_NONE || (of_parent && !port->parent))
                continue;
            int r = read_key(of_parent ? &parent : target, key, ret);
            if (r < 0 && first_error == 0) {
                first_error = r;
                if (ret_key)
                    *ret_key = key->name;
            }
        }

    AUTO_VALUE version = {0};
    ret->marking.roce_v1 =
        ret->marking.tos >= 0 && target_read(target, "roce-version", &version) >= 0 && version.number == 1;
    return first_error;
}

Path path_at_hand(Target *target)
{
    Path path = path_of_port(target->port);
    path.marking.forced_tos = TOS_NONE;
    GROUP_FOREACH(group)
        KEY_FOREACH(key, *group) {
            if (key->on_path == PATH_NONE)
                continue;
            const Setting *declared = target_setting(target, key->name);
            if (declared)
                path_set_reading(&path, target->port, declared);
            else if (target->dcb_cached && key->on_path != PATH_PAUSE && !key_marks_traffic(key))
                (void)read_key(target, key, &path);
        }
    return path;
}

void path_start_at(Path *path, const Origin *origin)
{
    /* Without an address it is not known yet which interface will carry the traffic. */
    if (origin->state >= ORIGIN_LINK_LOCAL)
        path->flow_control.tagged = origin->stack.tagged;
}

int marking_tos(const Marking *marking)
{
    return marking->forced_tos == TOS_NONE ? marking->tos : marking->forced_tos;
}

int flow_control_priority(const FlowControl *flow_control, int tos)
{
    if (!flow_control->trust_known)
        return PRIORITY_UNKNOWN;
    if (!flow_control->trusts_dscp)
        return flow_control->tagged ? PRIORITY_UNKNOWN : 0;
    if (tos < 0 || flow_control->dscp_map[TOS_TO_DSCP(tos)] >= PRIORITIES)
        return PRIORITY_UNKNOWN;
    return flow_control->dscp_map[TOS_TO_DSCP(tos)];
}

static int buffer_of(const FlowControl *port, int priority)
{
    if (priority == PRIORITY_UNKNOWN || !port->prio_buffer_known || port->prio_buffer[priority] >= PRIORITIES)
        return -1;
    return (int)port->prio_buffer[priority];
}

uint8_t flow_control_lossless(const FlowControl *flow_control)
{
    uint8_t mask = flow_control->pfc & ~flow_control->unbuffered;
    for (int priority = 0; priority < PRIORITIES; priority++) {
        int buffer = buffer_of(flow_control, priority);
        if (buffer >= 0 && flow_control->buffer_size_known && flow_control->buffer_size[buffer] == 0)
            mask &= ~(1U << priority);
    }
    return mask;
}

static Protection protection_by_pfc(const FlowControl *port, int priority)
{
    if (!port->pfc_known)
        return PROTECTION_UNKNOWN;

    uint8_t lossless = flow_control_lossless(port);
    uint8_t candidates = priority == PRIORITY_UNKNOWN ? UINT8_MAX : 1U << priority;
    if ((lossless & candidates) == 0)
        return PROTECTION_NONE;
    return (lossless & candidates) == candidates ? PROTECTION_FULL : PROTECTION_UNKNOWN;
}

static Protection protection_by_pause(const FlowControl *port)
{
    if (port->pause_known)
        return port->pause ? PROTECTION_FULL : PROTECTION_NONE;
    return port->pfc != 0 ? PROTECTION_NONE : PROTECTION_UNKNOWN;
}

Route route_of(const FlowControl *flow_control, int tos)
{
    int priority = flow_control_priority(flow_control, tos);
    Protection pfc = protection_by_pfc(flow_control, priority), pause = protection_by_pause(flow_control);
    return (Route){.tos = tos,
                   .priority = priority,
                   .buffer = buffer_of(flow_control, priority),
                   .pfc = pfc,
                   .any = MAX(pfc, pause)};
}

Route path_route(const Path *path)
{
    return route_of(&path->flow_control, marking_tos(&path->marking));
}

PathVerdict path_verdict(const Path *path)
{
    const FlowControl *port = &path->flow_control;
    Route route = path_route(path);
    if (!port->pfc_known || port->pfc_absent)
        return PATH_UNREAD;
    if (port->pfc == 0)
        return PATH_PFC_OFF;
    if (path->marking.roce_v1 && port->trusts_dscp)
        return flow_control_lossless(port) == UINT8_MAX ? PATH_LOSSLESS : PATH_NO_DSCP;
    if (route.pfc == PROTECTION_FULL)
        return PATH_LOSSLESS;
    if (route.priority != PRIORITY_UNKNOWN)
        return port->pfc >> route.priority & 1 ? PATH_NO_BUFFER : PATH_LOSSY_PRIORITY;
    if (route.pfc == PROTECTION_NONE)
        return PATH_NO_BUFFER;
    if (!port->trust_known)
        return PATH_UNREAD;
    if (!port->trusts_dscp)
        return PATH_TAG_DECIDES;
    return route.tos < 0 ? PATH_UNREAD : PATH_UNMAPPED;
}

bool path_misses_pfc(const Path *path)
{
    PathVerdict verdict = path_verdict(path);
    return verdict == PATH_LOSSY_PRIORITY || verdict == PATH_NO_BUFFER || verdict == PATH_UNMAPPED ||
           verdict == PATH_NO_DSCP;
}

static void describe_marking(Text *text, const Path *path, const Route *route)
{
    const FlowControl *port = &path->flow_control;
    if (port->trust_known && !port->trusts_dscp)
        text_add(text, port->tagged ? "trust pcp > any VLAN tag" : "trust pcp > no VLAN tag");
    else if (route->tos < 0)
        text_add(text, "any ToS");
    else
        text_addf(text, "%s ToS %d > DSCP %u", path->marking.forced_tos >= 0 ? "forced" : "default",
                  route->tos, TOS_TO_DSCP(route->tos));
}

static char *describe(const Path *path, bool with_size)
{
    const FlowControl *port = &path->flow_control;
    PathVerdict verdict = path_verdict(path);
    if (verdict == PATH_UNREAD)
        return xstrdup("the way of RoCE packets is not known");
    if (verdict == PATH_PFC_OFF)
        return xstrdup("no priority has PFC");
    if (verdict == PATH_NO_DSCP)
        return xstrdup("rdma_cm uses RoCE v1, whose frames carry no DSCP for the port to trust");
    if (verdict == PATH_TAG_DECIDES)
        return xstrdup("with trust pcp, the VLAN tag that each application chooses decides the priority");

    AUTO_TEXT text = {0};
    Route route = path_route(path);
    describe_marking(&text, path, &route);
    if (verdict == PATH_UNMAPPED)
        return xasprintf("%s, which has no entry in the DSCP map", text_string(&text));

    if (route.priority == PRIORITY_UNKNOWN)
        text_add(&text, " > any priority");
    else
        text_addf(&text, " > priority %d", route.priority);
    if (verdict == PATH_LOSSY_PRIORITY)
        return xasprintf("%s, which has no PFC", text_string(&text));

    bool sized = route.buffer >= 0 && port->buffer_size_known;
    if (verdict == PATH_NO_BUFFER && !(sized && port->buffer_size[route.buffer] == 0))
        return xasprintf("%s, which has no lossless buffer", text_string(&text));
    text_add(&text, " > PFC");
    if (sized)
        text_addf(&text, " > buffer %d", route.buffer);
    if (sized && (with_size || verdict == PATH_NO_BUFFER))
        text_addf(&text, " of %" PRIu64 " bytes", port->buffer_size[route.buffer]);
    return text_take(&text);
}

char *path_describe(const Path *path)
{
    return describe(path, true);
}

char *path_describe_briefly(const Path *path)
{
    return describe(path, false);
}

int path_advised_tos(const Path *path)
{
    const Marking *marking = &path->marking;
    if (marking->forced_tos >= 0)
        return marking->forced_tos;
    /* 0 is also what a port has that nobody set, and some programs have a better default than that. */
    bool meant = path->flow_control.trusts_dscp && route_of(&path->flow_control, 0).pfc == PROTECTION_FULL;
    return marking->tos > 0 || (marking->tos == 0 && meant) ? marking->tos : TOS_NONE;
}

/* Whether traffic whose protection cannot be read is sure to have kept whatever it had. */
static bool keeps_its_way(const Path *after, const Path *before)
{
    const FlowControl *is = &after->flow_control, *was = &before->flow_control;
    int priority = path_route(after).priority;
    if (priority != path_route(before).priority || (was->pfc & ~is->pfc) != 0 ||
        protection_by_pause(is) < protection_by_pause(was))
        return false;
    return priority != PRIORITY_UNKNOWN ||
           (marking_tos(&after->marking) == marking_tos(&before->marking) &&
            (after->marking.forced_tos >= 0 || after->marking.tos == before->marking.tos) &&
            is->trusts_dscp == was->trusts_dscp && memcmp(is->dscp_map, was->dscp_map, DSCPS) == 0);
}

bool path_is_worse(const Path *after, const Path *before, const Path *declared)
{
    Protection is = path_route(after).any, was = path_route(before).any, asked = path_route(declared).any;
    if (is != PROTECTION_UNKNOWN || MIN(was, asked) != PROTECTION_UNKNOWN)
        return is < MIN(was, asked);
    /* It is no worse than a state that is as little known, if it is the same state. */
    return !(was == PROTECTION_UNKNOWN && keeps_its_way(after, before)) &&
           !(asked == PROTECTION_UNKNOWN && keeps_its_way(after, declared));
}

int path_advised_service_level(const Path *path)
{
    const FlowControl *port = &path->flow_control;
    uint8_t lossless = port->pfc_known ? flow_control_lossless(port) : 0;
    if (!port->trust_known || port->trusts_dscp || lossless == 0)
        return PRIORITY_UNKNOWN;

    /* Of several, the one that the ToS would have led to, or the one that switches have for RoCE. */
    int tos = marking_tos(&path->marking), usual = tos > 0 ? (int)TOS_TO_DSCP(tos) / PRIORITIES : 3;
    return lossless >> usual & 1 ? usual : __builtin_ctz(lossless);
}
