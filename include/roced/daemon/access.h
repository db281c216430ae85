/* Who may change anything. */
#pragma once

#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include "roced/report/refusals.h"

typedef struct Introduction {
    const sd_bus *connection;
    char *login;
} Introduction;

typedef struct Access {
    VEC(Introduction) introductions;
    char *login; /* the person behind the last call that root made, or NULL */
    Refusals refusals;
    sd_event_source *period;
} Access;

/* Sets *ret to the caller. Unless that is root, it records the refusal and fails with error. */
int access_require_root(Access *access, sd_bus_message *call, uid_t *ret, sd_bus_error *error);
/* Only root can reach a private connection, so it is believed. A NULL login forgets the connection. */
void access_introduce(Access *access, const sd_bus *connection, const char *login);
void access_done(Access *access);
