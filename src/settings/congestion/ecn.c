/* The switches for the two roles of DCQCN, the notification point and the reaction point. OFED has one for
 * each role and priority. A driver with knobs has one for all. */
#include "roced/base/file.h"
#include "roced/settings/congestion/knobs.h"
#include "roced/settings/dcb/dcb.h"

#define ENABLE_PATH "ecn/%s/enable/%d"

static const char *lacks_ecn(const Port *port, const Key *key)
{
    const char *lack = lacks_port_control(port, key);
    if (lack || quirks_for(port)->knobs)
        return lack ?: knobs_lack(port, key);
    if (!quirks_for(port)->dcqcn)
        return "this driver has no ECN switches";
    return port->ofed ? NULL
                      : "only OFED's driver has this switch; with the inbox driver the firmware decides";
}

static const char *role_of(const Setting *setting)
{
    return setting->key->data;
}

static uint64_t all_on(const Key *key)
{
    return key->type == TYPE_SWITCH ? 1 : UINT8_MAX;
}

static void review_ecn(Target *target, Setting *setting)
{
    knobs_review(target, setting);
    if (!target->quirks->knobs)
        return;

    const Setting *other = target_setting(target, setting->key->type == TYPE_SWITCH ? "ecn.rp" : "ecn.np");
    bool partial = setting->want.number != 0 && setting->want.number != all_on(setting->key);
    if (partial || (other && !other->implier && !other->want.number != !setting->want.number)) {
        setting->status = STATUS_FAILED;
        setting_explain(
            setting, "this driver has one switch for ecn.np and ecn.rp: write on and all, or off and none");
    }
}

static int read_ecn(Target *target, Setting *setting, Value *ret)
{
    if (target->quirks->knobs) {
        uint64_t on = 0;
        int r = knobs_read(target, setting, &on);
        ret->number = on ? all_on(setting->key) : 0;
        return r;
    }

    int fd = target_netdev_fd(target);
    if (fd < 0)
        return fd;

    uint64_t mask = 0;
    for (int priority = 0; priority < PRIORITIES; priority++) {
        uint64_t enabled = 0;
        int r = attr_read_number(fd, &enabled, ENABLE_PATH, role_of(setting), priority);
        if (r == -ENOENT)
            setting_explain(setting, "the driver has not made ecn/%s/enable/%d", role_of(setting), priority);
        if (r < 0)
            return r;
        mask |= (enabled & 1) << priority;
    }

    ret->number = setting->key->type == TYPE_PRIORITIES ? mask : mask != 0;
    if (setting->key->type == TYPE_SWITCH && mask != 0 && mask != UINT8_MAX)
        ret->text = xstrdup("partly on");
    return 0;
}

/* One of the notification point's files may switch all eight, so each is read before it is written. */
static int write_switch(int fd, Setting *setting)
{
    bool all_differed = !setting->have.text;
    for (int priority = 0; priority < PRIORITIES; priority++) {
        uint64_t have = !setting->want.number;
        int r = priority > 0 || !all_differed
                    ? attr_read_number(fd, &have, ENABLE_PATH, role_of(setting), priority)
                    : 0;
        if (r >= 0 && have == setting->want.number && all_differed)
            return 0;
        if (r >= 0 && have != setting->want.number)
            r = attr_write_number(fd, setting->want.number, ENABLE_PATH, role_of(setting), priority);
        if (r < 0)
            return r;
        setting->moved |= have != setting->want.number;
    }
    return 0;
}

static int write_priorities(int fd, Setting *setting)
{
    int r = 0;
    for (int priority = 0; r >= 0 && priority < PRIORITIES; priority++)
        if ((setting->want.number ^ setting->have.number) >> priority & 1) {
            r = attr_write_number(fd, setting->want.number >> priority & 1, ENABLE_PATH, role_of(setting),
                                  priority);
            setting->moved |= r >= 0;
        }
    return r;
}

static int write_ecn(Target *target, Setting *setting)
{
    if (target->quirks->knobs)
        return knobs_write(target, setting, setting->want.number != 0);

    int fd = target_netdev_fd(target);
    if (fd < 0)
        return fd;
    return setting->key->type == TYPE_SWITCH ? write_switch(fd, setting) : write_priorities(fd, setting);
}

static void ecn_files(Target *target, const Setting *setting, Strv *ret)
{
    for (int priority = 0; !target->quirks->knobs && priority < PRIORITIES; priority++)
        strv_take(ret, xasprintf("/sys/class/net/%s/ecn/%s/enable/%d", target->port->link.name,
                                 role_of(setting), priority));
}

static const Key keys[] = {
    {.name = "ecn.np",
     .type = TYPE_SWITCH,
     .data = "roce_np",
     .help = "Answer ECN marks with congestion notifications"},
    {.name = "ecn.rp",
     .type = TYPE_PRIORITIES,
     .data = "roce_rp",
     .help = "The priorities that slow down on a congestion notification"},
    {0},
};

const Group group_ecn = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_FILE,
    .lacks = lacks_ecn,
    .not_implied = knobs_not_implied,
    .read = read_ecn,
    .review = review_ecn,
    .write_one = write_ecn,
    .files = ecn_files,
};
