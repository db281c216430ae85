#include "roced/daemon/bus-port.h"

#include "roced/daemon/connections.h"

static char *path_of(const Subject *subject)
{
    char *path = NULL;
    return must(sd_bus_path_encode(BUS_PORT_PATH, subject->port->id, &path) < 0 ? NULL : path);
}

/* It lasts until its removal has been announced, which needs it still to be found. */
static bool has_object(const Subject *subject)
{
    const Tracking *tracking = subject->userdata;
    return subject->port && (subject->managed || (tracking && tracking->published));
}

/* Each difference as three strings: key, want, have. */
static Strv drift_of(const Subject *subject)
{
    Strv drift = {0};
    VEC_FOREACH(setting, &subject->settings) {
        if (!setting->known || setting->status == STATUS_OK || !subject_is_reachable(subject))
            continue;
        AUTO_FREE char *want = value_format(setting->key, &setting->want),
                       *have = value_format(setting->key, &setting->have);
        strv_take(&drift, printable(setting->name));
        strv_take(&drift, printable(want));
        strv_take(&drift, printable(have));
    }
    return drift;
}

static int get_property(UNUSED sd_bus *bus, UNUSED const char *path, UNUSED const char *interface,
                        const char *property, sd_bus_message *reply, void *userdata,
                        UNUSED sd_bus_error *error)
{
    const Subject *subject = userdata;
    if (streq(property, "State"))
        return sd_bus_message_append(reply, "s", state_name(subject_state(subject)));
    if (streq(property, "Name")) {
        AUTO_FREE char *name = printable(subject_name(subject));
        return sd_bus_message_append(reply, "s", name);
    }

    AUTO_STRV drift = drift_of(subject);
    int r = sd_bus_message_open_container(reply, 'a', "(sss)");
    for (size_t i = 0; r >= 0 && i < drift.count; i += 3)
        r = sd_bus_message_append(reply, "(sss)", drift.items[i], drift.items[i + 1], drift.items[i + 2]);
    return r < 0 ? r : sd_bus_message_close_container(reply);
}

static const sd_bus_vtable vtable[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_PROPERTY("Name", "s", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("State", "s", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_PROPERTY("Drift", "a(sss)", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
    SD_BUS_VTABLE_END,
};

static int find_object(UNUSED sd_bus *bus, const char *path, UNUSED const char *interface, void *userdata,
                       void **ret, UNUSED sd_bus_error *error)
{
    const Manager *manager = userdata;
    AUTO_FREE char *id = NULL;
    if (sd_bus_path_decode(path, BUS_PORT_PATH, &id) <= 0)
        return 0;

    const Port *port = inventory_find_id(&manager->engine.inventory, id);
    *ret = port ? port->userdata : NULL;
    return *ret && has_object(*ret);
}

static int list_objects(UNUSED sd_bus *bus, UNUSED const char *prefix, void *userdata, char ***ret,
                        UNUSED sd_bus_error *error)
{
    const Manager *manager = userdata;
    Strv paths = {0};
    VEC_FOREACH(subject, &manager->engine.subjects)
        if (has_object(*subject))
            strv_take(&paths, path_of(*subject));
    strv_take(&paths, NULL);
    *ret = paths.items;
    return 1;
}

int bus_port_register(Manager *manager, sd_bus *bus)
{
    int r = sd_bus_add_fallback_vtable(bus, NULL, BUS_PORT_PATH, BUS_PORT, vtable, find_object, manager);
    return r < 0 ? r : sd_bus_add_node_enumerator(bus, NULL, BUS_PORT_PATH, list_objects, manager);
}

static void send_added(sd_bus *bus, const void *path)
{
    sd_bus_emit_object_added(bus, path);
}

static void send_removed(sd_bus *bus, const void *path)
{
    sd_bus_emit_object_removed(bus, path);
}

static void send_changed(sd_bus *bus, const void *path)
{
    sd_bus_emit_properties_changed(bus, path, BUS_PORT, "Name", "State", "Drift", NULL);
}

void bus_port_withdraw(Manager *manager, Subject *subject)
{
    Tracking *tracking = tracking_of(subject);
    if (!tracking->published)
        return;

    AUTO_FREE char *path = path_of(subject);
    connections_broadcast(manager, send_removed, path);
    string_set(&tracking->published, NULL);
}

void bus_port_publish(Manager *manager, Subject *subject)
{
    if (!subject->managed) {
        bus_port_withdraw(manager, subject);
        return;
    }

    Tracking *tracking = tracking_of(subject);
    AUTO_STRV properties = drift_of(subject);
    strv_add(&properties, subject_name(subject));
    strv_add(&properties, state_name(subject_state(subject)));
    AUTO_FREE char *current = strv_join(&properties, "\n");
    if (streq_ptr(current, tracking->published))
        return;

    AUTO_FREE char *path = path_of(subject);
    connections_broadcast(manager, tracking->published ? send_changed : send_added, path);
    string_take(&tracking->published, TAKE(current));
}
