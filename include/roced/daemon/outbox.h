/* Each event wakes the journal and the bus. While ports are waiting to be set, that waits a moment. */
#pragma once

#include "roced/daemon/manager.h"

void outbox_add(Manager *manager, const Event *event);
void outbox_flush(Manager *manager);
/* Flushes if an event is about this port, which is NULL for the host. */
void outbox_flush_for(Manager *manager, const char *port);
/* Flushes, unless more ports are waiting and the oldest event is still young. */
void outbox_tend(Manager *manager, bool ports_waiting);
