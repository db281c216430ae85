/* Values that were pinned for applications, and that the ports may have left behind. */
#include "roced/settings/group.h"
#include "roced/tools/doctor/doctor.h"

#define NCCL_CONF "/etc/nccl.conf"

/* The last assignment, or NULL. */
static const char *find_pin(const Strv *lines, const char *name)
{
    const char *value = NULL;
    VEC_FOREACH(line, lines) {
        const char *rest = startswith(*line, name);
        if (rest && rest[0] == '=')
            value = rest + 1;
    }
    return value;
}

/* -1 if there is none, which is also how NCCL is told to choose. */
static int find_number(const Strv *lines, const char *name)
{
    AUTO_FREE char *text = xstrdup(strempty(find_pin(lines, name)));
    uint64_t number = 0;
    return parse_number(strip(text), 0, &number) < 0 || number > UINT16_MAX ? -1 : (int)number;
}

/* NCCL_IB_HCA: names with optional ports, as prefixes; after "=" exact, and after "^" left out. */
static bool nccl_uses(const char *list, const RdmaPort *rdma)
{
    if (isempty(list))
        return true;

    bool excluding = list[0] == '^', exact = list[excluding] == '=';
    AUTO_STRV items = strv_split(list + excluding + exact, ", \t\r");
    VEC_FOREACH(item, &items) {
        char *number = *item;
        const char *name = strsep(&number, ":");
        if ((exact ? streq(rdma->device, name) : startswith(rdma->device, name) != NULL) &&
            (!number || strtoul(number, NULL, 10) == rdma->number))
            return !excluding;
    }
    return excluding;
}

static void check_gid_pin(Doctor *doctor, const Port *port, const Origin *origin, int index)
{
    AUTO_GID_TABLE table = {0};
    if (gid_table_read(RDMA_CLASS_DIR, &port->rdma.items[0], &table) < 0 || gid_table_place(&table, NULL) < 0)
        return;

    const Gid *pinned = NULL;
    VEC_FOREACH(gid, &table.entries)
        if (gid->index == (unsigned)index)
            pinned = gid;

    AUTO_FREE char *what = pinned ? gid_describe(pinned) : xasprintf("%d (an empty slot)", index);
    AUTO_FREE char *best = gid_describe(&origin->gid);
    if (pinned && pinned->roce_version == 2 && pinned->place != GID_FOREIGN &&
        (!gid_is_link_local(pinned) || pinned->index == origin->gid.index))
        doctor_report(doctor, "nccl-conf", port->name, CHECK_PASS, "NCCL_IB_GID_INDEX is %s", what);
    else
        check_fix(doctor_report(doctor, "nccl-conf", port->name, CHECK_FAIL,
                                NCCL_CONF " pins NCCL_IB_GID_INDEX to %s, but the GID to use is %s", what,
                                best),
                  "remove that line: NCCL finds the index from release 2.21 on");
}

/* A forced ToS overrides the pin. */
static void check_tos_pin(Doctor *doctor, Port *port, const char *id, const char *what, int tos)
{
    AUTO_TARGET target = {0};
    Path path;

    target_init(&target, port, NULL);
    (void)path_read(&target, &path, NULL);
    if (!path.flow_control.trusts_dscp || path.flow_control.pfc == 0)
        return;
    path.marking = (Marking){.tos = tos, .forced_tos = MAX(path.marking.forced_tos, TOS_NONE)};

    AUTO_FREE char *way = path_describe(&path);
    Check *check = doctor_report(doctor, id, port->name, path_misses_pfc(&path) ? CHECK_FAIL : CHECK_PASS,
                                 "%s is %d: %s", what, tos, startswith(way, "default ") ?: way);
    if (check->result == CHECK_FAIL)
        check_fix(check, "set it to what rocectl env gives");
}

static bool carries_roce(const Doctor *doctor, const Port *port, Origin *ret)
{
    return !port->infiniband && doctor_origin(doctor, port, ret) >= 0 && ret->state >= ORIGIN_LINK_LOCAL;
}

static void check_nccl(Doctor *doctor)
{
    AUTO_STRV lines = {0};
    if (lines_read(&lines, "%s" NCCL_CONF, doctor->root) < 0)
        return;

    const char *devices = find_pin(&lines, "NCCL_IB_HCA");
    int index = find_number(&lines, "NCCL_IB_GID_INDEX"), tos = find_number(&lines, "NCCL_IB_TC");
    bool any = false;
    VEC_FOREACH(port, &doctor->ports) {
        Origin origin;
        if ((*port)->rdma.count == 0 || !nccl_uses(devices, &(*port)->rdma.items[0]))
            continue;
        any = true;
        if (!carries_roce(doctor, *port, &origin))
            continue;
        if (index >= 0)
            check_gid_pin(doctor, *port, &origin, index);
        if (tos >= 0)
            check_tos_pin(doctor, *port, "nccl-conf", "NCCL_IB_TC in " NCCL_CONF, tos & UINT8_MAX);
    }

    if (!any && devices && doctor->all_ports)
        check_fix(doctor_report(doctor, "nccl-conf", "host", CHECK_FAIL,
                                NCCL_CONF " has NCCL_IB_HCA=%s, which leaves none of this host's devices",
                                devices),
                  "set it to what rocectl env --for nccl gives");
}

static void check_lustre(Doctor *doctor)
{
    uint64_t tos = 0;
    if (attr_read_number(AT_FDCWD, &tos, "%s/sys/module/ko2iblnd/parameters/tos", doctor->root) < 0 ||
        tos > UINT8_MAX)
        return;

    VEC_FOREACH(port, &doctor->ports) {
        Origin origin;
        if (carries_roce(doctor, *port, &origin))
            check_tos_pin(doctor, *port, "lustre", "the tos of ko2iblnd", (int)tos);
    }
}

void doctor_check_applications(Doctor *doctor)
{
    check_nccl(doctor);
    check_lustre(doctor);
}
