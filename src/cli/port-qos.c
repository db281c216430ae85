#include "roced/cli/port-qos.h"

#include "roced/settings/group.h"

/* Returns whether the port, or a VF's PF, has DCB. */
static bool read_dcb(Port *port, DcbState *ret)
{
    AUTO_TARGET target = {0};
    const DcbState *dcb = NULL;

    target_init(&target, port->vf && port->parent ? port->parent : port, NULL);
    if (port->infiniband || target_dcb(&target, &dcb) < 0)
        return false;
    *ret = *dcb;
    return true;
}

uint8_t port_read_pfc(Port *port)
{
    DcbState dcb;
    return read_dcb(port, &dcb) && dcb.has_pfc ? dcb.pfc.pfc_en : 0;
}

static bool tos_is_denied(Target *target)
{
    AUTO_VALUE tos = {0};
    int r = target_read(target, "tos", &tos);
    return r == -EACCES || r == -EPERM || r == -EROFS;
}

PortQos port_read_qos(Port *port)
{
    PortQos qos = {.mtu = port->link.mtu};
    AUTO_TARGET target = {0};
    target_init(&target, port, NULL);

    (void)path_read(&target, &qos.path, NULL);
    if (qos.path.flow_control.pfc_absent)
        qos.path.flow_control = path_unknown().flow_control;
    qos.tos = path_advised_tos(&qos.path);
    qos.tos_denied = qos.tos == TOS_NONE && qos.path.marking.tos == TOS_UNKNOWN && tos_is_denied(&target);

    AUTO_VALUE version = {0};
    if (target_read(&target, "roce-version", &version) >= 0 && !version.text)
        qos.roce_version = (unsigned)version.number;

    DcbState dcb;
    qos.has_ets = read_dcb(port, &dcb) && dcb.has_ets;
    if (qos.has_ets) {
        memcpy(qos.ets.prio_tc, dcb.ets.prio_tc, PRIORITIES);
        memcpy(qos.ets.share, dcb.ets.tc_tx_bw, PRIORITIES);
        memcpy(qos.ets.tsa, dcb.ets.tc_tsa, PRIORITIES);
    }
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
