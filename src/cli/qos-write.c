/* Writes by hand, outside the configuration, with the same care and the same audit trail as the daemon's. */
#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/base/process.h"
#include "roced/cli/qos.h"
#include "roced/engine/hold.h"
#include "roced/report/journal.h"

static void add_declared(const ConfigSearch *search, const Port *port, Settings *declared)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    AUTO_CONFIG *config = NULL;
    if (config_load(search, &config, &diagnostics) >= 0)
        config_resolve_port(config, port, declared);
}

/* What the files say, and what a running daemon has loaded, which may be older. */
static void find_declared(const Port *port, Settings *ret)
{
    add_declared(&(ConfigSearch){0}, port, ret);
    if (!daemon_is_running("", "roced"))
        return;

    AUTO_STRV saved = {0};
    AUTO_SETTINGS loaded = {0};
    strv_add(&saved, LAST_GOOD_PATH);
    add_declared(&(ConfigSearch){.paths = saved}, port, &loaded);
    VEC_FOREACH(setting, &loaded)
        if (!settings_find(ret, setting->name))
            VEC_PUSH(ret, TAKE(*setting));
}

static bool is_held(const Port *port)
{
    CLEANUP(holds_done) Holds holds = {0};
    holds_load(&holds);
    return holds_find(&holds, port, now_monotonic());
}

static bool may_write(const Port *port, const Settings *wanted)
{
    if (is_held(port))
        return true;

    AUTO_SETTINGS declared = {0};
    find_declared(port, &declared);

    bool allowed = true;
    VEC_FOREACH(setting, wanted) {
        /* A DSCP entry switches trust too. */
        const Setting *owner = settings_find(&declared, setting->name);
        if (!owner && streq(setting->name, "dscp-map"))
            owner = settings_find(&declared, "trust");
        if (setting->due && owner) {
            log_error("%s: %s is managed by %s.", port->name, owner->name, owner->source);
            allowed = false;
        }
    }
    if (!allowed)
        log_error("Nothing was written. Change the configuration, or run \"rocectl hold %s\" first.",
                  port->name);
    return allowed;
}

/* Marks the setting due if it differs. Returns whether it could be read. */
static bool compare(Target *target, Setting *setting)
{
    (void)setting_check(target, setting);
    /* Here a missing entry is a wish too. */
    bool exact =
        setting->key->type != TYPE_DSCP_MAP || value_equal(setting->key, &setting->want, &setting->have);
    setting->due = setting->known && (setting->status != STATUS_OK || !exact);
    return setting->known;
}

static int delete_unwanted_entries(Target *target, const Setting *map)
{
    const DcbState *dcb = NULL;
    const char *name = NULL;
    target_forget(target);
    int r = target_dcb(target, &dcb) ?: target_ifname(target, &name);

    for (size_t i = 0; r >= 0 && i < dcb->n_apps; i++) {
        const struct dcb_app *app = &dcb->apps[i];
        if (app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < DSCPS &&
            map->want.map[app->protocol] == DSCP_UNMAPPED)
            r = dcb_delete_apps(name, app, 1);
    }
    return r;
}

static int write_setting(Target *target, Setting *setting)
{
    const Group *group = setting->group;
    int r = group->write ? group->write(target) : group->write_one(target, setting);
    if (r >= 0 && setting->key->type == TYPE_DSCP_MAP)
        r = delete_unwanted_entries(target, setting);
    return r;
}

/* Reads back and journals. error is the write's. */
static bool conclude(Target *target, Setting *setting, int error)
{
    AUTO_FREE char *old_value = value_format(setting->key, &setting->have);
    AUTO_FREE char *new_value = value_format(setting->key, &setting->want);
    AUTO_FREE char *cause = error >= 0 ? NULL : TAKE(setting->detail) ?: xstrdup(strerror(-error));

    if ((!compare(target, setting) || setting->due) && !cause)
        cause = xstrdup("the driver accepted the write, but the value did not change");
    if (cause)
        log_error("%s: cannot set %s to %s: %s", target->port->name, setting->name, new_value, cause);

    /* Without the privilege, nothing reached the driver. */
    if (error != -EPERM)
        journal_event(&(Event){
            .kind = cause ? EVENT_FAILED : EVENT_APPLIED,
            .cause = CAUSE_REQUEST,
            .port = target->port->name,
            .key = setting->name,
            .old_value = old_value,
            .new_value = new_value,
            .source = "rocectl qos",
            .detail = cause,
            .has_caller = true,
            .caller = getuid(),
        });
    return !cause;
}

static bool write_group(Target *target, const Group *group)
{
    Setting *first = NULL;
    target_forget(target);
    VEC_FOREACH(setting, target->settings)
        if (setting->group == group && compare(target, setting) && setting->due && !first)
            first = setting;
    if (!first)
        return true;

    /* The groups that write one setting at a time have only one here. */
    int error = write_setting(target, first);
    bool written = true;
    target_forget(target);
    VEC_FOREACH(setting, target->settings)
        if (setting->group == group && setting->due)
            written &= conclude(target, setting, error);
    return written;
}

int qos_write(Port *port, Settings *wanted)
{
    /* The DCBX mode sorts first. It is kept from the others, which would not be written under firmware. */
    size_t modes = settings_find(wanted, "dcbx") ? 1 : 0;
    Settings parts[] = {{wanted->items, modes}, {wanted->items + modes, wanted->count - modes}};

    for (size_t i = 0; i < ELEMENTSOF(parts); i++) {
        AUTO_TARGET target;
        target_init(&target, port, &parts[i]);
        VEC_FOREACH(setting, &parts[i])
            if (!compare(&target, setting)) {
                log_error("%s: cannot set %s: %s", port->name, setting->name, strempty(setting->detail));
                return EXIT_TROUBLE;
            }
    }
    if (!may_write(port, wanted))
        return EXIT_TROUBLE;

    for (size_t i = 0; i < ELEMENTSOF(parts); i++) {
        AUTO_TARGET target;
        target_init(&target, port, &parts[i]);
        GROUP_FOREACH(group)
            if (!write_group(&target, *group))
                return EXIT_TROUBLE;
    }
    return EXIT_FINE;
}
