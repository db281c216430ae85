#include "roced/host/systemd.h"

#include "roced/base/file.h"

#define SYSTEMD_NAME "org.freedesktop.systemd1"
#define SYSTEMD_PATH "/org/freedesktop/systemd1"

#define AUTO_MESSAGE CLEANUP(sd_bus_message_unrefp) sd_bus_message

/* The strings point into the reply. */
typedef struct Properties {
    const char *load_state, *active_state, *sub_state, *file_state, *cgroup;
    bool wanted;
    uint32_t main_pid;
    uint64_t memlock;
} Properties;

void systemd_disconnect(sd_bus **bus)
{
    if (*bus)
        sd_bus_close(*bus);
    *bus = sd_bus_unref(*bus);
}

int systemd_connect(sd_bus **ret)
{
    if (!path_exists(AT_FDCWD, "/run/systemd/system"))
        return -EOPNOTSUPP;
    if (geteuid() != 0)
        return MIN(sd_bus_open_system(ret), 0);

    /* As systemctl does: this socket is there early in the boot, and on a host without a system bus. */
    CLEANUP(systemd_disconnect) sd_bus *bus = NULL;
    int r = sd_bus_new(&bus);
    if (r >= 0)
        r = sd_bus_set_address(bus, "unix:path=/run/systemd/private");
    if (r >= 0)
        r = sd_bus_start(bus);
    if (r < 0)
        return r;
    *ret = TAKE(bus);
    return 0;
}

int systemd_query_new(sd_bus *bus, const char *unit, sd_bus_message **ret)
{
    /* Asking at a unit's path makes systemd load it. */
    bool of_manager = streq(unit, SERVICE_DEFAULTS);
    AUTO_FREE char *path = NULL;
    int r = of_manager ? 0 : sd_bus_path_encode(SYSTEMD_PATH "/unit", unit, &path);
    if (r >= 0)
        r = sd_bus_message_new_method_call(bus, ret, SYSTEMD_NAME, path ?: SYSTEMD_PATH,
                                           "org.freedesktop.DBus.Properties", "GetAll");
    return r < 0 ? r : sd_bus_message_append(*ret, "s", of_manager ? SYSTEMD_NAME ".Manager" : "");
}

static int read_dependents(sd_bus_message *reply, Properties *properties)
{
    int r = sd_bus_message_enter_container(reply, 'v', "as");
    if (r >= 0)
        r = sd_bus_message_enter_container(reply, 'a', "s");
    for (const char *unit = NULL; r >= 0 && (r = sd_bus_message_read(reply, "s", &unit)) > 0;)
        properties->wanted |= endswith(unit, ".target");
    if (r >= 0)
        r = sd_bus_message_exit_container(reply);
    return r < 0 ? r : sd_bus_message_exit_container(reply);
}

static int read_property(sd_bus_message *reply, Properties *properties)
{
    const struct {
        const char *name, *type;
        void *value;
    } fields[] = {
        {"LoadState", "s", &properties->load_state},
        {"ActiveState", "s", &properties->active_state},
        {"SubState", "s", &properties->sub_state},
        {"UnitFileState", "s", &properties->file_state},
        {"ControlGroup", "s", &properties->cgroup},
        {"MainPID", "u", &properties->main_pid},
        {"LimitMEMLOCKSoft", "t", &properties->memlock},
        {"DefaultLimitMEMLOCKSoft", "t", &properties->memlock},
    };
    const char *name = NULL;
    int r = sd_bus_message_read(reply, "s", &name);
    if (r < 0)
        return r;

    for (size_t i = 0; i < ELEMENTSOF(fields); i++)
        if (streq(name, fields[i].name))
            return sd_bus_message_read(reply, "v", fields[i].type, fields[i].value);
    if (streq(name, "WantedBy") || streq(name, "RequiredBy"))
        return read_dependents(reply, properties);
    return sd_bus_message_skip(reply, "v");
}

static Service interpret(const Properties *unit)
{
    Service service = {.main_pid = (pid_t)unit->main_pid, .memlock = unit->memlock};
    STRING_COPY(service.cgroup, unit->cgroup);
    service.installed = !streq(unit->load_state, "not-found") && !streq(unit->load_state, "masked");

    /* A package's own links, and those made for an init script, do not count for systemd as enabling. */
    bool linked_by_others = streq(unit->file_state, "static") || streq(unit->file_state, "generated");
    service.enabled =
        service.installed && (startswith(unit->file_state, "enabled") || (linked_by_others && unit->wanted));

    /* From its start until it stops, but not while it waits to be restarted after a crash. */
    service.active = !streq(unit->active_state, "inactive") && !streq(unit->active_state, "failed") &&
                     !startswith(unit->sub_state, "auto-restart");
    return service;
}

int systemd_reply_parse(sd_bus_message *reply, Service *ret)
{
    if (sd_bus_message_is_method_error(reply, NULL))
        return -sd_bus_message_get_errno(reply);

    Properties properties = {"", "inactive", "", "", ""};
    int r = sd_bus_message_enter_container(reply, 'a', "{sv}");
    while (r >= 0 && (r = sd_bus_message_enter_container(reply, 'e', "sv")) > 0) {
        r = read_property(reply, &properties);
        if (r >= 0)
            r = sd_bus_message_exit_container(reply);
    }
    if (r < 0)
        return r;
    *ret = interpret(&properties);
    return 0;
}

int systemd_ask(const char *unit, Service *ret)
{
    CLEANUP(systemd_disconnect) sd_bus *bus = NULL;
    AUTO_MESSAGE *query = NULL;
    AUTO_MESSAGE *reply = NULL;
    int r = systemd_connect(&bus);
    if (r >= 0)
        r = systemd_query_new(bus, unit, &query);
    if (r >= 0)
        r = sd_bus_call(bus, query, SYSTEMD_TIMEOUT, NULL, &reply);
    return r < 0 ? r : systemd_reply_parse(reply, ret);
}
