// SPDX-License-Identifier: GPL-2.0
/* DCB as bnxt_en, ice and mlx4_en do it, and as a driver with no quirk at all would. */
#include "testnic.h"

#define HOST DCB_CAP_DCBX_HOST
#define LLD_MANAGED DCB_CAP_DCBX_LLD_MANAGED
#define CEE DCB_CAP_DCBX_VER_CEE
#define IEEE DCB_CAP_DCBX_VER_IEEE
#define ROCE_V2_PORT 4791
#define BNXT_LOSSLESS_CLASSES 2

static bool has_all(u8 mode, u8 bits)
{
    return (mode & bits) == bits;
}

/* The traffic classes that these priorities use, as a mask. */
static u8 classes_of(const struct ieee_ets *ets, u8 prios)
{
    u8 classes = 0;

    for (int prio = 0; prio < TN_PRIOS; prio++)
        if (prios & BIT(prio))
            classes |= BIT(ets->prio_tc[prio]);
    return classes;
}

static bool classes_in_range(const struct ieee_ets *ets)
{
    for (int prio = 0; prio < TN_PRIOS; prio++)
        if (ets->prio_tc[prio] >= TN_PRIOS)
            return false;
    return true;
}

static int class_count(const struct ieee_ets *ets)
{
    return fls(classes_of(ets, 0xff));
}

/* All of these drivers answer with a copy of the last write. */
static int getets(struct net_device *netdev, struct ieee_ets *ets)
{
    struct tn_port *port = tn_port_of(netdev);

    *ets = port->drv.ets;
    ets->ets_cap = TN_PRIOS;
    return tn_read(port, KIND_ETS);
}

static int getpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);

    pfc->pfc_cap = tn_model_of(port)->family == TN_BNXT ? BNXT_LOSSLESS_CLASSES : TN_PRIOS;
    pfc->pfc_en = port->fw.pfc;
    pfc->delay = port->drv.cable_length;
    return tn_read(port, KIND_PFC);
}

static bool is_dscp_entry(const struct dcb_app *app)
{
    return app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < TN_DSCPS;
}

static int list_app(struct tn_port *port, struct dcb_app *app, bool add)
{
    int r = add ? dcb_ieee_setapp(port->netdev, app) : dcb_ieee_delapp(port->netdev, app);

    if (r == 0 && is_dscp_entry(app))
        port->drv.dscp_entries += add ? 1 : -1;
    return r;
}

static void send_app(struct tn_port *port, const struct dcb_app *app, bool add)
{
    struct tn_firmware *fw = &port->fw;

    if (app->selector == IEEE_8021QAZ_APP_SEL_DGRAM && app->protocol == ROCE_V2_PORT &&
        (add || fw->roce_prio == app->priority))
        fw->roce_prio = add ? app->priority : TN_PRIOS;
    if (!is_dscp_entry(app))
        return;
    fw->dscp_prio[app->protocol] = add ? app->priority : 0;
    fw->dscps_mapped = (fw->dscps_mapped & ~BIT_ULL(app->protocol)) | (u64)add << app->protocol;
    fw->trust_dscp = fw->dscps_mapped != 0;
}

static int store_app(struct tn_port *port, struct dcb_app *app, bool add)
{
    int r = list_app(port, app, add);

    if (r == 0)
        send_app(port, app, add);
    return r;
}

/* bnxt_en */

static bool bnxt_begin(struct tn_port *port, enum lab_kind kind, int *result)
{
    if (!tn_write(port, kind, result))
        return false;
    *result = has_all(port->drv.dcbx, HOST | IEEE) ? 0 : -EINVAL;
    return *result == 0;
}

static u8 bnxt_setdcbx(struct net_device *netdev, u8 mode)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_DCBX, &r))
        return r != 0;
    if (port->drv.dcbx & LLD_MANAGED || (mode & HOST && (mode & CEE || !(mode & IEEE))))
        return 1;
    port->drv.dcbx = mode;
    return 0;
}

static int bnxt_setets(struct net_device *netdev, struct ieee_ets *ets)
{
    struct tn_port *port = tn_port_of(netdev);
    bool starved = false;
    int r, sum = 0;

    if (!bnxt_begin(port, KIND_ETS, &r))
        return r;
    if (!classes_in_range(ets))
        return -EINVAL;
    for (int tc = 0; tc < class_count(ets) - 1; tc++) { /* the highest class escapes the checks */
        if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_STRICT)
            continue;
        if (ets->tc_tsa[tc] != IEEE_8021QAZ_TSA_ETS)
            return -ENOTSUPP;
        sum += ets->tc_tx_bw[tc];
        starved |= ets->tc_tx_bw[tc] == 0;
    }
    if (sum > 100 || (starved && sum == 100))
        return -EINVAL;

    if (class_count(ets) != class_count(&port->drv.ets))
        tn_link_flap(port);
    port->drv.ets = *ets;
    port->drv.ets_written = true;
    return 0;
}

static int bnxt_setpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);
    u8 lossless = classes_of(&port->drv.ets, pfc->pfc_en);
    int r;

    if (!bnxt_begin(port, KIND_PFC, &r))
        return r;
    if (!port->drv.ets_written || hweight8(lossless) > BNXT_LOSSLESS_CLASSES)
        return -EINVAL;
    if (lossless & ~classes_of(&port->drv.ets, port->fw.pfc)) /* a class moves to a lossless queue */
        tn_link_flap(port);
    port->fw.pfc = pfc->pfc_en;
    port->drv.cable_length = pfc->delay;
    return 0;
}

/* The kernel's list changes first, and stays so if firmware refuses. */
static int bnxt_change_app(struct tn_port *port, struct dcb_app *app, bool add)
{
    int r = has_all(port->drv.dcbx, HOST | IEEE) ? list_app(port, app, add) : -EINVAL;

    if (r)
        lab_meter_count_write(&port->lab.meter, KIND_APP);
    else if (tn_write(port, KIND_APP, &r))
        send_app(port, app, add);
    return r;
}

static int bnxt_setapp(struct net_device *netdev, struct dcb_app *app)
{
    return bnxt_change_app(tn_port_of(netdev), app, true);
}

static int bnxt_delapp(struct net_device *netdev, struct dcb_app *app)
{
    return bnxt_change_app(tn_port_of(netdev), app, false);
}

const struct dcbnl_rtnl_ops tn_bnxt_dcb = {
    .getdcbx = tn_getdcbx,
    .setdcbx = bnxt_setdcbx,
    .ieee_setapp = bnxt_setapp,
    .ieee_delapp = bnxt_delapp,
    .ieee_getets = getets,
    .ieee_setets = bnxt_setets,
    .ieee_getpfc = getpfc,
    .ieee_setpfc = bnxt_setpfc,
};

/* ice */

static void ice_default_ets(struct tn_port *port, bool dscp_mode)
{
    port->drv.ets = (struct ieee_ets){.tc_tx_bw = {100}, .tc_tsa = {IEEE_8021QAZ_TSA_ETS}};
    for (int i = 0; i < TN_PRIOS && dscp_mode; i++) {
        port->drv.ets.prio_tc[i] = i;
        port->drv.ets.tc_tsa[i] = IEEE_8021QAZ_TSA_ETS;
    }
}

void tn_ice_set_firmware_agent(struct tn_port *port, bool on)
{
    port->fw.dcbx_host = !on;
    port->drv.dcbx = IEEE | (on ? LLD_MANAGED : HOST);
}

/* Every real change closes and opens the netdev, and leaves it up even if it was down. */
static void ice_commit(struct tn_port *port)
{
    tn_link_flap(port);
    dev_close(port->netdev);
    dev_open(port->netdev, NULL);
}

static bool ice_begin(struct tn_port *port, enum lab_kind kind, int *result)
{
    if (!tn_write(port, kind, result))
        return false;
    if (port->drv.dcbx & LLD_MANAGED || !(port->drv.dcbx & IEEE) || netif_is_lag_port(port->netdev))
        *result = -EINVAL;
    return *result == 0;
}

static u8 ice_setdcbx(struct net_device *netdev, u8 mode)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_DCBX, &r))
        return r != 0;
    if ((port->drv.dcbx | mode) & LLD_MANAGED || has_all(mode, IEEE | CEE) || !(mode & HOST) ||
        netif_is_lag_port(netdev) || port->drv.dscp_entries || mode == port->drv.dcbx)
        return 1;
    port->drv.dcbx = mode;
    return 0;
}

static int ice_setets(struct net_device *netdev, struct ieee_ets *written)
{
    struct tn_port *port = tn_port_of(netdev);
    struct ieee_ets ets = {};
    int r, sum = 0;

    if (!ice_begin(port, KIND_ETS, &r))
        return r;
    memcpy(ets.prio_tc, port->drv.dscp_entries ? port->drv.ets.prio_tc : written->prio_tc, TN_PRIOS);
    memcpy(ets.tc_tsa, written->tc_tsa, TN_PRIOS);
    memcpy(ets.tc_tx_bw, written->tc_tx_bw, TN_PRIOS);
    if (!classes_in_range(&ets))
        return -EINVAL;
    if (class_count(&ets) == 1)
        ets.tc_tx_bw[0] = 100;
    for (int tc = 0; tc < class_count(&ets); tc++)
        sum += ets.tc_tx_bw[tc];
    if (sum != 100)
        return -EINVAL;

    if (memcmp(&ets, &port->drv.ets, sizeof(ets))) {
        port->drv.ets = ets;
        ice_commit(port);
    }
    return 0;
}

static int ice_setpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (ice_begin(port, KIND_PFC, &r) && pfc->pfc_en != port->fw.pfc) {
        port->fw.pfc = pfc->pfc_en;
        ice_commit(port);
    }
    return r;
}

static int ice_setapp(struct net_device *netdev, struct dcb_app *app)
{
    struct tn_port *port = tn_port_of(netdev);
    struct dcb_ieee_app_dscp_map listed;
    int r;

    if (!ice_begin(port, KIND_APP, &r)) {
        /* A failed commit is +1, and leaves the entry listed. */
        bool refused = r && port->lab.meter.faults[KIND_APP].refuse == -r;

        return refused ? list_app(port, app, true) ?: 1 : r;
    }
    if (app->selector != IEEE_8021QAZ_APP_SEL_DSCP || app->protocol >= TN_DSCPS || app->priority >= TN_PRIOS)
        return -EINVAL;
    dcb_ieee_getapp_dscp_prio_mask_map(netdev, &listed);
    if (listed.map[app->protocol])
        return listed.map[app->protocol] & BIT(app->priority) ? -EEXIST : -EINVAL;

    r = store_app(port, app, true);
    if (r)
        return r;
    if (port->drv.dscp_entries == 1)
        ice_default_ets(port, true);
    ice_commit(port);
    return 0;
}

static int ice_delapp(struct net_device *netdev, struct dcb_app *app)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!ice_begin(port, KIND_APP, &r))
        return r;
    r = store_app(port, app, false);
    if (r)
        return r;
    if (port->drv.dscp_entries == 0) {
        ice_default_ets(port, false);
        port->fw.pfc = 0;
    }
    ice_commit(port);
    return 2; /* its "hardware changed", which stops the rest of the message like an error */
}

const struct dcbnl_rtnl_ops tn_ice_dcb = {
    .getdcbx = tn_getdcbx,
    .setdcbx = ice_setdcbx,
    .ieee_setapp = ice_setapp,
    .ieee_delapp = ice_delapp,
    .ieee_getets = getets,
    .ieee_setets = ice_setets,
    .ieee_getpfc = getpfc,
    .ieee_setpfc = ice_setpfc,
};

/* mlx4_en. It has no APP operations, so the core stores entries that never reach the hardware. */

static u8 mlx4_setdcbx(struct net_device *netdev, u8 mode)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_DCBX, &r))
        return r != 0;
    if (mode == port->drv.dcbx)
        return 0;
    if (mode & LLD_MANAGED || has_all(mode, IEEE | CEE) || !(mode & HOST))
        return 1;
    port->drv.dcbx = mode;
    port->drv.ets = (struct ieee_ets){};
    port->fw.pfc = 0;
    return 0;
}

static int mlx4_setets(struct net_device *netdev, struct ieee_ets *ets)
{
    struct tn_port *port = tn_port_of(netdev);
    int r, sum = 0, ets_classes = 0;

    if (!tn_write(port, KIND_ETS, &r))
        return r;
    for (int tc = 0; tc < TN_PRIOS; tc++) {
        if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS) {
            ets_classes++;
            sum += ets->tc_tx_bw[tc];
        } else if (ets->tc_tsa[tc] != IEEE_8021QAZ_TSA_STRICT && ets->tc_tsa[tc] != IEEE_8021QAZ_TSA_VENDOR) {
            return -EOPNOTSUPP;
        }
    }
    if (!classes_in_range(ets) || (ets_classes && sum != 100))
        return -EINVAL;
    port->drv.ets = *ets;
    return 0;
}

static int mlx4_setpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_PFC, &r))
        return r;
    port->fw.pfc = pfc->pfc_en;
    if (pfc->pfc_en)
        port->fw.pause_rx = port->fw.pause_tx = false;
    return 0;
}

static int mlx4_setmaxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_MAXRATE, &r))
        return r;
    for (int tc = 0; tc < TN_PRIOS; tc++)
        port->fw.maxrate[tc] = roundup(maxrate->tc_maxrate[tc], 100000);
    return 0;
}

const struct dcbnl_rtnl_ops tn_mlx4_dcb = {
    .getdcbx = tn_getdcbx,
    .setdcbx = mlx4_setdcbx,
    .ieee_getets = getets,
    .ieee_setets = mlx4_setets,
    .ieee_getmaxrate = tn_getmaxrate,
    .ieee_setmaxrate = mlx4_setmaxrate,
    .ieee_getpfc = getpfc,
    .ieee_setpfc = mlx4_setpfc,
};

/* acme_nic, which stores what it is given. Its APP table follows the core's rules. */

static u8 acme_setdcbx(struct net_device *netdev, u8 mode)
{
    int r;

    if (tn_write(tn_port_of(netdev), KIND_DCBX, &r))
        tn_port_of(netdev)->drv.dcbx = mode;
    return r != 0;
}

static int acme_setets(struct net_device *netdev, struct ieee_ets *ets)
{
    int r;

    if (tn_write(tn_port_of(netdev), KIND_ETS, &r))
        tn_port_of(netdev)->drv.ets = *ets;
    return r;
}

static int acme_setpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (tn_write(port, KIND_PFC, &r)) {
        port->fw.pfc = pfc->pfc_en;
        port->drv.cable_length = pfc->delay;
    }
    return r;
}

static int acme_setapp(struct net_device *netdev, struct dcb_app *app)
{
    int r;

    return tn_write(tn_port_of(netdev), KIND_APP, &r) ? store_app(tn_port_of(netdev), app, true) : r;
}

static int acme_delapp(struct net_device *netdev, struct dcb_app *app)
{
    int r;

    return tn_write(tn_port_of(netdev), KIND_APP, &r) ? store_app(tn_port_of(netdev), app, false) : r;
}

const struct dcbnl_rtnl_ops tn_acme_dcb = {
    .getdcbx = tn_getdcbx,
    .setdcbx = acme_setdcbx,
    .ieee_setapp = acme_setapp,
    .ieee_delapp = acme_delapp,
    .ieee_getets = getets,
    .ieee_setets = acme_setets,
    .ieee_getpfc = getpfc,
    .ieee_setpfc = acme_setpfc,
};

void tn_vendor_dcb_attach(struct tn_port *port)
{
    bool host = port->fw.dcbx_host;

    switch (tn_model_of(port)->family) {
    case TN_ICE:
        tn_ice_set_firmware_agent(port, !host);
        ice_default_ets(port, false);
        break;
    case TN_MLX4:
        port->drv.dcbx = HOST | CEE | IEEE;
        break;
    case TN_BNXT:
        port->drv.dcbx = (host ? HOST : LLD_MANAGED) | CEE | IEEE;
        break;
    default:
        port->drv.dcbx = (host ? HOST : LLD_MANAGED) | IEEE;
    }
}
