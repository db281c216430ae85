/* Getting the description that status, diff and apply print: from the daemon, or from the devices. Each
 * function logs its own error and returns an exit status. */
#pragma once

#include "roced/bus/client.h"
#include "roced/cli/verb.h"
#include "roced/engine/engine.h"

/* Sets *ret to NULL if no daemon runs, which is no error. */
int cli_connect(sd_bus **ret);
/* The same, for a verb that cannot do without. instead is a sentence on what else to do. */
int cli_require_daemon(sd_bus **ret, const char *instead);
/* Says on a terminal what is being waited for, once the wait that began at since has become long. */
void description_show_progress(json_object *description, usec_t since);
/* ret may be NULL. */
int cli_call(sd_bus_message *call, json_object **ret);
/* The same, for a method that takes only ports, or with NULL nothing. */
int cli_ask(sd_bus *bus, const char *method, const Strv *names, json_object **ret);
int description_from_daemon(sd_bus *bus, const Strv *names, json_object **ret);

/* Starts engine on the named ports, which must exist. Takes over config. */
int cli_start_engine(Engine *engine, Config *config, const Strv *names);
int cli_start_engine_on_files(Engine *engine, const Invocation *invocation);
/* Reads the devices and compares them with the files. Never writes. */
int description_from_devices(const Invocation *invocation, json_object **ret);
/* The daemon's view if it runs and the files are the usual ones, else the devices'. */
int description_get(const Invocation *invocation, json_object **ret);

/* Waits to become the one writer. Either *ret_bus is a daemon's, or *ret_lock holds the lock. */
int cli_become_writer(const char *verb, sd_bus **ret_bus, int *ret_lock);

/* EXIT_FINE or EXIT_DIFFERS. */
int description_exit_status(json_object *description);
