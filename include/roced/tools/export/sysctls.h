/* Of the host's thousands of sysctls, those that RoCE and tuning scripts set. */
#pragma once

#include "roced/settings/setting.h"

/* Adds to state, as due, those to which the next boot would give another value. */
void sysctls_find_changed(const char *root, const Strv *interfaces, Settings *state);
