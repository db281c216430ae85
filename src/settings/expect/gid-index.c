/* For sites whose job scripts have a fixed GID index: says when that index is no longer the right one. */
#include "roced/settings/group.h"
#include "roced/settings/origin.h"

static const Key keys[] = {
    {
        .name = "expect.gid-index",
        .type = TYPE_NUMBER,
        .max = UINT16_MAX,
        .help = "The index that the port's best GID should have",
    },
    {0},
};

static int read_origin(const Target *target, const Setting *setting, Origin *ret)
{
    const Setting *version = target_setting(target, "roce-version");
    GidFilter filter = {.roce_version =
                            version && !target->port->infiniband ? (unsigned)version->want.number : 0};
    AUTO_STRV named = target->settings ? settings_named_uppers(target->settings) : (Strv){0};

    return origin_read(target->port, setting->uppers.count > 0 ? &setting->uppers : &named, filter, ret,
                       NULL);
}

static int gid_index_read(Target *target, Setting *setting, Value *ret)
{
    Origin origin;

    int r = read_origin(target, setting, &origin);
    if (r == -ENOENT)
        setting_explain(setting, "the port has no RDMA device");
    if (r < 0)
        return r;
    *ret = origin.has_gid ? (Value){.number = origin.gid.index} : (Value){.text = xstrdup("none")};
    return 0;
}

static bool gid_index_matches(Target *target, Setting *setting)
{
    Origin origin;

    if (value_equal(setting->key, &setting->want, &setting->have))
        return true;
    int r = read_origin(target, setting, &origin);
    if (r >= 0 && origin.state == ORIGIN_STANDBY) {
        setting_explain(setting, "a standby leg has no index until it takes over");
        return true;
    }
    if (r < 0 || !origin.has_gid) {
        setting_explain(setting, "the port has no usable GID");
        return false;
    }

    AUTO_FREE char *best = gid_describe(&origin.gid);
    if (origin.gid.roce_version != 0 && gid_is_link_local(&origin.gid))
        setting_explain(setting, "the port has no routable address, so its best GID is %s", best);
    else
        setting_explain(setting, "the best GID is %s; an index moves when addresses come and go", best);
    return false;
}

const Group group_gid_index = {
    .keys = keys,
    .scope = SCOPE_RDMA,
    .read = gid_index_read,
    .matches = gid_index_matches,
};
