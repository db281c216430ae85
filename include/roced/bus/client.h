/* Calling the daemon. */
#pragma once

#include "roced/base/json.h"
#include "roced/bus/names.h"
#include "roced/settings/target.h"

/* Root uses the private socket, which works before the system bus does. -ESRCH if no daemon runs. */
int client_connect(sd_bus **ret);

/* A call of the manager's method. Unless ports is NULL, they are its first argument. */
int client_message_new(sd_bus *bus, const char *method, const Strv *ports, sd_bus_message **ret);
/* ret is for a method that answers with JSON, else NULL. */
int client_call(sd_bus_message *call, sd_bus_error *error, json_object **ret);
/* The same, and calls watch now and then while the answer is outstanding. */
int client_call_and_watch(sd_bus_message *call, void (*watch)(sd_bus *bus, usec_t since), sd_bus_error *error,
                          json_object **ret);

/* A PrivilegedReader that asks the daemon. */
int client_read_setting(const Port *port, const Setting *setting, Value *ret);
/* Has a running daemon read the ports again, their slow settings too. Does nothing without one. */
void client_recheck(const Strv *ports);
