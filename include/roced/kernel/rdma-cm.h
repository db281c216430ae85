/* rdma_cm's defaults, through configfs.
 *
 * A directory there pins the rdma_cm module, which breaks a driver restart. So each call makes the
 * directory and removes it again, and leaves a marker meanwhile for rdma_cm_clean_up(). */
#pragma once

#include "roced/base/macros.h"

#define RDMA_CM_KEEP (-1)

typedef struct RdmaCmDefaults {
    int tos;
    int roce_version;
} RdmaCmDefaults;

/* -ENOENT while rdma_cm is not loaded, -ENODEV for an unknown device. */
int rdma_cm_get(const char *device, unsigned port, RdmaCmDefaults *ret);
/* Fields that are RDMA_CM_KEEP are not written. */
int rdma_cm_set(const char *device, unsigned port, const RdmaCmDefaults *defaults);
/* Removes the directories of processes that were killed in the middle of a call. */
void rdma_cm_clean_up(void);
