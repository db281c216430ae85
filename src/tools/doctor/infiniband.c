/* InfiniBand ports: their state, their link, and the subnet manager. */
#include "roced/device/adapter.h"
#include "roced/tools/doctor/doctor.h"

/* The bound of NVIDIA's hca_self_test.ofed. */
#define ERRORS_TOLERATED 20
#define START_MANAGER "start opensm on one host of the subnet, or enable the subnet manager of a switch"
#define FIX_CABLE "reseat or replace the cable"

static void check_state(Doctor *doctor, const LocalPort *port, const char *name)
{
    if (port->state >= PORT_STATE_ACTIVE)
        doctor_report(doctor, "port-state", name, CHECK_PASS, "active, with LID %u", port->lid);
    else if (port->physical_state == PHYSICAL_STATE_LINK_UP)
        check_fix(doctor_report(doctor, "port-state", name, CHECK_FAIL,
                                "%s: the link is up, but no subnet manager has configured the port",
                                port_state_name(port->state)),
                  START_MANAGER);
    else if (port->physical_state == PHYSICAL_STATE_DISABLED)
        check_fix(doctor_report(doctor, "port-state", name, CHECK_WARN, "down: the port is disabled"),
                  "if it should be in use, plug in its cable, or enable it with ibportstate");
    else
        check_fix(doctor_report(doctor, "port-state", name, CHECK_WARN, "down: there is no link"),
                  "if it should be in use, check the cable and the switch port");
}

static void check_rate(Doctor *doctor, const FabricLink *link, const char *name)
{
    AUTO_FREE char *mode = link_mode_format(link->mode);
    if (link->problems[LINK_NARROW])
        check_fix(doctor_report(doctor, "rate", name, CHECK_FAIL, "%s: some lanes did not come up", mode),
                  FIX_CABLE);
    else if (link->mode.speed < link->best.speed)
        check_fix(doctor_report(doctor, "rate", name, CHECK_WARN, "%s, but both ends can do %s", mode,
                                lane_speed_name(link->best.speed)),
                  "use a cable that is made for that speed");
    else
        doctor_report(doctor, "rate", name, CHECK_PASS, "%s", mode);
}

/* sysfs shows them to anyone, and also before the port has a LID. */
static PortCounters read_counters(const char *root, const LocalPort *port)
{
    PortCounters counters = {.known = true};
    for (size_t i = 0; i < PORT_COUNTERS && counters.known; i++)
        counters.known =
            attr_read_number(AT_FDCWD, &counters.values[i], RDMA_DEVICE_PATH "/ports/%u/counters/%s", root,
                             port->device, port->number, port_counter_name(i)) >= 0;
    return counters;
}

static void check_counters(Doctor *doctor, const PortCounters *counters, const char *name)
{
    uint64_t worst = port_counters_worst(counters);
    AUTO_FREE char *errors = port_counters_describe(counters);
    if (!counters->known)
        doctor_report(doctor, "error-counters", name, CHECK_SKIP, "the port does not give its counters");
    else if (worst == 0)
        doctor_report(doctor, "error-counters", name, CHECK_PASS, "no errors");
    else
        check_fix(doctor_report(doctor, "error-counters", name,
                                worst > ERRORS_TOLERATED ? CHECK_FAIL : CHECK_WARN, "%s", errors),
                  "clear them with perfquery -R; if they rise again, " FIX_CABLE);
}

static void skip_query(Doctor *doctor, const char *id, const char *name, int error)
{
    if (error != -EACCES)
        doctor_report(doctor, id, name, CHECK_SKIP, "the other end of the link does not answer");
    else
        check_fix(doctor_report(doctor, id, name, CHECK_SKIP, "cannot send management datagrams"),
                  "run as root, with ib_umad loaded, and not on a VF");
}

static void check_port(Doctor *doctor, const LocalPort *port, const char *name)
{
    check_state(doctor, port, name);
    if (port->physical_state != PHYSICAL_STATE_LINK_UP)
        return;

    AUTO_FABRIC fabric = {0};
    int r = fabric_discover(port, REACH_OWN_LINK, &fabric);
    fabric_judge(&fabric, &(FabricCriteria){0});
    const FabricLink *link =
        fabric.links.count > 0 && fabric.links.items[0].b.node ? fabric.links.items : NULL;
    if (link)
        check_rate(doctor, link, name);
    else
        skip_query(doctor, "rate", name, r);

    PortCounters counters = read_counters(doctor->root, port);
    check_counters(doctor, !counters.known && link ? &link->a.counters : &counters, name);

    if (r < 0) {
        skip_query(doctor, "subnet-manager", name, r);
        return;
    }
    AUTO_FREE char *manager = subnet_manager_describe(&fabric.manager);
    Check *check = doctor_report(doctor, "subnet-manager", name,
                                 fabric.manager.master ? CHECK_PASS : CHECK_FAIL, "%s", manager);
    if (!fabric.manager.master)
        check_fix(check, START_MANAGER);
}

static bool is_same_port(const Port *port, const LocalPort *local)
{
    VEC_FOREACH(rdma, &port->rdma)
        if (streq(rdma->device, local->device) && rdma->number == local->number)
            return true;
    return false;
}

void doctor_check_infiniband(Doctor *doctor)
{
    AUTO_LOCAL_PORTS unclaimed = local_ports_list();
    VEC_FOREACH(port, &doctor->ports) {
        size_t i = 0;
        while (i < unclaimed.count && !is_same_port(*port, &unclaimed.items[i]))
            i++;
        if (i < unclaimed.count) {
            check_port(doctor, &unclaimed.items[i], (*port)->name);
            VEC_REMOVE(&unclaimed, i);
        } else if ((*port)->infiniband)
            doctor_report(doctor, "port-state", (*port)->name, CHECK_SKIP, "%s",
                          fabric_unavailable() ?: "libibumad does not list this port");
    }

    /* These are on no PCI function. */
    VEC_FOREACH(local, &unclaimed) {
        AUTO_FREE char *name = xasprintf("%s:%u", local->device, local->number);
        if (doctor->all_ports)
            check_port(doctor, local, name);
    }
}
