#include "roced/engine/saved-state.h"

#include <sys/stat.h>

#include "roced/base/digest.h"
#include "roced/base/file.h"
#include "roced/base/paths.h"
#include "roced/settings/group.h"
#include "roced/settings/path.h"

#define MEMORY_DIR RUNTIME_DIR "/memory"
#define FORMAT_VERSION 2

/* A truth value, an unsigned number, or an array of them. Zeroes are not stored. */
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
    FIELD("incarnation", Subject, arrival.incarnation),
    FIELD("ready_incarnation", Subject, arrival.ready_incarnation),
    FIELD("rdma_generation", Subject, arrival.rdma_generation),
    FIELD("rdma_master", Subject, arrival.rdma_master),
    FIELD("rdma_last", Subject, arrival.rdma_last),
    FIELD("rdma_left_at", Subject, arrival.rdma_left_at),
    FIELD("link_lost_at", Subject, arrival.link_lost_at),
    FIELD("losses_seen", Subject, arrival.carrier_losses),
    FIELD("arrived_at", Subject, arrival.arrived_at),
    FIELD("link_seen", Subject, link.seen),
    FIELD("carrier", Subject, link.carrier),
    FIELD("carrier_losses", Subject, link.carrier_losses),
    FIELD("carrier_lost_at", Subject, link.carrier_lost_at),
    FIELD("flapped_at", Subject, link.interrupted_at),
    FIELD("losses_before_flap", Subject, link.losses_before_interruption),
    FIELD("steady_at", Subject, link.steady_at),
    FIELD("flaps", Subject, link.flaps),
    FIELD("request_safe", Subject, request.safe),
    FIELD("request_caller", Subject, request.caller),
    FIELD("request_made_at", Subject, request.made_at),
    FIELD("change_cause", Subject, change.cause),
    FIELD("change_safe", Subject, change.safe),
    FIELD("change_began_running", Subject, change.began_running),
    FIELD("change_requested_until", Subject, change.requested_until),
    FIELD("change_caller", Subject, change.caller),
    FIELD("change_failures", Subject, change.backoff.failures),
    FIELD("change_retry_at", Subject, change.backoff.retry_at),
    {0},
};

static const Field history_fields[] = {
    FIELD("excused", History, episode.excused),
    FIELD("failures", History, episode.backoff.failures),
    FIELD("retry_at", History, episode.backoff.retry_at),
    FIELD("flapping_failures", History, episode.costly_failures),
    FIELD("blame_until", History, episode.blame_until),
    FIELD("losses_before_failure", History, episode.losses_before_failure),
    ARRAY("repairs", History, episode.repairs),
    ARRAY("interruptions", History, episode.interruptions),
    FIELD("first_interruption", History, episode.first_interruption),
    FIELD("contested_until", History, episode.contested_until),
    FIELD("memo", History, memo.state),
    ARRAY("memo_words", History, memo.words),
    FIELD("outcome_lost", History, memo.outcome_lost),
    FIELD("attempt", History, attempt.state),
    FIELD("attempt_cause", History, attempt.cause),
    ARRAY("writes", History, writes),
    {0},
};

static const Field version_1_history_fields[] = {
    FIELD("flaw", History, memo.state),
    FIELD("buffer_map_digest", History, memo.words[0]),
    FIELD("buffer_size_digest", History, memo.words[1]),
    {0},
};

static uint64_t field_get(const void *at, size_t size)
{
    if (size == sizeof(bool))
        return *(const bool *)at;
    return size == sizeof(uint64_t) ? *(const uint64_t *)at : *(const uint32_t *)at;
}

static void field_set(void *at, size_t size, uint64_t number)
{
    if (size == sizeof(bool))
        *(bool *)at = number;
    else if (size == sizeof(uint64_t))
        *(uint64_t *)at = number;
    else
        *(uint32_t *)at = (uint32_t)number;
}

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
        for (const char *at = start; at < start + used; at += field->size)
            json_push(array, must(json_object_new_uint64(field_get(at, field->size))));
    }
}

static void unpack_fields(json_object *object, const Field *fields, void *record)
{
    for (const Field *field = fields; field->name; field++) {
        json_object *array = json_get(object, field->name);
        for (size_t i = 0; i < MIN(json_length(array), field->count); i++)
            field_set((char *)record + field->offset + i * field->size, field->size,
                      json_object_get_uint64(json_object_array_get_idx(array, i)));
    }
}

static json_object *pack_history(const History *history, bool for_worker)
{
    const Episode *episode = &history->episode;
    json_object *object = json_new_object();
    json_set(object, "want", value_pack(history->key, &history->want));
    if (history->has_original)
        json_set(object, "original", value_pack(history->key, &history->original));
    if (history->attempt.state != ATTEMPT_NONE) {
        json_set(object, "attempt_from", value_pack(history->key, &history->attempt.from));
        json_set(object, "attempt_to", value_pack(history->key, &history->attempt.to));
    }
    if (episode->failure)
        json_set_string(object, "failure", episode->failure);
    if (episode->withheld)
        json_set_bool(object, "withheld", true);
    /* An arrival is still one after a restart. Any other difference is then found at the start. */
    if (for_worker || episode->cause == CAUSE_HOTPLUG)
        json_set_number(object, "cause", episode->cause);
    if (for_worker) {
        json_set_bool(object, "drift_announced", history->drift_announced);
        json_set_string(object, "fault_logged", episode->fault_logged);
    }
    pack_fields(object, history_fields, history);
    return object;
}

static char *optional_string(json_object *object, const char *name)
{
    return json_get(object, name) ? xstrdup(json_get_string(object, name)) : NULL;
}

/* Version 1 blamed a failed write for a lost carrier only at the next try, however much later. */
static void migrate_history(History *history, json_object *object)
{
    unpack_fields(object, version_1_history_fields, history);
    if (history->episode.backoff.retry_at > 0)
        history->episode.blame_until = now_monotonic();
}

static void unpack_history(Subject *subject, const char *name, json_object *object, uint64_t version)
{
    const Key *key = key_find(name, NULL);
    Value want = {0};
    if (!key || value_unpack(key, json_get(object, "want"), &want) < 0)
        return;

    History *history = *VEC_PUSH(&subject->histories, NEW(History));
    *history = (History){
        .name = xstrdup(name),
        .key = key,
        .want = want,
        .drift_announced = json_get_bool(object, "drift_announced"),
        .episode = {.cause = json_get_number(object, "cause") % CAUSE_COUNT,
                    .withheld = json_get_bool(object, "withheld"),
                    .failure = optional_string(object, "failure"),
                    .fault_logged = optional_string(object, "fault_logged")},
    };
    history->has_original = value_unpack(key, json_get(object, "original"), &history->original) >= 0;
    unpack_fields(object, history_fields, history);
    if (version < 2)
        migrate_history(history, object);

    history->attempt.cause %= CAUSE_COUNT;
    if (value_unpack(key, json_get(object, "attempt_from"), &history->attempt.from) < 0 ||
        value_unpack(key, json_get(object, "attempt_to"), &history->attempt.to) < 0)
        history_end_attempt(history);
}

static void pack_undos(json_object *state, const Change *change)
{
    if (!change_is_open(change))
        return;
    json_object *undos = json_set(state, "change", json_new_object()),
                *hollow = json_set(state, "change_hollow", json_new_object()),
                *left = json_set(state, "change_left", json_new_object());
    VEC_FOREACH(undo, &change->undos) {
        json_set(undos, undo->key->name, value_pack(undo->key, &undo->value));
        if (undo->hollow != 0)
            json_set_number(hollow, undo->key->name, undo->hollow);
        if (undo->settled)
            json_set(left, undo->key->name, value_pack(undo->key, &undo->left));
    }
}

static void unpack_undos(Change *change, json_object *state)
{
    json_object *undos = json_get(state, "change"), *hollow = json_get(state, "change_hollow"),
                *left = json_get(state, "change_left");
    change->cause %= CAUSE_COUNT;
    if (!json_object_is_type(undos, json_type_object))
        return;
    json_object_object_foreach(undos, name, packed) {
        Undo undo = {.key = key_find(name, NULL), .hollow = (uint32_t)json_get_number(hollow, name)};
        if (!undo.key || value_unpack(undo.key, packed, &undo.value) < 0)
            continue;
        undo.settled = value_unpack(undo.key, json_get(left, name), &undo.left) >= 0;
        VEC_PUSH(&change->undos, undo);
    }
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
    return object;
}

json_object *saved_state_pack(const Subject *subject, bool for_worker)
{
    json_object *state = json_new_object();
    json_set_number(state, "version", FORMAT_VERSION);
    json_set_bool(state, "managed", subject->managed);
    if (subject->port)
        json_set(state, "port", pack_port(subject->port));
    if (subject->published_tos != TOS_NONE)
        json_set_number(state, "published_tos", (uint64_t)subject->published_tos);
    json_set(state, "request_keys", json_new_strv(&subject->request.keys));
    if (subject->request.repeats.count > 0)
        json_set(state, "request_repeats", json_new_strv(&subject->request.repeats));
    pack_fields(state, subject_fields, subject);

    pack_undos(state, &subject->change);

    json_object *settings = json_set(state, "settings", json_new_object());
    VEC_FOREACH(history, &subject->histories)
        json_set(settings, (*history)->name, pack_history(*history, for_worker));
    return state;
}

void saved_state_unpack(Subject *subject, json_object *state)
{
    json_object *settings = json_get(state, "settings");
    if (!json_object_is_type(settings, json_type_object))
        return;

    unpack_fields(state, subject_fields, subject);
    subject->request.keys = json_get_strv(state, "request_keys");
    subject->request.repeats = json_get_strv(state, "request_repeats");
    if (json_get(state, "published_tos"))
        subject->published_tos = (uint8_t)json_get_number(state, "published_tos");
    unpack_undos(&subject->change, state);
    json_object_object_foreach(settings, name, object)
        unpack_history(subject, name, object, json_get_number(state, "version"));
}

char *saved_state_path(const Port *port, SavedFile file)
{
    return xasprintf(MEMORY_DIR "/%s.%s", port ? port->id : "host",
                     file == SAVED_RECEIPT ? "receipt" : "json");
}

void saved_state_load(Subject *subject, SavedFile file)
{
    AUTO_FREE char *path = saved_state_path(subject->port, file);
    AUTO_JSON *state = json_read_file(path);
    saved_state_unpack(subject, state);
}

/* Of the memory itself, so that nobody has to say that it changed. A needless difference costs one text. */
static uint64_t digest_of(const Subject *subject)
{
    uint64_t digest = digest_number(DIGEST_START, subject->managed);
    digest = digest_number(digest, subject->port ? port_digest(subject->port) : 0);
    digest = digest_number(digest, (uint64_t)subject->published_tos);
    digest = digest_bytes(digest, &subject->arrival, sizeof(subject->arrival));
    digest = digest_bytes(digest, &subject->link, sizeof(subject->link));
    digest = digest_bytes(digest, &subject->request, sizeof(subject->request));
    digest = digest_bytes(digest, &subject->change, sizeof(subject->change));
    VEC_FOREACH(history, &subject->histories) {
        digest = digest_bytes(digest, *history, sizeof(**history));
        digest = digest_string(digest, (*history)->want.text);
    }
    return digest;
}

bool saved_state_is_current(const Subject *subject)
{
    /* A port that was never managed has nothing to save. */
    return (subject->saved == 0 && !subject->managed && subject->histories.count == 0) ||
           subject->saved == digest_of(subject);
}

static int write_file(const char *path, const char *text)
{
    int r = file_replace(path, text, 0644, false);
    /* After a restart, an outdated file would bring back a change or a request that has ended. */
    if (r == -ENOENT ? mkdir(MEMORY_DIR, 0755) == 0 : r < 0 && unlink(path) == 0)
        r = file_replace(path, text, 0644, false);
    return r;
}

int saved_state_save(Subject *subject, SavedFile file)
{
    AUTO_FREE char *path = saved_state_path(subject->port, file);
    AUTO_JSON *state = saved_state_pack(subject, false);
    const char *text = json_compact(state);

    uint64_t digest = digest_string(DIGEST_START, text);
    int r = digest == subject->saved_text ? 0 : write_file(path, text);
    subject->saved_text = r < 0 ? 0 : digest;
    if (r >= 0)
        subject->saved = digest_of(subject);
    return r;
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
        strv_done(&port->link.altnames);
        port->link.altnames = json_get_strv(object, "altnames");
    }

    AUTO_STRV upper_names = port->link.ifindex == 0 ? json_get_strv(object, "upper_names") : (Strv){0};
    AUTO_STRV rdma_names = json_get_strv(object, "rdma_names");
    inventory_recall_names(inventory, port, &upper_names, 0, &rdma_names);
}

void saved_state_restore_ports(Inventory *inventory)
{
    AUTO_STRV names = {0};
    (void)dir_list(AT_FDCWD, &names, MEMORY_DIR);
    VEC_FOREACH(name, &names) {
        AUTO_FREE char *path = xasprintf(MEMORY_DIR "/%s", *name);
        AUTO_JSON *state = endswith(path, ".json") ? json_read_file(path) : NULL;
        if (json_get_bool(state, "managed"))
            restore_port(inventory, json_get(state, "port"));
    }
}

void saved_state_read_originals(Port *port, Settings *ret)
{
    AUTO_SUBJECT *subject = subject_new(port);
    saved_state_load(subject, SAVED_STATE);
    VEC_FOREACH(history, &subject->histories) {
        Setting *setting = (*history)->has_original ? settings_add(ret, (*history)->name) : NULL;
        if (setting) {
            setting->have = TAKE((*history)->original);
            setting->known = true;
        }
    }
}
