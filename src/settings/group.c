/* Reading a setting, and judging what was read. */
#include "roced/settings/dcb/dcb.h"

const char *setting_lack(const Port *port, const Setting *setting)
{
    const Group *group = setting->group;
    const char *lack = port && group->lacks ? group->lacks(port, setting->key) : NULL;
    if (!lack && port && setting->implier && group->not_implied)
        return group->not_implied(port, setting->key);
    return lack;
}

static bool switch_decides(const Target *target, const Setting *setting)
{
    return setting->group->switch_decides && !setting->key->host_decides && switch_is_in_charge(target);
}

/* Why there is nothing to compare just now, or NULL. */
static const char *out_of_reach(const Target *target, const Setting *setting)
{
    const Port *port = target->port;
    if (!port)
        return NULL;
    if (setting->group->scope == SCOPE_RDMA && port->rdma_away)
        return setting->group->crosses_namespaces ? NULL : "the RDMA device is in another network namespace";
    if (port->presence == PORT_AWAY && (setting->group->scope == SCOPE_NETDEV || port->rdma.count == 0))
        return "the interface is in another network namespace";
    if (switch_decides(target, setting) && !port->link.carrier)
        return "the switch decides this, and the link is down";
    return NULL;
}

const char *setting_read_only(Target *target, const Setting *setting)
{
    const Group *group = setting->group;
    if (switch_decides(target, setting))
        return "with dcbx: firmware the switch decides this, so the switch is wrong";
    const char *reason = group->read_only ? group->read_only(target, setting) : NULL;
    if (!reason && !group->write && !group->write_one)
        return "only compared, never written";
    return reason;
}

static int read_value(Target *target, Setting *setting)
{
    int r = setting->group->read(target, setting, &setting->have);
    /* A slow key is found by its PCI address, where the device may have been reset meanwhile. */
    const char *name = NULL;
    if (r >= 0 && setting->group->slow && target->port && target->port->link.ifindex > 0)
        return target_ifname(target, &name);

    PrivilegedReader reader = target_privileged_reader();
    if ((r == -EACCES || r == -EPERM) && reader) {
        value_done(&setting->have);
        if (reader(target->port, setting, &setting->have) >= 0) {
            string_set(&setting->detail, NULL);
            return 0;
        }
    }
    return r;
}

static void judge_error(Setting *setting, int error)
{
    const char *cause = NULL;
    if (error == -ENOENT || error == -ENODEV || error == -ENXIO || error == -ESTALE) {
        setting->status = STATUS_PENDING;
        cause = "it has not appeared";
    } else if (error == -EOPNOTSUPP) {
        setting->status = STATUS_UNSUPPORTED;
        cause = "the driver does not support it";
    } else {
        setting->status = STATUS_UNKNOWN;
        if ((error == -EACCES || error == -EPERM) && geteuid() != 0)
            cause = "reading it takes root, or a running daemon";
    }

    if (setting->detail)
        return;
    if (cause)
        setting_explain(setting, "%s", cause);
    else
        setting_explain(setting, "it cannot be read: %s", strerror(-error));
}

bool setting_interrupts(Target *target, const Setting *setting)
{
    return setting->group->interrupts && setting->group->interrupts(target, setting);
}

bool setting_drops_link(const Target *target, const Setting *setting)
{
    return setting->group->drops_link || target->quirks->app_interrupts;
}

static void judge_value(Target *target, Setting *setting)
{
    const Group *group = setting->group;
    bool matches = group->matches ? group->matches(target, setting)
                                  : value_equal(setting->key, &setting->want, &setting->have);
    setting->status = matches ? STATUS_OK : STATUS_DRIFTED;
    if (group->review)
        group->review(target, setting);
    if (setting->status != STATUS_DRIFTED)
        return;

    const char *read_only = setting_read_only(target, setting);
    if (!read_only) {
        setting->disruptive |= !matches && setting_interrupts(target, setting);
        setting->side_effect = group->side_effect ? group->side_effect(target, setting) : NULL;
        if (!setting->detail)
            string_set(&setting->detail, setting->side_effect);
        return;
    }
    setting->remedy = REMEDY_NONE;
    if (!setting->detail)
        setting_explain(setting, "%s", read_only);
    else if (switch_decides(target, setting))
        setting_explain(setting, "%s; %s", setting->detail, read_only);
}

static void judge_conflict(Setting *setting)
{
    if (setting->conflict) {
        setting->status = STATUS_FAILED;
        setting_explain(setting, "%s", setting->conflict);
    }
}

static void setting_reset(Setting *setting)
{
    value_done(&setting->have);
    string_set(&setting->detail, NULL);
    setting->side_effect = NULL;
    setting->known = setting->disruptive = false;
    setting->status = STATUS_OK;
    setting->remedy = REMEDY_WRITE;
}

int setting_check(Target *target, Setting *setting)
{
    setting_reset(setting);
    if (setting->group->scope == SCOPE_AGENT) {
        judge_conflict(setting);
        return 0;
    }

    const char *lack = setting_lack(target->port, setting), *unreachable = out_of_reach(target, setting);
    if (lack || unreachable) {
        setting->status = lack && !setting->implier ? STATUS_UNSUPPORTED : STATUS_SKIPPED;
        setting_explain(setting, "%s", lack ?: unreachable);
        return -EOPNOTSUPP;
    }

    int r = read_value(target, setting);
    setting->known = r >= 0;
    if (r < 0)
        judge_error(setting, r);
    else
        judge_value(target, setting);

    judge_conflict(setting);
    return MIN(r, 0);
}

int setting_read(Target *target, Setting *setting)
{
    setting_reset(setting);
    if (!setting->group->read || setting_lack(target->port, setting))
        return -EOPNOTSUPP;

    /* Where a device shows several values at once, a group reports the one that departs from want. */
    const Setting *declared = target_setting(target, setting->name);
    if (declared)
        setting->want = value_copy(&declared->want);

    int r = read_value(target, setting);
    setting->known = r >= 0;
    if (r < 0)
        judge_error(setting, r);
    return MIN(r, 0);
}

int target_read(Target *target, const char *name, Value *ret)
{
    AUTO_SETTINGS one = {0};
    Setting *setting = settings_add(&one, name);
    if (!setting)
        return -EOPNOTSUPP;

    int r = setting_read(target, setting);
    if (r >= 0)
        *ret = TAKE(setting->have);
    return r;
}

static void read_key(Target *target, const Group *group, const Key *key, Settings *ret)
{
    AUTO_STRV members = {0};
    if (!key->family)
        strv_add(&members, "");
    else if (group->members)
        group->members(target, &members);

    VEC_FOREACH(member, &members) {
        AUTO_FREE char *name = xasprintf("%s%s%s", key->name, key->family ? "." : "", *member);
        Setting *setting = settings_add(ret, name);
        if (setting && setting_read(target, setting) == -EOPNOTSUPP) {
            setting_done(setting);
            ret->count--;
        }
    }
}

void target_read_all(Target *target, Settings *ret)
{
    GROUP_FOREACH(entry) {
        const Group *group = *entry;
        if (group->slow || (!group->write && !group->write_one) ||
            (group->scope == SCOPE_HOST) != !target->port)
            continue;
        KEY_FOREACH(key, group)
            read_key(target, group, key, ret);
    }
}

const char *key_in_words(const char *name, const char *text)
{
    const Key *key = text[0] == '{' ? key_find(name, NULL) : NULL;
    if (!key || key->type != TYPE_DSCP_MAP)
        return text;
    if (streq(text, "{}"))
        return "the default map (DSCP/8)";
    return streq(text, "{0-63: none}") ? "empty" : text;
}
