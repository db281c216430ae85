#include "roced/device/adapter.h"

#include <linux/ethtool.h>

#include "roced/kernel/ethtool.h"
#include "roced/kernel/module.h"

const char *port_state_name(unsigned state)
{
    static const char *const names[] = {
        [PORT_STATE_DOWN] = "down",
        [PORT_STATE_INIT] = "init",
        [PORT_STATE_ARMED] = "armed",
        [PORT_STATE_ACTIVE] = "active",
    };
    return state < ELEMENTSOF(names) && names[state] ? names[state] : "unknown";
}

/* Soft-RoCE knows nothing of the card. */
static const RdmaPort *hardware_rdma(const Port *port)
{
    return port->rdma.count > 0 && port->rdma.items[0].pci[0] ? &port->rdma.items[0] : NULL;
}

void board_parse_ethtool(const char *text, Board *ret)
{
    *ret = (Board){0};
    (void)snprintf(ret->firmware, sizeof(ret->firmware), "%.*s", (int)strcspn(text, " /"), text);
    const char *psid = strstr(text, " (");
    if (psid)
        (void)snprintf(ret->psid, sizeof(ret->psid), "%.*s", (int)strcspn(psid + 2, ")"), psid + 2);
    if (streq(ret->firmware, "N")) /* of "N/A" */
        ret->firmware[0] = 0;
}

int adapter_board(const char *root, const Port *port, Board *ret)
{
    *ret = (Board){0};

    /* A bond's RDMA device may belong to another function, and so to another card. */
    const RdmaPort *rdma = hardware_rdma(port);
    AUTO_FREE char *firmware = NULL;
    if (rdma && streq(rdma->pci, port->pci) &&
        attr_read(AT_FDCWD, &firmware, RDMA_DEVICE_PATH "/fw_ver", root, rdma->device) >= 0) {
        AUTO_FREE char *psid = NULL;
        (void)attr_read(AT_FDCWD, &psid, RDMA_DEVICE_PATH "/board_id", root, rdma->device);
        STRING_COPY(ret->firmware, firmware);
        STRING_COPY(ret->psid, strempty(psid));
        return 0;
    }

    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    if (port->link.ifindex == 0 || ethtool_call(port->link.name, &info) < 0)
        return -ENOENT;
    info.fw_version[sizeof(info.fw_version) - 1] = 0;
    board_parse_ethtool(info.fw_version, ret);
    return 0;
}

static bool has_ethernet_interface(const Port *port)
{
    return !port->infiniband && port->link.ifindex != 0;
}

static int read_port_file(const char *root, const Port *port, const char *name, char **ret)
{
    if (port->rdma.count == 0)
        return -ENOENT;
    const RdmaPort *rdma = &port->rdma.items[0];
    return attr_read(AT_FDCWD, ret, RDMA_DEVICE_PATH "/ports/%u/%s", root, rdma->device, rdma->number, name);
}

int adapter_state(const char *root, const Port *port, PortState *ret)
{
    /* A bond's RDMA device stays active while one leg is. */
    if (has_ethernet_interface(port) && !(port->link.up && port->link.carrier)) {
        *ret = PORT_STATE_DOWN;
        return 0;
    }

    /* In switchdev the device has a port for each representor, and nothing tells which is the uplink's. */
    if (has_ethernet_interface(port) && port_has_roce_off(port)) {
        *ret = PORT_STATE_ACTIVE;
        return 0;
    }

    AUTO_FREE char *text = NULL;
    int r = read_port_file(root, port, "state", &text);
    if (r < 0)
        return r;
    /* "4: ACTIVE". 0 is no state at all, and 5 is active with a deferred error. */
    unsigned long number = strtoul(text, NULL, 10);
    *ret = (PortState)MIN(MAX(number, PORT_STATE_DOWN), PORT_STATE_ACTIVE);
    return 0;
}

int interface_speed(int dir_fd, const char *folder, uint64_t *ret)
{
    /* An unknown speed is -1, which old kernels print as unsigned. */
    uint64_t speed = 0;
    int r = attr_read_number(dir_fd, &speed, "%s/speed", folder);
    if (r == -EINVAL || (r >= 0 && speed > INT32_MAX))
        return -ENODATA;
    if (r >= 0)
        *ret = speed;
    return r;
}

int adapter_rate(const char *root, const Port *port, uint64_t *ret)
{
    /* A port that is down goes on showing some rate. */
    PortState state = PORT_STATE_ACTIVE;
    if (adapter_state(root, port, &state) >= 0 && state == PORT_STATE_DOWN)
        return -ENETDOWN;

    uint64_t megabits = 0;
    AUTO_FREE char *folder = xasprintf("%s/sys/class/net/%s", root, port->link.name);
    if (has_ethernet_interface(port) && interface_speed(AT_FDCWD, folder, &megabits) >= 0) {
        *ret = megabits * 1000;
        return 0;
    }

    AUTO_FREE char *text = NULL;
    int r = read_port_file(root, port, "rate", &text);
    if (r < 0)
        return r;
    /* "100 Gb/sec (4X EDR)", "2.5 Gb/sec (1X SDR)" */
    char *end = NULL;
    *ret = strtoull(text, &end, 10) * 1000000;
    *ret += startswith(end, ".5") ? 500000 : 0;
    return *ret ? 0 : -ENODATA;
}

void driver_stack_read(const char *root, DriverStack *ret)
{
    bool ofed = path_exists(AT_FDCWD, "%s/sys/module/mlx_compat", root);
    AUTO_FREE char *version = NULL;
    if (!ofed)
        (void)kernel_release(root, &version);
    else if (module_attribute(root, "mlx5_core", "version", &version) < 0)
        (void)module_attribute(root, "mlx4_core", "version", &version);

    ret->name = ofed ? "ofed" : "inbox";
    STRING_COPY(ret->version, strempty(version));
}

void port_driver_stack(const char *root, const Port *port, DriverStack *ret)
{
    driver_stack_read(root, ret);
    if (port->ofed)
        return;
    AUTO_FREE char *release = NULL;
    (void)kernel_release(root, &release);
    ret->name = "inbox";
    STRING_COPY(ret->version, strempty(release));
}
