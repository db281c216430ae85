#include "roced/kernel/pci.h"

#include <endian.h>
#include <linux/pci_regs.h>

#include "roced/base/log.h"

/* Bounds a walk through a capability list that loops. */
#define CAPABILITIES_MAX 480
#define READ_REQUEST_SHIFT 12
#define READ_REQUEST_MIN 128U
#define READ_REQUEST_MAX 4096U

/* which is "current" or "max". Kernels print "8.0 GT/s PCIe", "8 GT/s" or "Unknown". */
static PcieMode read_mode(const char *root, const char *address, const char *which)
{
    AUTO_FREE char *speed = NULL;
    uint64_t width = 0;
    if (attr_read(AT_FDCWD, &speed, PCI_DEVICE_PATH "/%s_link_speed", root, address, which) < 0 ||
        attr_read_number(AT_FDCWD, &width, PCI_DEVICE_PATH "/%s_link_width", root, address, which) < 0)
        return (PcieMode){0};

    char *end = NULL;
    unsigned long transfers = strtoul(speed, &end, 10) * 1000;
    if (startswith(end, ".5"))
        transfers += 500;
    if (transfers == 0 || width == 0 || width > 32)
        return (PcieMode){0};
    return (PcieMode){.speed = (unsigned)transfers, .width = (unsigned)width};
}

int pcie_link_read(const char *root, const char *address, PcieLink *ret)
{
    if (!path_exists(AT_FDCWD, PCI_DEVICE_PATH, root, address))
        return -ENOENT;
    AUTO_FREE char *physical = NULL;
    if (link_read_name(AT_FDCWD, &physical, PCI_DEVICE_PATH "/physfn", root, address) >= 0)
        address = physical;

    *ret =
        (PcieLink){.current = read_mode(root, address, "current"), .card = read_mode(root, address, "max")};
    if (!ret->current.speed || !ret->card.speed)
        return -EOPNOTSUPP;

    AUTO_STRV bridges = {0};
    if (pci_bridges(root, address, &bridges) >= 0 && bridges.count > 0)
        ret->slot = read_mode(root, bridges.items[bridges.count - 1], "max");
    return 0;
}

PcieVerdict pcie_link_verdict(const PcieLink *link)
{
    if (link->current.speed >= link->card.speed && link->current.width >= link->card.width)
        return PCIE_FULL;
    if (!link->slot.speed)
        return PCIE_REDUCED;
    if (link->current.speed < MIN(link->card.speed, link->slot.speed) ||
        link->current.width < MIN(link->card.width, link->slot.width))
        return PCIE_BAD_LINK;
    return PCIE_SMALL_SLOT;
}

static unsigned bandwidth_of(PcieMode mode)
{
    return mode.speed * mode.width;
}

int pcie_find_weak_hop(const char *root, const char *address, PcieLink *ret, char **ret_bridge)
{
    AUTO_STRV bridges = {0};
    PcieLink own;
    if (pcie_link_read(root, address, &own) < 0 || pci_bridges(root, address, &bridges) < 0)
        return -ENOENT;

    /* After the root port come each switch's upstream and downstream port, which have no link between them.
     */
    const char *weak = NULL;
    for (size_t i = 1; i < bridges.count; i += 2) {
        PcieLink hop;
        if (pcie_link_read(root, bridges.items[i], &hop) < 0)
            continue;
        bool bad = pcie_link_verdict(&hop) == PCIE_BAD_LINK;
        if (bad || (!weak && bandwidth_of(hop.current) < bandwidth_of(own.current))) {
            weak = bridges.items[i];
            *ret = hop;
        }
    }
    if (!weak)
        return -ENOENT;
    *ret_bridge = xstrdup(weak);
    return 0;
}

char *pcie_mode_format(PcieMode mode)
{
    return xasprintf("%u%s GT/s x%u", mode.speed / 1000, mode.speed % 1000 ? ".5" : "", mode.width);
}

char *pcie_link_describe(const PcieLink *link)
{
    AUTO_FREE char *current = pcie_mode_format(link->current);
    AUTO_FREE char *card = pcie_mode_format(link->card);
    AUTO_FREE char *slot = pcie_mode_format(link->slot);

    switch (pcie_link_verdict(link)) {
    case PCIE_FULL:
        return xasprintf("%s, the card's maximum", current);
    case PCIE_SMALL_SLOT:
        return xasprintf("%s: the card takes %s, but the slot gives only %s", current, card, slot);
    case PCIE_BAD_LINK:
        return xasprintf("%s: a bad link, since the card takes %s and the slot gives %s", current, card,
                         slot);
    default:
        return xasprintf("%s: the card takes %s, and the slot cannot be seen from here", current, card);
    }
}

int pci_bridges(const char *root, const char *address, Strv *ret)
{
    AUTO_FREE char *link = xasprintf(PCI_DEVICE_PATH, root, address);
    AUTO_FREE char *path = realpath(link, NULL);
    if (!path)
        return -errno;

    AUTO_STRV components = strv_split(path, "/");
    *ret = (Strv){0};
    VEC_FOREACH(component, &components)
        if (strchr(*component, ':') && !streq(*component, address) &&
            path_exists(AT_FDCWD, PCI_DEVICE_PATH, root, *component))
            strv_add(ret, *component);
    return 0;
}

int pci_numa_node(const char *root, const char *address)
{
    uint64_t node = 0;
    return attr_read_number(AT_FDCWD, &node, PCI_DEVICE_PATH "/numa_node", root, address) < 0 ? -1
                                                                                              : (int)node;
}

static int config_open(const char *root, const char *address, int flags)
{
    AUTO_FREE char *path = xasprintf(PCI_DEVICE_PATH "/config", root, address);
    int fd = open(path, flags | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* A register of up to four bytes. Each byte is a bus cycle, so no more than that is read. */
static int config_read(int fd, unsigned offset, size_t size, uint32_t *ret)
{
    uint32_t raw = 0;
    ssize_t n = pread(fd, &raw, size, offset);
    if (n < 0)
        return -errno;
    /* The kernel shows others the first 64 bytes only. */
    if ((size_t)n < size)
        return offset < PCI_CFG_SPACE_SIZE ? -EPERM : -EOPNOTSUPP;
    *ret = le32toh(raw);
    return 0;
}

/* The offset of the PCI Express capability. */
static int find_express(int fd)
{
    uint32_t status = 0, offset = 0;
    int r = config_read(fd, PCI_STATUS, 2, &status);
    if (r >= 0 && (status & PCI_STATUS_CAP_LIST))
        r = config_read(fd, PCI_CAPABILITY_LIST, 1, &offset);

    for (int i = 0; r >= 0 && offset >= PCI_STD_HEADER_SIZEOF && i < CAPABILITIES_MAX; i++) {
        uint32_t header = 0;
        offset &= ~3U;
        r = config_read(fd, offset, 2, &header);
        if (r >= 0 && (header & 0xff) == PCI_CAP_ID_EXP)
            return (int)offset;
        offset = header >> 8;
    }
    return r < 0 ? r : -EOPNOTSUPP;
}

static int find_extended(int fd, unsigned id)
{
    /* This also tells a lack of privilege from a lack of extended space. */
    int r = find_express(fd);

    uint32_t offset = PCI_CFG_SPACE_SIZE;
    for (int i = 0; r >= 0 && offset >= PCI_CFG_SPACE_SIZE && i < CAPABILITIES_MAX; i++) {
        uint32_t header = 0;
        r = config_read(fd, offset, 4, &header);
        if (r >= 0 && PCI_EXT_CAP_ID(header) == id)
            return (int)offset;
        offset = PCI_EXT_CAP_NEXT(header);
    }
    return r < 0 ? r : -EOPNOTSUPP;
}

/* Returns the register's offset. */
static int read_device_control(int fd, uint32_t *ret)
{
    int offset = fd < 0 ? fd : find_express(fd);
    if (offset < 0)
        return offset;
    offset += PCI_EXP_DEVCTL;
    int r = config_read(fd, (unsigned)offset, 2, ret);
    if (r < 0)
        return r;
    /* A device in reset reads as all ones, which must never be written back. */
    return *ret == UINT16_MAX ? -ENODEV : offset;
}

int pci_get_max_read_request(const char *root, const char *address, unsigned *ret_bytes)
{
    AUTO_CLOSE int fd = config_open(root, address, O_RDONLY);
    uint32_t control = 0;
    int r = read_device_control(fd, &control);
    if (r < 0)
        return r;
    *ret_bytes = READ_REQUEST_MIN << ((control & PCI_EXP_DEVCTL_READRQ) >> READ_REQUEST_SHIFT);
    return 0;
}

int pci_set_max_read_request(const char *root, const char *address, unsigned bytes)
{
    if (bytes < READ_REQUEST_MIN || bytes > READ_REQUEST_MAX || (bytes & (bytes - 1)))
        return -EINVAL;

    AUTO_CLOSE int fd = config_open(root, address, O_RDWR);
    uint32_t control = 0;
    int offset = read_device_control(fd, &control);
    if (offset < 0)
        return offset;

    /* The top bit reads as zero, and starts a function-level reset when it is written. */
    control &= ~(uint32_t)(PCI_EXP_DEVCTL_READRQ | PCI_EXP_DEVCTL_BCR_FLR);
    control |= (uint32_t)__builtin_ctz(bytes / READ_REQUEST_MIN) << READ_REQUEST_SHIFT;
    uint16_t raw = htole16((uint16_t)control);
    int r = pwrite(fd, &raw, sizeof(raw), offset) < 0 ? -errno : 0;
    log_debug("write PCI register %#x of %s %#06x: %s", (unsigned)offset, address, control, log_outcome(r));
    return r;
}

int pci_get_acs_redirect(const char *root, const char *address, bool *ret)
{
    AUTO_CLOSE int fd = config_open(root, address, O_RDONLY);
    int offset = fd < 0 ? fd : find_extended(fd, PCI_EXT_CAP_ID_ACS);
    if (offset < 0)
        return offset;

    uint32_t control = 0;
    int r = config_read(fd, (unsigned)offset + PCI_ACS_CTRL, 2, &control);
    if (r < 0)
        return r;
    *ret = control & (PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_EC);
    return 0;
}
