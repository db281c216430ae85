/* Ethernet ports: whether RoCE traffic finds an address, and a lossless way out. */
#include "roced/device/adapter.h"
#include "roced/device/firmware.h"
#include "roced/device/gid.h"
#include "roced/settings/agent.h"
#include "roced/settings/group.h"
#include "roced/tools/doctor/doctor.h"

/* What the kernel takes off an interface's MTU for the headers of a RoCE packet. */
#define ROCE_HEADERS 96
#define RDMA_MTU_MAX 4096U
#define RDMA_MTU_MIN 256U
#define FIRMWARE_QUERY_TIMEOUT (10 * USEC_PER_SEC)

static void check_state(Doctor *doctor, const Port *port)
{
    PortState state = PORT_STATE_DOWN;
    uint64_t rate = 0;
    int r = adapter_state(doctor->root, port, &state);
    if (port->rdma.count == 0)
        check_fix(doctor_report(doctor, "port-state", port->name, CHECK_FAIL, "the port has no RDMA device"),
                  "load the card's RDMA module, and check enable_roce in devlink dev param show");
    else if (r < 0)
        doctor_unreadable(doctor, "port-state", port->name, "the RDMA port's state", r);
    else if (!port->link.up)
        check_fix(
            doctor_report(doctor, "port-state", port->name, CHECK_WARN, "down: the interface is not set up"),
            "if it should be in use, set it up and give it an address");
    else if (state != PORT_STATE_ACTIVE)
        check_fix(doctor_report(doctor, "port-state", port->name, CHECK_WARN, "down: there is no link"),
                  "if it should be in use, check the cable and the switch port");
    else if (adapter_rate(doctor->root, port, &rate) >= 0)
        doctor_report(doctor, "port-state", port->name, CHECK_PASS, "active at %g Gb/s", (double)rate / 1e6);
    else
        doctor_report(doctor, "port-state", port->name, CHECK_PASS, "active");
}

static void check_gid(Doctor *doctor, const Port *port)
{
    if (port->rdma.count == 0 || !port->link.carrier) {
        doctor_report(doctor, "gid", port->name, CHECK_SKIP, "the RDMA port is not active");
        return;
    }

    Gid gid;
    int r = port_best_gid(port, 2, &gid);
    if (r < 0 && r != -ENODATA) {
        doctor_unreadable(doctor, "gid", port->name, "the GID table", r);
        return;
    }
    if (r >= 0 && !gid_is_link_local(&gid)) {
        AUTO_FREE char *description = gid_describe(&gid);
        doctor_report(doctor, "gid", port->name, CHECK_PASS, "index %s", description);
        return;
    }
    check_fix(doctor_report(doctor, "gid", port->name, CHECK_FAIL, "there is no routable RoCE v2 GID"),
              "give %s, or a bond or VLAN on it, an IP address", port->name);
}

static void check_mtu(Doctor *doctor, const Port *port)
{
    unsigned rdma_mtu = RDMA_MTU_MAX;
    while (rdma_mtu > RDMA_MTU_MIN && rdma_mtu + ROCE_HEADERS > port->link.mtu)
        rdma_mtu /= 2;

    Check *check =
        doctor_report(doctor, "mtu", port->name, rdma_mtu == RDMA_MTU_MAX ? CHECK_PASS : CHECK_WARN,
                      "the interface's MTU of %u gives an RDMA MTU of %u", port->link.mtu, rdma_mtu);
    if (check->result != CHECK_PASS)
        check_fix(check, "for 4096, set mtu: 4200 or more, once the switches and the peers take such frames");
}

static int read_number(Target *target, const char *key, uint64_t *ret)
{
    AUTO_VALUE value = {0};
    int r = target_read(target, key, &value);
    if (r >= 0)
        *ret = value.number;
    return r;
}

static const char *lossless_fix(const Path *path, bool meant_lossless)
{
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
    case PATH_TAG_DECIDES:
        return "set trust: dscp, so that the ToS decides";
    default:
        return NULL;
    }
}

void doctor_judge_path(Doctor *doctor, const char *subject, const Path *path, const Settings *declared)
{
    const Setting *intent = settings_find(declared, "expect.lossless") ?: settings_find(declared, "pfc");
    bool meant_lossless = intent && intent->want.number, meant_lossy = intent && !meant_lossless;
    PathVerdict verdict = path_verdict(path);
    AUTO_FREE char *detail = path_describe(path);

    CheckResult result = CHECK_FAIL;
    if (verdict == PATH_LOSSLESS ||
        (meant_lossy && (verdict == PATH_PFC_OFF || verdict == PATH_LOSSY_PRIORITY)))
        result = CHECK_PASS;
    else if (verdict == PATH_TAG_DECIDES || verdict == PATH_UNREAD)
        result = CHECK_SKIP;
    else if (verdict == PATH_PFC_OFF && !intent)
        result = CHECK_WARN;
    if (verdict == PATH_PFC_OFF)
        string_take(&detail, meant_lossy ? xstrdup("lossy, as declared")
                                         : xasprintf("%s, so congestion drops RoCE packets", detail));

    Check *check = doctor_report(doctor, "lossless", subject, result, "%s", detail);
    if (result != CHECK_PASS)
        string_set(&check->fix, lossless_fix(path, meant_lossless));
}

static void check_lossless(Doctor *doctor, Target *target)
{
    Path path;
    const char *key = NULL;
    int r = path_read(target, &path, &key);
    if (path.flow_control.pfc_absent)
        doctor_unreadable(doctor, "lossless", target->port->name, "pfc", -EOPNOTSUPP);
    else if (r < 0 && path_verdict(&path) == PATH_UNREAD)
        doctor_unreadable(doctor, "lossless", target->port->name, key, r);
    else
        doctor_judge_path(doctor, target->port->name, &path, target->settings);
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
            "use profile: lossless, or set pause: off");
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

/* A query is slow, so it is made only for a port that relies on the switch. A card can start in
 * firmware mode, so that alone says nothing of the operator's intent. */
static void check_firmware_lldp(Doctor *doctor, Target *target)
{
    const Port *port = target->port;
    const Setting *dcbx = target_setting(target, "dcbx");
    uint64_t mode = DCBX_HOST, trust = TRUST_PCP;
    bool declared = dcbx && dcbx->want.number == DCBX_FIRMWARE;
    bool evident = !dcbx && read_number(target, "dcbx", &mode) >= 0 && mode == DCBX_FIRMWARE &&
                   read_number(target, "trust", &trust) >= 0 && trust == TRUST_DSCP;
    if (!target->quirks->vendor_tools || !(declared || evident))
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
    check_gid(doctor, port);
    check_mtu(doctor, port);
    if (port->vf)
        return;

    AUTO_SETTINGS declared = doctor_declared(doctor, port);
    AUTO_TARGET target = {0};
    target_init(&target, port, &declared);
    check_lossless(doctor, &target);
    check_pause(doctor, &target);
    check_firmware_lldp(doctor, &target);
}

void doctor_check_roce(Doctor *doctor)
{
    VEC_FOREACH(port, &doctor->ports)
        if (!(*port)->infiniband && (*port)->link.ifindex > 0)
            check_port(doctor, *port);
}
