/* org.roced.Agent1.Port: one object for each managed port, named by its PCI address and port number. */
#pragma once

#include "roced/daemon/manager.h"

int bus_port_register(Manager *manager, sd_bus *bus);
/* Tells the bus what has changed about the subject's object. */
void bus_port_publish(Manager *manager, Subject *subject);
/* Takes its object away. */
void bus_port_withdraw(Manager *manager, Subject *subject);
