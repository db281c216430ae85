#include "roced/daemon/bus-manager.h"

#include "roced/base/log.h"
#include "roced/daemon/bus-calls.h"
#include "roced/daemon/connections.h"
#include "roced/daemon/reload.h"
#include "roced/daemon/verdict.h"
#include "roced/report/health.h"
#include "roced/settings/group.h"

typedef struct CallOptions {
    int safe, reload;
    uint64_t duration;
    const char *reason, *who;
} CallOptions;

static int read_names(Manager *manager, sd_bus_message *message, Strv *ret, sd_bus_error *error)
{
    int r = sd_bus_message_enter_container(message, 'a', "s");
    for (const char *name = NULL; r >= 0 && (r = sd_bus_message_read(message, "s", &name)) > 0;) {
        /* Names that are not UTF-8 travel escaped. */
        VEC_FOREACH(port, &manager->engine.inventory.ports) {
            AUTO_FREE char *escaped = strchr(name, '\\') ? printable((*port)->name) : NULL;
            if (streq_ptr(escaped, name))
                name = (*port)->id;
        }
        strv_add(ret, name);
    }
    if (r >= 0)
        r = sd_bus_message_exit_container(message);

    const char *unknown = r >= 0 ? engine_unknown_name(&manager->engine, ret) : NULL;
    return unknown ? sd_bus_error_setf(error, BUS_ERROR_NO_SUCH_PORT, "No port is called %s.", unknown) : r;
}

static int read_option(sd_bus_message *message, const char *name, CallOptions *options, sd_bus_error *error)
{
    if (streq(name, "safe"))
        return sd_bus_message_read(message, "v", "b", &options->safe);
    if (streq(name, "reload"))
        return sd_bus_message_read(message, "v", "b", &options->reload);
    if (streq(name, "for"))
        return sd_bus_message_read(message, "v", "t", &options->duration);
    if (streq(name, "reason"))
        return sd_bus_message_read(message, "v", "s", &options->reason);
    if (streq(name, "who"))
        return sd_bus_message_read(message, "v", "s", &options->who);
    /* A misspelt "safe" must not flap a link. */
    return sd_bus_error_setf(error, SD_BUS_ERROR_INVALID_ARGS, "There is no option %s.", name);
}

static int read_options(sd_bus_message *message, CallOptions *ret, sd_bus_error *error)
{
    *ret = (CallOptions){.reload = true, .duration = HOLD_DEFAULT, .reason = "", .who = "root"};
    int r = sd_bus_message_enter_container(message, 'a', "{sv}");
    while (r >= 0 && (r = sd_bus_message_enter_container(message, 'e', "sv")) > 0) {
        const char *name = NULL;
        r = sd_bus_message_read(message, "s", &name);
        if (r >= 0)
            r = read_option(message, name, ret, error);
        if (r == -ENXIO)
            return sd_bus_error_setf(error, SD_BUS_ERROR_INVALID_ARGS, "The option %s has the wrong type.",
                                     name);
        if (r >= 0)
            r = sd_bus_message_exit_container(message);
    }
    return r < 0 ? r : sd_bus_message_exit_container(message);
}

/* The arguments that the changing methods share. options is NULL for one that has none. */
static int read_call(Manager *manager, sd_bus_message *message, uid_t *caller, Strv *names,
                     CallOptions *options, sd_bus_error *error)
{
    int r = access_require_root(&manager->access, message, caller, error);
    if (r >= 0)
        r = read_names(manager, message, names, error);
    return r >= 0 && options ? read_options(message, options, error) : r;
}

static int reload(Manager *manager, uid_t caller, sd_bus_error *error)
{
    AUTO_FREE char *errors = NULL;
    if (reload_now(manager, &caller, &errors) >= 0)
        return 0;
    manager_schedule(manager);
    return sd_bus_error_set(error, BUS_ERROR_BAD_CONFIG, errors);
}

static int method_describe(sd_bus_message *message, void *userdata, UNUSED sd_bus_error *error)
{
    return calls_reply_description(userdata, message, NULL, NULL);
}

static int method_describe_ports(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    AUTO_STRV names = {0};
    int r = read_names(userdata, message, &names, error);
    return r < 0 ? r : calls_reply_description(userdata, message, &names, NULL);
}

static int reload_and_answer(sd_bus_message *message, Manager *manager, CallAnswer answer,
                             sd_bus_error *error)
{
    uid_t caller = 0;
    int r = access_require_root(&manager->access, message, &caller, error);
    if (r >= 0)
        r = reload(manager, caller, error);
    if (r < 0)
        return r;
    calls_defer(manager, message, &(Strv){0}, answer);
    return 1;
}

static int method_reload(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    return reload_and_answer(message, userdata, ANSWER_EMPTY, error);
}

static int method_reload_and_describe(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    return reload_and_answer(message, userdata, ANSWER_AFTER_PASS, error);
}

static int method_apply(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Manager *manager = userdata;
    AUTO_STRV names = {0};
    CallOptions options = {0};
    uid_t caller = 0;
    int r = read_call(manager, message, &caller, &names, &options, error);
    if (r >= 0 && options.reload)
        r = reload(manager, caller, error);
    if (r < 0)
        return r;

    VEC_FOREACH(subject, &manager->engine.subjects)
        if (subject_is_selected(*subject, &names))
            string_set(&tracking_of(*subject)->login, manager->access.login);
    engine_request(&manager->engine, &names, options.safe, caller);
    calls_defer(manager, message, &names, ANSWER_WHEN_SERVED);
    return 1;
}

static int method_recheck(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Manager *manager = userdata;
    AUTO_STRV names = {0};
    uid_t caller = 0;
    int r = read_call(manager, message, &caller, &names, NULL, error);
    if (r < 0)
        return r;

    engine_recheck(&manager->engine, &names);
    calls_defer(manager, message, &names, ANSWER_WHEN_SERVED);
    return 1;
}

static int method_hold(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Manager *manager = userdata;
    AUTO_STRV names = {0};
    CallOptions options = {0};
    uid_t caller = 0;
    int r = read_call(manager, message, &caller, &names, &options, error);
    if (r < 0)
        return r;
    if (options.duration == 0 || options.duration > HOLD_LONGEST)
        return sd_bus_error_set(error, SD_BUS_ERROR_INVALID_ARGS, HOLD_RANGE_MESSAGE);

    r = engine_hold(&manager->engine, &names, options.duration, options.reason, options.who, caller);
    if (r < 0)
        log_warning_errno(r, "Cannot save the hold, so it ends with the daemon");
    manager_schedule(manager);
    return calls_reply_description(manager, message, &names, NULL);
}

static int method_release(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Manager *manager = userdata;
    AUTO_STRV names = {0};
    uid_t caller = 0;
    int r = read_call(manager, message, &caller, &names, NULL, error);
    if (r < 0)
        return r;

    r = engine_release(&manager->engine, &names, caller);
    if (r == -EBUSY)
        return sd_bus_error_set(error, BUS_ERROR_HELD, HOLD_ON_ALL_MESSAGE);
    if (r < 0)
        log_warning_errno(r, "Cannot save the end of the hold");
    calls_defer(manager, message, &names, ANSWER_WHEN_SERVED);
    return 1;
}

/* Anyone may call this, so it reads nothing slow, and of the host only what is declared. */
static int method_read_setting(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Manager *manager = userdata;
    LOG_MUTE_DEBUG;
    const char *id = NULL, *name = NULL;
    int r = sd_bus_message_read(message, "ss", &id, &name);
    if (r < 0)
        return r;

    Port *port = inventory_find_id(&manager->engine.inventory, id);
    if (id[0] && (!port || !port->userdata))
        return sd_bus_error_setf(error, BUS_ERROR_NO_SUCH_PORT, "No port has the ID %s.", id);
    const Group *group = NULL;
    const Key *key = key_find(name, &group);
    if (!key || (group->scope == SCOPE_HOST) != !port)
        return sd_bus_error_setf(error, SD_BUS_ERROR_INVALID_ARGS, "There is no such key here: %s.", name);

    Subject *subject = port ? port->userdata : engine_host(&manager->engine);
    AUTO_VALUE value = {0};
    if (port && !group->slow) {
        AUTO_TARGET target = {0};
        target_init(&target, port, &subject->settings);
        r = target_read(&target, name, &value);
    } else {
        const Setting *setting = settings_find(&subject->settings, name);
        r = setting && setting->known ? 0 : -ENODATA;
        if (r == 0)
            value = value_copy(&setting->have);
    }
    if (r < 0)
        return r;

    if (value.text)
        string_take(&value.text, printable(value.text));
    AUTO_JSON *packed = value_pack(key, &value);
    return sd_bus_reply_method_return(message, "s", json_compact(packed));
}

static int method_introduce(sd_bus_message *message, void *userdata, UNUSED sd_bus_error *error)
{
    Manager *manager = userdata;
    const char *login = NULL;
    int r = sd_bus_message_read(message, "s", &login);
    if (r < 0)
        return r;
    if (sd_bus_message_get_bus(message) != manager->system_bus)
        access_introduce(&manager->access, sd_bus_message_get_bus(message), login);
    return sd_bus_reply_method_return(message, NULL);
}

static int reply_health(Manager *manager, sd_bus_message *message, const Strv *names)
{
    /* The answer may not wait for a summary, but then neither is it older than the last pass. */
    if (manager->summary_due || !manager->verdict) {
        VEC_FOREACH(subject, &manager->engine.subjects)
            if ((*subject)->port && tracking_of(*subject)->follow_up_due)
                verdict_follow_link(manager, *subject, false);
        verdict_update(manager);
    }
    return calls_reply_json(message, describe_health(&manager->health, &manager->engine, names));
}

static int method_describe_health(sd_bus_message *message, void *userdata, UNUSED sd_bus_error *error)
{
    return reply_health(userdata, message, NULL);
}

static int method_describe_ports_health(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    AUTO_STRV names = {0};
    int r = read_names(userdata, message, &names, error);
    return r < 0 ? r : reply_health(userdata, message, &names);
}

static int method_clear_health(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Manager *manager = userdata;
    AUTO_STRV names = {0};
    uid_t caller = 0;
    int r = read_call(manager, message, &caller, &names, NULL, error);
    if (r < 0)
        return r;

    verdict_clear(manager, &names, caller);
    manager->summary_due = manager->counters_due = true;
    manager_schedule(manager);
    return reply_health(manager, message, &names);
}

static int get_health(UNUSED sd_bus *bus, UNUSED const char *path, UNUSED const char *interface,
                      UNUSED const char *property, sd_bus_message *reply, void *userdata,
                      UNUSED sd_bus_error *error)
{
    return sd_bus_message_append(reply, "s", ((const Manager *)userdata)->verdict ?: "unknown");
}

static State current_state(const Manager *manager)
{
    return describe_state(&manager->engine, &(DescribeOptions){.config_refused = manager->config_refused});
}

static int get_state(UNUSED sd_bus *bus, UNUSED const char *path, UNUSED const char *interface,
                     UNUSED const char *property, sd_bus_message *reply, void *userdata,
                     UNUSED sd_bus_error *error)
{
    return sd_bus_message_append(reply, "s", state_name(current_state(userdata)));
}

/* sd-bus would refuse other users by itself, but without a trace in the journal. */
#define OPEN SD_BUS_VTABLE_UNPRIVILEGED

static const sd_bus_vtable vtable[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_PROPERTY("State", "s", get_state, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("Health", "s", get_health, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_METHOD_WITH_ARGS("Describe", SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json), method_describe, OPEN),
    SD_BUS_METHOD_WITH_ARGS("DescribePorts", SD_BUS_ARGS("as", ports), SD_BUS_RESULT("s", json),
                            method_describe_ports, OPEN),
    SD_BUS_METHOD_WITH_ARGS("DescribeHealth", SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json),
                            method_describe_health, OPEN),
    SD_BUS_METHOD_WITH_ARGS("DescribePortsHealth", SD_BUS_ARGS("as", ports), SD_BUS_RESULT("s", json),
                            method_describe_ports_health, OPEN),
    SD_BUS_METHOD_WITH_ARGS("ClearHealth", SD_BUS_ARGS("as", ports), SD_BUS_RESULT("s", json),
                            method_clear_health, OPEN),
    SD_BUS_METHOD_WITH_ARGS("Introduce", SD_BUS_ARGS("s", login), SD_BUS_NO_RESULT, method_introduce, OPEN),
    SD_BUS_METHOD_WITH_ARGS("ReadSetting", SD_BUS_ARGS("s", port_id, "s", key), SD_BUS_RESULT("s", json),
                            method_read_setting, OPEN),
    SD_BUS_METHOD_WITH_ARGS("Reload", SD_BUS_NO_ARGS, SD_BUS_NO_RESULT, method_reload, OPEN),
    SD_BUS_METHOD_WITH_ARGS("ReloadAndDescribe", SD_BUS_NO_ARGS, SD_BUS_RESULT("s", json),
                            method_reload_and_describe, OPEN),
    SD_BUS_METHOD_WITH_ARGS("Apply", SD_BUS_ARGS("as", ports, "a{sv}", options), SD_BUS_RESULT("s", json),
                            method_apply, OPEN),
    SD_BUS_METHOD_WITH_ARGS("Recheck", SD_BUS_ARGS("as", ports), SD_BUS_RESULT("s", json), method_recheck,
                            OPEN),
    SD_BUS_METHOD_WITH_ARGS("Hold", SD_BUS_ARGS("as", ports, "a{sv}", options), SD_BUS_RESULT("s", json),
                            method_hold, OPEN),
    SD_BUS_METHOD_WITH_ARGS("Release", SD_BUS_ARGS("as", ports), SD_BUS_RESULT("s", json), method_release,
                            OPEN),
    SD_BUS_SIGNAL_WITH_ARGS("DriftDetected", SD_BUS_ARGS("s", port, "s", key, "s", want, "s", have), 0),
    SD_BUS_SIGNAL_WITH_ARGS("DriftResolved", SD_BUS_ARGS("s", port, "s", key), 0),
    SD_BUS_SIGNAL_WITH_ARGS("Event", SD_BUS_ARGS("s", json), 0),
    SD_BUS_SIGNAL_WITH_ARGS("HealthChanged", SD_BUS_ARGS("s", health, "s", json), 0),
    SD_BUS_VTABLE_END,
};

int bus_manager_register(Manager *manager, sd_bus *bus)
{
    return sd_bus_add_object_vtable(bus, NULL, BUS_PATH, BUS_MANAGER, vtable, manager);
}

static void send_event(sd_bus *bus, const void *what)
{
    json_object *event = (json_object *)what;
    const char *kind = json_get_string(event, "event"), *port = json_get_string(event, "port"),
               *key = json_get_string(event, "key");

    if (streq(kind, event_name(EVENT_DRIFT)))
        sd_bus_emit_signal(bus, BUS_PATH, BUS_MANAGER, "DriftDetected", "ssss", port, key,
                           json_get_string(event, "new"), json_get_string(event, "old"));
    if (streq(kind, event_name(EVENT_RESOLVED)))
        sd_bus_emit_signal(bus, BUS_PATH, BUS_MANAGER, "DriftResolved", "ss", port, key);
    sd_bus_emit_signal(bus, BUS_PATH, BUS_MANAGER, "Event", "s", json_compact(event));
}

void bus_manager_announce(Manager *manager, const Event *event)
{
    AUTO_JSON *object = describe_event(event);
    connections_broadcast(manager, send_event, object);
}

static void send_health(sd_bus *bus, const void *what)
{
    json_object *description = (json_object *)what;
    sd_bus_emit_signal(bus, BUS_PATH, BUS_MANAGER, "HealthChanged", "ss",
                       json_get_string(description, "health"), json_compact(description));
}

static void send_property(sd_bus *bus, const void *name)
{
    sd_bus_emit_properties_changed(bus, BUS_PATH, BUS_MANAGER, name, NULL);
}

void bus_manager_announce_health(Manager *manager, json_object *description, bool new_verdict)
{
    connections_broadcast(manager, send_health, description);
    if (new_verdict)
        connections_broadcast(manager, send_property, "Health");
}

void bus_manager_publish(Manager *manager)
{
    State state = current_state(manager);
    if (state != manager->published_state)
        connections_broadcast(manager, send_property, "State");
    manager->published_state = state;
}
