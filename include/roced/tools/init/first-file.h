/* A first configuration for a host's ports. Reads nothing. */
#pragma once

#include "roced/settings/path.h"

typedef struct FoundPort {
    const Port *port;
    char board[128];    /* the same for cards of one kind */
    uint64_t rate;      /* in kbit/s; 0 without a link */
    bool default_route; /* it leads over this port, or over a bond or VLAN on it */
    bool firmware_dcbx;
    Path path;
} FoundPort;

NEVER_NULL char *first_file(const FoundPort *ports, size_t count);
