/* For sites whose job scripts have a fixed GID index: says when that index is no longer the right one. */
#include "roced/device/gid.h"
#include "roced/settings/group.h"

static const Key keys[] = {
    {
        .name = "expect.gid-index",
        .type = TYPE_NUMBER,
        .max = UINT16_MAX,
        .help = "The index that the port's best GID should have",
    },
    {0},
};

static int best_gid(const Target *target, Gid *ret)
{
    const Setting *version = target_setting(target, "roce-version");

    return port_best_gid(target->port, version ? (unsigned)version->want.number : 0, ret);
}

static int gid_index_read(Target *target, Setting *setting, Value *ret)
{
    Gid gid;

    int r = best_gid(target, &gid);
    if (r == -ENODATA) {
        *ret = (Value){.text = xstrdup("none")};
        return 0;
    }
    if (r == -ENOENT)
        setting_explain(setting, "the port has no RDMA device");
    if (r < 0)
        return r;
    *ret = (Value){.number = gid.index};
    return 0;
}

static bool gid_index_matches(Target *target, Setting *setting)
{
    Gid gid;

    if (value_equal(setting->key, &setting->want, &setting->have))
        return true;
    if (best_gid(target, &gid) < 0) {
        setting_explain(setting, "the port has no usable GID");
        return false;
    }

    AUTO_FREE char *best = gid_describe(&gid);
    if (gid.roce_version != 0 && gid_is_link_local(&gid))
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
