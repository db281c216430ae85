/* Time, in microseconds. */
#pragma once

#include "roced/base/alloc.h"

typedef uint64_t usec_t;

#define USEC_PER_MSEC UINT64_C(1000)
#define USEC_PER_SEC UINT64_C(1000000)
#define USEC_PER_MINUTE (60 * USEC_PER_SEC)
#define USEC_PER_HOUR (60 * USEC_PER_MINUTE)
#define USEC_NEVER UINT64_MAX

usec_t now_monotonic(void);
usec_t now_realtime(void);

/* "30s", "100ms", "1h 30min", "1.5h", "2d". A bare number counts in default_unit. */
int duration_parse(const char *string, usec_t default_unit, usec_t *ret);
/* In the largest unit that divides it: "90s", "2min". */
NEVER_NULL char *duration_format(usec_t duration);
