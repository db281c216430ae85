/* Writing a .tar.gz that only its owner can read, and that appears whole or not at all. */
#pragma once

#include "roced/base/text.h"

typedef struct Tarball Tarball;

/* Why libarchive cannot be used, or NULL. tarball_open() then gives -ELIBACC. */
const char *tarball_unavailable(void);

/* Its members lie in folder. -EEXIST if path is something other than a regular file. */
int tarball_open(const char *path, const char *folder, Tarball **ret);
/* Discards it, unless it was committed. */
Tarball *tarball_free(Tarball *tarball);
DEFINE_CLEANUP(Tarball *, tarball_free)
#define AUTO_TARBALL CLEANUP(tarball_freep) Tarball

/* The first error is kept for tarball_commit(). */
void tarball_add(Tarball *tarball, const char *name, const void *bytes, size_t size);
int tarball_commit(Tarball *tarball);
