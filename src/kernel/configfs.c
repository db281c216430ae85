#include "roced/kernel/configfs.h"

#include <signal.h>
#include <sys/stat.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/base/paths.h"

/* Then the PID, and for any subsystem but rdma_cm a dot and its name. The marker links to the device's name.
 */
#define MARKER_PREFIX "configfs."
/* Another process may remove a directory that it made while we are using it. */
#define ATTEMPTS 3

typedef struct DeviceFolder {
    char *directory;
    char *marker;
    bool made;
    sigset_t signals;
} DeviceFolder;

static int folder_open(DeviceFolder *folder, const char *subsystem, const char *device)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &folder->signals);

    folder->directory = xasprintf(CONFIGFS_DIR "/%s/%s", subsystem, device);
    folder->marker = streq(subsystem, CONFIGFS_RDMA_CM)
                         ? xasprintf(RUNTIME_DIR "/" MARKER_PREFIX "%d", getpid())
                         : xasprintf(RUNTIME_DIR "/" MARKER_PREFIX "%d.%s", getpid(), subsystem);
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

int configfs_with_directory(const char *subsystem, const char *device,
                            int (*access_files)(const char *directory, void *userdata), void *userdata)
{
    for (int attempt = 1;; attempt++) {
        CLEANUP(folder_close) DeviceFolder folder = {0};
        int r = folder_open(&folder, subsystem, device);
        if (r < 0)
            return r;
        r = access_files(folder.directory, userdata);
        if (r != -ENOENT || folder.made || attempt == ATTEMPTS)
            return r;
    }
}

void configfs_clean_up(void)
{
    AUTO_STRV names = {0};
    (void)dir_list(AT_FDCWD, &names, RUNTIME_DIR);
    VEC_FOREACH(name, &names) {
        AUTO_STRV parts = strv_split(strempty(startswith(*name, MARKER_PREFIX)), ".");
        uint64_t pid = 0;
        if (parts.count == 0 || parse_number(parts.items[0], 10, &pid) < 0)
            continue;
        if ((pid_t)pid != getpid() && (kill((pid_t)pid, 0) == 0 || errno != ESRCH))
            continue;

        AUTO_FREE char *marker = xasprintf(RUNTIME_DIR "/%s", *name), *device = NULL;
        if (link_read_name(AT_FDCWD, &device, "%s", marker) >= 0) {
            AUTO_FREE char *directory =
                xasprintf(CONFIGFS_DIR "/%s/%s", parts.count > 1 ? parts.items[1] : CONFIGFS_RDMA_CM, device);
            remove_directory(directory);
        }
        unlink(marker);
    }
}
