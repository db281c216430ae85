#include "roced/kernel/file-writer.h"

#include <fcntl.h>
#include <sys/fanotify.h>

#include "roced/base/digest.h"

/* The kernel's FAN_REPORT_FID and AT_HANDLE_FID, which older headers lack. */
#define REPORT_HANDLES 0x200
#define HANDLE_TO_COMPARE 0x200
/* Between an event and its handle: a header, and the ID of the file system. */
#define HANDLE_AT 12U

static uint64_t id_of(const struct file_handle *handle)
{
    return digest_bytes(digest_number(DIGEST_START, (uint64_t)handle->handle_type), handle->f_handle,
                        handle->handle_bytes);
}

int file_writers_new(void)
{
    int fd = fanotify_init(FAN_CLASS_NOTIF | FAN_CLOEXEC | FAN_NONBLOCK | REPORT_HANDLES, O_RDONLY);
    return fd < 0 ? -errno : fd;
}

int file_writers_add(int fd, const char *path, uint64_t *ret_id)
{
    AUTO_FREE struct file_handle *handle = xcalloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
    int mount_id = 0;

    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(AT_FDCWD, path, handle, &mount_id, AT_SYMLINK_FOLLOW | HANDLE_TO_COMPARE) < 0 ||
        fanotify_mark(fd, FAN_MARK_ADD, FAN_MODIFY, AT_FDCWD, path) < 0)
        return -errno;
    *ret_id = id_of(handle);
    return 0;
}

void file_writers_clear(int fd)
{
    (void)fanotify_mark(fd, FAN_MARK_FLUSH, 0, AT_FDCWD, NULL);
}

int file_writers_drain(int fd, void (*handler)(uint64_t id, pid_t pid, void *userdata), void *userdata)
{
    _Alignas(struct fanotify_event_metadata) char buffer[4096];
    ssize_t length = read(fd, buffer, sizeof(buffer));
    int r = 0;

    for (ssize_t at = 0; at < length;) {
        /* Events are aligned to four bytes only. */
        struct fanotify_event_metadata event;
        memcpy(&event, buffer + at, sizeof(event));
        if (event.event_len >= event.metadata_len + HANDLE_AT + sizeof(struct file_handle))
            handler(id_of((const void *)(buffer + at + event.metadata_len + HANDLE_AT)), event.pid, userdata);
        else
            r = -ENOBUFS;
        at += event.event_len;
    }
    return r;
}
