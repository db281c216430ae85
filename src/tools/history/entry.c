#include "roced/tools/history/entry.h"

#include "roced/engine/event.h"
#include "roced/report/stamp.h"

static const char *const prefixes[FIELD_COUNT] = {
    [FIELD_EVENT] = "ROCE_EVENT=",
    [FIELD_MESSAGE] = "MESSAGE=",
    [FIELD_PORT] = "INTERFACE=",
    [FIELD_KEY] = "ROCE_KEY=",
    [FIELD_OLD] = "ROCE_OLD=",
    [FIELD_NEW] = "ROCE_NEW=",
    [FIELD_CAUSE] = "ROCE_CAUSE=",
    [FIELD_FINDING] = "ROCE_FINDING=",
    [FIELD_BY_PID] = "ROCE_BY_PID=",
    [FIELD_BY_UID] = "ROCE_BY_UID=",
    [FIELD_BY_LOGIN_UID] = "ROCE_BY_LOGIN_UID=",
    [FIELD_BY_COMM] = "ROCE_BY_COMM=",
    [FIELD_BY_UNIT] = "ROCE_BY_UNIT=",
    [FIELD_BY_POD] = "ROCE_BY_POD=",
    [FIELD_CALLER_UID] = "ROCE_CALLER_UID=",
    [FIELD_CALLER_LOGIN] = "ROCE_CALLER_LOGIN=",
};

void journal_entry_done(JournalEntry *entry)
{
    for (Field field = 0; field < FIELD_COUNT; field++)
        free(TAKE(entry->fields[field]));
}

static int add_matches(sd_journal *journal)
{
    /* Anyone can write an entry with roced's fields, but not with this one. */
    int r = sd_journal_add_match(journal, "_UID=0", 0);
    for (EventKind kind = 0; r >= 0 && kind < EVENT_COUNT; kind++) {
        AUTO_FREE char *match = xasprintf("%s%s", prefixes[FIELD_EVENT], event_name(kind));
        r = sd_journal_add_match(journal, match, 0);
    }
    return r;
}

int entries_open(const char *directory, usec_t since, sd_journal **ret)
{
    int r = directory ? sd_journal_open_directory(ret, directory, 0)
                      : sd_journal_open(ret, SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM);
    if (r < 0)
        return r;

    /* Files that may not be read are left out without a word. */
    r = sd_journal_next(*ret);
    if (r == 0) {
        bool exists = sd_journal_has_runtime_files(*ret) > 0 || sd_journal_has_persistent_files(*ret) > 0 ||
                      access(directory ?: "/run/systemd/journal", F_OK) == 0;
        return exists && geteuid() != 0 ? -EACCES : -ENOENT;
    }
    if (r >= 0)
        r = add_matches(*ret);
    if (r < 0)
        return r;
    return since > 0 ? sd_journal_seek_realtime_usec(*ret, since) : sd_journal_seek_head(*ret);
}

static void take_field(JournalEntry *entry, const char *data, size_t size)
{
    for (Field field = 0; size > 0 && data[0] != '_' && field < FIELD_COUNT; field++) {
        size_t length = strlen(prefixes[field]);
        if (size >= length && memcmp(data, prefixes[field], length) == 0) {
            AUTO_FREE char *raw = xstrndup(data + length, size - length);
            string_take(&entry->fields[field], printable(raw));
            return;
        }
    }
}

int entries_next(sd_journal *journal, JournalEntry *ret)
{
    int r = sd_journal_next(journal);
    if (r <= 0)
        return r;

    uint64_t uptime = 0;
    r = sd_journal_get_realtime_usec(journal, &ret->time);
    if (r >= 0)
        r = sd_journal_get_monotonic_usec(journal, &uptime, &ret->boot);

    const void *data = NULL;
    size_t size = 0;
    while (r >= 0 && sd_journal_enumerate_data(journal, &data, &size) > 0)
        take_field(ret, data, size);
    return r < 0 ? r : 1;
}

static json_object *describe_people(const JournalEntry *entry)
{
    static const struct {
        Field field;
        const char *name;
        bool numeric;
    } members[] = {
        {FIELD_BY_PID, "pid", true},
        {FIELD_BY_UID, "uid", true},
        {FIELD_BY_LOGIN_UID, "login_uid", true},
        {FIELD_BY_COMM, "comm"},
        {FIELD_BY_UNIT, "unit"},
        {FIELD_BY_POD, "pod"},
        {FIELD_CALLER_UID, "uid", true},
        {FIELD_CALLER_LOGIN, "login"},
    };
    json_object *object = NULL;

    for (size_t i = 0; i < ELEMENTSOF(members); i++) {
        const char *text = entry->fields[members[i].field];
        uint64_t number = 0;
        if (!text)
            continue;
        object = object ?: json_new_object();
        if (!members[i].numeric)
            json_set_string(object, members[i].name, text);
        else if (parse_number(text, 10, &number) >= 0)
            json_set_number(object, members[i].name, number);
    }
    return object;
}

json_object *entry_to_json(const JournalEntry *entry)
{
    AUTO_FREE char *time = time_format(entry->time);
    json_object *object = json_new_object();
    json_set_string(object, "time", time);
    json_set_number(object, "time_usec", entry->time);
    json_set_string(object, "event", entry->fields[FIELD_EVENT]);
    json_set_string(object, "port", entry->fields[FIELD_PORT]);
    json_set_string(object, "key", entry->fields[FIELD_KEY]);
    json_set_string(object, "finding", entry->fields[FIELD_FINDING]);
    json_set_string(object, "old", entry->fields[FIELD_OLD]);
    json_set_string(object, "new", entry->fields[FIELD_NEW]);
    json_set_string(object, "cause", entry->fields[FIELD_CAUSE]);
    json_set(object, "by", describe_people(entry));
    json_set_string(object, "message", entry->fields[FIELD_MESSAGE]);
    return object;
}
