/* The output of "rocectl counters --json", as a starting point for later. */
#pragma once

#include "roced/base/json.h"
#include "roced/device/inventory.h"

/* Says of which host, boot and moment it is. */
void snapshot_stamp(json_object *snapshot);
/* "-" is standard input. Refuses one that cannot be compared with this host now, and logs why. */
int snapshot_read(const char *path, json_object **ret);

usec_t snapshot_age(json_object *snapshot);
/* NULL if it has none of the port. */
json_object *snapshot_find_port(json_object *snapshot, const Port *port);
/* The names of its ports that the host no longer has. */
Strv snapshot_gone_ports(json_object *snapshot, const Inventory *inventory);
