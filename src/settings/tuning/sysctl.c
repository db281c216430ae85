/* The host's net.* sysctls. */
#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "roced/base/sysroot.h"
#include "roced/settings/group.h"

extern const Group group_sysctl;

/* As in sysctl.d(5): where dots separate, a slash stands for the dot in an interface's name. */
static char *path_of(const char *name)
{
    char *path = xasprintf("/proc/sys/%s", name);
    if (startswith(name, "net/"))
        return path;
    for (char *at = path + strlen("/proc/sys/"); *at; at++)
        if (*at == '.' || *at == '/')
            *at = *at == '.' ? '/' : '.';
    return path;
}

static char *join_words(const char *text, const char *separators)
{
    AUTO_STRV words = strv_split(text, separators);
    return strv_join(&words, " ");
}

/* The kernel prints plain decimal numbers, so anything else would never read back as written. */
static char *canonical(const char *text)
{
    int truth = parse_truth(text);
    if (truth >= 0)
        return xasprintf("%d", truth);

    uint64_t number = 0;
    if (strncasecmp(text, "0x", 2) == 0 && parse_number(text, 16, &number) >= 0)
        return xasprintf("%" PRIu64, number);

    AUTO_STRV words = strv_split(text, " \t\n");
    VEC_FOREACH(word, &words)
        string_take(word, without_exponent(*word));
    return strv_join(&words, " ");
}

static char *check_sysctl(const char *member, Value *value)
{
    AUTO_FREE char *path = path_of(member), *terminated = xasprintf("%s/", path);
    if (!startswith(path, "/proc/sys/net/"))
        return xstrdup("only net.* sysctls are managed; put others in /etc/sysctl.d");
    if (strstr(terminated, "//") || strstr(terminated, "/./") || strstr(terminated, "/../"))
        return xstrdup("this is not the name of a sysctl");

    string_take(&value->text, canonical(strempty(value->text)));
    if (value->text[0] == '0' && value->text[1] && strspn(value->text, "0123456789") == strlen(value->text))
        return xstrdup("the kernel reads a leading zero as octal; leave it out");
    return value->text[0] ? NULL : xstrdup("expected a value");
}

static bool is_glob(const char *path)
{
    return strpbrk(path, "*?[");
}

/* A name wins over a glob, as in sysctl.d(5), and a longer glob over a shorter one. */
static bool is_overridden(const Target *target, const char *glob, const char *path)
{
    if (!target->settings)
        return false;
    VEC_FOREACH(other, target->settings) {
        if (other->group != &group_sysctl)
            continue;
        AUTO_FREE char *rival = path_of(setting_member(other));
        bool wins = !is_glob(rival) || strlen(rival) > strlen(glob) ||
                    (strlen(rival) == strlen(glob) && strcmp(rival, glob) > 0);
        if (wins && fnmatch(rival, path, FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

/* The files that the setting decides. -ENOENT if it names none. */
static int find_files(const Target *target, Setting *setting, Strv *ret)
{
    AUTO_FREE char *pattern = path_of(setting_member(setting));
    AUTO_STRV matches = {0};

    if (is_glob(pattern))
        sysroot_glob(HOST_ROOT, &matches, "%s", pattern);
    else if (path_exists(AT_FDCWD, "%s", pattern))
        strv_add(&matches, pattern);
    if (matches.count == 0) {
        setting_explain(setting, "there is no %s", pattern);
        return -ENOENT;
    }
    VEC_FOREACH(path, &matches)
        if (!is_glob(pattern) || !is_overridden(target, pattern, *path))
            strv_add(ret, *path);
    return 0;
}

static int read_file(const char *path, char **ret)
{
    AUTO_FREE char *text = NULL;
    int r = attr_read(AT_FDCWD, &text, "%s", path);
    if (r >= 0)
        *ret = join_words(text, " \t\n");
    return r;
}

/* Of several files, gives the value of the first that differs. */
static int read_sysctl(Target *target, Setting *setting, Value *ret)
{
    AUTO_STRV paths = {0};
    int r = find_files(target, setting, &paths);
    if (r < 0)
        return r;

    bool glob = is_glob(setting_member(setting));
    VEC_FOREACH(path, &paths) {
        AUTO_FREE char *text = NULL;
        r = read_file(*path, &text);
        /* Its interface has just gone. */
        if (r == -ENOENT && glob)
            continue;
        if (r < 0)
            return r;
        if (streq_ptr(text, setting->want.text))
            continue;
        if (glob)
            setting_explain(setting, "in %s", *path);
        ret->text = TAKE(text);
        return 0;
    }
    ret->text = xstrdup(strempty(setting->want.text));
    return 0;
}

static int write_sysctl(Target *target, Setting *setting)
{
    AUTO_FREE char *line = xasprintf("%s\n", strempty(setting->want.text));
    AUTO_STRV paths = {0};
    int first_error = find_files(target, setting, &paths);

    VEC_FOREACH(path, &paths) {
        AUTO_FREE char *text = NULL;
        if (read_file(*path, &text) >= 0 && streq_ptr(text, setting->want.text))
            continue;
        int r = attr_write(AT_FDCWD, line, "%s", *path);
        if (r < 0 && r != -ENOENT)
            first_error = first_error ?: r;
    }
    return first_error;
}

static const Key keys[] = {
    {.name = "host.sysctl",
     .family = true,
     .type = TYPE_TEXT,
     .check = check_sysctl,
     .help = "Values of net.* sysctls"},
    {0},
};

const Group group_sysctl = {
    .keys = keys,
    .scope = SCOPE_HOST,
    .read = read_sysctl,
    .write_one = write_sysctl,
};
