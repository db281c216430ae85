/* Whether root alone decides what a path leads to. */
#pragma once

#include "roced/config/diagnostic.h"

/* Follows the path as the kernel does, and reports the first folder, link or file that another user could
 * change. What is missing passes, since reading it will say so. */
bool ownership_check(const char *path, Reporter *reporter);
