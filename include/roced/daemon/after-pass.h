/* What follows a pass, and can wait until urgent passes are done. */
#pragma once

#include "roced/daemon/manager.h"

/* Does one thing. Returns false if none was due. */
bool after_pass_step(Manager *manager);
usec_t after_pass_next_work(const Manager *manager);
