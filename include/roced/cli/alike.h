/* Telling once what holds for several ports. */
#pragma once

#include "roced/base/text.h"

/* "ens[1-4]f[0-1]np*" for eight names, and "eth0, eth1" for up to two. Brackets hold numbers, as in Slurm's
 * host lists. Exactly the given names are covered. */
NEVER_NULL char *names_fold(const Strv *names);

/* The ports of which the same is to be said. */
typedef struct Likeness {
    char *text;
    void *first; /* what was added with the first of them; not owned */
    Strv names;
} Likeness;

/* In the order of their first mention. */
typedef VEC(Likeness) Alike;

void alike_done(Alike *alike);
#define AUTO_ALIKE CLEANUP(alike_done) Alike

/* An empty name is not listed. The result is valid until the next call. */
PRINTF_LIKE(4, 5) Likeness *alike_add(Alike *alike, const char *name, void *item, const char *format, ...);
