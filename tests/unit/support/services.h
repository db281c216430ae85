/* A stand-in for systemd, behind service_read(). */
#pragma once

#include "roced/host/service.h"

/* No unit is installed, and the default limit on locked memory is 8 MiB. */
void services_reset(void);
void services_set(const char *unit, Service state);
/* Every read fails, until the next reset. */
void services_fail(int error);
