#include "roced/base/file.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "roced/base/log.h"

DEFINE_CLEANUP(DIR *, closedir)

/* Expands the caller's variable arguments into the array path, or returns from it with on_overflow. */
#define FORMAT_PATH(path, format, on_overflow)                         \
    do {                                                               \
        va_list arguments;                                             \
        va_start(arguments, format);                                   \
        int needed = vsnprintf(path, sizeof(path), format, arguments); \
        va_end(arguments);                                             \
        if (needed < 0 || (size_t)needed >= sizeof(path))              \
            return on_overflow;                                        \
    } while (0)

int file_read(const char *path, size_t limit, char **ret, size_t *ret_size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;

    AUTO_TEXT content = {0};
    for (;;) {
        char buffer[8192];
        ssize_t n = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)));
        if (n < 0)
            return -errno;
        if (n == 0)
            break;
        if (content.length + (size_t)n > limit)
            return -EFBIG;
        text_add_bytes(&content, buffer, (size_t)n);
    }
    if (ret_size)
        *ret_size = content.length;
    *ret = text_take(&content);
    return 0;
}

static int fill(int fd, const char *content, mode_t mode, bool durable)
{
    for (size_t left = strlen(content); left > 0;) {
        ssize_t n = TEMP_FAILURE_RETRY(write(fd, content, left));
        if (n < 0)
            return -errno;
        content += n;
        left -= (size_t)n;
    }
    return fchmod(fd, mode) < 0 || (durable && fsync(fd) < 0) ? -errno : 0;
}

int file_replace(const char *path, const char *content, mode_t mode, bool durable)
{
    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return -errno;

    int r = fill(fd, content, mode, durable);
    if (r >= 0 && rename(temporary, path) < 0)
        r = -errno;
    if (r < 0)
        unlink(temporary);
    return r;
}

static int read_once(int dir_fd, const char *path, char **ret)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;

    /* Each read() may be a firmware command, and an attribute fits a page. */
    char buffer[4097];
    ssize_t n = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer) - 1));
    if (n < 0)
        return -errno;
    buffer[n] = 0;
    (void)strip(buffer);
    *ret = xstrdup(buffer);
    return 0;
}

static int write_once(int dir_fd, const char *path, const char *value)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;

    /* The kernel parses each write() on its own, so a remainder cannot be sent after. */
    size_t length = strlen(value);
    ssize_t n = write(fd, value, length);
    if (n < 0)
        return -errno;
    return (size_t)n == length ? 0 : -EIO;
}

static int write_logged(int dir_fd, const char *path, const char *value)
{
    int r = write_once(dir_fd, path, value);
    if (log_is_debugging()) {
        AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", dir_fd), *shown = xstrdup(value);
        AUTO_FREE char *folder = dir_fd == AT_FDCWD ? NULL : realpath(link, NULL);
        log_debug("write %s%s%s \"%s\": %s", strempty(folder), folder ? "/" : "", path, strip(shown),
                  log_outcome(r));
    }
    return r;
}

int attr_read(int dir_fd, char **ret, const char *path, ...)
{
    char full[PATH_MAX];
    FORMAT_PATH(full, path, -ENAMETOOLONG);
    return read_once(dir_fd, full, ret);
}

int attr_read_number(int dir_fd, uint64_t *ret, const char *path, ...)
{
    char full[PATH_MAX];
    FORMAT_PATH(full, path, -ENAMETOOLONG);

    AUTO_FREE char *text = NULL;
    int r = read_once(dir_fd, full, &text);
    if (r < 0)
        return r;
    if (isempty(text))
        return -ENODATA;
    return parse_number(text, startswith(text, "0x") ? 16 : 10, ret);
}

int attr_write(int dir_fd, const char *value, const char *path, ...)
{
    char full[PATH_MAX];
    FORMAT_PATH(full, path, -ENAMETOOLONG);
    return write_logged(dir_fd, full, value);
}

int attr_write_number(int dir_fd, uint64_t value, const char *path, ...)
{
    char full[PATH_MAX];
    FORMAT_PATH(full, path, -ENAMETOOLONG);
    AUTO_FREE char *text = xasprintf("%" PRIu64 "\n", value);
    return write_logged(dir_fd, full, text);
}

int link_read_name(int dir_fd, char **ret, const char *path, ...)
{
    char full[PATH_MAX], target[PATH_MAX];
    FORMAT_PATH(full, path, -ENAMETOOLONG);

    ssize_t n = readlinkat(dir_fd, full, target, sizeof(target) - 1);
    if (n < 0)
        return -errno;
    target[n] = 0;
    const char *slash = strrchr(target, '/');
    *ret = xstrdup(slash ? slash + 1 : target);
    return 0;
}

int dir_list(int dir_fd, Strv *ret, const char *path, ...)
{
    char full[PATH_MAX];
    FORMAT_PATH(full, path, -ENAMETOOLONG);

    int fd = openat(dir_fd, full, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    CLEANUP(closedirp) DIR *dir = must(fdopendir(fd));

    Strv names = {0};
    for (const struct dirent *entry = NULL; (entry = readdir(dir));)
        if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
            strv_add(&names, entry->d_name);
    strv_sort(&names);
    *ret = names;
    return 0;
}

bool path_exists(int dir_fd, const char *path, ...)
{
    char full[PATH_MAX];
    FORMAT_PATH(full, path, false);
    return faccessat(dir_fd, full, F_OK, 0) == 0;
}
