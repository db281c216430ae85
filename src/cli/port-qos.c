#include "roced/cli/port-qos.h"

#include "roced/settings/group.h"

int qos_priority_of(const PortQos *qos, int tos)
{
    if (tos == TOS_NONE || !qos->trusts_dscp || qos->dscp_map[TOS_TO_DSCP(tos)] >= PRIORITIES)
        return PRIORITY_UNKNOWN;
    return qos->dscp_map[TOS_TO_DSCP(tos)];
}

static void take_dcb(PortQos *qos, const DcbState *dcb)
{
    qos->has_pfc = dcb->has_pfc;
    qos->pfc = dcb->has_pfc ? dcb->pfc.pfc_en : 0;

    qos->has_ets = dcb->has_ets;
    memcpy(qos->ets.prio_tc, dcb->ets.prio_tc, PRIORITIES);
    memcpy(qos->ets.share, dcb->ets.tc_tx_bw, PRIORITIES);
    memcpy(qos->ets.tsa, dcb->ets.tc_tsa, PRIORITIES);

    /* Trust has no attribute of its own: one DSCP entry selects it. The newest entry comes first. */
    qos->has_trust = true;
    for (const struct dcb_app *app = dcb->apps; app < dcb->apps + dcb->n_apps; app++)
        if (app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < DSCPS) {
            qos->trusts_dscp = true;
            if (qos->dscp_map[app->protocol] == DSCP_UNMAPPED)
                qos->dscp_map[app->protocol] = app->priority;
        }
}

PortQos port_read_dcb(Port *port)
{
    PortQos qos = {.tos = TOS_NONE, .mtu = port->link.mtu};
    AUTO_TARGET target = {0};
    const DcbState *dcb = NULL;

    memset(qos.dscp_map, DSCP_UNMAPPED, sizeof(qos.dscp_map));
    target_init(&target, port->vf && port->parent ? port->parent : port, NULL);
    if (!port->infiniband && target_dcb(&target, &dcb) >= 0)
        take_dcb(&qos, dcb);
    return qos;
}

static int read_number(Target *target, const char *name, uint64_t *ret)
{
    AUTO_VALUE value = {0};

    int r = target_read(target, name, &value);
    if (r < 0)
        return r;
    if (value.text || value.number == NUMBER_OFF)
        return -ENODATA;
    *ret = value.number;
    return 0;
}

PortQos port_read_qos(Port *port)
{
    PortQos qos = port_read_dcb(port);
    AUTO_TARGET target = {0};
    uint64_t number = 0;

    target_init(&target, port, NULL);
    if (read_number(&target, "roce-version", &number) >= 0)
        qos.roce_version = (unsigned)number;

    if (read_number(&target, "force-tos", &number) >= 0) {
        qos.tos = (int)number;
        qos.tos_forced = true;
        return qos;
    }

    int r = read_number(&target, "tos", &number);
    qos.tos_denied = r == -EACCES || r == -EPERM || r == -EROFS;
    /* 0 is also what a port has that nobody set, and some programs have a better default than that. */
    int priority = qos_priority_of(&qos, 0);
    if (r >= 0 && (number != 0 || (priority != PRIORITY_UNKNOWN && priority_in(qos.pfc, (unsigned)priority))))
        qos.tos = (int)number;
    return qos;
}

char *priorities_format(uint8_t mask)
{
    AUTO_TEXT text = {0};

    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (priority_in(mask, priority)) {
            text_separate(&text, ", ");
            text_addf(&text, "%u", priority);
        }
    return mask ? text_take(&text) : xstrdup("none");
}

json_object *priorities_to_json(uint8_t mask)
{
    json_object *array = json_new_array();

    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (priority_in(mask, priority))
            json_push(array, must(json_object_new_int((int)priority)));
    return array;
}
