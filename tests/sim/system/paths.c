/* The system calls on names and directories. */
#include "system/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "oracle/fact.h"

typedef struct Listing {
    int fd;
    const Node *next;
    struct dirent entry;
} Listing;

static Node *start_of(int dir_fd)
{
    const Descriptor *descriptor = fake_descriptor(dir_fd);
    return descriptor ? descriptor->node : NULL;
}

int fake_look_up(int dir_fd, const char *path, bool follow, Node **ret)
{
    return task_is_dead() ? -EIO : vfs_resolve(start_of(dir_fd), path, follow, ret);
}

static bool is_read_only(const Node *node)
{
    return node->read_only || (node->parent != node && is_read_only(node->parent));
}

int fake_create(int dir_fd, const char *path, mode_t mode, Node **ret)
{
    Node *directory = NULL;
    const char *name = NULL;
    int r = task_is_dead() ? -EIO : vfs_resolve_parent(start_of(dir_fd), path, &directory, &name);
    if (r < 0)
        return r;
    if (vfs_child(directory, name))
        return -EEXIST;
    if (directory->attribute)
        return directory->attribute->store(directory, name);
    if (S_ISREG(mode) && is_read_only(directory)) {
        oracle_observe(&(Fact){FACT_FILE_REFUSED, .text = path});
        return -ENOSPC;
    }
    *ret = vfs_add(directory, name, mode);
    return 0;
}

static int describe_node(int r, const Node *node, struct stat *ret)
{
    if (r >= 0)
        *ret = (struct stat){.st_mode = node->mode,
                             .st_uid = node->uid,
                             .st_ino = node->inode,
                             .st_size = (off_t)node->size,
                             .st_ctim.tv_sec = (time_t)(node->written_at / SECOND),
                             .st_nlink = 1};
    return fake_result(r);
}

WRAP(int, fstatat, int dir_fd, const char *path, struct stat *ret, int flags)
{
    Node *node = NULL;
    int r = fake_look_up(dir_fd, path, !(flags & AT_SYMLINK_NOFOLLOW), &node);
    return describe_node(r, node, ret);
}

WRAP(int, stat, const char *path, struct stat *ret)
{
    return __wrap_fstatat(AT_FDCWD, path, ret, 0);
}

WRAP(int, lstat, const char *path, struct stat *ret)
{
    return __wrap_fstatat(AT_FDCWD, path, ret, AT_SYMLINK_NOFOLLOW);
}

WRAP(int, fstat, int fd, struct stat *ret)
{
    static const Node journal_stream = {.mode = S_IFSOCK};
    const Node *node = fd == STDERR_FILENO ? &journal_stream : start_of(fd);
    return describe_node(node ? 0 : -EBADF, node, ret);
}

WRAP(int, faccessat, int dir_fd, const char *path, IGNORED int mode, IGNORED int flags)
{
    Node *node = NULL;
    return fake_result(fake_look_up(dir_fd, path, true, &node));
}

WRAP(int, access, const char *path, int mode)
{
    return __wrap_faccessat(AT_FDCWD, path, mode, 0);
}

WRAP(ssize_t, readlinkat, int dir_fd, const char *path, char *buffer, size_t size)
{
    Node *node = NULL;
    int r = fake_look_up(dir_fd, path, false, &node);
    if (r < 0 || !S_ISLNK(node->mode))
        return fake_result(r < 0 ? r : -EINVAL);
    size_t n = node->size < size ? node->size : size;
    memcpy(buffer, node->data, n);
    return (ssize_t)n;
}

WRAP(ssize_t, readlink, const char *path, char *buffer, size_t size)
{
    return __wrap_readlinkat(AT_FDCWD, path, buffer, size);
}

WRAP(char *, realpath, const char *path, char *resolved)
{
    Node *node = NULL;
    if (fake_result(fake_look_up(AT_FDCWD, path, true, &node)) < 0)
        return NULL;
    if (!resolved)
        resolved = sim_need(malloc(PATH_MAX));
    vfs_path(node, resolved, PATH_MAX);
    return resolved;
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    Node *node = NULL;
    return fake_result(fake_create(AT_FDCWD, path, S_IFDIR | mode, &node));
}

WRAP(int, symlink, const char *target, const char *path)
{
    Node *node = NULL;
    int r = fake_create(AT_FDCWD, path, S_IFLNK | 0777, &node);
    if (node)
        vfs_write(node, 0, target, strlen(target));
    return fake_result(r);
}

WRAP(int, unlink, const char *path)
{
    Node *node = NULL;
    int r = fake_look_up(AT_FDCWD, path, false, &node);
    if (r < 0)
        return fake_result(r);
    vfs_remove(node);
    if (S_ISREG(node->mode))
        oracle_observe(&(Fact){FACT_FILE, .text = path, .content = ""});
    return 0;
}

WRAP(int, rmdir, const char *path)
{
    return __wrap_unlink(path);
}

unsigned fake_saves;

WRAP(int, rename, const char *from, const char *to)
{
    Node *node = NULL, *directory = NULL;
    const char *name = NULL;
    int r = fake_look_up(AT_FDCWD, from, false, &node);
    if (r >= 0)
        r = vfs_resolve_parent(NULL, to, &directory, &name);
    if (r < 0)
        return fake_result(r);

    vfs_move(node, directory, name);
    fake_saves += same(directory->name, "memory");
    oracle_observe(&(Fact){FACT_FILE, .text = to, .content = node->data ? node->data : ""});
    task_had_effect();
    return 0;
}

WRAP(int, chmod, IGNORED const char *path, IGNORED mode_t mode)
{
    return 0;
}

WRAP(DIR *, fdopendir, int fd)
{
    const Node *directory = sim_need(start_of(fd));
    if (same(directory->name, "roce") && same(directory->parent->name, "etc"))
        oracle_observe(&(Fact){FACT_FILES_READ});

    Listing *listing = sim_need(malloc(sizeof(*listing)));
    listing->fd = fd;
    listing->next = directory->children;
    return (DIR *)listing;
}

WRAP(struct dirent *, readdir, DIR *directory)
{
    Listing *listing = (Listing *)directory;
    if (!listing->next)
        return NULL;
    memcpy(listing->entry.d_name, listing->next->name, sizeof(listing->next->name));
    listing->entry.d_type = IFTODT(listing->next->mode);
    listing->next = listing->next->sibling;
    return &listing->entry;
}

WRAP(int, closedir, DIR *directory)
{
    fake_close(fake_descriptor(((Listing *)directory)->fd));
    free(directory);
    return 0;
}

WRAP(int, glob, IGNORED const char *pattern, IGNORED int flags, IGNORED void *on_error, IGNORED glob_t *ret)
{
    return GLOB_NOMATCH;
}
