/* Asking systemd about a unit, over D-Bus. */
#pragma once

#include <systemd/sd-bus.h>

#include "roced/base/clock.h"
#include "roced/base/text.h"
#include "roced/host/service.h"

#define SYSTEMD_TIMEOUT (15 * USEC_PER_SEC)

/* Does not wait. -EOPNOTSUPP if systemd does not run here. */
int systemd_connect(sd_bus **ret);
void systemd_disconnect(sd_bus **bus);

/* unit is a full name, or SERVICE_DEFAULTS. */
int systemd_query_new(sd_bus *bus, const char *unit, sd_bus_message **ret);
int systemd_reply_parse(sd_bus_message *reply, Service *ret);

/* All of the above, waiting for the answer. */
int systemd_ask(const char *unit, Service *ret);
