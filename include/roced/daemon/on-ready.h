/* Starting a port's on-ready unit. */
#pragma once

#include "roced/daemon/manager.h"

void on_ready_start(Manager *manager, Subject *subject);
