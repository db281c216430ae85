#include "roced/tools/switch-config/plan.h"

#include "roced/settings/agent.h"

#define USUAL_DSCP 26
#define USUAL_PRIORITY 3
#define USUAL_CNP_DSCP 48
#define DSCPS_A_PRIORITY (DSCPS / PRIORITIES)

static uint64_t declared(const Settings *settings, const char *name, uint64_t otherwise)
{
    const Setting *setting = settings_find(settings, name);

    return setting && setting->want.number != NUMBER_OFF ? setting->want.number : otherwise;
}

static unsigned declared_share(const Settings *settings, unsigned priority)
{
    const Setting *classes = settings_find(settings, "ets.prio-tc");
    const Setting *algorithms = settings_find(settings, "ets.tsa");
    const Setting *shares = settings_find(settings, "ets.share");

    if (!shares)
        return 0;
    uint64_t tc = classes ? classes->want.each[priority] : priority;
    if (tc >= PRIORITIES || (algorithms && algorithms->want.each[tc] != ETS_SHARED))
        return 0;
    return (unsigned)shares->want.each[tc];
}

static void find_roce_class(int tos, SwitchPlan *plan)
{
    /* The switch goes by its own map, which is complete where the port's may be sparse. */
    FlowControl switch_port = {.trust_known = true, .trusts_dscp = true};
    memcpy(switch_port.dscp_map, plan->dscp_map, DSCPS);

    if (tos >= 0)
        plan->dscp = TOS_TO_DSCP(tos);
    if (tos >= 0 && (plan->trusts_dscp || plan->pfc == 0)) {
        plan->priority = (unsigned)flow_control_priority(&switch_port, tos);
        return;
    }

    /* The applications choose the priority. Assume that they choose a lossless one. */
    plan->priority = plan->pfc == 0 || priority_in(plan->pfc, USUAL_PRIORITY)
                         ? USUAL_PRIORITY
                         : (unsigned)__builtin_ctz(plan->pfc);
    for (unsigned dscp = DSCPS; tos < 0 && dscp-- > 0;)
        if (plan->dscp_map[dscp] == plan->priority && plan->dscp != USUAL_DSCP)
            plan->dscp = dscp;
}

int switch_plan_from_settings(const Settings *settings, unsigned mtu, SwitchPlan *ret)
{
    const Path path = path_declared(settings);
    const FlowControl *port = &path.flow_control;
    int tos = marking_tos(&path.marking);
    SwitchPlan plan = {
        .dcbx = declared(settings, "dcbx", DCBX_HOST) == DCBX_FIRMWARE,
        .ecn = declared(settings, "ecn.np", true) && declared(settings, "ecn.rp", UINT8_MAX),
        .trusts_dscp = !port->trust_known || port->trusts_dscp,
        .pfc = port->pfc,
        .cnp_dscp = (unsigned)declared(settings, "ecn.cnp-dscp", USUAL_CNP_DSCP),
        .mtu = (unsigned)declared(settings, "mtu", mtu),
        .cable_length = (unsigned)declared(settings, "cable-length", 0),
    };

    if (!plan.dcbx && !port->pfc_known && tos < 0)
        return -ENODATA;

    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        plan.dscp_map[dscp] =
            port->dscp_map[dscp] < PRIORITIES ? port->dscp_map[dscp] : dscp / DSCPS_A_PRIORITY;
    find_roce_class(tos, &plan);
    plan.cnp_priority = (unsigned)declared(settings, "ecn.cnp-priority", plan.dscp_map[plan.cnp_dscp]);
    plan.share = declared_share(settings, plan.priority);
    if (!port->pfc_known && declared(settings, "expect.lossless", plan.dcbx))
        plan.pfc = (uint8_t)(1U << plan.priority);
    /* A switch queues CNPs by their DSCP, whatever priority the NIC sent them on. */
    if (plan.cnp_dscp != plan.dscp)
        plan.dscp_map[plan.cnp_dscp] = (uint8_t)plan.cnp_priority;
    *ret = plan;
    return 0;
}

const char *switch_plan_merge(SwitchPlan *plan, const SwitchPlan *other, unsigned usual_share)
{
    if (plan->infiniband != other->infiniband)
        return "link layer";
    if (plan->dscp != other->dscp || plan->priority != other->priority)
        return "DSCP or priority for RoCE";
    if (plan->pfc != other->pfc)
        return "PFC priorities";
    if (plan->trusts_dscp != other->trusts_dscp || memcmp(plan->dscp_map, other->dscp_map, DSCPS) != 0)
        return "trust or DSCP map";
    if (plan->ecn != other->ecn || plan->cnp_dscp != other->cnp_dscp ||
        plan->cnp_priority != other->cnp_priority)
        return "ECN settings";
    if (plan->dcbx != other->dcbx)
        return "DCBX mode";
    if ((usual_share || (plan->share && other->share)) &&
        (plan->share ?: usual_share) != (other->share ?: usual_share))
        return "ETS share";

    plan->share = plan->share ?: other->share;
    plan->mtu = MAX(plan->mtu, other->mtu);
    plan->cable_length = MAX(plan->cable_length, other->cable_length);
    return NULL;
}

bool switch_plan_maps(const SwitchPlan *plan, unsigned dscp)
{
    return plan->trusts_dscp &&
           (dscp == plan->dscp || dscp == plan->cnp_dscp || plan->dscp_map[dscp] != dscp / DSCPS_A_PRIORITY);
}

char *switch_plan_describe(const SwitchPlan *plan)
{
    AUTO_TEXT text = {0};
    AUTO_FREE char *pfc = priorities_format(plan->pfc);

    if (plan->infiniband)
        return xstrdup("InfiniBand, with the subnet manager on the switch.");
    if (plan->trusts_dscp)
        text_addf(&text, "RoCE on DSCP %u and priority %u", plan->dscp, plan->priority);
    else
        text_addf(&text, "RoCE on VLAN priority %u", plan->priority);
    text_addf(&text, plan->pfc ? "; PFC on %s" : "; no PFC", pfc);
    if (plan->ecn)
        text_addf(&text, "; ECN, with CNPs on DSCP %u and priority %u", plan->cnp_dscp, plan->cnp_priority);
    text_add(&text, plan->dcbx ? "; the NIC learns PFC by DCBX." : ".");
    return text_take(&text);
}

void switch_script_done(SwitchScript *script)
{
    strv_done(&script->lines);
    strv_done(&script->unconfirmed);
    strv_done(&script->notes);
}
