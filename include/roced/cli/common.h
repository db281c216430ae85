/* Steps that many verbs share. Each logs its own error and returns an exit status. */
#pragma once

#include "roced/cli/verb.h"
#include "roced/device/inventory.h"

typedef VEC(Port *) PortList;

static inline void port_list_done(PortList *list)
{
    VEC_FREE(list);
}
#define AUTO_PORT_LIST CLEANUP(port_list_done) PortList

/* Prints errors and warnings to standard error. */
int cli_load_config(const Invocation *invocation, Config **ret);
/* Scans the host and picks the named ports, sorted by name; with no names, the RDMA-capable ones. */
int cli_select_ports(const Strv *names, Inventory *inventory, PortList *ret);
/* Asks on the terminal. Without one, refuses and points to --yes. */
PRINTF_LIKE(1, 2) bool cli_confirm(const char *format, ...);
