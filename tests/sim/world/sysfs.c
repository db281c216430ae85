/* The devices' files in sysfs, configfs and debugfs. */
#include <linux/pci_regs.h>
#include <sys/stat.h>

#include "oracle/fact.h"
#include "world/world.h"

#define NET "/sys/class/net/%s"
#define RDMA "/sys/class/infiniband/%s"
#define PCI "/sys/bus/pci/devices/%s"
#define DEBUG "/sys/kernel/debug/mlx5/%s/cc_params"
#define CONFIGFS "/sys/kernel/config/rdma_cm"
#define DIRECTORY (S_IFDIR | 0755)
#define REGULAR (S_IFREG | 0644)

#define EXPRESS_OFFSET 0x60
#define CONTROL_OFFSET (EXPRESS_OFFSET + PCI_EXP_DEVCTL)
#define READ_REQUEST_SHIFT 12

/* A file's index is its part, and above that the priority. */
#define PART_OF(node) ((Part)((node)->index & 0xff))
#define PRIORITY_OF(node) ((node)->index >> 8)

static Node *files[NICS][PART_COUNT];

/* A directory in configfs holds only a name. */
static Nic *nic_of(const Node *node)
{
    return node->subject ? node->subject : nic_with_rdma_device(node->parent->parent->parent->name);
}

static int format_number(char *buffer, size_t size, Part part, unsigned priority, uint32_t number)
{
    if (part == PART_FORCED_TOS)
        return number == NOT_FORCED ? 0 : snprintf(buffer, size, "Global tclass=%u\n", number);
    if (part == PART_ROCE_VERSION)
        return (int)(stpcpy(buffer, number == 2 ? "RoCE v2\n" : "IB/RoCE v1\n") - buffer);
    if (part == PART_ECN_RP || part == PART_ECN_NP)
        return (int)(stpcpy(buffer, number >> (part == PART_ECN_RP ? priority : 0) & 1 ? "1\n" : "0\n") -
                     buffer);
    return snprintf(buffer, size, "%u\n", number);
}

static int show_number(const Node *node, char *buffer, size_t size)
{
    Nic *nic = nic_of(node);
    int r = nic ? nic_read(nic, PART_OF(node)) : -ENODEV;
    if (r >= 0)
        r = format_number(buffer, size, PART_OF(node), PRIORITY_OF(node),
                          *nic_number(&nic->held, PART_OF(node)));
    task_spend(READ_TIME);
    return r;
}

static int store_number(Node *node, const char *text)
{
    Nic *nic = nic_of(node);
    if (!nic)
        return -ENODEV;

    long written = strtol(text, NULL, 10);
    uint32_t number = written, bit = BIT(PRIORITY_OF(node));
    if (PART_OF(node) == PART_FORCED_TOS && written < 0)
        number = NOT_FORCED;
    if (PART_OF(node) == PART_ROCE_VERSION)
        number = after(text, "RoCE v2") ? 2 : 1;
    if (PART_OF(node) == PART_ECN_RP)
        number = written & 1 ? nic->held.ecn_rp | bit : nic->held.ecn_rp & ~bit;
    return nic_write(nic, PART_OF(node), &number);
}

static int show_link(const Node *node, char *buffer, size_t size)
{
    const Nic *nic = node->subject;
    if (same(node->name, "mtu"))
        return snprintf(buffer, size, "%u\n", nic->held.mtu);
    if (same(node->name, "carrier"))
        return nic->link.up ? snprintf(buffer, size, "%d\n", nic->link.carrier) : -EINVAL;
    if (same(node->name, "speed"))
        return snprintf(buffer, size, "%d\n", nic->link.carrier ? 100000 : -1);
    return nic->link.master ? snprintf(buffer, size, "%s\n", nic->link.carrier ? "up" : "down") : -ENOENT;
}

static const Attribute number_file = {show_number, store_number}, link_file = {show_link};

static void add_number(Node *directory, const char *name, Nic *nic, Part part, unsigned priority)
{
    Node *node = vfs_add(directory, name, REGULAR);
    node->attribute = &number_file;
    node->subject = nic;
    node->index = part | priority << 8;
    if (nic)
        files[nic->index][part] = node;
}

const Node *sysfs_file_of(const Nic *nic, Part part)
{
    const Node *node = files[nic->index][part];
    return node && !node->removed ? node : NULL;
}

static int make_rdma_cm_directory(Node *directory, const char *name)
{
    if (!nic_with_rdma_device(name))
        return -ENODEV;
    Node *port = vfs_add(vfs_add(vfs_add(directory, name, DIRECTORY), "ports", DIRECTORY), "1", DIRECTORY);
    add_number(port, "default_roce_tos", NULL, PART_TOS, 0);
    add_number(port, "default_roce_mode", NULL, PART_ROCE_VERSION, 0);
    return 0;
}

bool sysfs_set_rdma_cm(bool on)
{
    static const Attribute directory = {.store = make_rdma_cm_directory};
    Node *node = vfs_make(DIRECTORY, CONFIGFS);
    node->attribute = &directory;
    if (node->children)
        return false;
    if (!on)
        vfs_remove(node);
    return true;
}

void sysfs_boot(void)
{
    char boot_id[40];
    SET_TEXT(boot_id, "00000000-0000-4000-8000-%012x\n", machine.boots);
    vfs_put(boot_id, "/proc/sys/kernel/random/boot_id");
    memset(files, 0, sizeof(files));
    vfs_make(DIRECTORY, "/sys/class/infiniband");
    vfs_make(DIRECTORY, "/run/roced");
    vfs_put("", "/run/udev/control");
    if (machine.ofed)
        vfs_make(DIRECTORY, "/sys/module/mlx_compat");
}

static void link_to_function(const Nic *nic, const char *directory, const char *name)
{
    char target[64];
    SET_TEXT(target, PCI, nic->pci);
    vfs_link(target, "%s/%s", directory, name);
}

void sysfs_add_function(Nic *nic)
{
    char function[64], interface[64], text[64];
    SET_TEXT(function, PCI, nic->pci);
    SET_TEXT(interface, NET, nic->link.name);

    vfs_make(DIRECTORY, "%s/net/%s", function, nic->link.name);
    vfs_make(REGULAR, "%s/config", function)->subject = nic;
    SET_TEXT(text, "/sys/bus/pci/drivers/%s", driver_names[nic->driver]);
    vfs_link(text, "%s/driver", function);
    if (nic->pf)
        link_to_function(nic->pf, function, "physfn");

    link_to_function(nic, interface, "device");
    SET_TEXT(text, "%d\n", nic->link.ifindex);
    vfs_put(text, "%s/ifindex", interface);
    vfs_put("0\n", "%s/dev_port", interface);
    static const char *const names[] = {"mtu", "carrier", "speed", "bonding_slave/mii_status"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        Node *node = vfs_make(REGULAR, "%s/%s", interface, names[i]);
        node->attribute = &link_file;
        node->subject = nic;
    }
}

void sysfs_remove_function(const Nic *nic)
{
    vfs_remove(vfs_find(NET, nic->link.name));
    vfs_remove(vfs_find(PCI, nic->pci));
}

void sysfs_rename_interface(const Nic *nic, const char *name)
{
    Node *nodes[] = {vfs_find(NET, nic->link.name), vfs_find(PCI "/net/%s", nic->pci, nic->link.name)};
    for (size_t i = 0; i < LENGTH(nodes); i++)
        vfs_move(nodes[i], nodes[i]->parent, name);
}

void sysfs_add_interface_files(void *subject)
{
    Nic *nic = subject;
    if (nic->driver != DRIVER_MLX5 || nic->pf || !machine.ofed)
        return;

    Node *np = vfs_make(DIRECTORY, NET "/ecn/roce_np/enable", nic->link.name);
    Node *rp = vfs_make(DIRECTORY, NET "/ecn/roce_rp/enable", nic->link.name);
    add_number(np->parent, "cnp_dscp", nic, PART_CNP_DSCP, 0);
    add_number(np->parent, "cnp_802p_prio", nic, PART_CNP_PRIORITY, 0);
    for (unsigned priority = 0; priority < 8; priority++) {
        add_number(np, (char[]){'0' + priority, 0}, nic, PART_ECN_NP, priority);
        add_number(rp, (char[]){'0' + priority, 0}, nic, PART_ECN_RP, priority);
    }
    oracle_observe(&(Fact){FACT_NAMES, nic});
}

void sysfs_add_rdma(const Nic *nic)
{
    char device[64];
    SET_TEXT(device, RDMA, nic->rdma.name);
    link_to_function(nic, device, "device");
    /* The product saves this number, so it must not depend on how many other files there are. */
    vfs_find("%s", device)->inode = ++machine.rdma_registrations;
    vfs_put("Ethernet\n", "%s/ports/1/link_layer", device);
    vfs_make(DIRECTORY, PCI "/infiniband/%s", nic->pci, nic->rdma.name);
}

void sysfs_remove_rdma(const Nic *nic)
{
    vfs_remove(vfs_find(RDMA, nic->rdma.name));
    vfs_remove(vfs_find(PCI "/infiniband", nic->pci));
    vfs_remove(vfs_find(DEBUG, nic->pci));
}

void sysfs_rename_rdma(const Nic *nic, const char *name)
{
    Node *nodes[] = {vfs_find(RDMA, nic->rdma.name),
                     vfs_find(PCI "/infiniband/%s", nic->pci, nic->rdma.name)};
    for (size_t i = 0; i < LENGTH(nodes); i++)
        vfs_move(nodes[i], nodes[i]->parent, name);
}

void sysfs_add_rdma_files(void *subject)
{
    Nic *nic = subject;
    if (nic->driver != DRIVER_MLX5)
        return;
    if (machine.ofed) {
        add_number(vfs_make(DIRECTORY, RDMA "/tc/1", nic->rdma.name), "traffic_class", nic, PART_FORCED_TOS,
                   0);
    } else if (!nic->pf) {
        Node *directory = vfs_make(DIRECTORY, DEBUG, nic->pci);
        add_number(directory, "np_cnp_dscp", nic, PART_CNP_DSCP, 0);
        add_number(directory, "np_cnp_prio", nic, PART_CNP_PRIORITY, 0);
    }
    oracle_observe(&(Fact){FACT_NAMES, nic});
}

int sysfs_read_config(const Node *node, void *buffer, size_t size, size_t offset)
{
    Nic *nic = node->subject;
    uint8_t space[PCI_CFG_SPACE_SIZE] = {[PCI_STATUS] = PCI_STATUS_CAP_LIST,
                                         [PCI_CAPABILITY_LIST] = EXPRESS_OFFSET,
                                         [EXPRESS_OFFSET] = PCI_CAP_ID_EXP};
    if (!nic || node->removed || offset + size > sizeof(space))
        return -ENODEV;

    space[CONTROL_OFFSET + 1] = __builtin_ctz(nic->held.read_request / 128) << (READ_REQUEST_SHIFT - 8);
    memcpy(buffer, space + offset, size);
    int r = offset == CONTROL_OFFSET ? nic_read(nic, PART_READ_REQUEST) : 0;
    return r < 0 ? r : (int)size;
}

int sysfs_write_config(const Node *node, const void *data, size_t size, size_t offset)
{
    if (!node->subject || node->removed || offset != CONTROL_OFFSET || size != 2)
        return -ENODEV;
    uint32_t bytes = 128U << (((const uint8_t *)data)[1] >> (READ_REQUEST_SHIFT - 8) & 7);
    int r = nic_write(node->subject, PART_READ_REQUEST, &bytes);
    return r < 0 ? r : (int)size;
}
