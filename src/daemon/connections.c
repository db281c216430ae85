#include "roced/daemon/connections.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/daemon/bus-manager.h"
#include "roced/daemon/bus-port.h"

#define SYSTEM_BUS_ADDRESS "unix:path=/run/dbus/system_bus_socket"
#define RECONNECT_DELAY USEC_PER_SEC
#define PRIVATE_CONNECTIONS_MAX 128
/* Beyond this many unsent messages a peer is not reading, and hears no more signals. */
#define BACKLOG_MAX 256

static int register_objects(Manager *manager, sd_bus *bus, sd_bus_message_handler_t on_disconnected)
{
    int r = sd_bus_attach_event(bus, manager->event, PRIORITY_EVENTS);
    if (r >= 0)
        r = sd_bus_match_signal_async(bus, NULL, "org.freedesktop.DBus.Local", NULL,
                                      "org.freedesktop.DBus.Local", "Disconnected", on_disconnected, NULL,
                                      manager);
    if (r >= 0)
        r = sd_bus_add_object_manager(bus, NULL, BUS_PATH);
    if (r >= 0)
        r = bus_manager_register(manager, bus);
    return r < 0 ? r : bus_port_register(manager, bus);
}

static int on_reconnect(sd_event_source *source, uint64_t time, void *userdata);

static int on_system_bus_lost(UNUSED sd_bus_message *message, void *userdata, UNUSED sd_bus_error *error)
{
    Manager *manager = userdata;
    manager_set_timer(manager, &manager->reconnect, now_monotonic() + RECONNECT_DELAY, on_reconnect);
    return 0;
}

static int on_name_reply(sd_bus_message *reply, void *userdata, UNUSED sd_bus_error *unused)
{
    Manager *manager = userdata;
    const sd_bus_error *error = sd_bus_message_get_error(reply);
    if (sd_bus_error_has_name(error, SD_BUS_ERROR_ACCESS_DENIED))
        log_warning("Cannot own " BUS_NAME ", so only root can reach the daemon: %s",
                    strempty(error->message));
    else if (error)
        return on_system_bus_lost(reply, manager, NULL);

    /* on-ready units have waited for this. */
    VEC_FOREACH(subject, &manager->engine.subjects)
        if ((*subject)->on_ready)
            tracking_of(*subject)->follow_up_due = true;
    manager_schedule(manager);
    return 0;
}

static int connect_system_bus(Manager *manager)
{
    manager->system_bus = sd_bus_close_unref(manager->system_bus);
    int r = sd_bus_new(&manager->system_bus);
    sd_bus *bus = manager->system_bus;
    if (r >= 0)
        r = sd_bus_set_address(bus, getenv("DBUS_SYSTEM_BUS_ADDRESS") ?: SYSTEM_BUS_ADDRESS);
    if (r >= 0)
        r = sd_bus_set_bus_client(bus, true);
    if (r >= 0)
        r = sd_bus_set_watch_bind(bus, true);
    if (r >= 0)
        r = sd_bus_start(bus);
    if (r >= 0)
        r = register_objects(manager, bus, on_system_bus_lost);
    return r < 0 ? r
                 : sd_bus_request_name_async(bus, NULL, BUS_NAME, SD_BUS_NAME_QUEUE, on_name_reply, manager);
}

static int on_reconnect(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    Manager *manager = userdata;
    if (connect_system_bus(manager) < 0)
        manager_set_timer(manager, &manager->reconnect, now_monotonic() + 10 * RECONNECT_DELAY, on_reconnect);
    return 0;
}

static int on_private_bus_lost(sd_bus_message *message, void *userdata, UNUSED sd_bus_error *error)
{
    Manager *manager = userdata;
    for (size_t i = manager->private_buses.count; i-- > 0;)
        if (manager->private_buses.items[i] == sd_bus_message_get_bus(message)) {
            access_introduce(&manager->access, manager->private_buses.items[i], NULL);
            sd_bus_detach_event(manager->private_buses.items[i]);
            sd_bus_unref(manager->private_buses.items[i]);
            VEC_REMOVE(&manager->private_buses, i);
        }
    return 0;
}

static int on_private_connection(UNUSED sd_event_source *source, int listen_fd, UNUSED uint32_t events,
                                 void *userdata)
{
    Manager *manager = userdata;
    AUTO_CLOSE int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 || manager->private_buses.count >= PRIVATE_CONNECTIONS_MAX)
        return 0;

    CLEANUP(sd_bus_close_unrefp) sd_bus *bus = NULL;
    sd_id128_t id;
    int r = sd_id128_randomize(&id);
    if (r >= 0)
        r = sd_bus_new(&bus);
    if (r >= 0)
        r = sd_bus_set_fd(bus, fd, fd);
    if (r >= 0) {
        fd = -1;
        r = sd_bus_set_server(bus, true, id);
    }
    /* Clients match signals by their sender, as they do on the system bus. */
    if (r >= 0)
        r = sd_bus_set_sender(bus, BUS_NAME);
    if (r >= 0)
        r = sd_bus_start(bus);
    if (r >= 0)
        r = register_objects(manager, bus, on_private_bus_lost);

    if (r < 0)
        log_warning_errno(r, "Cannot serve a private connection");
    else
        VEC_PUSH(&manager->private_buses, TAKE(bus));
    return 0;
}

static int listen_privately(Manager *manager)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = PRIVATE_SOCKET_PATH};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;

    /* Nobody can connect before listen(), and by then only root can. */
    unlink(PRIVATE_SOCKET_PATH);
    if (bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
        chmod(PRIVATE_SOCKET_PATH, 0600) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;

    int r = manager_add_io(manager, fd, on_private_connection);
    if (r >= 0)
        fd = -1;
    return r;
}

int connections_start(Manager *manager)
{
    int r = listen_privately(manager);
    if (r < 0)
        return log_error_errno(r, "Cannot listen on " PRIVATE_SOCKET_PATH);
    return on_reconnect(NULL, 0, manager);
}

void connections_done(Manager *manager)
{
    access_done(&manager->access);
    unlink(PRIVATE_SOCKET_PATH);
    manager->reconnect = sd_event_source_unref(manager->reconnect);
    manager->system_bus = sd_bus_close_unref(manager->system_bus);
    VEC_FOREACH(bus, &manager->private_buses)
        sd_bus_close_unref(*bus);
    VEC_FREE(&manager->private_buses);
}

static bool is_listening(sd_bus *bus)
{
    uint64_t backlog = 0;
    return bus && sd_bus_is_ready(bus) > 0 && sd_bus_get_n_queued_write(bus, &backlog) >= 0 &&
           backlog < BACKLOG_MAX;
}

void connections_broadcast(Manager *manager, void (*send)(sd_bus *bus, const void *what), const void *what)
{
    if (is_listening(manager->system_bus))
        send(manager->system_bus, what);
    VEC_FOREACH(bus, &manager->private_buses)
        if (is_listening(*bus))
            send(*bus, what);
}
