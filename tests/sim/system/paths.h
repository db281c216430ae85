/* Paths as a process of the product sees them. */
#pragma once

#include "system/system.h"

int fake_look_up(int dir_fd, const char *path, bool follow, Node **ret);
int fake_create(int dir_fd, const char *path, mode_t mode, Node **ret);
