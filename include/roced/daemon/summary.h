/* What sums the host up: its state on the bus, the unit's status, the env file, health and the metrics. */
#pragma once

#include "roced/daemon/manager.h"

void summary_publish(Manager *manager);
void summary_send_status(Manager *manager);
/* USEC_NEVER while nothing has changed. */
usec_t summary_due_at(const Manager *manager);
