/* org.roced.Agent1.Manager. */
#pragma once

#include "roced/daemon/manager.h"

int bus_manager_register(Manager *manager, sd_bus *bus);
void bus_manager_announce(Manager *manager, const Event *event);
void bus_manager_announce_health(Manager *manager, json_object *description, bool new_verdict);
void bus_manager_publish(Manager *manager);
