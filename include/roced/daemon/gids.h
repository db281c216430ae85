/* Each port's best GID, for the journal and the applications' variables. */
#pragma once

#include "roced/daemon/manager.h"

/* The port's addresses have changed. */
void gids_expect_change(Subject *subject);
/* After a pass: expects a change if anything else has changed that GIDs depend on. */
void gids_follow(const Manager *manager, Subject *subject);
/* With the RoCE version that is declared. */
int gids_read_origin(const Subject *subject, const Strv *named, Origin *ret);
void gids_check(Manager *manager, Subject *subject);
