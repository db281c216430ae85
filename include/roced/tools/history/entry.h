/* roced's entries in the journal. */
#pragma once

#include <systemd/sd-journal.h>

#include "roced/base/clock.h"
#include "roced/base/json.h"

typedef enum Field {
    FIELD_EVENT,
    FIELD_MESSAGE,
    FIELD_PORT,
    FIELD_KEY,
    FIELD_OLD,
    FIELD_NEW,
    FIELD_CAUSE,
    FIELD_FINDING,
    FIELD_BY_PID,
    FIELD_BY_UID,
    FIELD_BY_LOGIN_UID,
    FIELD_BY_COMM,
    FIELD_BY_UNIT,
    FIELD_BY_POD,
    FIELD_CALLER_UID,
    FIELD_CALLER_LOGIN,
    FIELD_COUNT,
} Field;

typedef struct JournalEntry {
    usec_t time;
    sd_id128_t boot;
    char *fields[FIELD_COUNT]; /* printable; NULL for those that it lacks */
} JournalEntry;

void journal_entry_done(JournalEntry *entry);

/* directory is NULL for this host's. -EACCES if the caller may not read it, -ENOENT if there is none. */
int entries_open(const char *directory, usec_t since, sd_journal **ret);
/* Returns 0 at the end. */
int entries_next(sd_journal *journal, JournalEntry *ret);

NEVER_NULL json_object *entry_to_json(const JournalEntry *entry);
