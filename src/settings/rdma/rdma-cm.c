/* What rdma_cm gives a connection that asks for nothing: its ToS and its RoCE version. */
#include "roced/settings/group.h"
#include "roced/settings/rdma/rdma.h"

enum {
    KEY_TOS,
    KEY_ROCE_VERSION
};

static const Key keys[] = {
    [KEY_TOS] = {.name = "tos",
                 .on_path = PATH_TOS,
                 .type = TYPE_NUMBER,
                 .max = 255,
                 .factory = "0",
                 .help = "The ToS byte (DSCP * 4 + ECN bits) for rdma_cm, and what applications are told"},
    [KEY_ROCE_VERSION] = {.name = "roce-version",
                          .type = TYPE_NUMBER,
                          .min = 1,
                          .max = 2,
                          .factory = "2",
                          .help = "The RoCE version for rdma_cm"},
    {0},
};

const char *lacks_roce(const Port *port, UNUSED const Key *key)
{
    if (port->infiniband)
        return "an InfiniBand port does not have it";
    return port_has_roce_off(port) ? "this port has no RoCE: it is in switchdev mode, or RoCE is switched off"
                                   : NULL;
}

/* configfs finds a device by its name in any network namespace. */
static RdmaPorts devices_of(const Port *port)
{
    RdmaPorts devices = {0};
    VEC_FOREACH(rdma, &port->rdma)
        if (!rdma->raw_only)
            VEC_PUSH(&devices, *rdma);
    if (port->rdma_away)
        STRING_COPY(VEC_PUSH(&devices, (RdmaPort){.number = port->number})->device,
                    port->rdma_names.items[0]);
    return devices;
}

static void devices_done(RdmaPorts *devices)
{
    VEC_FREE(devices);
}

static bool is_declared_as(const Target *target, const char *name, int number)
{
    const Setting *setting = target_setting(target, name);
    return setting && setting->want.number == (uint64_t)number;
}

/* A soft device can sit beside the hardware's. A value counts as declared only if all of them have it. */
static int fetch(Target *target)
{
    CLEANUP(devices_done) RdmaPorts devices = devices_of(target->port);
    VEC_FOREACH(rdma, &devices) {
        RdmaCmDefaults found;
        int r = rdma_cm_get(rdma->device, rdma->number, &found);
        if (r < 0)
            return r;

        bool first = rdma == devices.items;
        if (first || is_declared_as(target, "tos", target->cm.tos))
            target->cm.tos = found.tos;
        if (first || is_declared_as(target, "roce-version", target->cm.roce_version))
            target->cm.roce_version = found.roce_version;
    }
    return 0;
}

static int read_rdma_cm(Target *target, Setting *setting, Value *ret)
{
    if (target->port->rdma.count == 0 && !target->port->rdma_away) {
        setting_explain(setting, "the port has no RDMA device");
        return -ENOENT;
    }

    if (!target->cm_cached)
        target->cm_error = fetch(target);
    target->cm_cached = true;
    if (target->cm_error == -ENOENT)
        setting_explain(
            setting,
            "there is no /sys/kernel/config/rdma_cm; it needs the rdma_cm module, and configfs mounted");
    if (target->cm_error < 0)
        return target->cm_error;

    if (setting->key == &keys[KEY_TOS] && target->port->subfunctions > 0)
        setting_explain(setting,
                        "its subfunctions do not get it, so their applications must set it themselves");
    ret->number = (uint64_t)(setting->key == &keys[KEY_TOS] ? target->cm.tos : target->cm.roce_version);
    return 0;
}

static int write_rdma_cm(Target *target, Setting *setting)
{
    RdmaCmDefaults defaults = {.tos = RDMA_CM_KEEP, .roce_version = RDMA_CM_KEEP};
    if (setting->key == &keys[KEY_TOS])
        defaults.tos = (int)setting->want.number;
    else
        defaults.roce_version = (int)setting->want.number;

    CLEANUP(devices_done) RdmaPorts devices = devices_of(target->port);
    VEC_FOREACH(rdma, &devices) {
        int r = rdma_cm_set(rdma->device, rdma->number, &defaults);
        if (r == -EINVAL && defaults.roce_version != RDMA_CM_KEEP)
            setting_explain(setting, "%s does not support RoCE v%d", rdma->device, defaults.roce_version);
        if (r < 0)
            return r;
    }
    return 0;
}

const Group group_rdma_cm = {
    .keys = keys,
    .scope = SCOPE_RDMA,
    .crosses_namespaces = true,
    .lacks = lacks_roce,
    .read = read_rdma_cm,
    .write_one = write_rdma_cm,
};
