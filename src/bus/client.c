#include "roced/bus/client.h"

#include "roced/base/paths.h"
#include "roced/host/actor.h"

/* Longer than the daemon lets any of its answers wait. */
#define CALL_TIMEOUT (6 * USEC_PER_MINUTE)
#define WATCH_INTERVAL (500 * USEC_PER_MSEC)

static int connect_private(sd_bus **ret)
{
    AUTO_BUS *bus = NULL;
    int r = sd_bus_new(&bus);
    if (r >= 0)
        r = sd_bus_set_address(bus, "unix:path=" PRIVATE_SOCKET_PATH);
    if (r >= 0)
        r = sd_bus_start(bus);
    if (r < 0)
        return r == -ENOENT || r == -ECONNREFUSED ? -ESRCH : r;

    /* It gets no answer, so an older daemon's refusal goes unheard. */
    AUTO_FREE char *login = login_name();
    if (login)
        (void)sd_bus_call_method_async(bus, NULL, BUS_NAME, BUS_PATH, BUS_MANAGER, "Introduce", NULL, NULL,
                                       "s", login);
    *ret = TAKE(bus);
    return 0;
}

static int connect_system(sd_bus **ret)
{
    AUTO_BUS *bus = NULL;
    if (sd_bus_open_system(&bus) < 0)
        return -ESRCH;
    int r = sd_bus_get_name_creds(bus, BUS_NAME, 0, NULL);
    if (r < 0)
        return r == -ENXIO ? -ESRCH : r;
    *ret = TAKE(bus);
    return 0;
}

int client_connect(sd_bus **ret)
{
    return geteuid() == 0 ? connect_private(ret) : connect_system(ret);
}

static int append_names(sd_bus_message *call, const Strv *names)
{
    int r = sd_bus_message_open_container(call, 'a', "s");
    for (size_t i = 0; r >= 0 && i < names->count; i++) {
        AUTO_FREE char *name = printable(names->items[i]);
        r = sd_bus_message_append(call, "s", name);
    }
    return r < 0 ? r : sd_bus_message_close_container(call);
}

int client_message_new(sd_bus *bus, const char *method, const Strv *ports, sd_bus_message **ret)
{
    int r = sd_bus_message_new_method_call(bus, ret, BUS_NAME, BUS_PATH, BUS_MANAGER, method);
    return r >= 0 && ports ? append_names(*ret, ports) : r;
}

static int read_answer(sd_bus_message *reply, json_object **ret)
{
    if (!ret)
        return 0;

    const char *text = NULL;
    int r = sd_bus_message_read(reply, "s", &text);
    if (r < 0)
        return r;
    *ret = json_tokener_parse(text);
    return *ret ? 0 : -EBADMSG;
}

int client_call(sd_bus_message *call, sd_bus_error *error, json_object **ret)
{
    AUTO_BUS_MESSAGE *reply = NULL;
    int r = sd_bus_call(NULL, call, CALL_TIMEOUT, error, &reply);
    return r < 0 ? r : read_answer(reply, ret);
}

static int keep_reply(sd_bus_message *reply, void *userdata, UNUSED sd_bus_error *error)
{
    *(sd_bus_message **)userdata = sd_bus_message_ref(reply);
    return 1;
}

int client_call_and_watch(sd_bus_message *call, void (*watch)(sd_bus *bus, usec_t since), sd_bus_error *error,
                          json_object **ret)
{
    sd_bus *bus = sd_bus_message_get_bus(call);
    CLEANUP(sd_bus_slot_unrefp) sd_bus_slot *slot = NULL;
    AUTO_BUS_MESSAGE *reply = NULL;
    usec_t since = now_monotonic();

    int r = sd_bus_call_async(bus, &slot, call, keep_reply, &reply, CALL_TIMEOUT);
    while (r >= 0 && !reply) {
        r = sd_bus_process(bus, NULL);
        if (r == 0 && (r = sd_bus_wait(bus, WATCH_INTERVAL)) == 0)
            watch(bus, since);
    }
    if (!reply)
        return r;
    return sd_bus_error_copy(error, sd_bus_message_get_error(reply)) ?: read_answer(reply, ret);
}

int client_read_setting(const Port *port, const Setting *setting, Value *ret)
{
    static sd_bus *bus;
    static int connect_error;

    if (!bus && connect_error == 0)
        connect_error = client_connect(&bus);
    if (connect_error < 0)
        return connect_error;

    AUTO_BUS_MESSAGE *call = NULL;
    AUTO_JSON *packed = NULL;
    int r = client_message_new(bus, "ReadSetting", NULL, &call);
    if (r >= 0)
        r = sd_bus_message_append(call, "ss", port ? port->id : "", setting->name);
    if (r >= 0)
        r = client_call(call, NULL, &packed);
    return r < 0 ? r : value_unpack(setting->key, packed, ret);
}

void client_recheck(const Strv *ports)
{
    AUTO_BUS *bus = NULL;
    AUTO_BUS_MESSAGE *call = NULL;
    if (client_connect(&bus) >= 0 && client_message_new(bus, "Recheck", ports, &call) >= 0)
        (void)client_call(call, NULL, NULL);
}
