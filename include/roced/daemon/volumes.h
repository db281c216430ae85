/* A ConfigMap volume is reloaded when the kubelet swaps it. Other folders wait to be told, since whoever
 * edits them may not have finished. */
#pragma once

#include "roced/daemon/manager.h"

int volumes_start(Manager *manager);
