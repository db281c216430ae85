/* OFED's forced traffic class, which overrides what applications ask for. */
#include "roced/base/file.h"
#include "roced/device/rdma.h"
#include "roced/settings/group.h"
#include "roced/settings/rdma/rdma.h"

#define GLOBAL_PREFIX "Global tclass="

static const char *lacks_force_tos(const Port *port, const Key *key)
{
    const char *lack = lacks_roce(port, key);
    if (lack)
        return lack;
    if (!quirks_for(port)->forced_tos || !port->ofed)
        return "only OFED's mlx5 driver can force a ToS, so applications must set it themselves (see rocectl "
               "env)";
    return NULL;
}

static char *path_of(const Port *port)
{
    if (port->rdma.count == 0)
        return NULL;
    return xasprintf(RDMA_CLASS_DIR "/%s/tc/%u/traffic_class", port->rdma.items[0].device,
                     port->rdma.items[0].number);
}

static int read_force_tos(Target *target, Setting *setting, Value *ret)
{
    AUTO_FREE char *path = path_of(target->port), *content = NULL;
    if (!path) {
        setting_explain(setting, "the port has no RDMA device");
        return -ENOENT;
    }
    int r = attr_read(AT_FDCWD, &content, "%s", path);
    if (r == -ENOENT)
        setting_explain(setting, "the driver has not made %s", path);
    if (r < 0)
        return r;

    /* Rules for single addresses add lines of their own. */
    ret->number = NUMBER_OFF;
    AUTO_STRV lines = strv_split(content, "\n");
    VEC_FOREACH(line, &lines)
        if (startswith(*line, GLOBAL_PREFIX))
            return parse_number(strip(*line + strlen(GLOBAL_PREFIX)), 10, &ret->number);
    return 0;
}

static int write_force_tos(Target *target, Setting *setting)
{
    AUTO_FREE char *path = path_of(target->port);
    if (!path)
        return -ENOENT;
    if (setting->want.number == NUMBER_OFF)
        return attr_write(AT_FDCWD, "-1\n", "%s", path);
    return attr_write_number(AT_FDCWD, setting->want.number, "%s", path);
}

static void force_tos_files(Target *target, UNUSED const Setting *setting, Strv *ret)
{
    char *path = path_of(target->port);
    if (path)
        strv_take(ret, path);
}

static const Word words[] = {{"off", NUMBER_OFF}, {0}};

static const Key keys[] = {
    {.name = "force-tos",
     .on_path = PATH_FORCED_TOS,
     .type = TYPE_NUMBER,
     .max = 255,
     .words = words,
     .factory = "off",
     .help = "A ToS byte that overrides what applications ask for"},
    {0},
};

const Group group_force_tos = {
    .keys = keys,
    .scope = SCOPE_RDMA,
    .way = WAY_FILE,
    .lacks = lacks_force_tos,
    .read = read_force_tos,
    .write_one = write_force_tos,
    .files = force_tos_files,
};
