/* The bonds, VLANs and RDMA names that each port had. At boot the ports are set before these exist, and a
 * rule may match or exclude by them, so they are kept across boots. */
#pragma once

#include "roced/base/json.h"
#include "roced/device/inventory.h"

typedef struct KnownNames {
    json_object *ports; /* by ID */
    char *boot;
    bool unsaved;
    int last_error;
} KnownNames;

/* Takes no privilege. */
void known_names_load(KnownNames *ret);
void known_names_done(KnownNames *known);
/* Gives a port that this process has not seen before what it had. */
void known_names_recall(const KnownNames *known, Inventory *inventory, Port *port);
void known_names_note(KnownNames *known, const Port *port);
/* Does nothing unless something has changed, or the last try failed. */
void known_names_save(KnownNames *known);
