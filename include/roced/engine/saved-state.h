/* What outlives the daemon until the next boot: one JSON file a subject in the runtime directory, with
 * its back-offs, its counters and the values that it had before the first write. */
#pragma once

#include "roced/device/inventory.h"
#include "roced/engine/subject.h"

json_object *memory_pack(const Subject *subject);
/* Fields and keys that this version does not know are left out. */
void memory_unpack(Subject *subject, json_object *memory);

void memory_load(Subject *subject);
int memory_save(Subject *subject);
/* Gives the inventory the names that a driver restart hides just now, and the managed PFs that are gone. */
void memory_restore_ports(Inventory *inventory);

/* The port's values before this boot's first write of each, in have. Keys that were never written are not
 * among them. port is NULL for the host. Takes no privilege. */
void memory_read_originals(Port *port, Settings *ret);
