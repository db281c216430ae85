/* What hold and release share. */
#pragma once

#include "roced/cli/description.h"

/* An engine that manages nothing, to change holds with while no daemon runs. Returns an exit status. */
int holding_start_engine(const Strv *names, Engine *engine);
/* Prints the holds in a description, or with --json all of it. */
void holding_print(const Invocation *invocation, json_object *description);
