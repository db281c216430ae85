/* The CPUs that serve a PCI function's queue interrupts. */
#pragma once

#include "roced/kernel/cpu.h"

/* These give -EOPNOTSUPP for a function without MSI, and -ENOENT while its driver has requested none. */

/* Every CPU on which one of them may run. */
int irqs_get_cpus(const char *root, const char *address, CpuSet *ret);
/* 1 if one of them is neither where its driver asked for it nor where the kernel puts a new one; else 0. */
int irqs_were_moved(const char *root, const char *address);
/* Pins each that may run outside cpus to the least used of them, and leaves the others alone. */
int irqs_confine(const char *root, const char *address, const CpuSet *cpus);
