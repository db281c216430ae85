/* Who may change anything. */
#pragma once

#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include "roced/report/refusals.h"

typedef struct Access {
    Refusals refusals;
    sd_event_source *period;
} Access;

/* Sets *ret to the caller. Unless that is root, it records the refusal and fails with error. */
int access_require_root(Access *access, sd_bus_message *call, uid_t *ret, sd_bus_error *error);
void access_done(Access *access);
