/* What outlives the daemon until the next boot: one JSON file a subject in the runtime directory, with its
 * back-offs, its unfinished work, its counters and the values that it had before the first write. */
#pragma once

#include "roced/device/inventory.h"
#include "roced/engine/subject.h"

typedef enum SavedFile {
    SAVED_STATE,
    SAVED_RECEIPT, /* a worker's */
} SavedFile;

/* for_worker adds what has been logged, which a new daemon logs afresh. */
json_object *saved_state_pack(const Subject *subject, bool for_worker);
/* Into a new subject. Fields and keys that this version does not know are left out. */
void saved_state_unpack(Subject *subject, json_object *state);

/* port is NULL for the host. */
NEVER_NULL char *saved_state_path(const Port *port, SavedFile file);
void saved_state_load(Subject *subject, SavedFile file);
bool saved_state_is_current(const Subject *subject);
int saved_state_save(Subject *subject, SavedFile file);
/* Gives the inventory the managed PFs that are gone, and the names that a driver restart hides just now. */
void saved_state_restore_ports(Inventory *inventory);

/* The port's values before this boot's first write of each, in have. Keys that were never written are not
 * among them. Takes no privilege. */
void saved_state_read_originals(Port *port, Settings *ret);
