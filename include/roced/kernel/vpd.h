/* A PCI card's Vital Product Data. */
#pragma once

#include "roced/base/macros.h"

/* What the card does not give is empty. */
typedef struct Vpd {
    char name[256];
    char part[256];
    char serial[256];
} Vpd;

/* Takes what lies whole within size bytes. -EBADMSG if they do not begin like VPD. */
int vpd_parse(const uint8_t *bytes, size_t size, Vpd *ret);
/* Needs root. A VF gives its PF's. */
int vpd_read(const char *root, const char *address, Vpd *ret);
