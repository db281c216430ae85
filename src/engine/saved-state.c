#include "roced/engine/saved-state.h"

#include <sys/stat.h>

#include "roced/base/file.h"
#include "roced/base/paths.h"
#include "roced/settings/group.h"

#define MEMORY_DIR RUNTIME_DIR "/memory"
#define FORMAT_VERSION 1

/* An unsigned field, or an array of them. Zeroes are not stored. */
typedef struct Field {
    const char *name;
    size_t offset, size, count;
} Field;

#define FIELD(name, type, member)                                    \
    {                                                                \
        name, offsetof(type, member), sizeof(((type *)0)->member), 1 \
    }
#define ARRAY(name, type, member)                                                                     \
    {                                                                                                 \
        name, offsetof(type, member), sizeof(((type *)0)->member[0]), ELEMENTSOF(((type *)0)->member) \
    }

static const Field subject_fields[] = {
    FIELD("incarnation", Subject, incarnation),
    FIELD("ready_incarnation", Subject, ready_incarnation),
    FIELD("rdma_generation", Subject, rdma_generation),
    FIELD("flapped_at", Subject, flapped_at),
    FIELD("losses_before_flap", Subject, losses_before_flap),
    FIELD("flaps", Subject, flaps),
    {0},
};

static const Field history_fields[] = {
    FIELD("failures", History, episode.failures),
    FIELD("flapping_failures", History, episode.flapping_failures),
    FIELD("losses_before_failure", History, episode.losses_before_failure),
    FIELD("retry_at", History, episode.retry_at),
    FIELD("flaw", History, episode.flaw),
    FIELD("buffer_map_digest", History, episode.buffer_map_digest),
    FIELD("buffer_size_digest", History, episode.buffer_size_digest),
    ARRAY("repairs", History, episode.repairs),
    ARRAY("interruptions", History, episode.interruptions),
    FIELD("first_interruption", History, episode.first_interruption),
    FIELD("contested_until", History, episode.contested_until),
    ARRAY("writes", History, writes),
    {0},
};

static void pack_fields(json_object *object, const Field *fields, const void *record)
{
    for (const Field *field = fields; field->name; field++) {
        const char *start = (const char *)record + field->offset;
        size_t used = field->count * field->size;
        while (used > 0 && start[used - 1] == 0)
            used--;
        if (used == 0)
            continue;

        json_object *array = json_set(object, field->name, json_new_array());
        for (const void *at = start; (const char *)at < start + used; at = (const char *)at + field->size)
            json_push(array,
                      must(json_object_new_uint64(field->size == sizeof(uint64_t) ? *(const uint64_t *)at
                                                                                  : *(const uint32_t *)at)));
    }
}

static void unpack_fields(json_object *object, const Field *fields, void *record)
{
    for (const Field *field = fields; field->name; field++) {
        json_object *array = json_get(object, field->name);
        for (size_t i = 0; i < MIN(json_length(array), field->count); i++) {
            void *at = (char *)record + field->offset + i * field->size;
            uint64_t number = json_object_get_uint64(json_object_array_get_idx(array, i));
            if (field->size == sizeof(uint64_t))
                *(uint64_t *)at = number;
            else
                *(uint32_t *)at = (uint32_t)number;
        }
    }
}

static json_object *pack_history(const History *history)
{
    json_object *object = json_new_object();
    json_set(object, "want", value_pack(history->key, &history->want));
    if (history->has_original)
        json_set(object, "original", value_pack(history->key, &history->original));
    if (history->episode.failure)
        json_set_string(object, "failure", history->episode.failure);
    if (history->episode.withheld)
        json_set_bool(object, "withheld", true);
    pack_fields(object, history_fields, history);
    return object;
}

static void unpack_history(Subject *subject, const char *name, json_object *object)
{
    History history = {.key = key_find(name, NULL)};
    if (!history.key || value_unpack(history.key, json_get(object, "want"), &history.want) < 0)
        return;

    history.name = xstrdup(name);
    history.has_original = value_unpack(history.key, json_get(object, "original"), &history.original) >= 0;
    history.episode.withheld = json_get_bool(object, "withheld");
    if (json_get(object, "failure"))
        history.episode.failure = xstrdup(json_get_string(object, "failure"));
    unpack_fields(object, history_fields, &history);
    VEC_PUSH(&subject->histories, history);
}

static json_object *pack_port(const Port *port)
{
    json_object *object = json_new_object();
    json_set_string(object, "pci", port->pci);
    json_set_number(object, "number", port->number);
    json_set_string(object, "name", port->name);
    json_set_string(object, "driver", port->driver);
    json_set_string(object, "mac", port->link.mac);
    json_set_bool(object, "vf", port->vf);
    json_set_bool(object, "infiniband", port->infiniband);
    json_set_bool(object, "ofed", port->ofed);
    json_set(object, "altnames", json_new_strv(&port->link.altnames));
    json_set(object, "upper_names", json_new_strv(&port->upper_names));
    json_set(object, "rdma_names", json_new_strv(&port->rdma_names));
    json_set_number(object, "upper_ifindex", (uint64_t)port->upper_ifindex);
    return object;
}

json_object *memory_pack(const Subject *subject)
{
    json_object *memory = json_new_object();
    json_set_number(memory, "version", FORMAT_VERSION);
    json_set_bool(memory, "managed", subject->managed);
    if (subject->port)
        json_set(memory, "port", pack_port(subject->port));
    pack_fields(memory, subject_fields, subject);

    json_object *settings = json_set(memory, "settings", json_new_object());
    VEC_FOREACH(history, &subject->histories)
        json_set(settings, history->name, pack_history(history));
    return memory;
}

void memory_unpack(Subject *subject, json_object *memory)
{
    json_object *settings = json_get(memory, "settings");
    if (!json_object_is_type(settings, json_type_object))
        return;

    unpack_fields(memory, subject_fields, subject);
    json_object_object_foreach(settings, name, object)
        unpack_history(subject, name, object);
}

static char *path_of(const Port *port)
{
    return xasprintf(MEMORY_DIR "/%s.json", port ? port->id : "host");
}

void memory_load(Subject *subject)
{
    AUTO_FREE char *path = path_of(subject->port);
    AUTO_JSON *memory = json_read_file(path);
    memory_unpack(subject, memory);
}

int memory_save(Subject *subject)
{
    AUTO_FREE char *path = path_of(subject->port);
    AUTO_JSON *memory = memory_pack(subject);
    subject->memory_changed = false;

    int r = file_replace(path, json_compact(memory), 0644, false);
    if (r == -ENOENT && mkdir(MEMORY_DIR, 0755) == 0)
        r = file_replace(path, json_compact(memory), 0644, false);
    return r;
}

static void restore_names(Strv *names, json_object *array)
{
    if (names->count == 0)
        JSON_FOREACH(name, array)
            strv_add(names, strempty(json_object_get_string(name)));
}

static void restore_port(Inventory *inventory, json_object *object)
{
    const char *pci = json_get_string(object, "pci");
    if (!is_pci_address(pci))
        return;

    Port *port = inventory_remember(inventory, pci, (unsigned)json_get_number(object, "number"));
    if (port->presence == PORT_GONE) {
        STRING_COPY(port->driver, json_get_string(object, "driver"));
        port->vf = json_get_bool(object, "vf");
        port->infiniband = json_get_bool(object, "infiniband");
        port->ofed = json_get_bool(object, "ofed");
    }
    if (port->link.ifindex == 0) {
        STRING_COPY(port->name, json_get_string(object, "name"));
        STRING_COPY(port->link.name, port->name);
        STRING_COPY(port->link.mac, json_get_string(object, "mac"));
        restore_names(&port->link.altnames, json_get(object, "altnames"));
    }

    /* On the same interface as before, a bond that is gone was left on purpose. */
    int upper_ifindex = (int)json_get_number(object, "upper_ifindex");
    if (port->upper_names.count == 0 && upper_ifindex != port->link.ifindex) {
        port->upper_ifindex = upper_ifindex;
        restore_names(&port->upper_names, json_get(object, "upper_names"));
    }
    restore_names(&port->rdma_names, json_get(object, "rdma_names"));
    port->changed = true;
}

void memory_restore_ports(Inventory *inventory)
{
    AUTO_STRV names = {0};
    (void)dir_list(AT_FDCWD, &names, MEMORY_DIR);
    VEC_FOREACH(name, &names) {
        AUTO_FREE char *path = xasprintf(MEMORY_DIR "/%s", *name);
        AUTO_JSON *memory = endswith(path, ".json") ? json_read_file(path) : NULL;
        if (json_get_bool(memory, "managed"))
            restore_port(inventory, json_get(memory, "port"));
    }
}

void memory_read_originals(Port *port, Settings *ret)
{
    Subject *subject = subject_new(port);
    memory_load(subject);
    VEC_FOREACH(history, &subject->histories) {
        Setting *setting = history->has_original ? settings_add(ret, history->name) : NULL;
        if (setting) {
            setting->have = TAKE(history->original);
            setting->known = true;
        }
    }
    subject_free(subject);
}
