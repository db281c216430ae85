/* Each card: its firmware, its PCIe link, and its way to the GPUs. */
#include "roced/base/version.h"
#include "roced/device/adapter.h"
#include "roced/kernel/pci.h"
#include "roced/tools/doctor/doctor.h"

#define VENDOR_NVIDIA 0x10de
#define VENDOR_AMD 0x1002
#define BASE_CLASS_DISPLAY 0x03
#define BASE_CLASS_ACCELERATOR 0x12

/* A port of the same board with newer firmware, or NULL. */
static const Port *find_newer_twin(const Doctor *doctor, const Board *board, Board *ret)
{
    AUTO_FREE char *newer = xasprintf(">%s", board->firmware);
    VEC_FOREACH(other, &doctor->ports)
        if (board->psid[0] && !(*other)->vf && adapter_board(doctor->root, *other, ret) >= 0 &&
            streq(ret->psid, board->psid) && version_satisfies(ret->firmware, newer))
            return *other;
    return NULL;
}

static void check_firmware(Doctor *doctor, const Port *port)
{
    Board board, twin_board;
    if (adapter_board(doctor->root, port, &board) < 0 || !board.firmware[0]) {
        doctor_report(doctor, "firmware", port->name, CHECK_SKIP, "the driver reports no firmware version");
        return;
    }

    AUTO_SETTINGS declared = doctor_declared(doctor, port);
    const Setting *expected = settings_find(&declared, "expect.firmware");
    const Port *twin = find_newer_twin(doctor, &board, &twin_board);
    Check *check = NULL;
    if (expected && !version_satisfies(board.firmware, expected->want.text))
        check = doctor_report(doctor, "firmware", port->name, CHECK_FAIL, "%s, but %s expects %s",
                              board.firmware, expected->source, expected->want.text);
    else if (twin)
        check = doctor_report(doctor, "firmware", port->name, CHECK_WARN,
                              "%s, but %s is the same model and has %s", board.firmware, twin->name,
                              twin_board.firmware);
    else
        doctor_report(doctor, "firmware", port->name, CHECK_PASS, "%s%s%s", board.firmware,
                      board.psid[0] ? " for board " : "", board.psid);
    if (check)
        check_fix(check, "update the card's firmware (mstflint, mlxfwmanager), then reset the card");
}

static void check_node_guid(Doctor *doctor, const Port *port)
{
    if (port->rdma.count == 0)
        return;
    AUTO_FREE char *guid = NULL;
    int r =
        attr_read(AT_FDCWD, &guid, RDMA_DEVICE_PATH "/node_guid", doctor->root, port->rdma.items[0].device);
    if (r < 0)
        doctor_unreadable(doctor, "node-guid", port->name, "node_guid", r);
    else if (guid[strspn(guid, "0:")])
        doctor_report(doctor, "node-guid", port->name, CHECK_PASS, "%s", guid);
    else
        check_fix(doctor_report(doctor, "node-guid", port->name, port->infiniband ? CHECK_FAIL : CHECK_WARN,
                                "the node GUID is zero, on which rdma_cm and subnet managers stumble"),
                  port->vf ? "give the VF a MAC address or node_guid with ip link on its PF, and rebind it"
                           : "restore the card's GUID with mstflint");
}

static void check_pcie(Doctor *doctor, const Port *port)
{
    static const struct {
        CheckResult result;
        const char *fix;
    } verdicts[] = {
        [PCIE_FULL] = {CHECK_PASS, NULL},
        [PCIE_SMALL_SLOT] = {CHECK_WARN, "move the card to a wider or faster slot"},
        [PCIE_BAD_LINK] =
            {CHECK_FAIL, "reseat the card and its riser; check the slot's speed and bifurcation in the BIOS"},
        [PCIE_REDUCED] = {CHECK_WARN, "run this check on the physical host"},
    };

    PcieLink link;
    if (pcie_link_read(doctor->root, port->pci, &link) < 0) {
        doctor_report(doctor, "pcie", port->name, CHECK_SKIP, "the function shows no PCIe link");
        return;
    }
    PcieVerdict verdict = pcie_link_verdict(&link);
    AUTO_FREE char *description = pcie_link_describe(&link);
    Check *check = doctor_report(doctor, "pcie", port->name, verdicts[verdict].result, "%s", description);
    string_set(&check->fix, verdicts[verdict].fix);

    PcieLink hop;
    AUTO_FREE char *bridge = NULL;
    if (pcie_find_weak_hop(doctor->root, port->pci, &hop, &bridge) < 0)
        return;
    AUTO_FREE char *mode = pcie_mode_format(hop.current);
    if (pcie_link_verdict(&hop) == PCIE_BAD_LINK)
        check_fix(doctor_report(doctor, "pcie", port->name, CHECK_FAIL,
                                "the link above the switch %s runs at %s, less than both its ends can do",
                                bridge, mode),
                  "reseat the switch's board and cables; check its slot's speed and bifurcation in the BIOS");
    else
        check_fix(
            doctor_report(doctor, "pcie", port->name, CHECK_WARN,
                          "the link above the switch %s, %s, carries less than the card's", bridge, mode),
            "for full speed to the host's memory, move the card; GPUs below that switch are not affected");
}

static Strv find_gpus(const Doctor *doctor)
{
    Strv gpus = {0};
    AUTO_STRV addresses = doctor_pci_functions(doctor);
    VEC_FOREACH(address, &addresses) {
        uint64_t vendor = 0, class = 0;
        (void)attr_read_number(AT_FDCWD, &class, PCI_DEVICE_PATH "/class", doctor->root, *address);
        /* The vendor tells a GPU from the display of a management controller. */
        if (class >> 16 == BASE_CLASS_DISPLAY)
            (void)attr_read_number(AT_FDCWD, &vendor, PCI_DEVICE_PATH "/vendor", doctor->root, *address);
        if (class >> 16 == BASE_CLASS_ACCELERATOR || vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD)
            strv_add(&gpus, *address);
    }
    return gpus;
}

/* Adds the bridges between two functions that meet below a root port. */
static void add_peer_path(const Strv *one, const Strv *other, Strv *path)
{
    size_t shared = 0;
    while (shared < MIN(one->count, other->count) && streq(one->items[shared], other->items[shared]))
        shared++;
    for (size_t i = shared; shared > 0 && i < one->count; i++)
        strv_add_unique(path, one->items[i]);
    for (size_t i = shared; shared > 0 && i < other->count; i++)
        strv_add_unique(path, other->items[i]);
}

static void check_acs(Doctor *doctor, const Port *port, const Strv *gpus)
{
    AUTO_STRV own = {0};
    AUTO_STRV path = {0};
    (void)pci_bridges(doctor->root, port->pci, &own);
    VEC_FOREACH(gpu, gpus) {
        AUTO_STRV other = {0};
        (void)pci_bridges(doctor->root, *gpu, &other);
        add_peer_path(&own, &other, &path);
    }
    if (path.count == 0) {
        doctor_report(doctor, "acs", port->name, CHECK_SKIP, "no GPU shares a PCIe switch with it");
        return;
    }

    AUTO_STRV redirecting = {0};
    VEC_FOREACH(bridge, &path) {
        bool redirects = false;
        int r = pci_get_acs_redirect(doctor->root, *bridge, &redirects);
        if (r < 0 && r != -EOPNOTSUPP) {
            doctor_unreadable(doctor, "acs", port->name, "PCI configuration space", r);
            return;
        }
        if (redirects)
            strv_add(&redirecting, *bridge);
    }

    AUTO_FREE char *bridges = strv_join(&redirecting, ";");
    if (redirecting.count == 0)
        doctor_report(doctor, "acs", port->name, CHECK_PASS,
                      "GPUDirect traffic stays within the PCIe switch");
    else
        check_fix(doctor_report(doctor, "acs", port->name, CHECK_WARN,
                                "ACS on %s sends GPUDirect traffic through the root complex", bridges),
                  "unless devices go to virtual machines, turn ACS off in the BIOS or boot with "
                  "pci=disable_acs_redir=%s",
                  bridges);
}

static void check_iommu(Doctor *doctor, const Port *port)
{
    if (!path_exists(AT_FDCWD, PCI_DEVICE_PATH "/iommu_group", doctor->root, port->pci)) {
        doctor_report(doctor, "iommu", port->name, CHECK_PASS, "off");
        return;
    }
    AUTO_FREE char *type = NULL;
    int r = attr_read(AT_FDCWD, &type, PCI_DEVICE_PATH "/iommu_group/type", doctor->root, port->pci);
    if (r < 0)
        doctor_unreadable(doctor, "iommu", port->name, "the type of its IOMMU group", r);
    else if (streq(type, "identity"))
        doctor_report(doctor, "iommu", port->name, CHECK_PASS, "in passthrough mode");
    else
        check_fix(doctor_report(doctor, "iommu", port->name, CHECK_WARN,
                                "it translates addresses (%s), which slows or breaks GPUDirect", type),
                  "boot with iommu=pt");
}

void doctor_check_cards(Doctor *doctor)
{
    AUTO_STRV gpus = find_gpus(doctor);
    if (gpus.count == 0 && doctor->ports.count > 0) {
        doctor_report(doctor, "acs", "host", CHECK_SKIP, "there is no GPU");
        doctor_report(doctor, "iommu", "host", CHECK_SKIP, "there is no GPU");
    }

    VEC_FOREACH(entry, &doctor->ports) {
        const Port *port = *entry;
        if (!doctor_first_of_function(doctor, port))
            continue;
        check_node_guid(doctor, port);
        /* The rest is the PF's, if this host has it. */
        if (port->vf && doctor->all_ports)
            continue;
        check_firmware(doctor, port);
        check_pcie(doctor, port);
        if (gpus.count > 0) {
            check_acs(doctor, port, &gpus);
            check_iommu(doctor, port);
        }
    }
}
