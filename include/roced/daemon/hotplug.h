/* udev's events. A new interface is left alone until udev has finished with it, renames included, because
 * dcbnl addresses it by name. */
#pragma once

#include "roced/daemon/manager.h"

int hotplug_start(Manager *manager);
void hotplug_done(Manager *manager);
bool hotplug_is_idle(const Manager *manager);
