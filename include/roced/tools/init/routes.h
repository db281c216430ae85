/* The host's default route. */
#pragma once

#include "roced/base/sysroot.h"

/* The interface of the default route with the lowest metric, for IPv4 or else IPv6. NULL if there is none. */
char *default_route_interface(const char *root);
