/* The interfaces between one that has an address and its port: VLANs, bonds, bridges and macvlans. */
#pragma once

#include <net/if.h>

#include "roced/base/sysroot.h"

typedef struct Stack {
    unsigned mtu;                /* the smallest on the way */
    char narrowest[IF_NAMESIZE]; /* the lowest interface that has it */
    bool tagged;
} Stack;

/* From sysfs. False unless upper is lower, or lies on top of it. */
bool stack_read(const char *root, const char *upper, const char *lower, Stack *ret);
