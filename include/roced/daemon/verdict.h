/* The daemon's running verdict on the host's health. */
#pragma once

#include "roced/daemon/manager.h"

/* Looks at the link of a port that has had a pass. */
void verdict_follow_link(Manager *manager, Subject *subject, bool thorough);
/* Judges again, and tells the journal and the bus what has begun and ended. */
void verdict_update(Manager *manager);
void verdict_clear(Manager *manager, const Strv *names, uid_t caller);
/* Saves what the next daemon is to go on from. */
void verdict_stop(Manager *manager);
