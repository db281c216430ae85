/* The host's net.* sysctls. */
#include <inttypes.h>
#include <strings.h>

#include "roced/base/file.h"
#include "roced/settings/group.h"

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
    static const char *const truths[] = {"off", "on", "false", "true", "no", "yes"};
    for (size_t i = 0; i < ELEMENTSOF(truths); i++)
        if (strcasecmp(text, truths[i]) == 0)
            return xasprintf("%zu", i % 2);

    uint64_t number = 0;
    if (strncasecmp(text, "0x", 2) == 0 && parse_number(text, 16, &number) >= 0)
        return xasprintf("%" PRIu64, number);
    return join_words(text, " \t\n");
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

static int read_sysctl(UNUSED Target *target, Setting *setting, Value *ret)
{
    AUTO_FREE char *path = path_of(setting_member(setting)), *text = NULL;
    int r = attr_read(AT_FDCWD, &text, "%s", path);
    if (r == -ENOENT)
        setting_explain(setting, "there is no %s", path);
    if (r >= 0)
        ret->text = join_words(text, " \t\n");
    return r;
}

static int write_sysctl(UNUSED Target *target, Setting *setting)
{
    AUTO_FREE char *path = path_of(setting_member(setting)),
                   *line = xasprintf("%s\n", strempty(setting->want.text));
    return attr_write(AT_FDCWD, line, "%s", path);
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
