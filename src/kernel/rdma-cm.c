#include "roced/kernel/rdma-cm.h"

#include "roced/base/file.h"

#define MODE_V1 "IB/RoCE v1"
#define MODE_V2 "RoCE v2"

typedef struct Access {
    unsigned port;
    RdmaCmDefaults defaults;
} Access;

static int get(const char *directory, void *userdata)
{
    Access *access = userdata;
    uint64_t tos = 0;
    AUTO_FREE char *mode = NULL;
    int r = attr_read_number(AT_FDCWD, &tos, "%s/ports/%u/default_roce_tos", directory, access->port);
    if (r >= 0)
        r = attr_read(AT_FDCWD, &mode, "%s/ports/%u/default_roce_mode", directory, access->port);
    if (r >= 0)
        access->defaults =
            (RdmaCmDefaults){.tos = (uint8_t)tos, .roce_version = streq(mode, MODE_V2) ? 2 : 1};
    return r;
}

static int set(const char *directory, void *userdata)
{
    const Access *access = userdata;
    const RdmaCmDefaults *defaults = &access->defaults;
    int r = 0;
    if (defaults->tos != RDMA_CM_KEEP)
        r = attr_write_number(AT_FDCWD, (uint64_t)defaults->tos, "%s/ports/%u/default_roce_tos", directory,
                              access->port);
    if (r >= 0 && defaults->roce_version != RDMA_CM_KEEP)
        r = attr_write(AT_FDCWD, defaults->roce_version == 2 ? MODE_V2 : MODE_V1,
                       "%s/ports/%u/default_roce_mode", directory, access->port);
    return r;
}

int rdma_cm_get(const char *device, unsigned port, RdmaCmDefaults *ret)
{
    Access access = {port};
    int r = configfs_with_directory(CONFIGFS_RDMA_CM, device, get, &access);
    *ret = access.defaults;
    return r;
}

int rdma_cm_set(const char *device, unsigned port, const RdmaCmDefaults *defaults)
{
    return configfs_with_directory(CONFIGFS_RDMA_CM, device, set, &(Access){port, *defaults});
}
