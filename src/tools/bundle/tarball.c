#include "roced/tools/bundle/tarball.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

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
    archive_write_free(tarball->archive);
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
    int error = archive_errno(tarball->archive);
    if (result < ARCHIVE_WARN && tarball->error == 0)
        tarball->error = error > 0 ? -error : -EIO;
}

int tarball_open(const char *path, const char *folder, Tarball **ret)
{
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
        .archive = must(archive_write_new()),
    };
    note_result(tarball, archive_write_set_format_gnutar(tarball->archive));
    note_result(tarball, archive_write_add_filter_gzip(tarball->archive));
    note_result(tarball, archive_write_open_fd(tarball->archive, fd));
    if (tarball->error < 0)
        return tarball->error;
    *ret = TAKE(tarball);
    return 0;
}

void tarball_add(Tarball *tarball, const char *name, const void *bytes, size_t size)
{
    AUTO_FREE char *path = xasprintf("%s/%s", tarball->folder, name);
    struct archive_entry *entry = must(archive_entry_new());
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    note_result(tarball, archive_write_header(tarball->archive, entry));
    archive_entry_free(entry);
    if (size > 0)
        note_result(tarball, archive_write_data(tarball->archive, bytes, size));
}

int tarball_commit(Tarball *tarball)
{
    note_result(tarball, archive_write_close(tarball->archive));
    if (tarball->error < 0)
        return tarball->error;
    if (fsync(tarball->fd) < 0 || rename(tarball->temporary, tarball->path) < 0)
        return -errno;
    string_take(&tarball->temporary, NULL);
    return 0;
}
