/* Asking the subnet, through libibumad, libibmad and libibnetdisc. */
#include "roced/cli/fabric.h"
#include "roced/cli/library.h"

#if HAVE_LIBIBNETDISC
#include <infiniband/ibnetdisc.h>
#include <infiniband/umad.h>

/* libibnetdisc brings the other two. */
#define FUNCTIONS(X)            \
    X(ibnd_destroy_fabric)      \
    X(ibnd_discover_fabric)     \
    X(ibnd_find_port_lid)       \
    X(mad_get_field)            \
    X(mad_get_field64)          \
    X(mad_rpc_close_port)       \
    X(mad_rpc_open_port)        \
    X(mad_rpc_set_retries)      \
    X(mad_rpc_set_timeout)      \
    X(pma_query_via)            \
    X(smp_query_via)            \
    X(umad_free_ca_device_list) \
    X(umad_get_ca)              \
    X(umad_get_ca_device_list)  \
    X(umad_release_ca)
LIBRARY_SYMBOLS(FUNCTIONS);

#define QUERY_TIMEOUT_MSEC 200
#define QUERY_RETRIES 2
#define CAPABILITY_EXTENDED_SPEEDS (1U << 14)
#define MANAGER_STATE_MASTER 3
#define FIRST_MULTICAST_LID 0xc000

typedef struct ibmad_port MadPort;

DEFINE_CLEANUP(MadPort *, sym_mad_rpc_close_port)
DEFINE_CLEANUP(ibnd_fabric_t *, sym_ibnd_destroy_fabric)

/* By their names in sysfs. */
static enum MAD_FIELDS counter_field(const char *name)
{
    static const struct {
        const char *name;
        enum MAD_FIELDS field;
    } fields[PORT_COUNTERS] = {
        {"link_downed", IB_PC_LINK_DOWNED_F},
        {"symbol_error", IB_PC_ERR_SYM_F},
        {"link_error_recovery", IB_PC_LINK_RECOVERS_F},
        {"port_rcv_errors", IB_PC_ERR_RCV_F},
        {"port_rcv_remote_physical_errors", IB_PC_ERR_PHYSRCV_F},
        {"port_rcv_switch_relay_errors", IB_PC_ERR_SWITCH_REL_F},
        {"port_xmit_discards", IB_PC_XMT_DISCARDS_F},
        {"port_xmit_constraint_errors", IB_PC_ERR_XMTCONSTR_F},
        {"port_rcv_constraint_errors", IB_PC_ERR_RCVCONSTR_F},
        {"local_link_integrity_errors", IB_PC_ERR_LOCALINTEG_F},
        {"excessive_buffer_overrun_errors", IB_PC_ERR_EXCESS_OVR_F},
    };
    for (size_t i = 0; i < ELEMENTSOF(fields); i++)
        if (streq(fields[i].name, name))
            return fields[i].field;
    abort();
}

/* The libraries print every failed query, with their own source lines, and have no switch for it. */
static FILE *mute_stderr(void)
{
    FILE *saved = stderr;
    stderr = fopen("/dev/null", "we") ?: saved;
    return saved;
}

static void restore_stderr(FILE *const *saved)
{
    if (stderr != *saved)
        (void)fclose(stderr);
    stderr = *saved;
}

static unsigned unicast_lid(unsigned lid)
{
    return lid < FIRST_MULTICAST_LID ? lid : 0;
}

static void add_local_ports(const char *device, LocalPorts *ports)
{
    umad_ca_t adapter;
    if (sym_umad_get_ca(device, &adapter) < 0)
        return;
    for (size_t i = 0; i < ELEMENTSOF(adapter.ports) && (int)i <= adapter.numports; i++) {
        const umad_port_t *found = adapter.ports[i];
        if (!found || !(streq(found->link_layer, "InfiniBand") || streq(found->link_layer, "IB")))
            continue;
        LocalPort port = {
            .number = (unsigned)found->portnum,
            .state = found->state,
            .physical_state = found->phys_state,
            .lid = unicast_lid(found->base_lid),
            .manager_lid = unicast_lid(found->sm_lid),
        };
        STRING_COPY(port.device, device);
        VEC_PUSH(ports, port);
    }
    sym_umad_release_ca(&adapter);
}

LocalPorts local_ports_list(void)
{
    if (fabric_unavailable())
        return (LocalPorts){0};

    CLEANUP(restore_stderr) UNUSED FILE *saved = mute_stderr();
    AUTO_STRV devices = {0};
    struct umad_device_node *list = sym_umad_get_ca_device_list();
    for (const struct umad_device_node *device = list; device; device = device->next)
        strv_add(&devices, device->ca_name);
    sym_umad_free_ca_device_list(list);
    strv_sort(&devices);

    LocalPorts ports = {0};
    VEC_FOREACH(device, &devices)
        add_local_ports(*device, &ports);
    return ports;
}

static unsigned port_field(ibnd_port_t *port, enum MAD_FIELDS field)
{
    return sym_mad_get_field(port->info, 0, field);
}

static unsigned widest(unsigned mask)
{
    static const struct {
        unsigned bit, lanes;
    } widths[] = {{8, 12}, {4, 8}, {2, 4}, {16, 2}, {1, 1}};
    for (size_t i = 0; i < ELEMENTSOF(widths); i++)
        if (mask & widths[i].bit)
            return widths[i].lanes;
    return 0;
}

/* Joins a base field and its extension into a mask with one bit for each LaneSpeed. */
static unsigned speed_mask(ibnd_port_t *port, enum MAD_FIELDS base, enum MAD_FIELDS extension)
{
    /* A switch has one set of capabilities, on port 0. */
    ibnd_port_t *holder = port->node->type == IB_NODE_SWITCH ? port->node->ports[0] : port;
    unsigned extended = port_field(port, extension);
    if (!holder || !(port_field(holder, IB_PORT_CAPMASK_F) & CAPABILITY_EXTENDED_SPEEDS))
        extended = 0;
    return (port_field(port, base) & ((1U << SPEED_FDR) - 1)) | extended << SPEED_FDR;
}

static LaneSpeed fastest(unsigned mask)
{
    LaneSpeed speed = SPEED_COUNT - 1;
    while (speed > SPEED_SDR && !(mask & 1U << speed))
        speed--;
    return speed;
}

static unsigned supported_widths(ibnd_port_t *port)
{
    return port_field(port, IB_PORT_LINK_WIDTH_SUPPORTED_F);
}

static unsigned supported_speeds(ibnd_port_t *port)
{
    return speed_mask(port, IB_PORT_LINK_SPEED_SUPPORTED_F, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F);
}

typedef struct Discovery {
    Fabric *fabric;
    MadPort *mad;
    const ibnd_node_t *silent; /* its other ports would each cost the same timeout */
} Discovery;

static const FabricNode *find_node(const Fabric *fabric, uint64_t guid)
{
    VEC_FOREACH(node, &fabric->nodes)
        if (node->guid == guid)
            return node;
    return NULL;
}

static unsigned port_lid(const ibnd_port_t *port)
{
    return unicast_lid(port->node->type == IB_NODE_SWITCH ? port->node->smalid : port->base_lid);
}

static LinkEnd discover_end(Discovery *discovery, const ibnd_port_t *port)
{
    LinkEnd end = {.node = find_node(discovery->fabric, port->node->guid), .port = (unsigned)port->portnum};
    ib_portid_t target = {.lid = (int)port_lid(port)};
    if (target.lid == 0 || port->node == discovery->silent)
        return end;

    uint8_t reply[IB_MAD_SIZE] = {0};
    end.counters.known =
        sym_pma_query_via(reply, &target, port->portnum, 0, IB_GSI_PORT_COUNTERS, discovery->mad);
    if (!end.counters.known && port->node->type == IB_NODE_SWITCH)
        discovery->silent = port->node;
    end.counters.has_received = end.counters.known && sym_mad_get_field(reply, 0, IB_PC_RCV_PKTS_F) > 0;
    for (size_t i = 0; end.counters.known && i < PORT_COUNTERS; i++)
        end.counters.values[i] = sym_mad_get_field(reply, 0, counter_field(port_counter_name(i)));
    return end;
}

static void discover_link(Discovery *discovery, ibnd_port_t *port)
{
    FabricLink link = {
        .a = discover_end(discovery, port),
        .state = port_field(port, IB_PORT_STATE_F),
        .physical_state = port_field(port, IB_PORT_PHYS_STATE_F),
    };
    ibnd_port_t *remote = port->remoteport;
    if (remote) {
        link.b = discover_end(discovery, remote);
        link.state = MIN(link.state, port_field(remote, IB_PORT_STATE_F));
        link.mode.lanes = widest(port_field(port, IB_PORT_LINK_WIDTH_ACTIVE_F));
        link.mode.speed =
            fastest(speed_mask(port, IB_PORT_LINK_SPEED_ACTIVE_F, IB_PORT_LINK_SPEED_EXT_ACTIVE_F));
        link.best.lanes = MAX(link.mode.lanes, widest(supported_widths(port) & supported_widths(remote)));
        link.best.speed = MAX(link.mode.speed, fastest(supported_speeds(port) & supported_speeds(remote)));
    }
    VEC_PUSH(&discovery->fabric->links, link);
}

/* Switches first, then by name. */
static int compare_nodes(const void *a, const void *b)
{
    const ibnd_node_t *x = *(ibnd_node_t *const *)a, *y = *(ibnd_node_t *const *)b;
    return ((y->type == IB_NODE_SWITCH) - (x->type == IB_NODE_SWITCH))
               ?: strverscmp(x->nodedesc, y->nodedesc) ?: (x->guid > y->guid) - (x->guid < y->guid);
}

/* Each link is met from both of its ends, and taken from one. */
static bool is_first_end(const ibnd_port_t *port)
{
    const ibnd_port_t *remote = port->remoteport;
    return !remote || (compare_nodes(&port->node, &remote->node) ?: port->portnum - remote->portnum) < 0;
}

static void add_node(Fabric *fabric, const ibnd_node_t *found)
{
    FabricNode node = {.guid = found->guid, .ports = (unsigned)found->numports};
    if (found->type != IB_NODE_CA)
        node.kind = found->type == IB_NODE_SWITCH ? FABRIC_SWITCH : FABRIC_ROUTER;
    STRING_COPY(node.name, found->nodedesc);
    for (int i = 0; i <= found->numports && node.lid == 0; i++)
        if (found->ports[i])
            node.lid = port_lid(found->ports[i]);
    VEC_PUSH(&fabric->nodes, node);
}

static void discover_subnet(Discovery *discovery, const ibnd_fabric_t *subnet, FabricReach reach)
{
    VEC(ibnd_node_t *) nodes = {0};
    for (ibnd_node_t *node = subnet->nodes; node; node = node->next)
        VEC_PUSH(&nodes, node);
    if (nodes.count > 1)
        qsort(nodes.items, nodes.count, sizeof(ibnd_node_t *), compare_nodes);
    VEC_FOREACH(node, &nodes)
        add_node(discovery->fabric, *node);

    const ibnd_port_t *own = subnet->from_node->ports[subnet->from_portnum];
    VEC_FOREACH(node, &nodes)
        for (int i = 1; i <= (*node)->numports; i++) {
            ibnd_port_t *port = (*node)->ports[i];
            if (port && (reach == REACH_SUBNET ? is_first_end(port) : port == own))
                discover_link(discovery, port);
        }
    VEC_FREE(&nodes);
}

/* Ports stay active after their manager has died, so only an answer proves that it lives. */
static void discover_manager(Discovery *discovery, ibnd_fabric_t *subnet)
{
    SubnetManager *manager = &discovery->fabric->manager;
    manager->lid = discovery->fabric->origin.manager_lid;
    if (manager->lid == 0)
        return;
    const ibnd_port_t *port = sym_ibnd_find_port_lid(subnet, (uint16_t)manager->lid);
    manager->node = port ? find_node(discovery->fabric, port->node->guid) : NULL;

    uint8_t reply[IB_MAD_SIZE] = {0};
    ib_portid_t target = {.lid = (int)manager->lid};
    manager->answers = sym_smp_query_via(reply, &target, IB_ATTR_SMINFO, 0, 0, discovery->mad);
    if (!manager->answers)
        return;
    manager->guid = sym_mad_get_field64(reply, 0, IB_SMINFO_GUID_F);
    manager->priority = sym_mad_get_field(reply, 0, IB_SMINFO_PRIO_F);
    manager->master = sym_mad_get_field(reply, 0, IB_SMINFO_STATE_F) == MANAGER_STATE_MASTER;
}

int fabric_discover(const LocalPort *origin, FabricReach reach, Fabric *ret)
{
    if (fabric_unavailable())
        return -ELIBACC;

    CLEANUP(restore_stderr) UNUSED FILE *saved = mute_stderr();
    AUTO_FABRIC fabric = {.origin = *origin};

    ibnd_config_t config = {
        .max_hops = reach == REACH_OWN_LINK,
        .timeout_ms = QUERY_TIMEOUT_MSEC,
        .retries = QUERY_RETRIES,
    };
    CLEANUP(sym_ibnd_destroy_fabricp)
    ibnd_fabric_t *subnet =
        sym_ibnd_discover_fabric(fabric.origin.device, (int)origin->number, NULL, &config);

    int classes[] = {IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_PERFORMANCE_CLASS};
    CLEANUP(sym_mad_rpc_close_portp)
    MadPort *mad =
        sym_mad_rpc_open_port(fabric.origin.device, (int)origin->number, classes, ELEMENTSOF(classes));
    if (!mad)
        return -EACCES;
    if (!subnet || !subnet->from_node)
        return -EIO;
    sym_mad_rpc_set_timeout(mad, QUERY_TIMEOUT_MSEC);
    sym_mad_rpc_set_retries(mad, QUERY_RETRIES);

    Discovery discovery = {.fabric = &fabric, .mad = mad};
    discover_subnet(&discovery, subnet, reach);
    discover_manager(&discovery, subnet);
    *ret = TAKE(fabric);
    return 0;
}
#else
LocalPorts local_ports_list(void)
{
    return (LocalPorts){0};
}

int fabric_discover(UNUSED const LocalPort *origin, UNUSED FabricReach reach, UNUSED Fabric *ret)
{
    return -ELIBACC;
}
#endif

const char *fabric_unavailable(void)
{
    static Library library = {
        .name = "libibnetdisc",
        .sonames = {"libibnetdisc.so.5"},
        .deb = "libibnetdisc5",
        .rpm = "infiniband-diags",
        .deb_dev = "libibnetdisc-dev",
        .rpm_dev = "rdma-core-devel",
#if HAVE_LIBIBNETDISC
        .symbols = symbols,
#endif
    };
    return library_load(&library);
}

void fabric_done(Fabric *fabric)
{
    VEC_FREE(&fabric->nodes);
    VEC_FREE(&fabric->links);
}
