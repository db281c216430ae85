/* sd-bus without a transport: calls go straight to the daemon's own methods. */
#include <json-c/json.h>
#include <stdarg.h>
#include <systemd/sd-bus.h>

#include "oracle/fact.h"
#include "world/world.h"

#define MANAGER_INTERFACE "org.roced.Agent1.Manager"

struct sd_bus {
    const sd_bus_vtable *vtable;
    void *userdata;
};

struct sd_bus_message {
    Call call;
    unsigned serial, references;
    bool in_options, option_read, name_read;
};

Answer fake_answer;
static sd_bus the_bus;
static unsigned last_serial;

void fake_bus_reset(void)
{
    free(fake_answer.text);
    json_object_put(fake_answer.parsed);
    fake_answer = (Answer){0};
}

json_object *fake_answer_json(void)
{
    if (fake_answer.text && !fake_answer.parsed)
        fake_answer.parsed = json_tokener_parse(fake_answer.text);
    return fake_answer.parsed;
}

void fake_call(const Call *call)
{
    fake_bus_reset();
    sd_bus_message message = {*call, ++last_serial, 1};
    fake_broadcast(CHANNEL_BUS, &message, sizeof(message));
}

static int on_call(IGNORED sd_event_source *source, int fd, IGNORED uint32_t events, IGNORED void *userdata)
{
    Packet *packet = fake_receive(fake_descriptor(fd));
    sd_bus_message *message = sim_need(malloc(sizeof(*message)));
    memcpy(message, packet->data, sizeof(*message));
    free(packet);

    const sd_bus_vtable *entry = the_bus.vtable;
    while (entry->type != _SD_BUS_VTABLE_METHOD || !same(entry->x.method.member, message->call.method))
        entry++;

    sd_bus_error error = SD_BUS_ERROR_NULL;
    oracle_observe(&(Fact){FACT_CALL, .call = &message->call});
    int r = entry->x.method.handler(message, the_bus.userdata, &error);
    oracle_observe(&(Fact){FACT_CALL_TAKEN, .call = &message->call, .error = r < 0 ? r : 0});
    if (r < 0 && message->serial == last_serial)
        fake_answer.given = fake_answer.refused = true;
    if (r < 0)
        TRACE("  %s is refused: %s", message->call.method, error.name);
    sd_bus_error_free(&error);
    sd_bus_message_unref(message);
    return 0;
}

int sd_bus_attach_event(IGNORED sd_bus *bus, sd_event *e, IGNORED int priority)
{
    Descriptor *descriptor = NULL;
    return sd_event_add_io(e, NULL, fake_open(CHANNEL_BUS, &descriptor), EPOLLIN, on_call, NULL);
}

int sd_bus_add_object_vtable(sd_bus *bus, IGNORED sd_bus_slot **slot, IGNORED const char *path,
                             const char *interface, const sd_bus_vtable *vtable, void *userdata)
{
    if (same(interface, MANAGER_INTERFACE))
        *bus = (sd_bus){vtable, userdata};
    return 0;
}

sd_bus_message *sd_bus_message_ref(sd_bus_message *m)
{
    m->references++;
    return m;
}

sd_bus_message *sd_bus_message_unref(sd_bus_message *m)
{
    if (m && --m->references == 0)
        free(m);
    return NULL;
}

/* A call has one port and one option at most. */
int sd_bus_message_enter_container(sd_bus_message *m, char type, const char *contents)
{
    if (type == 'a') {
        m->in_options = !same(contents, "s");
        return 1;
    }
    bool has_option = !m->option_read && (m->call.safe || m->call.duration > 0);
    m->option_read = true;
    return has_option;
}

int sd_bus_message_read(sd_bus_message *m, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    int r = 1;
    if (same(types, "v") && same(va_arg(arguments, const char *), "b"))
        *va_arg(arguments, int *) = true;
    else if (same(types, "v"))
        *va_arg(arguments, uint64_t *) = m->call.duration;
    else if (m->in_options)
        *va_arg(arguments, const char **) = m->call.safe ? "safe" : "for";
    else if (m->call.port == EVERY_PORT || m->name_read)
        r = 0;
    else
        *va_arg(arguments, const char **) = machine.nics[m->call.port].pci;
    va_end(arguments);
    m->name_read = true;
    return r;
}

int sd_bus_reply_method_return(sd_bus_message *call, const char *types, ...)
{
    if (task_is_dead() || call->serial != last_serial)
        return 1;

    fake_answer.given = true;
    if (types) {
        va_list arguments;
        va_start(arguments, types);
        fake_answer.text = sim_need(strdup(va_arg(arguments, const char *)));
        va_end(arguments);
    }
    return 1;
}

int sd_bus_call_method_async(IGNORED sd_bus *bus, IGNORED sd_bus_slot **slot, IGNORED const char *destination,
                             IGNORED const char *path, IGNORED const char *interface, const char *member,
                             IGNORED sd_bus_message_handler_t callback, IGNORED void *userdata,
                             const char *types, ...)
{
    if (task_is_dead() || !same(member, "StartUnit"))
        return -ENOTCONN;

    va_list arguments;
    va_start(arguments, types);
    const char *unit = va_arg(arguments, const char *);
    va_end(arguments);

    char name[32];
    SET_TEXT(name, "%.*s", (int)strcspn(strchr(unit, '@') + 1, "."), strchr(unit, '@') + 1);
    Nic *nic = nic_ever_called(name);
    TRACE("  %s is started", unit);
    if (nic)
        nic->meter.units++;
    oracle_observe(&(Fact){FACT_UNIT, nic, .text = unit});
    task_had_effect();
    return 1;
}

int sd_bus_query_sender_creds(sd_bus_message *m, IGNORED uint64_t mask, sd_bus_creds **creds)
{
    *creds = (sd_bus_creds *)m;
    return 0;
}

int sd_bus_creds_get_euid(sd_bus_creds *c, uid_t *euid)
{
    *euid = ((sd_bus_message *)c)->call.uid;
    return 0;
}

int sd_bus_get_n_queued_write(IGNORED sd_bus *bus, uint64_t *ret)
{
    *ret = 0;
    return 0;
}

int sd_bus_new(sd_bus **ret)
{
    *ret = &the_bus;
    return 0;
}

/* The rest has nothing to do. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define STUB(type, name, result, ...) \
    type name(__VA_ARGS__)            \
    {                                 \
        return result;                \
    }

/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
STUB(sd_bus *, sd_bus_message_get_bus, &the_bus, sd_bus_message *m)
STUB(const char *, sd_bus_message_get_member, m->call.method, sd_bus_message *m)
STUB(sd_event *, sd_bus_get_event, NULL, sd_bus *bus)
STUB(sd_bus *, sd_bus_close_unref, NULL, sd_bus *bus)
STUB(sd_bus *, sd_bus_flush_close_unref, NULL, sd_bus *bus)
STUB(sd_bus_creds *, sd_bus_creds_unref, NULL, sd_bus_creds *c)
STUB(int, sd_bus_creds_get_pid, -ENODATA, sd_bus_creds *c, pid_t *pid)
STUB(int, sd_bus_message_exit_container, 1, sd_bus_message *m)
STUB(int, sd_bus_open_system, -ENOENT, sd_bus **ret)
STUB(int, sd_bus_start, 0, sd_bus *bus)
STUB(int, sd_bus_is_ready, 1, sd_bus *bus)
STUB(int, sd_bus_set_address, 0, sd_bus *bus, const char *address)
STUB(int, sd_bus_set_bus_client, 0, sd_bus *bus, int b)
STUB(int, sd_bus_set_watch_bind, 0, sd_bus *bus, int b)
STUB(int, sd_bus_set_method_call_timeout, 0, sd_bus *bus, uint64_t usec)
STUB(int, sd_bus_add_object_manager, 0, sd_bus *bus, sd_bus_slot **slot, const char *path)
STUB(int, sd_bus_add_node_enumerator, 0, sd_bus *bus, sd_bus_slot **slot, const char *path,
     sd_bus_node_enumerator_t callback, void *userdata)
STUB(int, sd_bus_add_fallback_vtable, 0, sd_bus *bus, sd_bus_slot **slot, const char *prefix,
     const char *interface, const sd_bus_vtable *vtable, sd_bus_object_find_t find, void *userdata)
STUB(int, sd_bus_request_name_async, 0, sd_bus *bus, sd_bus_slot **slot, const char *name, uint64_t flags,
     sd_bus_message_handler_t callback, void *userdata)
STUB(int, sd_bus_match_signal_async, 0, sd_bus *bus, sd_bus_slot **slot, const char *sender, const char *path,
     const char *interface, const char *member, sd_bus_message_handler_t on_match,
     sd_bus_message_handler_t on_add, void *userdata)
STUB(int, sd_bus_emit_signal, 0, sd_bus *bus, const char *path, const char *interface, const char *member,
     const char *types, ...)
STUB(int, sd_bus_emit_properties_changed, 0, sd_bus *bus, const char *path, const char *interface,
     const char *name, ...)
STUB(int, sd_bus_emit_object_added, 0, sd_bus *bus, const char *path)
STUB(int, sd_bus_emit_object_removed, 0, sd_bus *bus, const char *path)
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
