#include "roced/kernel/rdma-cm.h"

#include <signal.h>
#include <sys/stat.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/base/paths.h"

#define CONFIGFS_DIR "/sys/kernel/config/rdma_cm"
#define MARKER_PREFIX "configfs."
#define MODE_V1 "IB/RoCE v1"
#define MODE_V2 "RoCE v2"
/* Another process may remove a directory that it made while we are using it. */
#define ATTEMPTS 3

typedef struct DeviceFolder {
    char *directory;
    char *marker;
    bool made;
    sigset_t signals;
} DeviceFolder;

static int folder_open(DeviceFolder *folder, const char *device)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &folder->signals);

    folder->directory = xasprintf(CONFIGFS_DIR "/%s", device);
    folder->marker = xasprintf(RUNTIME_DIR "/" MARKER_PREFIX "%d", getpid());
    if (symlink(device, folder->marker) < 0 && errno == ENOENT && mkdir(RUNTIME_DIR, 0755) == 0 &&
        symlink(device, folder->marker) < 0)
        return -errno;

    int r = mkdir(folder->directory, 0755) < 0 ? -errno : 0;
    log_debug("mkdir %s: %s", folder->directory, log_outcome(r));
    folder->made = r == 0;
    return r == -EEXIST ? 0 : r;
}

static void remove_directory(const char *directory)
{
    int r = rmdir(directory) < 0 ? -errno : 0;
    log_debug("rmdir %s: %s", directory, log_outcome(r));
}

static void folder_close(DeviceFolder *folder)
{
    if (folder->made)
        remove_directory(folder->directory);
    unlink(folder->marker);
    free(folder->directory);
    free(folder->marker);
    sigprocmask(SIG_SETMASK, &folder->signals, NULL);
}

static int get(const char *directory, unsigned port, RdmaCmDefaults *ret)
{
    uint64_t tos = 0;
    AUTO_FREE char *mode = NULL;
    int r = attr_read_number(AT_FDCWD, &tos, "%s/ports/%u/default_roce_tos", directory, port);
    if (r >= 0)
        r = attr_read(AT_FDCWD, &mode, "%s/ports/%u/default_roce_mode", directory, port);
    if (r >= 0)
        *ret = (RdmaCmDefaults){.tos = (uint8_t)tos, .roce_version = streq(mode, MODE_V2) ? 2 : 1};
    return r;
}

static int set(const char *directory, unsigned port, RdmaCmDefaults *defaults)
{
    int r = 0;
    if (defaults->tos != RDMA_CM_KEEP)
        r = attr_write_number(AT_FDCWD, (uint64_t)defaults->tos, "%s/ports/%u/default_roce_tos", directory,
                              port);
    if (r >= 0 && defaults->roce_version != RDMA_CM_KEEP)
        r = attr_write(AT_FDCWD, defaults->roce_version == 2 ? MODE_V2 : MODE_V1,
                       "%s/ports/%u/default_roce_mode", directory, port);
    return r;
}

static int with_directory(const char *device, unsigned port, RdmaCmDefaults *defaults,
                          int (*access_files)(const char *, unsigned, RdmaCmDefaults *))
{
    for (int attempt = 1;; attempt++) {
        CLEANUP(folder_close) DeviceFolder folder = {0};
        int r = folder_open(&folder, device);
        if (r < 0)
            return r;
        r = access_files(folder.directory, port, defaults);
        if (r != -ENOENT || folder.made || attempt == ATTEMPTS)
            return r;
    }
}

int rdma_cm_get(const char *device, unsigned port, RdmaCmDefaults *ret)
{
    return with_directory(device, port, ret, get);
}

int rdma_cm_set(const char *device, unsigned port, const RdmaCmDefaults *defaults)
{
    RdmaCmDefaults copy = *defaults;
    return with_directory(device, port, &copy, set);
}

void rdma_cm_clean_up(void)
{
    AUTO_STRV names = {0};
    (void)dir_list(AT_FDCWD, &names, RUNTIME_DIR);
    VEC_FOREACH(name, &names) {
        const char *suffix = startswith(*name, MARKER_PREFIX);
        uint64_t pid = 0;
        if (!suffix || parse_number(suffix, 10, &pid) < 0)
            continue;
        if ((pid_t)pid != getpid() && (kill((pid_t)pid, 0) == 0 || errno != ESRCH))
            continue;

        AUTO_FREE char *marker = xasprintf(RUNTIME_DIR "/%s", *name), *device = NULL;
        if (link_read_name(AT_FDCWD, &device, "%s", marker) >= 0) {
            AUTO_FREE char *directory = xasprintf(CONFIGFS_DIR "/%s", device);
            remove_directory(directory);
        }
        unlink(marker);
    }
}
