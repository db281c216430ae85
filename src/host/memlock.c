#include "roced/host/memlock.h"

#include "roced/host/service.h"

/* The kernel's since 5.16. */
#define BUILT_IN_LIMIT (UINT64_C(8) << 20)
/* limits.conf counts in KiB, so it cannot give this. */
#define NOT_GIVEN 1

static int parse_limit(const char *text, uint64_t unit, uint64_t *ret)
{
    /* pam_limits takes the leading digits, and ignores a suffix. */
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    bool unlimited = streq(text, "unlimited") || streq(text, "infinity") || streq(text, "-1");
    if (!unlimited && end == text)
        return -EINVAL;
    if (unlimited || __builtin_mul_overflow(number, unit, ret))
        *ret = MEMLOCK_UNLIMITED;
    return 0;
}

static void take_pam_line(char *line, uint64_t *soft, uint64_t *hard)
{
    line[strcspn(line, "#")] = 0;
    AUTO_STRV fields = strv_split(line, " \t");
    uint64_t limit = 0;
    if (fields.count < 4 || !streq(fields.items[0], "*") || strcasecmp(fields.items[2], "memlock") != 0 ||
        parse_limit(fields.items[3], 1024, &limit) < 0)
        return;

    const char *type = fields.items[1];
    if (streq(type, "-") || strcasecmp(type, "soft") == 0)
        *soft = limit;
    if (streq(type, "-") || strcasecmp(type, "hard") == 0)
        *hard = limit;
}

static int read_login_limit(const char *root, uint64_t *ret)
{
    Service defaults = {0};
    int asked = service_read(SERVICE_DEFAULTS, &defaults);
    uint64_t fallback = asked == -EOPNOTSUPP ? BUILT_IN_LIMIT : asked < 0 ? NOT_GIVEN : defaults.memlock;

    uint64_t soft = fallback, hard = fallback;
    AUTO_STRV paths = {0};
    sysroot_glob(root, &paths, "/etc/security/{limits.conf,limits.d/*.conf}");
    VEC_FOREACH(path, &paths) {
        AUTO_STRV lines = {0};
        int r = lines_read(&lines, "%s", *path);
        if (r < 0)
            return r;
        VEC_FOREACH(line, &lines)
            take_pam_line(*line, &soft, &hard);
    }
    if (asked < 0 && (soft == NOT_GIVEN || hard == NOT_GIVEN))
        return asked;
    *ret = MIN(soft, hard);
    return 0;
}

static int read_process_limit(const char *root, pid_t pid, uint64_t *ret)
{
    AUTO_STRV lines = {0};
    int r = lines_read(&lines, "%s/proc/%d/limits", root, (int)pid);
    VEC_FOREACH(line, &lines) {
        AUTO_STRV fields = strv_split(strempty(startswith(*line, "Max locked memory")), " ");
        if (fields.count > 0)
            return parse_limit(fields.items[0], 1, ret);
    }
    return r < 0 ? r : -ENODATA;
}

/* The main process, or for an init script, which has none, the oldest. 0 if there is no process. */
static pid_t process_of(const char *root, const Service *service)
{
    if (service->main_pid > 0 || isempty(service->cgroup))
        return service->main_pid;

    AUTO_STRV pids = {0};
    uint64_t pid = 0;
    if (lines_read(&pids, "%s/sys/fs/cgroup%s/cgroup.procs", root, service->cgroup) < 0)
        (void)lines_read(&pids, "%s/sys/fs/cgroup/systemd%s/cgroup.procs", root, service->cgroup);
    return pids.count > 0 && parse_number(pids.items[0], 10, &pid) >= 0 ? (pid_t)pid : 0;
}

int memlock_read(const char *root, const char *subject, uint64_t *ret)
{
    if (streq(subject, MEMLOCK_LOGINS))
        return read_login_limit(root, ret);

    Service service;
    int r = service_read(subject, &service);
    if (r < 0)
        return r;

    pid_t pid = process_of(root, &service);
    if (pid > 0 && read_process_limit(root, pid, ret) >= 0)
        return 0;
    *ret = service.memlock;
    return service.installed ? 0 : -ESRCH;
}

char *memlock_fix(const char *subject)
{
    if (streq(subject, MEMLOCK_LOGINS))
        return xstrdup("put \"* - memlock unlimited\" in /etc/security/limits.d/rdma.conf, and log in again");
    return xasprintf("add LimitMEMLOCK=infinity under [Service] with systemctl edit %s, and restart it",
                     subject);
}
