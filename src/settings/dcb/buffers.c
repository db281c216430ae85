/* Receive buffers: which priority uses which, and their sizes. */
#include <inttypes.h>

#include "roced/base/file.h"
#include "roced/device/adapter.h"
#include "roced/kernel/ethtool.h"
#include "roced/settings/dcb/buffer-plan.h"
#include "roced/settings/dcb/dcb.h"

enum {
    KEY_PRIO_BUFFER,
    KEY_SIZE
};

static const Key keys[] = {
    [KEY_PRIO_BUFFER] = {.name = "buffers.prio-buffer",
                         .on_path = PATH_PRIO_BUFFER,
                         .type = TYPE_EIGHT,
                         .max = 7,
                         .help = "The receive buffer of each priority"},
    [KEY_SIZE] = {.name = "buffers.size",
                  .on_path = PATH_BUFFER_SIZE,
                  .type = TYPE_EIGHT,
                  .unit = UNIT_BYTES,
                  .max = INT32_MAX,
                  .help = "The size of each receive buffer, in bytes"},
    {0},
};

static const char *lacks_buffers(const Port *port, const Key *key)
{
    return lacks_port_control(port, key)
               ?: quirks_for(port)->buffers ? NULL
                                            : "this driver has no buffer control";
}

static int read_buffers(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = dcb_read(target, setting, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_buffer)
        return dcb_part_missing(setting);

    for (int i = 0; i < PRIORITIES; i++)
        ret->each[i] =
            setting->key == &keys[KEY_SIZE] ? dcb->buffer.buffer_size[i] : dcb->buffer.prio2buffer[i];
    return 0;
}

static bool buffers_match(UNUSED Target *target, Setting *setting)
{
    if (setting->key == &keys[KEY_SIZE])
        return buffer_sizes_match(setting->want.each, setting->have.each);
    return value_equal(setting->key, &setting->want, &setting->have);
}

LinkLoad buffers_link_load(Target *target)
{
    uint64_t speed = 0, mtu = target->port->link.mtu;
    int fd = target_netdev_fd(target);
    if (fd >= 0) {
        (void)interface_speed(fd, ".", &speed);
        (void)attr_read_number(fd, &mtu, "mtu");
    }
    return (LinkLoad){(uint32_t)speed, (uint32_t)mtu};
}

uint32_t buffers_minimum_size(Target *target)
{
    if (!target->quirks->cable_length)
        return 0;

    const Setting *cable = target_due(target, "cable-length");
    LinkLoad load = buffers_link_load(target);
    return buffer_minimum(cable ? (uint32_t)cable->want.number : target->dcb.pfc.delay, load.speed, load.mtu,
                          target->port->link.max_mtu);
}

static const Setting *usable(const Target *target, const char *name)
{
    const Setting *setting = target_setting(target, name);
    return setting && !setting->conflict ? setting : NULL;
}

static struct dcbnl_buffer goal_of(const Target *target)
{
    const Setting *map = usable(target, "buffers.prio-buffer"), *size = usable(target, "buffers.size");
    struct dcbnl_buffer goal = target->dcb.buffer;
    for (int i = 0; i < PRIORITIES; i++) {
        if (map)
            goal.prio2buffer[i] = (uint8_t)map->want.each[i];
        if (size)
            goal.buffer_size[i] = (uint32_t)size->want.each[i];
    }
    return goal;
}

static char *find_misfit(const struct dcbnl_buffer *buffers, uint8_t pfc, uint32_t minimum)
{
    uint64_t sum = 0;
    for (int i = 0; i < DCBX_MAX_BUFFERS; i++) {
        if (buffers_lossless(buffers, pfc) & (1U << i) && buffers->buffer_size[i] < minimum)
            return xasprintf("lossless buffer %d has %u bytes and needs at least %u, rounded up to a whole "
                             "cell, at this speed, MTU and cable length",
                             i, buffers->buffer_size[i], minimum);
        sum += buffers->buffer_size[i];
    }
    if (buffers->total_size > 0 && sum > buffers->total_size)
        return xasprintf("the buffers add up to %" PRIu64 " bytes and the port has %u", sum,
                         buffers->total_size);
    return NULL;
}

/* Why the driver would refuse these buffers, or NULL. */
static char *find_fault(Target *target, const struct dcbnl_buffer *buffers, uint8_t pfc)
{
    return find_misfit(buffers, pfc, buffers_minimum_size(target));
}

bool buffers_suffice(Target *target)
{
    AUTO_FREE char *fault = find_fault(target, &target->dcb.buffer, target->dcb.pfc.pfc_en);
    return !fault;
}

char *buffers_explain_shortage(Target *target, uint8_t pfc)
{
    return find_fault(target, &target->dcb.buffer, pfc)
               ?: xasprintf(
                      "the driver found no room for a lossless buffer (ENOMEM), which needs about %u bytes",
                      buffers_minimum_size(target));
}

int buffers_make_room(Target *target, uint8_t pfc)
{
    bool changing = target_due(target, "buffers.size") || target_due(target, "buffers.prio-buffer");
    if (!changing || !usable(target, "buffers.size") || !target->dcb.has_buffer ||
        !target->quirks->cable_length)
        return 0;

    struct dcbnl_buffer goal = goal_of(target), interim;
    AUTO_FREE char *fault = find_fault(target, &goal, pfc);
    if (fault || !buffers_plan_interim(&target->dcb.buffer, &goal, target->dcb.pfc.pfc_en, pfc,
                                       buffers_minimum_size(target), &interim))
        return 0;
    int r = target_set_dcb(target, DCB_ATTR_DCB_BUFFER, &interim, sizeof(interim));
    target_setting(target, "buffers.size")->moved |= r >= 0;
    return r;
}

/* While the map changes, global pause makes every priority count as lossless. */
static uint8_t lossless_during_change(Target *target, const struct dcbnl_buffer *goal)
{
    const char *name = NULL;
    bool rx = false, tx = false;
    if (memcmp(goal->prio2buffer, target->dcb.buffer.prio2buffer, sizeof(goal->prio2buffer)) != 0 &&
        target_ifname(target, &name) >= 0)
        (void)ethtool_get_pause(name, &rx, &tx);
    return rx || tx ? UINT8_MAX : target->dcb.pfc.pfc_en;
}

/* The driver ignores a buffer write that changes nothing, but not such a PFC write. */
static int repeat_pfc(Target *target, Setting *keeper)
{
    struct ieee_pfc pfc = target->dcb.pfc;
    int r = target_set_dcb(target, DCB_ATTR_IEEE_PFC, &pfc, sizeof(pfc));
    headroom_note_write(target, pfc.pfc_en, pfc.pfc_en, r);
    if (r == -ENOMEM)
        string_take(&keeper->detail, buffers_explain_shortage(target, pfc.pfc_en));
    return r;
}

static bool changes_buffers(const Target *target)
{
    KEY_FOREACH(key, &group_buffers) {
        Setting *setting = target_due(target, key->name);
        if (setting && !buffers_match(NULL, setting))
            return true;
    }
    return false;
}

static int write_buffers(Target *target)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_buffer)
        return -ENODATA;

    Setting *keeper = headroom_keeper(target);
    if (keeper && keeper->group == &group_buffers && keeper->due && !changes_buffers(target))
        return dcb->has_pfc ? repeat_pfc(target, keeper) : -ENODATA;

    struct dcbnl_buffer goal = goal_of(target);
    uint8_t lossless = lossless_during_change(target, &goal);
    AUTO_FREE char *fault = find_fault(target, &goal, lossless);
    if (fault)
        r = -EINVAL;
    else
        /* The driver checks a new map against the old sizes. */
        r = buffers_make_room(target, lossless)
                ?: target_set_dcb(target, DCB_ATTR_DCB_BUFFER, &goal, sizeof(goal));
    if (r >= 0)
        headroom_note_buffers(target);
    if (r == -ENOMEM)
        fault = buffers_explain_shortage(target, lossless);

    KEY_FOREACH(key, &group_buffers) {
        Setting *setting = target_due(target, key->name);
        if (setting && fault)
            setting_explain(setting, "%s", fault);
    }
    return r;
}

static uint32_t declared_or(const Target *target, const char *name, uint32_t otherwise)
{
    return usable(target, name) ? (uint32_t)usable(target, name)->want.number : otherwise;
}

/* What cannot be finished is not begun. Found only at their own write, buffers that cannot fit would cost the
 * flap of the PFC write before it, and one more to put that back. */
static void review_buffers(Target *target, Setting *setting)
{
    headroom_review(target, setting);
    const struct ieee_pfc *now = &target->dcb.pfc;
    uint8_t pfc = (uint8_t)declared_or(target, "pfc", now->pfc_en);
    if (setting->status != STATUS_DRIFTED || pfc == now->pfc_en || !target->quirks->cable_length ||
        !usable(target, "buffers.size") || !usable(target, "buffers.prio-buffer"))
        return;

    LinkLoad load = buffers_link_load(target);
    struct dcbnl_buffer goal = goal_of(target);
    char *misfit =
        find_misfit(&goal, pfc,
                    buffer_minimum(declared_or(target, "cable-length", now->delay), load.speed,
                                   declared_or(target, "mtu", load.mtu), target->port->link.max_mtu));
    if (misfit) {
        setting->status = STATUS_FAILED;
        string_take(&setting->detail, misfit);
    }
}

/* Firmware may move buffers when PFC changes, and which must be lossless depends on it. */
static const char *buffers_follow(UNUSED const Value *value)
{
    return "pfc";
}

const Group group_buffers = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .switch_decides = true,
    .lacks = lacks_buffers,
    .read = read_buffers,
    .matches = buffers_match,
    .review = review_buffers,
    .follows = buffers_follow,
    .write = write_buffers,
};
