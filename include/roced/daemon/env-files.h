/* The applications' variables: one file for all managed ports, and one for each rule. */
#pragma once

#include "roced/daemon/manager.h"

/* Writes the files that would change, and removes those of rules that are gone. */
void env_files_write(Manager *manager, Port *const *ports, size_t count);
void env_files_done(Manager *manager);
