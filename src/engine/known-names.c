#include "roced/engine/known-names.h"

#include <sys/stat.h>
#include <unistd.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/base/paths.h"

#define KNOWN_NAMES_PATH STATE_DIR "/names.json"
/* Exists only while /var refuses the file, so that a restart does not go back to older names. */
#define UNSAVED_NAMES_PATH RUNTIME_DIR "/names.json"
#define FORMAT_VERSION 1

void known_names_load(KnownNames *ret)
{
    AUTO_JSON *file = json_read_file(UNSAVED_NAMES_PATH);
    bool unsaved = file;
    if (!file)
        file = json_read_file(KNOWN_NAMES_PATH);
    json_object *ports = json_get(file, "ports");
    char *boot = NULL;
    (void)attr_read(AT_FDCWD, &boot, "/proc/sys/kernel/random/boot_id");
    *ret = (KnownNames){.boot = boot,
                        .unsaved = unsaved,
                        .ports = json_object_is_type(ports, json_type_object) ? json_object_get(ports)
                                                                              : json_new_object()};
}

void known_names_done(KnownNames *known)
{
    json_object_put(TAKE(known->ports));
    free(TAKE(known->boot));
}

void known_names_recall(const KnownNames *known, Inventory *inventory, Port *port)
{
    json_object *entry = json_get(known->ports, port->id);
    /* Another card in the same slot has none of its names. */
    if (!entry || !streq(json_get_string(entry, "mac"), port->link.mac))
        return;

    /* What this very interface had, and has no longer, was taken away on purpose. */
    bool same_interface = streq_ptr(known->boot, json_get_string(entry, "boot")) &&
                          (int)json_get_number(entry, "ifindex") == port->link.ifindex;
    AUTO_STRV upper_names = json_get_strv(entry, same_interface ? "awaited_uppers" : "upper_names");
    AUTO_STRV rdma_names = json_get_strv(entry, "rdma_names");
    usec_t up_since = same_interface ? json_get_number(entry, "up_since") : 0;
    inventory_recall_names(inventory, port, &upper_names, up_since, &rdma_names);
}

void known_names_note(KnownNames *known, const Port *port)
{
    /* VFs are made after the boot, and in a new order each time. */
    json_object *old = json_get(known->ports, port->id);
    if (port->vf || port->presence != PORT_PRESENT ||
        (!old && port->upper_names.count + port->rdma_names.count == 0))
        return;

    AUTO_JSON *entry = json_new_object();
    json_set_string(entry, "mac", port->link.mac);
    if (port->upper_names.count > 0) {
        json_set_string(entry, "boot", known->boot);
        json_set_number(entry, "ifindex", (uint64_t)port->link.ifindex);
        json_set(entry, "awaited_uppers", json_new_strv(&port->awaited_uppers));
    }
    if (port->awaited_uppers.count > 0)
        json_set_number(entry, "up_since", port->up_since);
    json_set(entry, "upper_names", json_new_strv(&port->upper_names));
    json_set(entry, "rdma_names", json_new_strv(&port->rdma_names));
    if (json_object_equal(entry, old))
        return;
    json_set(known->ports, port->id, TAKE(entry));
    known->unsaved = true;
}

void known_names_save(KnownNames *known)
{
    if (!known->unsaved)
        return;

    AUTO_JSON *file = json_new_object();
    json_set_number(file, "version", FORMAT_VERSION);
    json_set(file, "ports", json_object_get(known->ports));

    (void)mkdir(STATE_DIR, 0755);
    int r = file_replace(KNOWN_NAMES_PATH, json_compact(file), 0644, false);
    if (r < 0 && r != known->last_error)
        log_warning_errno(r, "Cannot save " KNOWN_NAMES_PATH
                             ", so the next boot will not know the ports' bonds");
    if (r < 0)
        (void)file_replace(UNSAVED_NAMES_PATH, json_compact(file), 0644, false);
    else
        (void)unlink(UNSAVED_NAMES_PATH);
    known->last_error = r;
    known->unsaved = r < 0;
}
