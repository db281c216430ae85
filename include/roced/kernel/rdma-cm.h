/* rdma_cm's defaults, through configfs. */
#pragma once

#include "roced/kernel/configfs.h"

#define RDMA_CM_KEEP (-1)

typedef struct RdmaCmDefaults {
    int tos;
    int roce_version;
} RdmaCmDefaults;

/* -ENOENT while rdma_cm is not loaded, -ENODEV for an unknown device. */
int rdma_cm_get(const char *device, unsigned port, RdmaCmDefaults *ret);
/* Fields that are RDMA_CM_KEEP are not written. */
int rdma_cm_set(const char *device, unsigned port, const RdmaCmDefaults *defaults);
