/* Reading a host's files below a root directory. Modules that only look at files take one as `root`. */
#pragma once

#include "roced/base/file.h"

/* The root of the running host. */
#define HOST_ROOT ""

/* Appends the full paths that match a shell pattern below root, sorted. Braces are expanded. */
PRINTF_LIKE(3, 4) void sysroot_glob(const char *root, Strv *paths, const char *pattern, ...);
/* The lines of a file that are not empty. */
PRINTF_LIKE(2, 3) int lines_read(Strv *ret, const char *path, ...);
