#include "roced/engine/lock.h"

#include <sys/file.h>
#include <sys/stat.h>

#include "roced/base/macros.h"
#include "roced/base/paths.h"

static int take(const char *path, int operation)
{
    /* What is kept there is for everyone to read, whatever the caller's umask. */
    umask(022);
    if (mkdir(RUNTIME_DIR, 0755) < 0 && errno != EEXIST)
        return -errno;

    /* Anyone who could open the file could take the lock. */
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return -errno;
    if (flock(fd, operation) == 0)
        return fd;

    int r = errno == EWOULDBLOCK ? -EBUSY : -errno;
    close(fd);
    return r;
}

int writer_lock_try(void)
{
    return take(LOCK_PATH, LOCK_EX | LOCK_NB);
}

int worker_lock(void)
{
    return take(RUNTIME_DIR "/worker.lock", LOCK_EX);
}
