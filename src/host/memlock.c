#include "roced/host/memlock.h"

#include "roced/host/service.h"

/* The kernel's since 5.16, and systemd's since 251. */
#define BUILT_IN_LIMIT (UINT64_C(8) << 20)

/* A number of units, which may end in K, M, G or T; or a word for no limit. */
static int parse_limit(const char *text, uint64_t unit, uint64_t *ret)
{
    if (streq(text, "unlimited") || streq(text, "infinity") || streq(text, "-1")) {
        *ret = MEMLOCK_UNLIMITED;
        return 0;
    }

    static const char suffixes[] = "KMGT";
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    if (end == text || (*end && !suffix))
        return -EINVAL;
    if (suffix)
        unit <<= 10 * (suffix - suffixes + 1);
    if (__builtin_mul_overflow(number, unit, ret))
        *ret = MEMLOCK_UNLIMITED;
    return 0;
}

/* systemd takes "LIMIT" or "SOFT:HARD", and ignores what it cannot parse. */
static void take_systemd_limit(char *text, uint64_t *limit)
{
    if (!text)
        return;
    text[strcspn(text, ":")] = 0;
    (void)parse_limit(text, 1, limit);
}

static uint64_t default_limit(const char *root)
{
    uint64_t limit = BUILT_IN_LIMIT;
    AUTO_FREE char *configured = manager_directive(root, "DefaultLimitMEMLOCK");
    take_systemd_limit(configured, &limit);
    return limit;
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
    uint64_t soft = default_limit(root), hard = soft;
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

int memlock_read(const char *root, const char *subject, uint64_t *ret)
{
    if (streq(subject, MEMLOCK_LOGINS))
        return read_login_limit(root, ret);

    pid_t pid = 0;
    if (service_pid(root, subject, &pid) >= 0 && read_process_limit(root, pid, ret) >= 0)
        return 0;
    if (!service_is_installed(root, subject))
        return -ENOENT;

    *ret = default_limit(root);
    AUTO_FREE char *configured = service_directive(root, subject, "LimitMEMLOCK");
    take_systemd_limit(configured, ret);
    return 0;
}

char *memlock_fix(const char *subject)
{
    if (streq(subject, MEMLOCK_LOGINS))
        return xstrdup("put \"* - memlock unlimited\" in /etc/security/limits.d/rdma.conf, and log in again");
    return xasprintf("add LimitMEMLOCK=infinity under [Service] with systemctl edit %s, and restart it",
                     subject);
}
