/* The D-Bus API's names; org.roced.Agent1(5) describes it. */
#pragma once

#include "roced/base/compat.h"

#define BUS_NAME "org.roced.Agent1"
#define BUS_PATH "/org/roced/Agent1"
#define BUS_PORT_PATH BUS_PATH "/port"
#define BUS_MANAGER BUS_NAME ".Manager"
#define BUS_PORT BUS_NAME ".Port"

#define BUS_ERROR_BAD_CONFIG BUS_NAME ".Error.BadConfig"
#define BUS_ERROR_NO_SUCH_PORT BUS_NAME ".Error.NoSuchPort"
#define BUS_ERROR_HELD BUS_NAME ".Error.AllPortsHeld"

#define AUTO_BUS CLEANUP(sd_bus_flush_close_unrefp) sd_bus
#define AUTO_BUS_MESSAGE CLEANUP(sd_bus_message_unrefp) sd_bus_message
#define AUTO_BUS_ERROR CLEANUP(sd_bus_error_free) sd_bus_error
