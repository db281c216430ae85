/* The system calls on open files. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/paths.h"
#include "world/world.h"

static int open_node(int dir_fd, const char *path, int flags, mode_t mode, Node **ret)
{
    int r = fake_look_up(dir_fd, path, !(flags & O_NOFOLLOW), ret);
    if (r == -ENOENT && flags & O_CREAT)
        return fake_create(dir_fd, path, S_IFREG | mode, ret);
    if (r < 0)
        return r;
    if (flags & O_EXCL)
        return -EEXIST;
    if (flags & O_DIRECTORY && !S_ISDIR((*ret)->mode))
        return -ENOTDIR;
    if (S_ISLNK((*ret)->mode) && !(flags & O_PATH))
        return -ELOOP;
    if (flags & O_TRUNC && !(*ret)->attribute)
        vfs_write(*ret, 0, "", 0);
    return 0;
}

static int open_file(int dir_fd, const char *path, int flags, mode_t mode)
{
    Node *node = NULL;
    int r = open_node(dir_fd, path, flags, mode, &node);
    if (r < 0)
        return fake_result(r);

    Descriptor *descriptor = NULL;
    int fd = fake_open(CHANNEL_FILE, &descriptor);
    descriptor->node = node;
    descriptor->flags = flags;
    return fd;
}

#define MODE_AFTER(flags)                                              \
    ({                                                                 \
        va_list arguments;                                             \
        va_start(arguments, flags);                                    \
        mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0; \
        va_end(arguments);                                             \
        mode;                                                          \
    })

WRAP(int, open, const char *path, int flags, ...)
{
    return open_file(AT_FDCWD, path, flags, MODE_AFTER(flags));
}

WRAP(int, __open_2, const char *path, int flags)
{
    return open_file(AT_FDCWD, path, flags, 0);
}

WRAP(int, openat, int dir_fd, const char *path, int flags, ...)
{
    return open_file(dir_fd, path, flags, MODE_AFTER(flags));
}

WRAP(int, mkostemp, char *template, int flags)
{
    (void)snprintf(template + strlen(template) - 6, 7, "%06d", task_current ? task_current->pid : 0);
    return open_file(AT_FDCWD, template, flags | O_RDWR | O_CREAT | O_TRUNC, 0600);
}

WRAP(int, close, int fd)
{
    Descriptor *descriptor = fake_descriptor(fd);
    if (!descriptor)
        return fake_result(-EBADF);

    /* The worker dawdles after it has read a value, so that much can happen before it writes. */
    bool dawdles = task_current == &fake_worker && descriptor->node && descriptor->node->subject &&
                   same(descriptor->node->name, "config") && (descriptor->flags & O_ACCMODE) == O_RDONLY;
    fake_close(descriptor);
    if (dawdles)
        task_spend(machine.delays[DELAY_WORKER]);
    return 0;
}

static int usable(const Descriptor *descriptor)
{
    if (task_is_dead() || !descriptor)
        return -EBADF;
    const Node *node = descriptor->node;
    return node && node->attribute && node->removed ? -ENODEV : 0;
}

static int read_packet(Descriptor *descriptor, void *buffer, size_t size)
{
    Packet *packet = descriptor->queue;
    if (!packet)
        return descriptor->hung_up ? 0 : -EAGAIN;

    size_t n = packet->size < size ? packet->size : size;
    memcpy(buffer, packet->data, n);
    packet->size -= n;
    memmove(packet->data, packet->data + n, packet->size + 1);
    if (packet->size == 0)
        free(fake_receive(descriptor));
    return (int)n;
}

static int read_file(Descriptor *descriptor, void *buffer, size_t size)
{
    const Node *node = descriptor->node;
    if (S_ISDIR(node->mode))
        return -EISDIR;
    if (node->attribute)
        return descriptor->offset++ > 0 ? 0 : node->attribute->show(node, buffer, size);

    size_t left = node->size > descriptor->offset ? node->size - descriptor->offset : 0;
    size_t n = left < size ? left : size;
    if (n > 0)
        memcpy(buffer, node->data + descriptor->offset, n);
    descriptor->offset += n;
    return (int)n;
}

WRAP(ssize_t, read, int fd, void *buffer, size_t size)
{
    Descriptor *descriptor = fake_descriptor(fd);
    int r = usable(descriptor);
    if (r >= 0)
        r = descriptor->node ? read_file(descriptor, buffer, size) : read_packet(descriptor, buffer, size);
    return fake_result(r);
}

WRAP(ssize_t, recv, int fd, void *buffer, size_t size, IGNORED int flags)
{
    return __wrap_read(fd, buffer, size);
}

WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
    Descriptor *descriptor = fake_descriptor(fd);
    int r = usable(descriptor);
    if (r < 0 || !descriptor->node)
        return fake_result(r < 0 ? r : -EINVAL);

    Node *node = descriptor->node;
    if (node->attribute) {
        char text[64];
        SET_TEXT(text, "%.*s", (int)size, (const char *)data);
        r = node->attribute->store ? node->attribute->store(node, text) : -EACCES;
    } else {
        vfs_write(node, descriptor->flags & O_APPEND ? node->size : descriptor->offset, data, size);
        descriptor->offset += size;
    }
    return fake_result(r < 0 ? r : (int)size);
}

/* The product seeks only in PCI configuration space. */
WRAP(ssize_t, pread, int fd, void *buffer, size_t size, off_t offset)
{
    const Descriptor *descriptor = fake_descriptor(fd);
    int r = usable(descriptor);
    return fake_result(r < 0 ? r : sysfs_read_config(descriptor->node, buffer, size, (size_t)offset));
}

WRAP(ssize_t, pwrite, int fd, const void *data, size_t size, off_t offset)
{
    const Descriptor *descriptor = fake_descriptor(fd);
    int r = usable(descriptor);
    return fake_result(r < 0 ? r : sysfs_write_config(descriptor->node, data, size, (size_t)offset));
}

WRAP(int, fchmod, int fd, mode_t mode)
{
    const Descriptor *descriptor = fake_descriptor(fd);
    int r = usable(descriptor);
    if (r >= 0)
        descriptor->node->mode = S_IFREG | mode;
    return fake_result(r);
}

WRAP(int, fsync, int fd)
{
    return fake_result(usable(fake_descriptor(fd)));
}

WRAP(int, inotify_init1, IGNORED int flags)
{
    Descriptor *descriptor = NULL;
    return fake_open(CHANNEL_INOTIFY, &descriptor);
}

WRAP(int, inotify_add_watch, IGNORED int fd, const char *path, IGNORED uint32_t mask)
{
    Node *node = NULL;
    int r = fake_look_up(AT_FDCWD, path, true, &node);
    if (r < 0)
        return fake_result(r);
    node->watched = true;
    return (int)node->inode;
}

/* A watch that stays only sends events that nobody heeds. */
WRAP(int, inotify_rm_watch, IGNORED int fd, IGNORED int watch)
{
    return 0;
}

void fake_file_modified(const Node *node)
{
    if (node && node->watched)
        fake_broadcast(CHANNEL_INOTIFY, &(struct inotify_event){.wd = (int)node->inode, .mask = IN_MODIFY},
                       sizeof(struct inotify_event));
}
