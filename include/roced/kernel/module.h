/* Loaded kernel modules. In a name, - and _ are the same. */
#pragma once

#include "roced/base/sysroot.h"

/* The name as the kernel spells it. */
NEVER_NULL char *module_name(const char *name);
/* One that is built into the kernel counts. */
bool module_is_loaded(const char *root, const char *name);
/* A file of /sys/module/NAME: "version", "parameters/debug". */
int module_attribute(const char *root, const char *name, const char *attribute, char **ret);
/* As uname -r gives it. */
/* See version_satisfies(). False if the release cannot be read. */
bool kernel_satisfies(const char *root, const char *conditions);
int kernel_release(const char *root, char **ret);
