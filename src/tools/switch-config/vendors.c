/* Each vendor's commands. None of them was run on a switch, and each function says how sure its syntax is. */
#include <net/ethernet.h>

#include "roced/tools/switch-config/plan.h"

#define JUMBO_MTU 9216U
#define EOS_SHARE 95
#define NXOS_SHARE 50

PRINTF_LIKE(2, 3) static void line(SwitchScript *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strv_take(&script->lines, xvasprintf(format, arguments));
    va_end(arguments);
}

static void doubt(SwitchScript *script, const char *what)
{
    strv_add_unique(&script->unconfirmed, what);
}

static void note(SwitchScript *script, const char *what)
{
    strv_add_unique(&script->notes, what);
}

static bool is_jumbo(const SwitchPlan *plan)
{
    return plan->mtu > ETHERMTU;
}

/* A strict queue that RoCE shared would starve everything else. */
static bool cnp_has_own_queue(const SwitchPlan *plan)
{
    return plan->ecn && plan->cnp_priority != plan->priority;
}

/* With DCBX in the host, rocectl neighbors compares what is announced. */
static bool announces(const SwitchPlan *plan)
{
    return plan->dcbx || plan->pfc;
}

static char *priority_list(uint8_t mask)
{
    AUTO_TEXT list = {0};

    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        if (!priority_in(mask, priority))
            continue;
        text_separate(&list, ",");
        text_addf(&list, "%u", priority);
    }
    return text_take(&list);
}

static void eos_profile(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;

    line(script, "qos profile ROCE");
    line(script, "   qos trust %s", plan->trusts_dscp ? "dscp" : "cos");
    if (plan->pfc && !plan->dcbx)
        line(script, "   priority-flow-control on");
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (priority_in(plan->pfc, priority))
            line(script, "   priority-flow-control priority %u no-drop", priority);
    line(script, "   tx-queue %u", plan->priority);
    line(script, "      no priority");
    line(script, "      bandwidth percent %u", plan->share ?: EOS_SHARE);
    if (plan->ecn && !plan->dcbx)
        line(script, "      random-detect ecn minimum-threshold 256 kbytes maximum-threshold 512 kbytes "
                     "max-mark-probability 100");
    if (cnp_has_own_queue(plan)) {
        line(script, "   tx-queue %u", plan->cnp_priority);
        line(script, "      priority strict");
    }
}

static void eos(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;

    doubt(script, "the tx-queue and service-profile lines; some platforms want uc-tx-queue");
    if (plan->priority < 2)
        doubt(script, "priorities 0 and 1, which EOS swaps between its queues by default");
    if (announces(plan)) {
        doubt(script, "the LLDP, DCBX and global ECN lines, which are from one site's guide; newer releases "
                      "spell \"priority-flow-control on\"");
        line(script, "lldp run");
        if (plan->dcbx && plan->ecn)
            line(script, "qos random-detect ecn global-buffer minimum-threshold 100 segments "
                         "maximum-threshold 1000 segments");
    }
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (switch_plan_maps(plan, dscp))
            line(script, "qos map dscp %u to traffic-class %u", dscp, plan->dscp_map[dscp]);
    eos_profile(script);

    VEC_FOREACH(interface, script->interfaces) {
        line(script, "interface %s", *interface);
        line(script, "   service-profile ROCE");
        if (plan->dcbx)
            line(script, "   priority-flow-control mode on");
        if (announces(plan))
            line(script, "   dcbx mode ieee");
    }
    if (is_jumbo(plan))
        note(script, "The host sends jumbo frames: a routed port also needs \"mtu 9214\".");
}

static void cumulus_move_queue(SwitchScript *script, unsigned priority, unsigned tc)
{
    line(script, "nv set qos egress-queue-mapping default-global switch-priority %u traffic-class %u",
         priority, tc);
}

/* The stock mode has RoCE on priority and class 3, and CNPs on 6. Only what differs from it is set. */
static void cumulus_departures(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;
    AUTO_FREE char *pfc = priority_list(plan->pfc);
    bool trusts_both = false;

    if (plan->pfc && plan->pfc != 1U << 3)
        line(script, "nv set qos pfc default-global switch-priority %s", pfc);
    if (__builtin_popcount(plan->pfc) > 1)
        doubt(script, "PFC on several priorities, which may need more buffer than the RoCE mode gives");
    if (!plan->pfc && plan->priority != 3) {
        AUTO_FREE char *others = priority_list((uint8_t) ~(1U << plan->priority));
        line(script, "nv set qos traffic-pool default-lossy switch-priority %s", others);
        line(script, "nv set qos traffic-pool roce-lossy switch-priority %u", plan->priority);
    }
    if (plan->priority != 3) {
        cumulus_move_queue(script, plan->priority, 3);
        if (plan->cnp_priority != 3)
            cumulus_move_queue(script, 3, 0);
    }
    if (cnp_has_own_queue(plan) && plan->cnp_priority != 6) {
        doubt(script, "moving CNPs to the strict class 6");
        cumulus_move_queue(script, plan->cnp_priority, 6);
    }
    for (unsigned dscp = 0; dscp < DSCPS; dscp++) {
        if (!switch_plan_maps(plan, dscp) || plan->dscp_map[dscp] == dscp / 8)
            continue;
        if (!trusts_both)
            line(script, "nv set qos mapping default-global trust both");
        trusts_both = true;
        line(script, "nv set qos mapping default-global dscp %u switch-priority %u", dscp,
             plan->dscp_map[dscp]);
    }
}

static void cumulus(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;

    note(script, "The RoCE mode is for the whole switch, and always marks ECN.");
    line(script, "nv set qos roce mode %s", plan->pfc ? "lossless" : "lossy");
    cumulus_departures(script);
    if (plan->share)
        note(script, "The host's ETS share is not carried over; the RoCE mode has its own.");

    VEC_FOREACH(interface, script->interfaces) {
        if (is_jumbo(plan)) {
            doubt(script, "the link mtu line");
            line(script, "nv set interface %s link mtu %u", *interface, MAX(plan->mtu, JUMBO_MTU));
        }
        if (announces(plan))
            line(script, "nv set interface %s lldp dcbx-pfc-tlv on", *interface);
        if (plan->dcbx) {
            line(script, "nv set interface %s lldp dcbx-ets-config-tlv on", *interface);
            line(script, "nv set interface %s lldp dcbx-ets-recomm-tlv on", *interface);
        }
    }
    if (announces(plan))
        note(script, "After release 5.14, write \"enabled\" for \"on\".");
    line(script, "nv config apply");
}

static void onyx_interface(SwitchScript *script, const char *name)
{
    const SwitchPlan *plan = script->plan;
    /* Both "1/1" and "ethernet 1/1" are natural to type. */
    AUTO_FREE char *port = xasprintf("interface ethernet %s", startswith(name, "ethernet ") ?: name);

    if (plan->pfc)
        line(script, "%s dcb priority-flow-control mode on force", port);
    line(script, "%s qos trust %s", port, plan->trusts_dscp ? "L3" : "L2");
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (switch_plan_maps(plan, dscp) && plan->dscp_map[dscp] != dscp / 8)
            line(script, "%s qos map dscp %u to switch-priority %u", port, dscp, plan->dscp_map[dscp]);
    if (plan->ecn)
        line(script, "%s traffic-class %u congestion-control ecn minimum-absolute 150 maximum-absolute 1500",
             port, plan->priority);
    if (cnp_has_own_queue(plan))
        line(script, "%s traffic-class %u dcb ets strict", port, plan->cnp_priority);
    if (is_jumbo(plan))
        line(script, "%s mtu %u force", port, MAX(plan->mtu, JUMBO_MTU));
    if (announces(plan))
        line(script, "%s lldp tlv-select dcbx", port);
}

static void onyx(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;

    doubt(script,
          "every line; those for PFC, trust and ECN follow Ansible's Onyx modules and third-party guides, "
          "and any for DSCP maps, MTU and LLDP have no such source");
    if (plan->share)
        note(script, "The host's ETS share is not carried over.");
    if (announces(plan))
        line(script, "lldp");
    if (plan->pfc)
        line(script, "dcb priority-flow-control enable force");
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (priority_in(plan->pfc, priority))
            line(script, "dcb priority-flow-control priority %u enable", priority);
    VEC_FOREACH(interface, script->interfaces)
        onyx_interface(script, *interface);
}

static void onyx_infiniband(SwitchScript *script)
{
    doubt(script, "every line; they follow one site's notes on an SB7800");
    note(script, "A fabric needs one subnet manager. \"rocectl fabric\" shows whether it has one already.");
    line(script, "enable");
    line(script, "configure terminal");
    line(script, "ib smnode %s enable", script->switch_name);
    line(script, "show ib sm");
    line(script, "no configure");
}

/* The CNPs get 7, which is the only queue that can be strict by itself. */
static unsigned nxos_group(const SwitchPlan *plan, unsigned priority)
{
    if (!cnp_has_own_queue(plan) || plan->priority == 7 || priority_in(plan->pfc, 7) ||
        priority_in(plan->pfc, plan->cnp_priority))
        return priority;
    return priority == plan->cnp_priority ? 7 : priority;
}

static char *nxos_class_name(const SwitchPlan *plan, unsigned priority)
{
    if (priority == plan->priority)
        return xstrdup("ROCE");
    return plan->ecn && priority == plan->cnp_priority ? xstrdup("CNP") : xasprintf("ROCE-PFC%u", priority);
}

/* "-default" for 0. */
static char *nxos_queue_suffix(unsigned group)
{
    return group == 0 ? xstrdup("-default") : xasprintf("%u", group);
}

/* "24-31,46". NX-OS has no default map, so a lossless class lists every DSCP that the host puts there. */
static char *nxos_dscp_list(const SwitchPlan *plan, unsigned priority)
{
    AUTO_TEXT list = {0};

    if (priority != plan->priority && !priority_in(plan->pfc, priority))
        return xasprintf("%u", plan->cnp_dscp);
    for (unsigned first = 0; first < DSCPS; first++) {
        if (plan->dscp_map[first] != priority)
            continue;
        unsigned last = first;
        while (last + 1 < DSCPS && plan->dscp_map[last + 1] == priority)
            last++;
        text_separate(&list, ",");
        text_addf(&list, last > first ? "%u-%u" : "%u", first, last);
        first = last;
    }
    return text_take(&list);
}

static void nxos_classify(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;
    uint8_t wanted = (uint8_t)(plan->pfc | 1U << plan->priority | (plan->ecn ? 1U << plan->cnp_priority : 0));
    uint8_t classes = 0;

    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        if (!priority_in(wanted, priority))
            continue;
        AUTO_FREE char *name = nxos_class_name(plan, priority);
        AUTO_FREE char *match =
            plan->trusts_dscp ? nxos_dscp_list(plan, priority) : xasprintf("%u", priority);
        if (isempty(match))
            continue;
        classes |= (uint8_t)(1U << priority);
        line(script, "class-map type qos match-any %s", name);
        line(script, "  match %s %s", plan->trusts_dscp ? "dscp" : "cos", match);
    }
    line(script, "policy-map type qos ROCE-IN");
    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        if (!priority_in(classes, priority))
            continue;
        AUTO_FREE char *name = nxos_class_name(plan, priority);
        line(script, "  class %s", name);
        line(script, "    set qos-group %u", nxos_group(plan, priority));
    }
    line(script, "  class class-default");
    line(script, "    set qos-group 0");
}

static void nxos_queues(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;
    unsigned share = plan->priority == 0 ? 100 : plan->share ?: NXOS_SHARE;

    line(script, "policy-map type network-qos ROCE-NQ");
    for (unsigned group = PRIORITIES; group-- > 0;) {
        AUTO_FREE char *suffix = nxos_queue_suffix(group);
        if (group != 0 && group != plan->priority && !priority_in(plan->pfc, group))
            continue;
        line(script, "  class type network-qos c-8q-nq%s", suffix);
        if (priority_in(plan->pfc, group))
            line(script, "    pause pfc-cos %u", group);
        line(script, "    mtu %u", MAX(plan->mtu, JUMBO_MTU));
    }

    AUTO_FREE char *suffix = nxos_queue_suffix(plan->priority);
    line(script, "policy-map type queuing ROCE-OUT");
    if (cnp_has_own_queue(plan) && nxos_group(plan, plan->cnp_priority) == 7) {
        line(script, "  class type queuing c-out-8q-q7");
        line(script, "    priority level 1");
    }
    line(script, "  class type queuing c-out-8q-q%s", suffix);
    line(script, "    bandwidth remaining percent %u", share);
    if (plan->ecn)
        line(script, "    random-detect minimum-threshold 150 kbytes maximum-threshold 3000 kbytes "
                     "drop-probability 7 weight 0 ecn");
    if (plan->priority != 0) {
        line(script, "  class type queuing c-out-8q-q-default");
        line(script, "    bandwidth remaining percent %u", 100 - share);
    }
}

static void nxos(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;

    doubt(script, "every line; they follow a public tool for the Nexus 9000, not Cisco's manual");
    if (plan->pfc && plan->cable_length > 100)
        note(script,
             "The cable is over 100 m, for which NX-OS needs pause thresholds that are not given here.");
    if (announces(plan)) {
        doubt(script, "the LLDP lines, which have no source at all");
        line(script, "feature lldp");
        line(script, "lldp tlv-select dcbxp");
    }
    if (plan->pfc)
        line(script, "priority-flow-control watch-dog-interval on");
    nxos_classify(script);
    nxos_queues(script);
    line(script, "system qos");
    line(script, "  service-policy type network-qos ROCE-NQ");
    line(script, "  service-policy type queuing output ROCE-OUT");

    VEC_FOREACH(interface, script->interfaces) {
        line(script, "interface %s", *interface);
        if (is_jumbo(plan))
            line(script, "  mtu %u", MAX(plan->mtu, JUMBO_MTU));
        line(script, "  service-policy type qos input ROCE-IN");
        if (plan->pfc) {
            line(script, "  priority-flow-control mode on send-tlv");
            line(script, "  priority-flow-control watch-dog-interval on");
        }
    }
}

/* "config load" merges, so the entries that are not named stay. */
static void sonic_load(SwitchScript *script, const char *table, const Text *entries)
{
    line(script, "echo '{\"%s\":{%s}}' > roce.json", table, text_string(entries));
    line(script, "sudo config load roce.json -y");
}

/* The stock map is not DSCP / 8, so every DSCP that the host makes lossless is named. */
static void sonic_map(SwitchScript *script)
{
    const SwitchPlan *plan = script->plan;
    AUTO_TEXT entries = {0};

    for (unsigned dscp = 0; dscp < DSCPS; dscp++) {
        if (!switch_plan_maps(plan, dscp) && !priority_in(plan->pfc, plan->dscp_map[dscp]))
            continue;
        text_add(&entries, entries.length > 0 ? "," : "\"AZURE\":{");
        text_addf(&entries, "\"%u\":\"%u\"", dscp, plan->dscp_map[dscp]);
    }
    text_add(&entries, "}");
    note(script, "The DSCP map is for the whole switch; only the entries below change.");
    sonic_load(script, "DSCP_TO_TC_MAP", &entries);
}

/* Not "ecnconfig -q", which knows only the ports in DEVICE_NEIGHBOR. */
static void sonic_ecn(SwitchScript *script)
{
    AUTO_TEXT entries = {0};

    VEC_FOREACH(interface, script->interfaces) {
        text_separate(&entries, ",");
        text_addf(&entries, "\"%s|%u\":{\"wred_profile\":\"AZURE_LOSSLESS\"}", *interface,
                  script->plan->priority);
    }
    line(script, "sudo config ecn -profile AZURE_LOSSLESS -gmin 1048576 -gmax 2097152");
    sonic_load(script, "QUEUE", &entries);
}

static void sonic(SwitchScript *script)
{
    /* The stock template's. */
    static const uint8_t lossless = 1U << 3 | 1U << 4;
    static const unsigned stock_mtu = 9100;
    const SwitchPlan *plan = script->plan;

    doubt(script, "loading a DSCP map over the stock one; a platform may also name it otherwise than AZURE");
    note(script,
         "This needs the stock QoS template. On a switch without one, first run \"sudo config qos reload\", "
         "which replaces all QoS settings.");
    note(script, "The CNPs' queue is not made strict. Enterprise SONiC has other commands.");
    if (plan->pfc & ~lossless)
        note(script,
             "The stock template has lossless buffers only for priorities 3 and 4; others need their own.");
    if (plan->dcbx)
        note(
            script,
            "No DCBX is set up, as none is known in community SONiC: use \"profile: lossless\" on the host.");
    if (plan->trusts_dscp)
        sonic_map(script);
    else
        note(script, "The host trusts PCP, for which the stock template has no map: use \"trust: dscp\".");

    VEC_FOREACH(interface, script->interfaces) {
        for (unsigned priority = 0; priority < PRIORITIES; priority++)
            if (priority_in(plan->pfc | lossless, priority))
                line(script, "sudo config interface pfc priority %s %u %s", *interface, priority,
                     priority_in(plan->pfc, priority) ? "on" : "off");
        if (plan->mtu > stock_mtu) {
            doubt(script, "the mtu line");
            line(script, "sudo config interface mtu %s %u", *interface, plan->mtu);
        }
    }
    if (plan->ecn)
        sonic_ecn(script);
    if (plan->pfc)
        line(script, "sudo config pfcwd start_default");
    line(script, "sudo config save -y");
}

static const SwitchVendor vendors[] = {
    {"eos", "Arista EOS", "!", "Ethernet1", "show priority-flow-control", eos, .usual_share = EOS_SHARE},
    {"cumulus", "Cumulus Linux 5", "#", "swp1", "nv show qos roce", cumulus},
    {"onyx", "NVIDIA Onyx (MLNX-OS)", "#", "1/1", "show dcb priority-flow-control", onyx, onyx_infiniband},
    {"nxos", "Cisco NX-OS", "!", "Ethernet1/1", "show interface priority-flow-control", nxos,
     .usual_share = NXOS_SHARE},
    {"sonic", "Community SONiC", "#", "Ethernet0", "show pfc priority", sonic, .lacks_dcbx = true},
};

const SwitchVendor *switch_vendor_find(const char *name)
{
    for (size_t i = 0; i < ELEMENTSOF(vendors); i++)
        if (strcasecmp(vendors[i].name, name) == 0)
            return &vendors[i];
    return NULL;
}
