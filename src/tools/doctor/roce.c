/* Ethernet ports: whether RoCE traffic finds a lossless way out. */
#include "roced/device/adapter.h"
#include "roced/device/firmware.h"
#include "roced/settings/agent.h"
#include "roced/settings/group.h"
#include "roced/tools/doctor/doctor.h"

#define FIRMWARE_QUERY_TIMEOUT (10 * USEC_PER_SEC)

static void check_state(Doctor *doctor, const Port *port)
{
    PortState state = PORT_STATE_DOWN;
    uint64_t rate = 0;
    int r = adapter_state(doctor->root, port, &state);
    if (port->rdma.count == 0 && !port_has_roce_off(port))
        check_fix(doctor_report(doctor, "port-state", port->name, CHECK_FAIL, "the port has no RDMA device"),
                  "load the card's RDMA module, and check enable_roce in devlink dev param show");
    else if (port_has_roce_off(port))
        check_fix(doctor_report(doctor, "port-state", port->name, CHECK_WARN, "this port has no RoCE"),
                  "unless it is in switchdev mode on purpose, check enable_roce in devlink dev param show");
    else if (r < 0)
        doctor_unreadable(doctor, "port-state", port->name, "the RDMA port's state", r);
    else if (!port->link.up)
        check_fix(
            doctor_report(doctor, "port-state", port->name, CHECK_WARN, "down: the interface is not set up"),
            "if it should be in use, set it up and give it an address");
    else if (state != PORT_STATE_ACTIVE && port->link.standby && port->link.carrier)
        doctor_report(doctor, "port-state", port->name, CHECK_PASS, "its bond's standby leg, with a link");
    else if (state != PORT_STATE_ACTIVE)
        check_fix(doctor_report(doctor, "port-state", port->name, CHECK_WARN, "down: there is no link"),
                  "if it should be in use, check the cable and the switch port");
    else if (adapter_rate(doctor->root, port, &rate) >= 0)
        doctor_report(doctor, "port-state", port->name, CHECK_PASS, "active at %g Gb/s", (double)rate / 1e6);
    else
        doctor_report(doctor, "port-state", port->name, CHECK_PASS, "active");
}

static int read_number(Target *target, const char *key, uint64_t *ret)
{
    AUTO_VALUE value = {0};
    int r = target_read(target, key, &value);
    if (r >= 0)
        *ret = value.number;
    return r;
}

/* profile: lossless would take DCBX away from the firmware. */
static const char *switch_managed_fix(const Path *path)
{
    if (path_verdict(path) == PATH_PFC_OFF)
        return "the firmware has learned no PFC from the switch: see rocectl switch-config with profile: "
               "switch-managed, and the firmware-lldp check";
    return "declare profile: switch-managed, with a tos that leads to a priority on which the switch has PFC";
}

static const char *lossless_fix(const Path *path, bool meant_lossless, bool by_switch)
{
    if (by_switch && (path_verdict(path) == PATH_PFC_OFF || path_verdict(path) == PATH_LOSSY_PRIORITY))
        return switch_managed_fix(path);

    switch (path_verdict(path)) {
    case PATH_PFC_OFF:
        return meant_lossless
                   ? "run rocectl apply; if the switch decides PFC, rocectl neighbors shows what it sends"
                   : "declare profile: lossless, or profile: lossy if the fabric is meant to run without PFC";
    case PATH_LOSSY_PRIORITY:
        return path->flow_control.trusts_dscp
                   ? "make tos lead to a priority in pfc, as profile: lossless does"
                   : "set trust: dscp and a tos, as profile: lossless does";
    case PATH_NO_BUFFER:
        return "give that buffer room with buffers.size, or choose another with buffers.prio-buffer";
    case PATH_UNMAPPED:
        return "set trust: dscp, which fills in the map";
    case PATH_NO_DSCP:
        return "set roce-version: 2";
    case PATH_TAG_DECIDES:
        return "give applications the service level from rocectl env, or set trust: dscp so that the ToS "
               "decides";
    default:
        return NULL;
    }
}

Check *doctor_judge_path(Doctor *doctor, const char *subject, const Path *path, const Settings *declared,
                         bool by_switch)
{
    const Setting *intent = settings_find(declared, "expect.lossless") ?: settings_find(declared, "pfc");
    bool meant_lossless = intent && intent->want.number, meant_lossy = intent && !meant_lossless;
    PathVerdict verdict = path_verdict(path);
    AUTO_FREE char *detail = path_describe(path);

    CheckResult result = CHECK_FAIL;
    if (verdict == PATH_LOSSLESS ||
        (meant_lossy &&
         (verdict == PATH_PFC_OFF || verdict == PATH_LOSSY_PRIORITY || verdict == PATH_NO_DSCP)))
        result = CHECK_PASS;
    else if (verdict == PATH_TAG_DECIDES || verdict == PATH_UNREAD)
        result = CHECK_SKIP;
    else if (!intent && (verdict == PATH_PFC_OFF || (by_switch && path_advised_tos(path) == TOS_NONE)))
        result = CHECK_WARN;
    if (verdict == PATH_PFC_OFF)
        string_take(&detail, meant_lossy ? xstrdup("lossy, as declared")
                                         : xasprintf("%s, so congestion drops RoCE packets", detail));

    Check *check = doctor_report(doctor, "lossless", subject, result, "%s", detail);
    if (result != CHECK_PASS)
        string_set(&check->fix, lossless_fix(path, meant_lossless, by_switch));
    return check;
}

/* A card can start in firmware mode, so that alone says nothing of the operator's intent. */
static bool relies_on_switch(Target *target)
{
    const Setting *dcbx = target_setting(target, "dcbx");
    uint64_t mode = DCBX_HOST, trust = TRUST_PCP, pfc = 0;
    if (dcbx)
        return dcbx->want.number == DCBX_FIRMWARE;
    return read_number(target, "dcbx", &mode) >= 0 && mode == DCBX_FIRMWARE &&
           ((read_number(target, "trust", &trust) >= 0 && trust == TRUST_DSCP) ||
            (read_number(target, "pfc", &pfc) >= 0 && pfc != 0));
}

static int read_path(const Doctor *doctor, Target *target, Path *ret, const char **ret_key)
{
    Origin origin;
    int r = path_read(target, ret, ret_key);
    (void)doctor_origin(doctor, target->port, &origin);
    path_start_at(ret, &origin);
    return r;
}

static void check_congestion_control(Doctor *doctor, Target *target, const Path *path)
{
    const char *name = target->port->name;
    AUTO_VALUE np = {0}, rp = {0};
    int r = target_read(target, "ecn.np", &np) ?: target_read(target, "ecn.rp", &rp);
    if (r == -EOPNOTSUPP) {
        doctor_report(doctor, "ecn", name, CHECK_SKIP, "this driver does not show whether ECN is on");
        return;
    }
    if (r < 0) {
        doctor_unreadable(doctor, "ecn", name, "the ECN switches", r);
        return;
    }

    int priority = path_route(path).priority;
    bool reacts = priority == PRIORITY_UNKNOWN ? rp.number != 0 : rp.number >> priority & 1;
    const Setting *np_declared = target_setting(target, "ecn.np"),
                  *rp_declared = target_setting(target, "ecn.rp");
    bool as_declared = (np.number || (np_declared && !np_declared->want.number)) &&
                       (reacts || (rp_declared && !rp_declared->want.number));

    if (np.number && reacts)
        doctor_report(doctor, "ecn", name, CHECK_PASS, "DCQCN is on in both roles");
    else if (as_declared)
        doctor_report(doctor, "ecn", name, CHECK_PASS, "DCQCN is off, as declared");
    else
        check_fix(
            doctor_report(doctor, "ecn", name, CHECK_WARN, "there is no congestion control (DCQCN): %s%s%s",
                          np.number ? "" : "ECN marks get no answer", np.number || reacts ? "" : ", and ",
                          reacts ? "" : "RoCE's priority ignores congestion notifications"),
            "set ecn: {np: on, rp: all}");
}

static void check_lossless(Doctor *doctor, Target *target)
{
    Path path;
    const char *key = NULL;
    int r = read_path(doctor, target, &path, &key);
    if (path.flow_control.pfc_absent)
        doctor_unreadable(doctor, "lossless", target->port->name, "pfc", -EOPNOTSUPP);
    else if (r < 0 && path_verdict(&path) == PATH_UNREAD)
        doctor_unreadable(doctor, "lossless", target->port->name, key, r);
    else
        doctor_judge_path(doctor, target->port->name, &path, target->settings, relies_on_switch(target));
    check_congestion_control(doctor, target, &path);
}

/* A VF marks its own traffic, which then meets its PF's flow control. What is wrong there is the PF's
 * finding. */
static void check_vf(Doctor *doctor, Port *port)
{
    AUTO_SETTINGS declared = doctor_declared(doctor, port->parent);
    AUTO_TARGET target = {0};
    Path path;
    const char *key = NULL;

    target_init(&target, port, NULL);
    int r = read_path(doctor, &target, &path, &key);
    if (!path.flow_control.pfc_known || path.flow_control.pfc == 0)
        return;
    if (r < 0 && path_verdict(&path) == PATH_UNREAD) {
        doctor_unreadable(doctor, "lossless", port->name, key, r);
        return;
    }

    Check *check = doctor_judge_path(doctor, port->name, &path, &declared, false);
    if (check->result == CHECK_FAIL && port->presence == PORT_PRESENT && !port->link.up)
        check->result = CHECK_WARN;
    if (check->fix && path.flow_control.trusts_dscp && path_verdict(&path) == PATH_LOSSY_PRIORITY)
        check_fix(
            check,
            "give the VFs their PF's ToS, with a rule that has match: {parent: %s} and the PF's profile",
            port->parent->name);
}

static void check_pause(Doctor *doctor, Target *target)
{
    const char *name = target->port->name;
    const Setting *declared = target_setting(target, "pause");
    AUTO_VALUE pause = {0};
    uint64_t pfc = 0;
    int r = target_read(target, "pause", &pause);
    if (r < 0)
        doctor_unreadable(doctor, "pause", name, "global pause", r);
    else if (!pause.number && !pause.text)
        doctor_report(doctor, "pause", name, CHECK_PASS, "global pause is off");
    else if (read_number(target, "pfc", &pfc) >= 0 && pfc != 0)
        check_fix(doctor_report(doctor, "pause", name, CHECK_FAIL, "global pause is on beside PFC"),
                  "set pause: off");
    else if (declared && declared->want.number)
        doctor_report(doctor, "pause", name, CHECK_PASS, "global pause is on, as declared");
    else
        check_fix(
            doctor_report(doctor, "pause", name, CHECK_WARN,
                          "global pause is on: congestion stops all traffic on the port, not RoCE alone"),
            relies_on_switch(target) ? "set pause: off, once the switch sends PFC"
                                     : "use profile: lossless, or set pause: off");
}

/* What the firmware's agent needs to hear the switch. */
static const struct {
    const char *name, *value;
} lldp_parameters[] = {
    {"LLDP_NB_DCBX_Pn", "true"},
    {"LLDP_NB_RX_MODE_Pn", "ALL"},
    {"LLDP_NB_TX_MODE_Pn", "ALL"},
};

/* Adds those that are not in force, as a file would declare them. */
static int compare_lldp_parameters(const Port *port, Strv *wrong, Strv *pending, char **error)
{
    AUTO_STRV names = {0};
    for (size_t i = 0; i < ELEMENTSOF(lldp_parameters); i++)
        strv_take(&names, firmware_parameter_name(port, lldp_parameters[i].name));

    AUTO_FIRMWARE_TABLE table = {0};
    int r = firmware_query_only(port->pci, &names, FIRMWARE_QUERY_TIMEOUT, &table, error);
    for (size_t i = 0; r >= 0 && i < names.count; i++) {
        const FirmwareParameter *parameter = firmware_table_find(&table, names.items[i]);
        if (!parameter) {
            string_take(error, xasprintf("the firmware tool did not show %s", names.items[i]));
            return -ENODATA;
        }
        FirmwareStatus status = firmware_compare(parameter, lldp_parameters[i].value);
        if (status != FIRMWARE_OK)
            strv_take(status == FIRMWARE_DIFFERS ? wrong : pending,
                      xasprintf("%s: %s", lldp_parameters[i].name, lldp_parameters[i].value));
    }
    return r;
}

/* A query is slow, so it is made only for a port that relies on the switch. */
static void check_firmware_lldp(Doctor *doctor, Target *target)
{
    const Port *port = target->port;
    if (!target->quirks->vendor_tools || !relies_on_switch(target))
        return;

    AUTO_STRV wrong = {0};
    AUTO_STRV pending = {0};
    AUTO_FREE char *error = NULL;
    if (compare_lldp_parameters(port, &wrong, &pending, &error) < 0) {
        doctor_report(doctor, "firmware-lldp", port->name, CHECK_SKIP, "%s", error);
        return;
    }

    AUTO_FREE char *list = strv_join(&wrong, ", ");
    if (wrong.count > 0)
        check_fix(doctor_report(doctor, "firmware-lldp", port->name, CHECK_FAIL,
                                "DCBX is left to the firmware, whose LLDP agent does not negotiate it"),
                  "declare firmware: {%s}, then run rocectl firmware apply and activate", list);
    else if (pending.count > 0)
        check_fix(doctor_report(doctor, "firmware-lldp", port->name, CHECK_FAIL,
                                "the LLDP parameters are written, but wait for a reset"),
                  "run rocectl firmware activate, or reboot");
    else
        doctor_report(doctor, "firmware-lldp", port->name, CHECK_PASS,
                      "the firmware negotiates DCBX over LLDP");
}

/* NULL if it cannot be read. */
static char *read_formatted(Port *port, const char *key)
{
    AUTO_TARGET target = {0};
    AUTO_VALUE value = {0};
    target_init(&target, port, NULL);
    return target_read(&target, key, &value) < 0 ? NULL : value_format(key_find(key, NULL), &value);
}

static void compare_legs(Doctor *doctor, Port *port, Port *first)
{
    AUTO_STRV keys =
        strv_split("mtu dcbx trust dscp-map pfc pause ets.prio-tc ets.tsa ets.share ecn.np ecn.rp", " ");
    AUTO_TEXT differences = {0};
    bool has_pfc = false;
    VEC_FOREACH(key, &keys) {
        AUTO_FREE char *own = read_formatted(port, *key), *other = read_formatted(first, *key);
        has_pfc |= own && other && streq(*key, "pfc");
        if (!own || !other || streq(own, other))
            continue;
        text_separate(&differences, "; ");
        if (streq(*key, "dscp-map"))
            text_add(&differences, *key);
        else
            text_addf(&differences, "%s is %s, not %s", *key, own, other);
    }

    if (differences.length > 0)
        check_fix(doctor_report(doctor, "bond", port->name, CHECK_FAIL, "differs from its fellow leg %s: %s",
                                first->name, text_string(&differences)),
                  "let one rule match the bond by its name, and run rocectl apply");
    else if (has_pfc)
        doctor_report(doctor, "bond", port->name, CHECK_PASS, "set like its fellow leg %s", first->name);
    else
        doctor_report(doctor, "bond", port->name, CHECK_SKIP, "cannot read the DCB settings of both legs");
}

static void check_bond(Doctor *doctor, Port *port)
{
    VEC_FOREACH(first, &doctor->ports)
        if (port->link.bond_member && (*first)->link.master == port->link.master) {
            if (*first != port)
                compare_legs(doctor, port, *first);
            return;
        }
}

static void check_port(Doctor *doctor, Port *port)
{
    check_state(doctor, port);
    check_bond(doctor, port);
    if (port->borrowed)
        doctor_report(doctor, "lossless", port->name, CHECK_SKIP,
                      "its port is in another network namespace; ask there");
    if (port->vf || port->borrowed)
        return;

    AUTO_SETTINGS declared = doctor_declared(doctor, port);
    AUTO_TARGET target = {0};
    target_init(&target, port, &declared);
    check_lossless(doctor, &target);
    check_pause(doctor, &target);
    check_firmware_lldp(doctor, &target);
}

static bool is_roce_vf(const Port *port)
{
    return port->parent && !port->infiniband && port->rdma.count > 0;
}

void doctor_check_roce(Doctor *doctor)
{
    VEC_FOREACH(port, &doctor->ports)
        if (!(*port)->infiniband && (*port)->link.ifindex > 0)
            check_port(doctor, *port);
    VEC_FOREACH(port, &doctor->ports)
        if (is_roce_vf(*port))
            check_vf(doctor, *port);
    VEC_FOREACH(port, &doctor->vfs)
        if (is_roce_vf(*port))
            check_vf(doctor, *port);
}
