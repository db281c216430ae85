/* Who negotiates DCB with the switch: the host, or the NIC's firmware. */
#include "roced/settings/agent.h"
#include "roced/settings/dcb/dcb.h"

const char *lacks_port_control(const Port *port, UNUSED const Key *key)
{
    if (port->infiniband)
        return "an InfiniBand port does not have it";
    return port->vf ? "a VF does not have it; set it on the PF" : NULL;
}

const char *dcb_read_only(Target *target, UNUSED const Setting *setting)
{
    if (target->quirks->no_dcb_in_bond && target->port->link.bond_member)
        return "this driver refuses DCB changes on a bond member; take the port out of the bond first";
    return NULL;
}

const char *dcb_side_effect(Target *target, UNUSED const Setting *setting)
{
    if (target->quirks->dcb_reopens && target->port->link.up)
        return "for this the driver closes the interface, which loses its static routes and IPv6 addresses";
    return NULL;
}

int dcb_read(Target *target, Setting *setting, const DcbState **ret)
{
    int r = target_dcb(target, ret);
    if (r < 0 || !target_dcb_is_unread(target))
        return r;
    setting_explain(setting,
                    "under the firmware's DCBX agent this driver keeps giving its first answer, so it "
                    "is not asked; use the vendor's tool");
    return -ENODATA;
}

int dcb_part_missing(Setting *setting)
{
    setting_explain(setting, "the driver does not report it");
    return -ENODATA;
}

bool switch_is_in_charge(const Target *target)
{
    const Setting *dcbx = target_setting(target, "dcbx");
    return dcbx && dcbx->want.number == DCBX_FIRMWARE;
}

static const char *lacks_dcbx(const Port *port, const Key *key)
{
    return lacks_port_control(port, key)
               ?: quirks_for(port)->dcbx_hidden ? "this driver does not tell who decides; its firmware does"
                                                : NULL;
}

static const char *dcbx_read_only(Target *target, const Setting *setting)
{
    if (target->quirks->dcbx_one_way && setting->want.number == DCBX_FIRMWARE)
        return target->quirks->dcbx_hint;
    return dcb_read_only(target, setting);
}

static int read_dcbx(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_dcbx)
        return dcb_part_missing(setting);

    ret->number = dcb->dcbx & DCB_CAP_DCBX_HOST ? DCBX_HOST : DCBX_FIRMWARE;
    /* Other drivers take IEEE settings only in IEEE mode. */
    if (ret->number == DCBX_HOST && !(dcb->dcbx & DCB_CAP_DCBX_VER_IEEE) &&
        !target->quirks->dcbx_zero_is_firmware)
        ret->text = xstrdup("host without IEEE");
    return 0;
}

static uint8_t mode_for(const Target *target, const Setting *setting)
{
    bool host = setting->want.number == DCBX_HOST;
    if (target->quirks->dcbx_zero_is_firmware)
        return host ? target->dcb.dcbx | DCB_CAP_DCBX_HOST : 0;
    return DCB_CAP_DCBX_VER_IEEE | (host ? DCB_CAP_DCBX_HOST : DCB_CAP_DCBX_LLD_MANAGED);
}

static int write_dcbx(Target *target, Setting *setting)
{
    int r = target_set_dcbx(target, mode_for(target, setting));
    if (r == -EINVAL)
        setting_explain(setting, "the driver refused this mode%s%s", target->quirks->dcbx_hint ? ": " : "",
                        strempty(target->quirks->dcbx_hint));
    return r;
}

static bool dcbx_interrupts(Target *target, const Setting *setting)
{
    /* Firmware that takes over may adopt another PFC mask at once. */
    return target->quirks->dcbx_interrupts || setting->want.number == DCBX_FIRMWARE;
}

static const Word modes[] = {{"host", DCBX_HOST}, {"firmware", DCBX_FIRMWARE}, {0}};

static const Key keys[] = {
    {.name = "dcbx",
     .type = TYPE_WORD,
     .words = modes,
     .help = "Who decides PFC, ETS and buffers: the host, or the switch through the firmware"},
    {0},
};

const Group group_dcbx = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .rival = "lldpad",
    .lacks = lacks_dcbx,
    .read = read_dcbx,
    .read_only = dcbx_read_only,
    .interrupts = dcbx_interrupts,
    .write_one = write_dcbx,
};
