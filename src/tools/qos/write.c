/* Writes by hand, outside the configuration: whether they are allowed, and what came of them. */
#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/description.h"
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
        int status = description_from_daemon(bus, &names, &description);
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
        if (setting->status != STATUS_OK && json_get(sources, key)) {
            log_error("%s: %s is managed by %s.", port->name, key, json_get_string(sources, key));
            status = EXIT_TROUBLE;
        }
    }
    if (status != EXIT_FINE)
        log_error("Nothing was written. Change the configuration, or run \"rocectl hold %s\" first.",
                  port->name);
    return status;
}

static void on_event(const Event *event, UNUSED void *userdata)
{
    if (event->kind == EVENT_APPLIED || event->kind == EVENT_FAILED)
        journal_event(event);
}

/* Returns how many differ, or -1 if one cannot be read. */
static int compare(Port *port, Settings *settings)
{
    int differing = 0;
    AUTO_TARGET target;
    target_init(&target, port, settings);
    VEC_FOREACH(setting, settings) {
        (void)setting_check(&target, setting);
        if (!setting->known) {
            log_error("%s: cannot set %s: %s", port->name, setting->name, strempty(setting->detail));
            return -1;
        }
        differing += setting->status != STATUS_OK;
    }
    return differing;
}

static bool write_all(Port *port, Settings *settings)
{
    engine_write_by_hand(port, settings, getuid(), &(EngineHooks){.on_event = on_event});

    bool written = true;
    VEC_FOREACH(setting, settings) {
        if (setting->status == STATUS_OK)
            continue;
        AUTO_FREE char *value = value_format(setting->key, &setting->want);
        log_error("%s: cannot set %s to %s: %s", port->name, setting->name, value, strempty(setting->detail));
        written = false;
    }
    return written;
}

int qos_write(Port *port, Settings *wanted)
{
    VEC_FOREACH(setting, wanted) {
        string_set(&setting->source, "rocectl qos");
        /* --dscp2prio del leaves a DSCP out of the map, and means it. */
        setting->exact = true;
    }

    /* The DCBX mode sorts first. It is kept from the others, which would not be written under firmware. */
    size_t modes = settings_find(wanted, "dcbx") ? 1 : 0;
    Settings mode = {wanted->items, modes}, others = {wanted->items + modes, wanted->count - modes};
    int mode_differs = compare(port, &mode), others_differ = mode_differs < 0 ? -1 : compare(port, &others);
    if (others_differ < 0)
        return EXIT_TROUBLE;
    if (mode_differs + others_differ == 0)
        return EXIT_FINE;

    AUTO_BUS *bus = NULL;
    AUTO_CLOSE int lock = -1;
    int status = cli_become_writer("change a port", &bus, &lock) ?: check_hold(bus, port, wanted);
    if (status != EXIT_FINE)
        return status;
    /* With a daemon to talk to, nothing has asked that yet. */
    if (geteuid() != 0) {
        log_error("Only root may change a port.");
        return EXIT_TROUBLE;
    }
    return write_all(port, &mode) && write_all(port, &others) ? EXIT_FINE : EXIT_TROUBLE;
}
