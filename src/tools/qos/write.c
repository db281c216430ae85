/* Writes by hand, outside the configuration, with the same care and the same audit trail as the daemon's. */
#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/survey.h"
#include "roced/engine/hold.h"
#include "roced/report/journal.h"
#include "roced/tools/qos/qos.h"

/* From key to source. A running daemon may have loaded other files than those that are there now. */
static int find_managed_keys(sd_bus *bus, const Port *port, json_object *sources)
{
    if (bus) {
        AUTO_STRV names = {0};
        AUTO_JSON *description = NULL;
        strv_add(&names, port->name);
        int status = survey_daemon(bus, &names, &description);
        JSON_FOREACH(described, json_get(description, "ports"))
            JSON_FOREACH(setting, json_get(described, "settings"))
                json_set_string(sources, json_get_string(setting, "key"), json_get_string(setting, "source"));
        return status;
    }

    AUTO_CONFIG *config = NULL;
    AUTO_SETTINGS declared = {0};
    int status = cli_load_config(&(Invocation){0}, &config);
    if (config)
        config_resolve_port(config, port, &declared);
    VEC_FOREACH(setting, &declared)
        json_set_string(sources, setting->name, setting->source);
    return status;
}

static bool is_held(const Port *port)
{
    CLEANUP(holds_done) Holds holds = {0};
    holds_load(&holds);
    return holds_find(&holds, port, now_monotonic());
}

static int check_hold(sd_bus *bus, const Port *port, const Settings *wanted)
{
    if (is_held(port))
        return EXIT_FINE;

    AUTO_JSON *sources = json_new_object();
    int status = find_managed_keys(bus, port, sources);
    VEC_FOREACH(setting, wanted) {
        /* A DSCP entry switches trust too. */
        bool through_trust = streq(setting->name, "dscp-map") && !json_get(sources, setting->name);
        const char *key = through_trust ? "trust" : setting->name;
        if (setting->due && json_get(sources, key)) {
            log_error("%s: %s is managed by %s.", port->name, key, json_get_string(sources, key));
            status = EXIT_TROUBLE;
        }
    }
    if (status != EXIT_FINE)
        log_error("Nothing was written. Change the configuration, or run \"rocectl hold %s\" first.",
                  port->name);
    return status;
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
    target_forget(target);
    int r = target_dcb(target, &dcb);

    for (size_t i = 0; r >= 0 && i < dcb->n_apps; i++) {
        const struct dcb_app *app = &dcb->apps[i];
        if (app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < DSCPS &&
            map->want.map[app->protocol] == DSCP_UNMAPPED)
            r = target_send_apps(target, dcb_delete_apps, app, 1);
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

    bool differs = false;
    for (size_t i = 0; i < ELEMENTSOF(parts); i++) {
        AUTO_TARGET target;
        target_init(&target, port, &parts[i]);
        VEC_FOREACH(setting, &parts[i]) {
            if (!compare(&target, setting)) {
                log_error("%s: cannot set %s: %s", port->name, setting->name, strempty(setting->detail));
                return EXIT_TROUBLE;
            }
            differs |= setting->due;
        }
    }
    if (!differs)
        return EXIT_FINE;

    AUTO_BUS *bus = NULL;
    AUTO_CLOSE int lock = -1;
    int status = survey_become_writer("change a port", &bus, &lock) ?: check_hold(bus, port, wanted);
    if (status != EXIT_FINE)
        return status;

    for (size_t i = 0; i < ELEMENTSOF(parts); i++) {
        AUTO_TARGET target;
        target_init(&target, port, &parts[i]);
        GROUP_FOREACH(group)
            if (!write_group(&target, *group))
                return EXIT_TROUBLE;
    }
    return EXIT_FINE;
}
