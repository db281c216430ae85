/* What a port's link and card should be. Only compared. */
#include "roced/base/version.h"
#include "roced/device/adapter.h"
#include "roced/kernel/pci.h"
#include "roced/settings/group.h"

static const Word state_words[] = {
    {"active", PORT_STATE_ACTIVE},
    {"armed", PORT_STATE_ARMED},
    {"init", PORT_STATE_INIT},
    {"down", PORT_STATE_DOWN},
    {0},
};

static int read_state(Target *target, Setting *setting, Value *ret)
{
    PortState state = PORT_STATE_DOWN;
    int r = adapter_state(HOST_ROOT, target->port, &state);
    if (r == -ENOENT)
        setting_explain(setting, "the port has no RDMA device");
    ret->number = state;
    return r;
}

static bool state_matches(Target *target, Setting *setting)
{
    if (setting->have.number == setting->want.number)
        return true;
    if (setting->have.number == PORT_STATE_INIT && target->port->infiniband)
        setting_explain(setting, "the link is up, but no subnet manager has configured the port");
    return false;
}

const Group group_expect_state = {
    .keys =
        (const Key[]){
            {.name = "expect.state",
             .type = TYPE_WORD,
             .words = state_words,
             .help = "state of the RDMA port"},
            {0},
        },
    .scope = SCOPE_PCI,
    .read = read_state,
    .matches = state_matches,
};

static int read_rate(Target *target, UNUSED Setting *setting, Value *ret)
{
    int r = adapter_rate(HOST_ROOT, target->port, &ret->number);
    if (r != -ENETDOWN)
        return r;
    ret->text = xstrdup("down");
    return 0;
}

const Group group_expect_rate = {
    .keys =
        (const Key[]){
            {.name = "expect.rate",
             .type = TYPE_NUMBER,
             .unit = UNIT_KBIT,
             .min = 1,
             .max = UINT32_MAX,
             .help = "rate of the link"},
            {0},
        },
    .scope = SCOPE_PCI,
    .read = read_rate,
};

static int read_pcie(Target *target, Setting *setting, Value *ret)
{
    PcieLink link;
    int r = pcie_link_read(HOST_ROOT, target->port->pci, &link);
    if (r == -EOPNOTSUPP)
        setting_explain(setting, "the function shows no PCIe link, as is usual in a virtual machine");
    if (r < 0)
        return r;

    PcieLink hop;
    AUTO_FREE char *bridge = NULL;
    if (pcie_find_weak_hop(HOST_ROOT, target->port->pci, &hop, &bridge) >= 0 &&
        pcie_link_verdict(&hop) == PCIE_BAD_LINK) {
        setting_explain(setting, "the link above the switch %s runs at less than both its ends can do",
                        bridge);
        *ret = (Value){.number = PCIE_BAD_LINK, .text = pcie_mode_format(hop.current)};
        return 0;
    }

    ret->number = pcie_link_verdict(&link);
    if (ret->number != PCIE_FULL && ret->number != setting->want.number) {
        AUTO_FREE char *description = pcie_link_describe(&link);
        setting_explain(setting, "%s", description);
        ret->text = pcie_mode_format(link.current);
    }
    return 0;
}

static bool pcie_matches(UNUSED Target *target, Setting *setting)
{
    return !setting->have.text;
}

const Group group_expect_pcie = {
    .keys =
        (const Key[]){
            {.name = "expect.pcie",
             .type = TYPE_WORD,
             .words = (const Word[]){{"full", PCIE_FULL}, {"slot", PCIE_SMALL_SLOT}, {0}},
             .help = "PCIe speed and width: the card's maximum, or at least all that its slot gives"},
            {0},
        },
    .scope = SCOPE_PCI,
    .read = read_pcie,
    .matches = pcie_matches,
};

static char *check_firmware(UNUSED const char *member, Value *value)
{
    if (version_conditions_valid(value->text))
        return NULL;
    return xstrdup("expected a version such as 16.27.1016, or conditions such as \">=16.27 <17\"");
}

static const Key board_keys[] = {
    {.name = "expect.firmware",
     .type = TYPE_TEXT,
     .check = check_firmware,
     .help = "running firmware version, or conditions on it"},
    {.name = "expect.psid", .type = TYPE_TEXT, .help = "the card's board ID"},
    {0},
};

static bool is_psid(const Setting *setting)
{
    return setting->key == &board_keys[1];
}

static int read_board(Target *target, Setting *setting, Value *ret)
{
    Board board;
    int r = adapter_board(HOST_ROOT, target->port, &board);
    if (r < 0)
        return r;
    const char *text = is_psid(setting) ? board.psid : board.firmware;
    if (isempty(text)) {
        setting_explain(setting, "the driver does not report it");
        return -EOPNOTSUPP;
    }
    ret->text = xstrdup(text);
    return 0;
}

static bool board_matches(UNUSED Target *target, Setting *setting)
{
    if (is_psid(setting))
        return strcasecmp(setting->have.text, setting->want.text) == 0;
    return version_satisfies(setting->have.text, setting->want.text);
}

const Group group_expect_board = {
    .keys = board_keys,
    .scope = SCOPE_PCI,
    .read = read_board,
    .matches = board_matches,
};
