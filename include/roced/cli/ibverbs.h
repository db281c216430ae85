/* Questions for libibverbs. A device is open only for the length of one. */
#pragma once

#include "roced/device/gid.h"

/* Why libibverbs cannot be used, or NULL. The others then give -ELIBACC. */
const char *verbs_unavailable(void);

/* The table as applications see it. -ENODEV if libibverbs does not list the device. */
int verbs_read_gids(const RdmaPort *port, GidTable *ret);
/* 0 if a raw Ethernet queue pair can be made; -EPERM without CAP_NET_RAW; -EOPNOTSUPP if the device has none.
 */
int verbs_try_raw_ethernet(const RdmaPort *port);
