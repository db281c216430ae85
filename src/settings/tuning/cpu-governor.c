/* The frequency governor of every CPU. */
#include <ctype.h>

#include "roced/kernel/cpu.h"
#include "roced/settings/group.h"

static char *check_governor(UNUSED const char *member, Value *value)
{
    for (char *c = value->text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (isempty(value->text) || value->text[strspn(value->text, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return xstrdup("expected the name of a governor, such as performance");
    return NULL;
}

static int read_governor(UNUSED Target *target, Setting *setting, Value *ret)
{
    AUTO_STRV governors = {0};
    int r = cpu_governors_in_use(HOST_ROOT, &governors);
    if (r == -EOPNOTSUPP)
        setting_explain(setting, "the kernel does not scale these CPUs: the BIOS or a hypervisor does");
    if (r < 0)
        return r;
    ret->text = strv_join(&governors, " and ");
    return 0;
}

static int write_governor(UNUSED Target *target, Setting *setting)
{
    AUTO_FREE char *available = NULL;
    int r = cpu_set_governor(HOST_ROOT, setting->want.text);
    if (r == -EINVAL && cpu_governors_available(HOST_ROOT, &available) >= 0)
        setting_explain(setting, "this host's governors are: %s", available);
    return r;
}

const Group group_cpu_governor = {
    .keys =
        (const Key[]){
            {.name = "host.cpu-governor",
             .type = TYPE_TEXT,
             .check = check_governor,
             .help = "frequency governor of every CPU, such as performance"},
            {0},
        },
    .scope = SCOPE_HOST,
    .read = read_governor,
    .write_one = write_governor,
};
