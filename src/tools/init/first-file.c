#include "roced/tools/init/first-file.h"

#include <ctype.h>

#include "roced/cli/port-qos.h"

#define COMMENT_COLUMN 32
#define USUAL_TOS 106
/* The least that gives an RDMA MTU of 4096. */
#define GOOD_MTU 4200

/* In the order of the file. */
typedef enum Role {
    ROLE_RAILS,
    ROLE_STORAGE,
    ROLE_INFINIBAND,
    ROLE_MANAGEMENT,
    ROLE_COUNT,
} Role;

static const char *const role_names[ROLE_COUNT] = {"rails", "storage", "infiniband", "management"};

/* Ports of one kind and use, which become one rule. */
typedef struct PortSet {
    VEC(const FoundPort *) members;
    const FoundPort *first;
    Role role;
    uint64_t rate; /* the highest */
    size_t linked;
} PortSet;

typedef VEC(PortSet) PortSets;

static bool are_alike(const FoundPort *a, const FoundPort *b)
{
    if (a->port->infiniband || b->port->infiniband)
        return a->port->infiniband == b->port->infiniband;
    return streq(a->port->driver, b->port->driver) && streq(a->board, b->board) &&
           a->port->vf == b->port->vf && a->port->link.bond_member == b->port->link.bond_member &&
           a->default_route == b->default_route;
}

static void add_to_set(PortSets *sets, const FoundPort *found)
{
    PortSet *set = NULL;
    VEC_FOREACH(candidate, sets)
        if (are_alike(candidate->first, found))
            set = candidate;
    if (!set)
        set = VEC_PUSH(sets, (PortSet){.first = found});
    VEC_PUSH(&set->members, found);
    set->rate = MAX(set->rate, found->rate);
    set->linked += found->rate > 0;
}

static bool is_more_like_rails(const PortSet *a, const PortSet *b)
{
    if (a->rate != b->rate && a->rate > 0 && b->rate > 0)
        return a->rate > b->rate;
    return a->members.count > b->members.count;
}

static void assign_roles(PortSets *sets)
{
    bool has_fabric = false;
    VEC_FOREACH(set, sets)
        has_fabric |= set->first->port->infiniband || !set->first->default_route;

    PortSet *rails = NULL;
    VEC_FOREACH(set, sets) {
        const Port *port = set->first->port;
        set->role = ROLE_STORAGE;
        if (port->infiniband)
            set->role = ROLE_INFINIBAND;
        else if (set->first->default_route && has_fabric)
            set->role = ROLE_MANAGEMENT;
        else if (!port->link.bond_member && (!rails || is_more_like_rails(set, rails)))
            rails = set;
    }
    if (rails)
        rails->role = ROLE_RAILS;
}

/* Whether it needs no quotes, is no pattern, and is not one of the kernel's, which change between boots. */
static bool has_good_name(const Port *port)
{
    const char *name = port->name, *number = startswith(name, "eth") ?: startswith(name, "ib");
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c > 127 || (!isalnum((unsigned char)*c) && !strchr("-_.", *c)))
            return false;
    return port->link.ifindex > 0 && isalpha((unsigned char)name[0]) && strcasecmp(name, "null") != 0 &&
           parse_truth(name) < 0 && !(number && isdigit((unsigned char)*number));
}

static bool has_good_names(const PortSet *set)
{
    VEC_FOREACH(member, &set->members)
        if (!has_good_name((*member)->port))
            return false;
    return true;
}

static char *list_ports(const PortSet *set, bool by_name)
{
    AUTO_STRV items = {0};
    VEC_FOREACH(member, &set->members) {
        AUTO_FREE char *address = xasprintf("\"%s\"", (*member)->port->pci);
        strv_add_unique(&items, by_name ? (*member)->port->name : address);
    }
    return strv_join(&items, ", ");
}

/* The two ports of an older card share an address, which then cannot tell them apart. */
static bool shares_function(const PortSets *sets, const PortSet *set)
{
    VEC_FOREACH(other, sets)
        VEC_FOREACH(theirs, &other->members)
            VEC_FOREACH(ours, &set->members)
                if (other != set && streq((*ours)->port->pci, (*theirs)->port->pci))
                    return true;
    return false;
}

static char *list_macs(const PortSet *set)
{
    AUTO_TEXT text = {0};
    VEC_FOREACH(member, &set->members) {
        text_separate(&text, ", ");
        text_addf(&text, "\"%s\"", (*member)->port->link.mac);
    }
    return text_take(&text);
}

/* comment may be NULL. */
PRINTF_LIKE(3, 4) static void add_key(Text *text, const char *comment, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = xvasprintf(format, arguments);
    va_end(arguments);
    if (comment)
        text_addf(text, "    %-*s  # %s\n", COMMENT_COLUMN - 6, line, comment);
    else
        text_addf(text, "    %s\n", line);
}

static void add_match(Text *text, const PortSets *sets, const PortSet *set)
{
    bool infiniband = set->first->port->infiniband, by_name = has_good_names(set);
    bool by_mac = !by_name && !infiniband && shares_function(sets, set);
    AUTO_FREE char *list = by_mac ? list_macs(set) : list_ports(set, by_name);
    if (by_name || by_mac)
        add_key(text, NULL, "match: {%s: [%s]}", by_name ? "name" : "mac", list);
    else
        add_key(text, NULL, "match: {pci: [%s], link-layer: %s}", list,
                infiniband ? "infiniband" : "ethernet");

    bool partly = set->linked > 0 && set->linked < set->members.count;
    add_key(text, partly ? "those that have a link now" : "fewer is a problem in rocectl status",
            "min-ports: %zu", partly ? set->linked : set->members.count);
}

/* NULL if none carries lossless traffic yet. */
static const FoundPort *lossless_member(const PortSet *set)
{
    VEC_FOREACH(member, &set->members) {
        const Path *path = &(*member)->path;
        if (path_verdict(path) == PATH_LOSSLESS && path->flow_control.trusts_dscp &&
            path_route(path).priority >= 0)
            return *member;
    }
    return NULL;
}

/* The switches agree with what works now, so the file must not move it. */
static void add_present_class(Text *text, const FoundPort *found)
{
    const Route route = path_route(&found->path);
    unsigned dscp = TOS_TO_DSCP(route.tos);
    uint8_t pfc = found->path.flow_control.pfc;

    if (found->firmware_dcbx)
        add_key(text, "PFC comes from the switch, as it does now", "profile: switch-managed");
    else
        add_key(text, "trust DSCP, PFC and ECN", "profile: lossless");
    AUTO_FREE char *way = xasprintf("as now: DSCP %u, priority %d", dscp, route.priority);
    add_key(text, way, "tos: %d", route.tos);
    /* A small ToS could be a DSCP by mistake, unless the map names it. */
    const Value usual = dscp_map_default();
    const uint8_t *map = found->path.flow_control.dscp_map;
    AUTO_TEXT entries = {0};
    for (unsigned each = 0; each < DSCPS; each++)
        if (map[each] < PRIORITIES && (map[each] != usual.map[each] || (each == dscp && route.tos < DSCPS))) {
            text_separate(&entries, ", ");
            text_addf(&entries, "%u: %u", each, map[each]);
        }
    if (entries.length > 0)
        add_key(text, NULL, "dscp-map: {%s}", text_string(&entries));
    if (!found->firmware_dcbx && pfc != 1U << route.priority) {
        AUTO_FREE char *priorities = priorities_format(pfc);
        add_key(text, NULL, "pfc: [%s]", priorities);
    }
}

static bool can_propose(const Port *port, const Proposal *proposal)
{
    uint64_t number = 0;
    return !proposal->needs || knob_read(port, proposal->needs, &number) >= 0;
}

static void add_traffic_class(Text *text, const PortSet *set)
{
    const Port *port = set->first->port;
    const Quirks *quirks = quirks_for(port);
    const FoundPort *working = lossless_member(set);

    if (port->vf) {
        add_key(text, "PFC is the PF's; this ToS must lead to it", "tos: %d", USUAL_TOS);
    } else if (set->first->path.flow_control.pfc_absent) {
        add_key(text, "the driver has no DCB: set PFC with the vendor's tool", "tos: %d", USUAL_TOS);
    } else if (!quirks->dscp) {
        add_key(text, "the driver ignores DSCP: use a VLAN, with priority 3", "profile: lossless");
    } else if (working) {
        add_present_class(text, working);
    } else {
        add_key(text, "ToS 106, DSCP 26, priority 3, PFC and ECN", "profile: lossless");
        for (const Proposal *proposal = quirks->proposals; proposal && proposal->line; proposal++)
            if (can_propose(port, proposal))
                add_key(text, proposal->reason, "%s", proposal->line);
    }
}

static void add_heading(Text *text, const PortSet *set)
{
    const Port *port = set->first->port;
    size_t count = set->members.count;
    AUTO_FREE char *driver = printable(port->driver);
    text_addf(text, "  # %zu %s%s port%s", count, port->link.bond_member ? "bonded " : "",
              port->infiniband ? "InfiniBand" : driver, count == 1 ? "" : "s");
    if (set->rate > 0)
        text_addf(text, " at %g Gb/s", (double)set->rate / 1e6);
    if (set->role == ROLE_MANAGEMENT)
        text_add(text, " with the default route: left alone, unless you uncomment this.\n");
    else if (set->role == ROLE_INFINIBAND)
        text_add(text, ". The subnet manager configures InfiniBand, so this only checks.\n");
    else
        text_add(text, set->first->default_route ? ", also carrying the default route.\n" : ".\n");
}

static void add_rule(Text *text, const PortSets *sets, const PortSet *set, const char *name)
{
    const Port *port = set->first->port;
    text_addf(text, "  %s:\n", name);
    add_match(text, sets, set);
    if (port->infiniband) {
        add_key(text, NULL, "%sexpect: {state: active}", set->linked == set->members.count ? "" : "# ");
        return;
    }

    add_traffic_class(text, set);
    add_key(text, NULL, "on-drift: report");
    if (set->role == ROLE_MANAGEMENT)
        return;
    if (port->link.mtu < GOOD_MTU && !port->link.bond_member)
        add_key(text, "for full RDMA packets, once the switches take them", "# mtu: %d", GOOD_MTU);
    if (!quirks_for(port)->forced_tos || !port->ofed)
        add_key(text, NULL, "# This driver cannot force the ToS on applications; see rocectl env.");
}

static void add_commented(Text *text, const char *rule)
{
    AUTO_STRV lines = strv_split(rule, "\n");
    VEC_FOREACH(line, &lines)
        text_addf(text, "  # %s\n", *line + 2);
}

static bool has_vfs(const PortSet *set, const FoundPort *ports, size_t count)
{
    VEC_FOREACH(member, &set->members)
        for (size_t i = 0; i < count; i++)
            if (ports[i].port->parent == (*member)->port)
                return true;
    return false;
}

static void add_vf_rule(Text *text, const PortSet *set, const char *name)
{
    AUTO_FREE char *parents = list_ports(set, has_good_names(set));
    text_addf(text, "  %s-vfs:\n", name);
    add_key(text, NULL, "match: {parent: [%s]}", parents);
    add_key(text, "they come and go", "min-ports: 0");
    add_key(text, "a VF takes its PF's ToS", "profile: lossless");
    add_key(text, NULL, "on-drift: report");
}

/* A VF whose PF is here has a rule beside that of the PF. */
static bool follows_parent(const FoundPort *vf, const FoundPort *ports, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (vf->port->parent == ports[i].port)
            return true;
    return false;
}

char *first_file(const FoundPort *ports, size_t count)
{
    PortSets sets = {0};
    for (size_t i = 0; i < count; i++)
        if (!follows_parent(&ports[i], ports, count))
            add_to_set(&sets, &ports[i]);
    assign_roles(&sets);

    AUTO_TEXT text = {0};
    text_add(&text,
             "# A first configuration, from rocectl init. The ports' roles are a guess; see roce.yaml(5).\n"
             "#\n"
             "# 1. Save it as /etc/roce/50-roce.yaml. With on-drift: report, the daemon writes nothing.\n"
             "# 2. rocectl diff shows what would change, and rocectl switch-config what the switches need.\n"
             "# 3. rocectl apply makes the change. Then set on-drift: repair, or a reboot will undo it.\n"
             "ports:");
    for (Role role = 0; role < ROLE_COUNT; role++) {
        unsigned number = 0;
        VEC_FOREACH(set, &sets) {
            if (set->role != role)
                continue;
            AUTO_FREE char *name =
                ++number > 1 ? xasprintf("%s-%u", role_names[role], number) : xstrdup(role_names[role]);
            AUTO_TEXT rule = {0};
            add_rule(&rule, &sets, set, name);
            if (role <= ROLE_STORAGE && has_vfs(set, ports, count))
                add_vf_rule(&rule, set, name);

            text_add(&text, "\n");
            add_heading(&text, set);
            (role == ROLE_MANAGEMENT ? add_commented : text_add)(&text, text_string(&rule));
        }
    }

    VEC_FOREACH(set, &sets)
        VEC_FREE(&set->members);
    VEC_FREE(&sets);
    return text_take(&text);
}
