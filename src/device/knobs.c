#include "roced/device/knobs.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "roced/base/file.h"
#include "roced/device/quirks.h"
#include "roced/kernel/configfs.h"

typedef struct Access {
    const KnobFolder *folder;
    const char *file;
    uint64_t number;
} Access;

static const char *file_of(const KnobFolder *folder, const char *key)
{
    for (const Knob *knob = folder->knobs; knob->key; knob++)
        if (streq(knob->key, key))
            return knob->file;
    return NULL;
}

bool knob_is_known(const Port *port, const char *key)
{
    for (const KnobFolder *folder = quirks_for(port)->knobs; folder && folder->knobs; folder++)
        if (file_of(folder, key))
            return true;
    return false;
}

/* A folder that an ordinary user may not look for counts as there, so that the read says why it failed. */
static const KnobFolder *find_folder(const Port *port)
{
    for (const KnobFolder *folder = quirks_for(port)->knobs; folder && folder->knobs; folder++) {
        bool exists = folder->subsystem ? path_exists(AT_FDCWD, CONFIGFS_DIR "/%s", folder->subsystem)
                                        : path_exists(AT_FDCWD, DEBUGFS_DIR "/%s/%s/%s", folder->debugfs,
                                                      port->pci, folder->path);
        if (exists || errno == EACCES)
            return folder;
    }
    return NULL;
}

bool knob_needs_commit(const Port *port)
{
    const KnobFolder *folder = find_folder(port);
    return folder && folder->commit;
}

static int read_file(const char *directory, void *userdata)
{
    Access *access = userdata;
    return attr_read_number(AT_FDCWD, &access->number, "%s/%s/%s", directory, access->folder->path,
                            access->file);
}

/* bnxt_re makes files read-only that it means to be written. Their owner needs no capability to change that.
 */
static int store(const char *directory, const KnobFolder *folder, const char *file, uint64_t number)
{
    AUTO_FREE char *path = xasprintf("%s/%s/%s", directory, folder->path, file),
                   *text = xasprintf(folder->hexadecimal ? "%#" PRIx64 "\n" : "%" PRIu64 "\n", number);
    struct stat status;
    int r = attr_write(AT_FDCWD, text, "%s", path);
    if (r != -EACCES || !folder->debugfs || stat(path, &status) < 0 ||
        chmod(path, (status.st_mode & ALLPERMS) | S_IWUSR) < 0)
        return r;
    r = attr_write(AT_FDCWD, text, "%s", path);
    (void)chmod(path, status.st_mode & ALLPERMS);
    return r;
}

static int write_file(const char *directory, void *userdata)
{
    const Access *access = userdata;
    const KnobFolder *folder = access->folder;
    Access old = *access;

    /* Two keys can share a file. */
    int r = read_file(directory, &old);
    if (r >= 0 && old.number != access->number)
        r = store(directory, folder, access->file, access->number);
    if (r < 0 || !folder->commit)
        return r;

    r = store(directory, folder, folder->commit, 1);
    /* What the card has refused must not read back. */
    if (r < 0 && old.number != access->number)
        (void)store(directory, folder, access->file, old.number);
    return r;
}

static int with_folder(const Port *port, const char *key, int (*access_file)(const char *, void *),
                       Access *access)
{
    if (port->rdma.count == 0)
        return -ENOENT;
    access->folder = port->rdma.items[0].pci[0] ? find_folder(port) : NULL;
    access->file = access->folder ? file_of(access->folder, key) : NULL;
    if (!access->file)
        return -EOPNOTSUPP;
    if (access->folder->subsystem)
        return configfs_with_directory(access->folder->subsystem, port->rdma.items[0].device, access_file,
                                       access);

    AUTO_FREE char *directory = xasprintf(DEBUGFS_DIR "/%s/%s", access->folder->debugfs, port->pci);
    return access_file(directory, access);
}

int knob_read(const Port *port, const char *key, uint64_t *ret)
{
    Access access = {0};
    int r = with_folder(port, key, read_file, &access);
    *ret = access.number;
    return r;
}

int knob_write(const Port *port, const char *key, uint64_t number)
{
    return with_folder(port, key, write_file, &(Access){.number = number});
}
