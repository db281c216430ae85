/* The system bus, which may start late, restart or stall, and root's private socket. Nothing here blocks. */
#pragma once

#include "roced/daemon/manager.h"

int connections_start(Manager *manager);
void connections_done(Manager *manager);
/* Calls send for each connection that is up and is being read. */
void connections_broadcast(Manager *manager, void (*send)(sd_bus *bus, const void *what), const void *what);
