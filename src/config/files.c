#include "roced/config/files.h"

#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "roced/base/file.h"
#include "roced/config/order.h"
#include "roced/config/ownership.h"

static const char *const default_directories[] = {"/etc/roce", "/run/roce", "/usr/lib/roce"};

typedef struct Candidate {
    char *path;
    size_t rank; /* of one file name, the lowest wins */
    bool named;  /* by itself, and not as a part of its directory */
} Candidate;

typedef struct Finder {
    const ConfigSearch *search;
    Reporter *reporter;
    VEC(Candidate) candidates;
} Finder;

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void add_candidate(Finder *finder, char *path, bool named)
{
    VEC_PUSH(&finder->candidates, (Candidate){path, finder->candidates.count, named});
}

static bool check_root_only(Finder *finder, const char *path)
{
    return !finder->search->root_only || ownership_check(path, finder->reporter);
}

/* What an editor makes of a name by itself, as opposed to a backup or a file that was switched off. */
static bool is_misnamed(const char *name)
{
    static const char *const patterns[] = {"*.yaml", "*.yml", "*.yaml.txt", "*.yml.txt"};
    for (size_t i = 0; i < ELEMENTSOF(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* What a symbolic link holds, or NULL. */
static char *link_target(const char *directory, const char *name)
{
    char target[PATH_MAX];
    AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
    ssize_t length = readlink(path, target, sizeof(target));
    return length < 0 ? NULL : xstrndup(target, (size_t)length);
}

static bool leads_into_volume(const char *directory, const char *name)
{
    AUTO_FREE char *target = link_target(directory, name);
    return target && startswith(target, CONFIG_VOLUME_LINK "/");
}

Strv config_volumes(const ConfigSearch *search)
{
    Strv volumes = {0};
    for (size_t i = 0; i < (search->paths.count ?: ELEMENTSOF(default_directories)); i++) {
        const char *directory = search->paths.count > 0 ? search->paths.items[i] : default_directories[i];
        AUTO_FREE char *target = link_target(directory, CONFIG_VOLUME_LINK);
        if (target)
            strv_add(&volumes, directory);
    }
    return volumes;
}

char *config_volumes_version(const ConfigSearch *search)
{
    AUTO_STRV volumes = config_volumes(search);
    AUTO_TEXT version = {0};
    VEC_FOREACH(volume, &volumes) {
        AUTO_FREE char *target = link_target(*volume, CONFIG_VOLUME_LINK);
        text_addf(&version, "%s\n", strempty(target));
    }
    return text_take(&version);
}

static void add_directory(Finder *finder, const char *directory, bool optional)
{
    if (!check_root_only(finder, directory))
        return;

    AUTO_STRV names = {0};
    int r = dir_list(AT_FDCWD, &names, "%s", directory);
    if (r < 0) {
        if (r != -ENOENT || !optional)
            report_error(finder->reporter, (Place){directory}, "cannot be listed: %s", strerror(-r));
        return;
    }

    const char *slash = endswith(directory, "/") ? "" : "/";
    /* The kubelet adds and removes each file's own link only after the swap, so those are not followed. */
    AUTO_FREE char *volume = link_target(directory, CONFIG_VOLUME_LINK);
    if (volume && !endswith(directory, CONFIG_VOLUME_LINK)) {
        AUTO_FREE char *data = xasprintf("%s%s" CONFIG_VOLUME_LINK, directory, slash);
        add_directory(finder, data, false);
    }

    VEC_FOREACH(name, &names) {
        AUTO_FREE char *path = xasprintf("%s%s%s", directory, slash, *name);
        if (**name == '.' || (volume && leads_into_volume(directory, *name)))
            continue;
        if (endswith(*name, ".yaml") || endswith(*name, ".yml"))
            add_candidate(finder, TAKE(path), false);
        else if (is_misnamed(*name))
            report_warning(finder->reporter, (Place){path},
                           "is not read, because its name does not end in .yaml or .yml");
    }
}

static void add_path(Finder *finder, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        add_directory(finder, path, false);
    else
        add_candidate(finder, xstrdup(path), true);
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return strcmp(file_name(a->path), file_name(b->path)) ?: COMPARE(a->rank, b->rank);
}

size_t config_size_limit(const ConfigSearch *search)
{
    return search->saved ? CONFIG_SAVED_SIZE_MAX : CONFIG_FILE_SIZE_MAX;
}

static bool is_worth_reading(Finder *finder, const char *path)
{
    /* A mask counts too: it switches a file off. */
    if (!check_root_only(finder, path))
        return false;

    struct stat status;
    size_t limit = config_size_limit(finder->search);
    if (stat(path, &status) < 0)
        report_error(finder->reporter, (Place){path}, "cannot be read: %s", strerror(errno));
    else if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3))
        return false; /* /dev/null */
    else if (!S_ISREG(status.st_mode))
        report_error(finder->reporter, (Place){path}, "is not a regular file");
    else if ((uint64_t)status.st_size > limit)
        report_error(finder->reporter, (Place){path}, "is larger than the limit of %zu MiB", limit >> 20);
    else
        return status.st_size > 0;
    return false;
}

Strv config_files_find(const ConfigSearch *search, Reporter *reporter)
{
    Finder finder = {search, reporter};

    VEC_FOREACH(path, &search->with)
        add_candidate(&finder, xstrdup(*path), true);
    VEC_FOREACH(path, &search->paths)
        add_path(&finder, *path);
    for (size_t i = 0; search->paths.count == 0 && i < ELEMENTSOF(default_directories); i++)
        add_directory(&finder, default_directories[i], true);
    VEC_SORT(&finder.candidates, compare_candidates);

    AUTO_STRV paths = {0};
    const Candidate *winner = NULL;
    VEC_FOREACH(candidate, &finder.candidates) {
        if (!winner || !streq(file_name(winner->path), file_name(candidate->path))) {
            winner = candidate;
            if (is_worth_reading(&finder, winner->path))
                strv_add(&paths, winner->path);
        } else if (candidate->named && winner->rank >= search->with.count &&
                   !streq(winner->path, candidate->path))
            report_warning(reporter, (Place){candidate->path}, "is not read, because %s has the same name",
                           winner->path);
    }
    VEC_FOREACH(candidate, &finder.candidates)
        free(candidate->path);
    VEC_FREE(&finder.candidates);

    if (paths.count > CONFIG_FILES_MAX) {
        report_error(reporter, (Place){0}, "there are %zu configuration files, more than the limit of %d",
                     paths.count, CONFIG_FILES_MAX);
        return (Strv){0};
    }
    return TAKE(paths);
}

int config_file_read(const ConfigSearch *search, const char *path, char **ret, size_t *ret_size)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int r = file_read(path, config_size_limit(search), &text, &size);
    if (r < 0)
        return r;

    const char *after_mark = startswith(text, "\xef\xbb\xbf");
    if (after_mark) {
        size -= after_mark - text;
        memmove(text, after_mark, size + 1);
    }
    *ret = TAKE(text);
    *ret_size = size;
    return 0;
}
