/* Priority flow control, and the cable length that travels in the same structure. */
#include "roced/settings/dcb/dcb.h"

enum {
    KEY_PFC,
    KEY_CABLE_LENGTH
};

static const Key keys[] = {
    [KEY_PFC] = {.name = "pfc",
                 .on_path = PATH_PFC,
                 .type = TYPE_PRIORITIES,
                 .help = "The priorities that have flow control; the others have none"},
    [KEY_CABLE_LENGTH] = {.name = "cable-length",
                          .type = TYPE_NUMBER,
                          .min = 1,
                          .max = 999,
                          .factory = "7",
                          .host_decides = true,
                          .help = "In metres, for the headroom of lossless buffers"},
    {0},
};

static const char *lacks_pfc(const Port *port, const Key *key)
{
    if (key == &keys[KEY_CABLE_LENGTH] && !quirks_for(port)->cable_length)
        return "this driver takes no cable length";
    return lacks_port_control(port, key);
}

static int read_pfc(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = dcb_read(target, setting, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_pfc)
        return dcb_part_missing(setting);

    if (setting->key == &keys[KEY_PFC]) {
        ret->number = dcb->pfc.pfc_en;
        return 0;
    }
    ret->number = dcb->pfc.delay;
    /* A card without buffer control reads 0. */
    return ret->number > 0 ? 0 : -EOPNOTSUPP;
}

static bool pfc_interrupts(Target *target, const Setting *setting)
{
    return setting->key == &keys[KEY_PFC] && target->quirks->pfc_interrupts;
}

static void review_pfc(Target *target, Setting *setting)
{
    if (setting->key == &keys[KEY_PFC])
        headroom_review(target, setting);
}

static int send_pfc(Target *target, const struct ieee_pfc *pfc)
{
    return target_set_dcb(target, DCB_ATTR_IEEE_PFC, pfc, sizeof(*pfc));
}

static int write_pfc(Target *target)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_pfc)
        return -ENODATA;

    Setting *mask = target_due(target, "pfc"), *cable = target_due(target, "cable-length");
    struct ieee_pfc old = dcb->pfc, new = old;
    if (mask)
        new.pfc_en = (uint8_t)mask->want.number;
    if (cable)
        new.delay = (uint16_t)cable->want.number;

    /* Only a change of the mask makes the driver mark the buffers lossless again. */
    if (mask && new.pfc_en == old.pfc_en && headroom_needs_toggle(mask)) {
        old.pfc_en = 0;
        r = send_pfc(target, &old);
        if (r < 0)
            return r;
    }

    /* If this fails, the buffers' own write will say why. The mask may do without: firmware can own them. */
    (void)buffers_make_room(target, new.pfc_en);

    r = send_pfc(target, &new);
    headroom_note_write(target, old.pfc_en, new.pfc_en, r);
    /* The buffers' minimum follows the cable length. */
    if (cable)
        target_forget(target);

    Setting *blamed = mask ?: cable;
    if (blamed && r == -ENOMEM && target->quirks->buffers)
        string_take(&blamed->detail, buffers_explain_shortage(target, new.pfc_en));
    if (mask && r == -EINVAL && target->quirks->pfc_needs_ets)
        setting_explain(mask,
                        "the driver refused it: it needs ets.* first, and allows %u lossless traffic classes",
                        new.pfc_cap);
    return r;
}

const Group group_pfc = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .switch_decides = true,
    .rival = "lldpad",
    .drops_link = true,
    .writes_partly = true,
    .displaces = "pause",
    .lacks = lacks_pfc,
    .read = read_pfc,
    .review = review_pfc,
    .read_only = dcb_read_only,
    .side_effect = dcb_side_effect,
    .interrupts = pfc_interrupts,
    .write = write_pfc,
};
