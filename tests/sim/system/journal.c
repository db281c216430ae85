/* The journal. An entry is its fields, each ended by a NUL, and then an empty one. */
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <fnmatch.h>
#include <stdarg.h>
#include <systemd/sd-journal.h>

#include "oracle/fact.h"
#include "system/system.h"

static Packet *entries;

const char *fake_entry_field(const char *entry, const char *name)
{
    size_t length = strlen(name);
    for (; *entry; entry += strlen(entry) + 1)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    return "";
}

static bool has_field(const char *entry, const char *pattern)
{
    while (*entry && !same(entry, pattern) && fnmatch(pattern, entry, 0) != 0)
        entry += strlen(entry) + 1;
    return *entry;
}

unsigned fake_journal_count(char *const *fields, size_t count)
{
    unsigned found = 0;
    for (const Packet *entry = entries; entry; entry = entry->next) {
        size_t i = 0;
        while (i < count && has_field(entry->data, fields[i]))
            i++;
        found += i == count;
    }
    return found;
}

void fake_journal_clear(void)
{
    while (entries) {
        Packet *entry = entries;
        entries = entry->next;
        free(entry);
    }
}

int sd_journal_sendv(const struct iovec *iov, int n)
{
    if (task_is_dead())
        return 0;

    size_t size = 1;
    for (int i = 0; i < n; i++)
        size += iov[i].iov_len + 1;
    Packet *entry = sim_need(calloc(1, sizeof(*entry) + size));
    for (int i = 0; i < n; entry->size += iov[i++].iov_len + 1)
        memcpy(entry->data + entry->size, iov[i].iov_base, iov[i].iov_len);
    entry->next = entries;
    entries = entry;

    TRACE("  journal: %s (%s, %s)", fake_entry_field(entry->data, "MESSAGE"),
          fake_entry_field(entry->data, "ROCE_EVENT"), fake_entry_field(entry->data, "ROCE_CAUSE"));
    oracle_observe(&(Fact){FACT_ENTRY, .text = entry->data});
    task_had_effect();
    return 0;
}

int sd_journal_print(IGNORED int priority, const char *format, ...)
{
    char message[1024] = "MESSAGE=";
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, sizeof(message) - used, format, arguments);
    va_end(arguments);
    return sd_journal_sendv(&(struct iovec){message, strlen(message)}, 1);
}
