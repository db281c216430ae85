/* Sets of CPUs, and their frequency governors. */
#pragma once

#include "roced/base/sysroot.h"

#define CPUS_MAX 8192

typedef struct CpuSet {
    uint64_t words[CPUS_MAX / 64];
} CpuSet;

bool cpu_set_has(const CpuSet *set, unsigned cpu);
bool cpu_set_is_empty(const CpuSet *set);
bool cpu_set_equal(const CpuSet *a, const CpuSet *b);
bool cpu_set_within(const CpuSet *set, const CpuSet *outer);
void cpu_set_unite(CpuSet *set, const CpuSet *other);
void cpu_set_intersect(CpuSet *set, const CpuSet *other);

/* The kernel's list format: "0-7,16". */
int cpu_set_parse(const char *list, CpuSet *ret);
/* Its mask format: "00000001,000000ff". */
int cpu_set_parse_mask(const char *mask, CpuSet *ret);
NEVER_NULL char *cpu_set_format(const CpuSet *set);

int cpus_online(const char *root, CpuSet *ret);
/* Those of a PCI function's NUMA node. */
int cpus_local(const char *root, const char *address, CpuSet *ret);

/* Each governor that an online CPU uses, once. -EOPNOTSUPP on a host without frequency scaling. */
int cpu_governors_in_use(const char *root, Strv *ret);
/* The one that CPUs start with. Kernels before 5.9 do not tell. */
int cpu_governor_default(const char *root, char **ret);
int cpu_governors_available(const char *root, char **ret);
/* Writes only where it differs. */
int cpu_set_governor(const char *root, const char *governor);
