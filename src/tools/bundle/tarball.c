#include "roced/tools/bundle/tarball.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "roced/cli/library.h"

#if HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>

#define FUNCTIONS(X)                 \
    X(archive_entry_copy_pathname)   \
    X(archive_entry_free)            \
    X(archive_entry_new)             \
    X(archive_entry_set_mode)        \
    X(archive_entry_set_mtime)       \
    X(archive_entry_set_size)        \
    X(archive_errno)                 \
    X(archive_write_add_filter_gzip) \
    X(archive_write_close)           \
    X(archive_write_data)            \
    X(archive_write_free)            \
    X(archive_write_header)          \
    X(archive_write_new)             \
    X(archive_write_open_fd)         \
    X(archive_write_set_format_gnutar)
LIBRARY_SYMBOLS(FUNCTIONS);

struct Tarball {
    char *path;
    char *temporary; /* NULL once it is committed */
    char *folder;
    int fd;
    struct archive *archive;
    int error;
};

Tarball *tarball_free(Tarball *tarball)
{
    if (!tarball)
        return NULL;
    sym_archive_write_free(tarball->archive);
    closep(&tarball->fd);
    if (tarball->temporary)
        unlink(tarball->temporary);
    free(tarball->temporary);
    free(tarball->path);
    free(tarball->folder);
    free(tarball);
    return NULL;
}

static void note_result(Tarball *tarball, long result)
{
    int error = sym_archive_errno(tarball->archive);
    if (result < ARCHIVE_WARN && tarball->error == 0)
        tarball->error = error > 0 ? -error : -EIO;
}

int tarball_open(const char *path, const char *folder, Tarball **ret)
{
    if (tarball_unavailable())
        return -ELIBACC;

    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return -EEXIST;

    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return -errno;

    AUTO_TARBALL *tarball = NEW(Tarball);
    *tarball = (Tarball){
        .path = xstrdup(path),
        .temporary = TAKE(temporary),
        .folder = xstrdup(folder),
        .fd = fd,
        .archive = must(sym_archive_write_new()),
    };
    note_result(tarball, sym_archive_write_set_format_gnutar(tarball->archive));
    note_result(tarball, sym_archive_write_add_filter_gzip(tarball->archive));
    note_result(tarball, sym_archive_write_open_fd(tarball->archive, fd));
    if (tarball->error < 0)
        return tarball->error;
    *ret = TAKE(tarball);
    return 0;
}

void tarball_add(Tarball *tarball, const char *name, const void *bytes, size_t size)
{
    AUTO_FREE char *path = xasprintf("%s/%s", tarball->folder, name);
    struct archive_entry *entry = must(sym_archive_entry_new());
    sym_archive_entry_copy_pathname(entry, path);
    sym_archive_entry_set_mode(entry, AE_IFREG | 0600);
    sym_archive_entry_set_size(entry, (la_int64_t)size);
    sym_archive_entry_set_mtime(entry, time(NULL), 0);
    note_result(tarball, sym_archive_write_header(tarball->archive, entry));
    sym_archive_entry_free(entry);
    if (size > 0)
        note_result(tarball, sym_archive_write_data(tarball->archive, bytes, size));
}

int tarball_commit(Tarball *tarball)
{
    note_result(tarball, sym_archive_write_close(tarball->archive));
    if (tarball->error < 0)
        return tarball->error;
    if (fsync(tarball->fd) < 0 || rename(tarball->temporary, tarball->path) < 0)
        return -errno;
    string_take(&tarball->temporary, NULL);
    return 0;
}
#else
int tarball_open(UNUSED const char *path, UNUSED const char *folder, UNUSED Tarball **ret)
{
    return -ELIBACC;
}

Tarball *tarball_free(UNUSED Tarball *tarball)
{
    return NULL;
}

void tarball_add(UNUSED Tarball *tarball, UNUSED const char *name, UNUSED const void *bytes,
                 UNUSED size_t size)
{
}

int tarball_commit(UNUSED Tarball *tarball)
{
    return -ELIBACC;
}
#endif

const char *tarball_unavailable(void)
{
    static Library library = {
        .name = "libarchive",
        .sonames = {"libarchive.so.13"},
        .deb = "libarchive13",
        .rpm = "libarchive",
        .deb_dev = "libarchive-dev",
        .rpm_dev = "libarchive-devel",
#if HAVE_LIBARCHIVE
        .symbols = symbols,
#endif
    };
    return library_load(&library);
}
