#include "roced/host/service.h"

/* Patterns for sysroot_glob(), the strongest directory first. */
#define UNIT_DIRECTORIES                                                                            \
    "{/etc/systemd/system.control,/run/systemd/system.control,/run/systemd/transient,"              \
    "/etc/systemd/system,/run/systemd/system,/run/systemd/generator,/usr/local/lib/systemd/system," \
    "/usr/lib/systemd/system,/lib/systemd/system,/run/systemd/generator.late}"
#define MANAGER_DIRECTORIES "{/etc,/run,/usr/local/lib,/usr/lib,/lib}/systemd"

static char *unit_name(const char *name)
{
    static const char *const suffixes[] = {".service", ".socket", ".target", ".timer", ".path", ".mount"};
    for (size_t i = 0; i < ELEMENTSOF(suffixes); i++)
        if (endswith(name, suffixes[i]))
            return xstrdup(name);
    return xasprintf("%s.service", name);
}

/* "osd@.service" for "osd@3.service"; any other unit is its own. */
static char *template_name(const char *unit)
{
    const char *at = strchr(unit, '@');
    return at ? xasprintf("%.*s%s", (int)(at + 1 - unit), unit, strrchr(unit, '.')) : xstrdup(unit);
}

/* NULL if there is none, or it is masked. */
static char *unit_file(const char *root, const char *unit)
{
    AUTO_FREE char *template = template_name(unit);
    AUTO_STRV paths = {0};
    sysroot_glob(root, &paths, UNIT_DIRECTORIES "/%s", unit);
    if (paths.count == 0)
        sysroot_glob(root, &paths, UNIT_DIRECTORIES "/%s", template);

    AUTO_STRV lines = {0};
    if (paths.count == 0 || lines_read(&lines, "%s", paths.items[0]) < 0 || lines.count == 0)
        return NULL;
    return xstrdup(paths.items[0]);
}

bool systemd_is_running(const char *root)
{
    return path_exists(AT_FDCWD, "%s/run/systemd/system", root);
}

bool service_is_installed(const char *root, const char *name)
{
    AUTO_FREE char *unit = unit_name(name);
    AUTO_FREE char *path = unit_file(root, unit);
    return path != NULL;
}

bool service_is_enabled(const char *root, const char *name)
{
    AUTO_FREE char *unit = unit_name(name);
    AUTO_STRV links = {0};
    sysroot_glob(root, &links, UNIT_DIRECTORIES "/*.{wants,requires}/%s", unit);
    return links.count > 0 && service_is_installed(root, name);
}

bool service_is_active(const char *root, const char *name)
{
    /* systemd keeps this link for the journal, from a unit's start until it stops or fails. */
    AUTO_FREE char *unit = unit_name(name);
    AUTO_FREE char *invocation = NULL;
    return link_read_name(AT_FDCWD, &invocation, "%s/run/systemd/units/invocation:%s", root, unit) >= 0;
}

int service_pid(const char *root, const char *name, pid_t *ret)
{
    AUTO_FREE char *unit = unit_name(name);
    AUTO_STRV groups = {0};
    sysroot_glob(root, &groups, "/sys/fs/cgroup{,/systemd}/system.slice{,/*.slice}/%s/cgroup.procs", unit);

    AUTO_STRV pids = {0};
    uint64_t pid = 0;
    if (groups.count == 0 || lines_read(&pids, "%s", groups.items[0]) < 0 || pids.count == 0 ||
        parse_number(pids.items[0], 10, &pid) < 0 || pid == 0)
        return -ESRCH;
    *ret = (pid_t)pid;
    return 0;
}

static void take_assignments(const char *path, const char *directive, char **value)
{
    AUTO_STRV lines = {0};
    if (lines_read(&lines, "%s", path) < 0)
        return;
    VEC_FOREACH(line, &lines) {
        char *equals = strchr(*line, '=');
        if (!equals)
            continue;
        *equals = 0;
        if (streq(strip(*line), directive))
            string_set(value, isempty(strip(equals + 1)) ? NULL : strip(equals + 1));
    }
}

static int compare_file_names(const void *a, const void *b)
{
    return strcmp(basename(*(char *const *)a), basename(*(char *const *)b));
}

/* Of drop-ins with one name the first counts, and those that count are read in name order. */
static void take_drop_ins(const Strv *paths, const char *directive, char **value)
{
    AUTO_STRV names = {0};
    AUTO_STRV winners = {0};
    VEC_FOREACH(path, paths)
        if (!strv_contains(&names, basename(*path))) {
            strv_add(&names, basename(*path));
            strv_add(&winners, *path);
        }
    if (winners.count > 1)
        qsort(winners.items, winners.count, sizeof(*winners.items), compare_file_names);
    VEC_FOREACH(path, &winners)
        take_assignments(*path, directive, value);
}

char *service_directive(const char *root, const char *name, const char *directive)
{
    AUTO_FREE char *unit = unit_name(name);
    AUTO_FREE char *template = template_name(unit);
    AUTO_FREE char *path = unit_file(root, unit);
    char *value = NULL;
    if (path)
        take_assignments(path, directive, &value);

    AUTO_STRV drop_ins = {0};
    sysroot_glob(root, &drop_ins, UNIT_DIRECTORIES "/{%s,%s,service}.d/*.conf", unit, template);
    take_drop_ins(&drop_ins, directive, &value);
    return value;
}

char *manager_directive(const char *root, const char *directive)
{
    AUTO_STRV files = {0};
    sysroot_glob(root, &files, MANAGER_DIRECTORIES "/system.conf");
    char *value = NULL;
    if (files.count > 0)
        take_assignments(files.items[0], directive, &value);

    AUTO_STRV drop_ins = {0};
    sysroot_glob(root, &drop_ins, MANAGER_DIRECTORIES "/system.conf.d/*.conf");
    take_drop_ins(&drop_ins, directive, &value);
    return value;
}
