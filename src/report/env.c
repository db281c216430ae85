#include "roced/report/env.h"

#include <ctype.h>

#include "roced/base/digest.h"
#include "roced/base/paths.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NO_NUMBER (-1)
#define NCCL_DEVICES_MAX 32
#define PERFTEST_GID_INDEX_MAX 64

void env_done(Env *env)
{
    VEC_FOREACH(setting, &env->settings) {
        free(setting->name);
        free(setting->value);
    }
    VEC_FREE(&env->settings);
    strv_done(&env->conflicts);
    strv_done(&env->warnings);
}

PRINTF_LIKE(3, 4) static void set(Env *env, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value = xvasprintf(format, arguments);
    va_end(arguments);
    VEC_PUSH(&env->settings, (EnvSetting){xstrdup(name), value});
}

/* The kernel allows nearly any name, but the programs' own lists and files have no way to quote one. */
static bool fits_a_list(const char *name)
{
    return !isempty(name) && name[strspn(name, ALPHANUMERIC "_-.@+")] == 0;
}

bool env_port_usable(const Port *port)
{
    return port->presence == PORT_PRESENT && port->rdma.count > 0 && fits_a_list(port->rdma.items[0].device);
}

static const RdmaPort *rdma_of(const EnvPort *port)
{
    return &port->port->rdma.items[0];
}

/* The one with the address, which may be a bond or a VLAN. */
static const char *interface_of(const EnvPort *port)
{
    return port->origin.interface;
}

/* The legs of a bond share a device, which is listed once. */
static Strv devices_of(const EnvPorts *ports)
{
    Strv devices = {0};

    for (size_t i = 0; i < ports->count; i++) {
        const RdmaPort *rdma = rdma_of(&ports->items[i]);
        AUTO_FREE char *device = xasprintf("%s:%u", rdma->device, rdma->number);
        strv_add_unique(&devices, device);
    }
    return devices;
}

static void set_devices(Env *env, const char *name, const char *prefix, const EnvPorts *ports)
{
    AUTO_STRV devices = devices_of(ports);
    AUTO_FREE char *list = strv_join(&devices, ",");

    set(env, name, "%s%s", prefix, list);
}

static bool is_one_device(const EnvPorts *ports)
{
    AUTO_STRV devices = devices_of(ports);

    return devices.count == 1;
}

static int tos_of(const EnvPort *port)
{
    return rdma_of(port)->infiniband ? NO_NUMBER : port->tos;
}

static int service_level_of(const EnvPort *port)
{
    return port->service_level == PRIORITY_UNKNOWN ? NO_NUMBER : port->service_level;
}

static int port_number_of(const EnvPort *port)
{
    return (int)rdma_of(port)->number;
}

static int gid_index_of(const EnvPort *port)
{
    return port->origin.has_gid ? (int)port->origin.gid.index : NO_NUMBER;
}

/* The number that all ports have which have one. Where they differ there is none, and a conflict. */
static int shared(Env *env, const EnvPorts *ports, const char *what, int (*number_of)(const EnvPort *))
{
    const EnvPort *first = NULL;

    for (size_t i = 0; i < ports->count; i++) {
        const EnvPort *port = &ports->items[i];
        if (number_of(port) == NO_NUMBER)
            continue;
        if (first && number_of(port) != number_of(first)) {
            AUTO_FREE char *conflict = xasprintf("the %s is %d on %s but %d on %s", what, number_of(first),
                                                 first->port->name, number_of(port), port->port->name);
            strv_add_unique(&env->conflicts, conflict);
            return NO_NUMBER;
        }
        first = first ?: port;
    }
    return first ? number_of(first) : NO_NUMBER;
}

static void set_tos(Env *env, const char *name, const EnvPorts *ports)
{
    int tos = shared(env, ports, "ToS", tos_of);
    if (tos != NO_NUMBER)
        set(env, name, "%d", tos);
}

static void set_service_level(Env *env, const char *name, const EnvPorts *ports)
{
    int level = shared(env, ports, "service level", service_level_of);
    if (level != NO_NUMBER)
        set(env, name, "%d", level);
}

static void set_gid_index(Env *env, const char *name, const EnvPorts *ports)
{
    int index = shared(env, ports, "GID index", gid_index_of);
    if (index != NO_NUMBER)
        set(env, name, "%d", index);
}

static Steering steering_of(const EnvPorts *ports)
{
    Steering steering = STEER_NOTHING;

    VEC_FOREACH(port, ports)
        steering = MAX(steering, port->origin.steering);
    return steering;
}

static Strv subnets_of(const EnvPorts *ports)
{
    Strv subnets = {0};

    VEC_FOREACH(port, ports) {
        AUTO_FREE char *subnet = gid_format_subnet(&port->origin.gid);
        if (port->origin.has_gid && port->origin.gid.roce_version != 0)
            strv_add_unique(&subnets, subnet);
    }
    return subnets;
}

/* A subnet is better than an index, which moves. The program takes up to subnets_max of them. */
static void steer(Env *env, const EnvPorts *ports, const char *subnet, const char *subnet_name,
                  size_t subnets_max, const char *index_name)
{
    AUTO_STRV subnets = subnets_of(ports);
    AUTO_FREE char *list = strv_join(&subnets, ",");
    Steering steering = steering_of(ports);

    if (subnet || (steering == STEER_BY_SUBNET && subnets.count <= subnets_max))
        set(env, subnet_name, "%s", subnet ?: list);
    if (steering == STEER_BY_INDEX || (steering == STEER_BY_SUBNET && !subnet && subnets.count > subnets_max))
        set_gid_index(env, index_name, ports);
}

/* NCCL and NVSHMEM look for RoCE v2 over IPv4 unless they are told otherwise. */
static void set_gid_search(Env *env, const char *program, const EnvPorts *ports, const char *subnet)
{
    size_t routable = 0;
    size_t ipv6 = 0;
    size_t v1 = 0;

    for (size_t i = 0; i < ports->count; i++) {
        const Gid *gid = &ports->items[i].origin.gid;
        if (!ports->items[i].origin.has_gid || gid->roce_version == 0 || gid_is_link_local(gid))
            continue;
        routable++;
        ipv6 += !gid_is_ipv4(gid);
        v1 += gid->roce_version == 1;
    }

    AUTO_FREE char *family = xasprintf("%s_IB_ADDR_FAMILY", program);
    AUTO_FREE char *version = xasprintf("%s_IB_ROCE_VERSION_NUM", program);
    AUTO_FREE char *range = xasprintf("%s_IB_ADDR_RANGE", program);
    AUTO_FREE char *index = xasprintf("%s_IB_GID_INDEX", program);
    if (routable > 0 && ipv6 == routable)
        set(env, family, "AF_INET6");
    if (routable > 0 && v1 == routable)
        set(env, version, "1");
    steer(env, ports, subnet, range, 1, index);
}

static void fill_nccl(Env *env, const EnvPorts *ports, const char *subnet)
{
    /* Without the =, mlx5_1 would also match mlx5_10. */
    set_devices(env, "NCCL_IB_HCA", "=", ports);
    set_tos(env, "NCCL_IB_TC", ports);
    set_tos(env, "NCCL_IB_FIFO_TC", ports);
    set_tos(env, "NCCL_GIN_IB_TC", ports);
    set_service_level(env, "NCCL_IB_SL", ports);
    set_gid_search(env, "NCCL", ports, subnet);

    AUTO_STRV devices = devices_of(ports);
    if (devices.count > NCCL_DEVICES_MAX)
        strv_take(&env->warnings, xasprintf("NCCL takes only the first %d of these %zu devices",
                                            NCCL_DEVICES_MAX, devices.count));
}

static void fill_ucx(Env *env, const EnvPorts *ports, const char *subnet)
{
    set_devices(env, "UCX_NET_DEVICES", "", ports);
    set_tos(env, "UCX_IB_TRAFFIC_CLASS", ports);
    set_service_level(env, "UCX_IB_SL", ports);
    steer(env, ports, subnet, "UCX_IB_ROCE_SUBNETS", SIZE_MAX, "UCX_IB_GID_INDEX");
}

/* NVSHMEM's GPU-initiated transports pass over a device without this in its name, even a listed one. */
static void set_nvshmem_prefix(Env *env, const EnvPorts *ports)
{
    const char *first = rdma_of(ports->items)->device;
    size_t length = strlen(first);
    bool usual = true;

    VEC_FOREACH(port, ports) {
        usual &= strstr(rdma_of(port)->device, "mlx5") != NULL;
        while (strncmp(first, rdma_of(port)->device, length) != 0)
            length--;
    }
    if (!usual)
        set(env, "NVSHMEM_HCA_PREFIX", "%.*s", (int)length, first);
}

static void fill_nvshmem(Env *env, const EnvPorts *ports, const char *subnet)
{
    set_devices(env, "NVSHMEM_HCA_LIST", "", ports);
    set_nvshmem_prefix(env, ports);
    set_tos(env, "NVSHMEM_IB_TRAFFIC_CLASS", ports);
    set_service_level(env, "NVSHMEM_IB_SL", ports);
    set_gid_search(env, "NVSHMEM", ports, subnet);
}

static void fill_libfabric(Env *env, const EnvPorts *ports, UNUSED const char *subnet)
{
    /* These take one name. Unset, the provider offers every device. */
    if (is_one_device(ports)) {
        set(env, "FI_VERBS_DEVICE_NAME", "%s", rdma_of(ports->items)->device);
        if (!isempty(interface_of(ports->items)))
            set(env, "FI_VERBS_IFACE", "%s", interface_of(ports->items));
    }

    /* Only datagram endpoints use it, so the others can do without. */
    AUTO_ENV trial = {0};
    if (shared(&trial, ports, "GID index", gid_index_of) != NO_NUMBER)
        set_gid_index(env, "FI_VERBS_GID_IDX", ports);
    VEC_FOREACH(conflict, &trial.conflicts)
        strv_take(&env->warnings, xasprintf("libfabric's datagram endpoints get no index: %s", *conflict));
}

static void fill_mooncake(Env *env, const EnvPorts *ports, const char *subnet)
{
    AUTO_STRV names = {0};
    VEC_FOREACH(port, ports)
        strv_add_unique(&names, rdma_of(port)->device);
    AUTO_FREE char *list = strv_join(&names, ",");
    set(env, "MC_TE_FILTERS", "%s", list);

    int number = shared(env, ports, "port number", port_number_of);
    if (number > 1)
        set(env, "MC_IB_PORT", "%d", number);
    set_tos(env, "MC_IB_TC", ports);
    set_service_level(env, "MC_IB_SL", ports);

    /* It finds a RoCE v2 GID over IPv4 by itself, and takes no subnet. */
    bool unusual = subnet || steering_of(ports) != STEER_NOTHING;
    VEC_FOREACH(port, ports) {
        const Gid *gid = &port->origin.gid;
        unusual |= port->origin.state == ORIGIN_READY && gid->roce_version != 0 &&
                   (gid->roce_version == 1 || !gid_is_ipv4(gid));
    }
    if (unusual)
        set_gid_index(env, "MC_GID_INDEX", ports);
}

static void set_one_device(Env *env, const char *device_name, const char *port_name, const EnvPorts *ports)
{
    if (is_one_device(ports)) {
        set(env, device_name, "%s", rdma_of(ports->items)->device);
        set(env, port_name, "%u", rdma_of(ports->items)->number);
        return;
    }

    AUTO_STRV names = {0};
    for (size_t i = 0; i < ports->count; i++)
        strv_add(&names, ports->items[i].port->name);
    AUTO_FREE char *list = strv_join(&names, ", ");
    strv_take(&env->conflicts, xasprintf("it uses one device, and there are %s", list));
}

static void fill_ceph(Env *env, const EnvPorts *ports, UNUSED const char *subnet)
{
    set_one_device(env, "ms_async_rdma_device_name", "ms_async_rdma_port_num", ports);
    set_gid_index(env, "ms_async_rdma_gid_idx", ports);
    /* Despite its name it takes the whole byte. */
    set_tos(env, "ms_async_rdma_dscp", ports);
    set_service_level(env, "ms_async_rdma_sl", ports);
}

static void fill_perftest(Env *env, const EnvPorts *ports, UNUSED const char *subnet)
{
    set_one_device(env, "ib-dev", "ib-port", ports);
    if (!rdma_of(ports->items)->infiniband)
        set_gid_index(env, "gid-index", ports);
    set_tos(env, "tclass", ports);
    set_service_level(env, "sl", ports);
    if (gid_index_of(ports->items) > PERFTEST_GID_INDEX_MAX)
        strv_take(&env->warnings, xasprintf("perftest refuses a GID index over %d; use its -R instead",
                                            PERFTEST_GID_INDEX_MAX));
}

static void fill_nvme(Env *env, const EnvPorts *ports, UNUSED const char *subnet)
{
    const EnvPort *port = ports->items;

    set(env, "transport", "rdma");
    if (is_one_device(ports) && port->origin.has_gid && port->origin.gid.roce_version != 0 &&
        !IN6_IS_ADDR_LINKLOCAL(&port->origin.gid.address)) {
        AUTO_FREE char *address = gid_format_address(&port->origin.gid);
        set(env, "host-traddr", "%s", address);
    }
    set_tos(env, "tos", ports);
}

static void fill_spdk(Env *env, const EnvPorts *ports, UNUSED const char *subnet)
{
    set_tos(env, "transport-tos", ports);
}

static void fill_lustre(Env *env, const EnvPorts *ports, UNUSED const char *subnet)
{
    AUTO_STRV interfaces = {0};

    for (size_t i = 0; i < ports->count; i++) {
        const EnvPort *port = &ports->items[i];
        if (fits_a_list(interface_of(port)))
            strv_add_unique(&interfaces, interface_of(port));
        else
            strv_take(&env->conflicts, xasprintf("%s has no interface that LNet can name", port->port->name));
    }
    AUTO_FREE char *list = strv_join(&interfaces, ",");
    set(env, "lnet networks", "o2ib0(%s)", list);
    set_tos(env, "ko2iblnd tos", ports);
}

const Consumer consumers[] = {
    {.name = "nccl", .syntax = ENV_EXPORT, .fill = fill_nccl},
    {.name = "ucx", .syntax = ENV_EXPORT, .fill = fill_ucx},
    {.name = "nvshmem", .syntax = ENV_EXPORT, .fill = fill_nvshmem},
    {.name = "libfabric", .syntax = ENV_EXPORT, .needs_gid = true, .fill = fill_libfabric},
    {.name = "mooncake", .syntax = ENV_EXPORT, .fill = fill_mooncake},
    {.name = "ceph", .syntax = ENV_INI, .needs_gid = true, .fill = fill_ceph},
    {.name = "perftest", .syntax = ENV_OPTIONS, .needs_gid = true, .fill = fill_perftest},
    {.name = "nvme", .syntax = ENV_OPTIONS, .fill = fill_nvme},
    {.name = "spdk", .syntax = ENV_OPTIONS, .fill = fill_spdk},
    {.name = "lustre", .syntax = ENV_MODPROBE, .fill = fill_lustre},
    {0},
};

const Consumer *consumer_find(const char *name)
{
    for (const Consumer *consumer = consumers; consumer->name; consumer++)
        if (strcasecmp(consumer->name, name) == 0)
            return consumer;
    return NULL;
}

Env env_for(const Consumer *consumer, const EnvPorts *ports, const char *subnet)
{
    Env env = {0};

    consumer->fill(&env, ports, subnet);
    return env;
}

/* In the one way of quoting that shells and systemd's EnvironmentFile= read alike. */
static void add_quoted(Text *text, const char *value)
{
    if (!isempty(value) && value[strspn(value, ALPHANUMERIC "_-.,:/@+")] == 0) {
        text_add(text, value);
        return;
    }

    AUTO_FREE char *clean = printable(value);
    text_add(text, "'");
    for (const char *c = clean; *c; c++)
        if (*c == '\'')
            text_add(text, "'\"'\"'");
        else
            text_add_bytes(text, c, 1);
    text_add(text, "'");
}

char *env_format(const Env *env, EnvSyntax syntax)
{
    AUTO_TEXT text = {0};

    for (size_t i = 0; i < env->settings.count; i++) {
        const char *name = env->settings.items[i].name;
        const char *value = env->settings.items[i].value;

        switch (syntax) {
        case ENV_EXPORT:
        case ENV_ASSIGNMENT:
            text_addf(&text, "%s%s=", syntax == ENV_EXPORT ? "export " : "", name);
            add_quoted(&text, value);
            break;
        case ENV_INI:
            text_addf(&text, "%s = %s", name, value);
            break;
        case ENV_OPTIONS:
            text_addf(&text, "--%s=%s", name, value);
            break;
        case ENV_MODPROBE:
            text_addf(&text, isdigit((unsigned char)value[0]) ? "options %s=%s" : "options %s=\"%s\"", name,
                      value);
            break;
        }
        text_add(&text, syntax == ENV_OPTIONS && i + 1 < env->settings.count ? " " : "\n");
    }
    return text_take(&text);
}

static void set_for_port(Env *env, const char *stem, const char *field, int number)
{
    AUTO_FREE char *name = xasprintf("ROCE_%s_%s", stem, field);

    if (number != NO_NUMBER)
        set(env, name, "%d", number);
}

/* ROCE_ens1f0_DEVICE and so on, for scripts that start a program on each port. */
static void fill_each_port(Env *env, const EnvPorts *ports)
{
    AUTO_STRV stems = {0};

    for (size_t i = 0; i < ports->count; i++) {
        const EnvPort *port = &ports->items[i];
        AUTO_FREE char *stem = xstrdup(port->port->name);
        for (char *c = stem; *c; c++)
            if (!strchr(ALPHANUMERIC, *c))
                *c = '_';
        /* rail-0 and rail.0 must not share their variables. */
        while (strv_contains(&stems, stem))
            string_take(&stem, xasprintf("%s_", stem));
        strv_add(&stems, stem);

        AUTO_FREE char *device = xasprintf("ROCE_%s_DEVICE", stem);
        set(env, device, "%s", rdma_of(port)->device);
        set_for_port(env, stem, "PORT", (int)rdma_of(port)->number);
        set_for_port(env, stem, "GID_INDEX", gid_index_of(port));
        set_for_port(env, stem, "TOS", tos_of(port));
        set_for_port(env, stem, "SL", service_level_of(port));
    }
    AUTO_FREE char *list = strv_join(&stems, " ");
    set(env, "ROCE_PORTS", "%s", list);
}

static void add_comments(Text *text, const char *heading, const Strv *sentences)
{
    VEC_FOREACH(sentence, sentences) {
        AUTO_FREE char *clean = printable(*sentence);
        text_addf(text, "# %s%s.\n", heading, clean);
    }
}

char *env_file_format(const EnvPorts *ports)
{
    AUTO_TEXT text = {0};
    AUTO_ENV_PORTS usable = {0};
    AUTO_ENV env = {0};

    for (size_t i = 0; i < ports->count; i++)
        if (env_port_usable(ports->items[i].port))
            VEC_PUSH(&usable, ports->items[i]);

    text_add(&text, "# Kept current by roced. See rocectl-env(8).\n");
    if (usable.count == 0) {
        text_add(&text, "# No managed port has an RDMA device.\n");
        return text_take(&text);
    }

    AUTO_ENV_PORTS chosen = {0};
    AUTO_STRV reasons = {0};
    VEC_FOREACH(port, &usable)
        VEC_PUSH(&chosen, *port);
    env_choose_ports(&chosen, false, &reasons);

    for (const Consumer *consumer = consumers; consumer->name; consumer++)
        if (consumer->syntax == ENV_EXPORT)
            consumer->fill(&env, &chosen, NULL);
    set_devices(&env, "ROCE_DEVICES", "", &chosen);
    set_tos(&env, "ROCE_TOS", &chosen);
    set_service_level(&env, "ROCE_SL", &chosen);
    set_gid_index(&env, "ROCE_GID_INDEX", &chosen);
    fill_each_port(&env, &usable);

    add_comments(&text, "Left out: ", &reasons);
    add_comments(&text, "Not set for all ports: ", &env.conflicts);
    if (env.conflicts.count > 0)
        text_add(&text, "# " ENV_RULES_DIR " has a file for each rule.\n");
    AUTO_FREE char *lines = env_format(&env, ENV_ASSIGNMENT);
    text_add(&text, lines);
    return text_take(&text);
}

uint64_t env_file_digest(const EnvPorts *ports)
{
    uint64_t digest = digest_bytes(DIGEST_START, ports->items, ports->count * sizeof(EnvPort));
    VEC_FOREACH(entry, ports) {
        const Port *port = entry->port;
        const int facts[] = {port->presence, port->infiniband, port->link.bond_member, port->link.master};
        digest = digest_string(digest_bytes(digest, facts, sizeof(facts)), port->name);
        digest = digest_bytes(digest, port->rdma.items, port->rdma.count * sizeof(RdmaPort));
    }
    return digest;
}
