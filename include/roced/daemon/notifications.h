/* The kernel's notifications about links, addresses, DCB and ethtool. Each is only a reason to look. */
#pragma once

#include "roced/daemon/manager.h"

int notifications_start(Manager *manager);
void notifications_done(Manager *manager);
