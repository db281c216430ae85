/* Points in real time, as people write and read them. */
#pragma once

#include "roced/base/clock.h"

/* journalctl's forms: "2026-12-25 02:10", "02:10:30", "yesterday", "-2h", "10min ago", "@1798164600", and
 * RFC 3339. The time is local, unless "UTC", "Z" or an offset follows. */
int moment_parse(const char *string, usec_t now, usec_t *ret);
/* In local time: "02:10:31", with the date before it unless the reader is thinking of a moment nearby. */
NEVER_NULL char *moment_format(usec_t moment, usec_t near);
/* "Fri 2026-12-25 CET" */
NEVER_NULL char *moment_format_day(usec_t moment);
