#include "roced/config/ownership.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* The kernel's limit. */
#define LINKS_MAX 40

typedef struct Walk {
    Reporter *reporter;
    char *at; /* absolute, and free of links */
    struct stat status;
    unsigned links;
} Walk;

static char *path_join(const char *folder, const char *name)
{
    return xasprintf("%s%s%s", folder, endswith(folder, "/") ? "" : "/", name);
}

static bool check_owner(const Walk *walk, const char *path, const struct stat *status)
{
    if (status->st_uid != 0)
        report_error(walk->reporter, (Place){path},
                     "belongs to user %u, but only root may be able to write the configuration; run chown%s "
                     "root on it",
                     (unsigned)status->st_uid, S_ISLNK(status->st_mode) ? " -h" : "");
    return status->st_uid == 0;
}

static bool others_may_write(const struct stat *status)
{
    return status->st_mode & (S_IWGRP | S_IWOTH);
}

/* The kubelet gives a volume mode 0777, and mounts it read-only. Read-only alone proves nothing: the
 * daemon's sandbox shows it every folder that way. */
static bool is_kubernetes_volume(const char *folder)
{
    AUTO_FREE char *marker = path_join(folder, "..data");
    struct statvfs mount;
    struct stat status;
    return statvfs(folder, &mount) == 0 && (mount.f_flag & ST_RDONLY) && lstat(marker, &status) == 0 &&
           S_ISLNK(status.st_mode) && status.st_uid == 0;
}

/* In a sticky folder nobody can replace what root owns, but anybody can add to it. */
static bool check_here(const Walk *walk, bool passing_through)
{
    const struct stat *status = &walk->status;
    if (S_ISCHR(status->st_mode))
        return true; /* /dev/null, as a mask; no other device is read */
    if (!check_owner(walk, walk->at, status))
        return false;
    if (!others_may_write(status))
        return true;
    if (S_ISDIR(status->st_mode) &&
        ((passing_through && (status->st_mode & S_ISVTX)) || is_kubernetes_volume(walk->at)))
        return true;

    report_error(walk->reporter, (Place){walk->at},
                 "others than root can write it (mode %04o); run chmod go-w on it",
                 (unsigned)status->st_mode & ALLPERMS);
    return false;
}

static int move_to(Walk *walk, char *path)
{
    string_take(&walk->at, path);
    return lstat(path, &walk->status) < 0 ? -errno : 0;
}

static int follow(Walk *walk, const char *path);

/* These two return -EKEYREJECTED for what they have reported. */
static int enter(Walk *walk, const char *name)
{
    if (!check_here(walk, true))
        return -EKEYREJECTED;
    if (streq(name, "."))
        return 0;
    if (streq(name, ".."))
        return move_to(walk, xstrndup(walk->at, MAX(strrchr(walk->at, '/') - walk->at, 1)));

    AUTO_FREE char *next = path_join(walk->at, name);
    struct stat status;
    if (lstat(next, &status) < 0)
        return -errno;
    if (!S_ISLNK(status.st_mode))
        return move_to(walk, TAKE(next));

    /* A link cannot be edited, so its owner matters only where users can make one. */
    if (others_may_write(&walk->status) && !check_owner(walk, next, &status))
        return -EKEYREJECTED;
    char target[PATH_MAX] = "";
    if (readlink(next, target, sizeof(target) - 1) < 0)
        return -errno;
    return ++walk->links > LINKS_MAX ? -ELOOP : follow(walk, target);
}

static int follow(Walk *walk, const char *path)
{
    int r = path[0] == '/' ? move_to(walk, xstrdup("/")) : 0;
    AUTO_STRV names = strv_split(path, "/");
    for (size_t i = 0; r >= 0 && i < names.count; i++)
        r = enter(walk, names.items[i]);
    return r;
}

bool ownership_check(const char *path, Reporter *reporter)
{
    AUTO_FREE char *start = path[0] == '/' ? xstrdup("/") : getcwd(NULL, 0);
    Walk walk = {.reporter = reporter, .at = xstrdup("/")};
    int r = start ? follow(&walk, start) : -ESTALE;
    if (r >= 0)
        r = follow(&walk, path);
    if (r >= 0 && !check_here(&walk, false))
        r = -EKEYREJECTED;
    free(walk.at);

    if (r < 0 && r != -ENOENT && r != -EKEYREJECTED)
        report_error(reporter, (Place){path}, "cannot be followed: %s", strerror(-r));
    return r >= 0 || r == -ENOENT;
}
