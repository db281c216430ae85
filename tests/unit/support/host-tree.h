/* The files of a host, made up below a scratch directory. */
#pragma once

#include "test.h"

PRINTF_LIKE(3, 4) void tree_write(const char *root, const char *content, const char *path, ...);
void tree_write_bytes(const char *root, const char *path, const void *bytes, size_t size);
PRINTF_LIKE(3, 4) void tree_link(const char *root, const char *target, const char *path, ...);
PRINTF_LIKE(2, 3) void tree_remove(const char *root, const char *path, ...);

/* chain is the addresses from the root port down to the function, joined by slashes. */
void tree_add_pci(const char *root, const char *chain, const char *vendor, const char *class);
/* which is "current" or "max". */
void tree_set_link(const char *root, const char *address, const char *which, const char *speed,
                   const char *width);

#define TREE_DEVICE_CONTROL 0x68
/* The first size bytes of a PCI Express function's configuration space, with ACS. */
void tree_set_config(const char *root, const char *address, uint16_t device_control, uint16_t acs_control,
                     size_t size);
