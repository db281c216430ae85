#include "roced/cli/ibverbs.h"

#include "roced/cli/library.h"

#if HAVE_LIBIBVERBS
#include <infiniband/verbs.h>

#define FUNCTIONS(X)        \
    X(_ibv_query_gid_table) \
    X(ibv_alloc_pd)         \
    X(ibv_close_device)     \
    X(ibv_create_cq)        \
    X(ibv_create_qp)        \
    X(ibv_dealloc_pd)       \
    X(ibv_destroy_cq)       \
    X(ibv_destroy_qp)       \
    X(ibv_free_device_list) \
    X(ibv_get_device_list)  \
    X(ibv_get_device_name)  \
    X(ibv_open_device)      \
    X(ibv_query_device)     \
    X(ibv_query_port)
LIBRARY_SYMBOLS(FUNCTIONS);

DEFINE_CLEANUP(struct ibv_device **, sym_ibv_free_device_list)
DEFINE_CLEANUP(struct ibv_context *, sym_ibv_close_device)
DEFINE_CLEANUP(struct ibv_pd *, sym_ibv_dealloc_pd)
DEFINE_CLEANUP(struct ibv_cq *, sym_ibv_destroy_cq)
DEFINE_CLEANUP(struct ibv_qp *, sym_ibv_destroy_qp)

static int last_error(void)
{
    return errno > 0 ? -errno : -EIO;
}

static int open_device(const char *name, struct ibv_context **ret)
{
    if (verbs_unavailable())
        return -ELIBACC;

    CLEANUP(sym_ibv_free_device_listp) struct ibv_device **devices = sym_ibv_get_device_list(NULL);

    for (size_t i = 0; devices && devices[i]; i++)
        if (streq(sym_ibv_get_device_name(devices[i]), name)) {
            *ret = sym_ibv_open_device(devices[i]);
            return *ret ? 0 : last_error();
        }
    return -ENODEV;
}

static Gid gid_from_entry(const struct ibv_gid_entry *entry)
{
    Gid gid = {.index = entry->gid_index};

    memcpy(&gid.address, entry->gid.raw, sizeof(gid.address));
    if (entry->gid_type != IBV_GID_TYPE_IB)
        gid.roce_version = entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 1;
    if (entry->ndev_ifindex == 0 || !if_indextoname(entry->ndev_ifindex, gid.netdev))
        gid.netdev[0] = 0;
    return gid;
}

int verbs_read_gids(const RdmaPort *port, GidTable *ret)
{
    CLEANUP(sym_ibv_close_devicep) struct ibv_context *context = NULL;
    struct ibv_device_attr device;
    GidTable table = {0};
    size_t slots = 0;

    int r = open_device(port->device, &context);
    if (r < 0)
        return r;
    if (sym_ibv_query_device(context, &device) != 0)
        return last_error();

    /* The query covers all ports, and fails if they do not fit. */
    for (unsigned number = 1; number <= device.phys_port_cnt; number++) {
        struct ibv_port_attr attributes = {0};
        if (sym_ibv_query_port(context, (uint8_t)number, (void *)&attributes) != 0)
            return last_error();
        slots += (size_t)attributes.gid_tbl_len;
        if (number == port->number)
            table.length = (unsigned)attributes.gid_tbl_len;
    }

    AUTO_FREE struct ibv_gid_entry *entries = xcalloc(slots + 1, sizeof(*entries));
    ssize_t count = slots > 0 ? sym__ibv_query_gid_table(context, entries, slots, 0, sizeof(*entries)) : 0;
    if (count < 0)
        return (int)count;
    for (ssize_t i = 0; i < count; i++) {
        Gid gid = gid_from_entry(&entries[i]);
        if (entries[i].port_num == port->number && !gid_address_is_empty(&gid.address))
            VEC_PUSH(&table.entries, gid);
    }
    *ret = table;
    return 0;
}

int verbs_try_raw_ethernet(const RdmaPort *port)
{
    CLEANUP(sym_ibv_close_devicep) struct ibv_context *context = NULL;

    if (port->infiniband)
        return -EOPNOTSUPP;
    int r = open_device(port->device, &context);
    if (r < 0)
        return r;

    CLEANUP(sym_ibv_dealloc_pdp) struct ibv_pd *domain = sym_ibv_alloc_pd(context);
    CLEANUP(sym_ibv_destroy_cqp) struct ibv_cq *completions = sym_ibv_create_cq(context, 1, NULL, NULL, 0);
    if (!domain || !completions)
        return last_error();

    struct ibv_qp_init_attr wanted = {
        .send_cq = completions,
        .recv_cq = completions,
        .cap = {.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RAW_PACKET,
    };
    CLEANUP(sym_ibv_destroy_qpp) struct ibv_qp *pair = sym_ibv_create_qp(domain, &wanted);
    if (!pair)
        return errno == EPERM ? -EPERM : -EOPNOTSUPP;
    return 0;
}
#else
int verbs_read_gids(UNUSED const RdmaPort *port, UNUSED GidTable *ret)
{
    return -ELIBACC;
}

int verbs_try_raw_ethernet(const RdmaPort *port)
{
    return port->infiniband ? -EOPNOTSUPP : -ELIBACC;
}
#endif

const char *verbs_unavailable(void)
{
    static Library library = {
        .name = "libibverbs",
        .sonames = {"libibverbs.so.1"},
        .deb = "libibverbs1",
        .rpm = "libibverbs",
        .deb_dev = "libibverbs-dev",
        .rpm_dev = "rdma-core-devel",
#if HAVE_LIBIBVERBS
        .symbols = symbols,
#endif
    };
    return library_load(&library);
}
