// SPDX-License-Identifier: GPL-2.0
/* DCB as mlx5 does it, with the differences between the inbox driver and OFED. */
#include "testnic.h"

#define FACTORY_BUFFER_BYTES 262016
#define DEFAULT_CABLE_METRES 7
#define KBIT_PER_100M 100000ULL
#define KBIT_PER_1G 1000000ULL

/* Called under a spinlock, so it is counted but never delayed. */
u8 tn_getdcbx(struct net_device *netdev)
{
    struct tn_port *port = tn_port_of(netdev);

    atomic_long_inc(&port->lab.meter.count.reads[KIND_DCBX]);
    return port->drv.dcbx;
}

static u8 setdcbx(struct net_device *netdev, u8 mode)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_DCBX, &r))
        return r != 0;
    if (mode & DCB_CAP_DCBX_LLD_MANAGED || (mode && !(mode & DCB_CAP_DCBX_HOST)))
        return 1;
    port->fw.dcbx_host = mode != 0;
    port->drv.dcbx = mode ?: port->drv.dcbx & ~DCB_CAP_DCBX_HOST;
    return 0;
}

static struct dcb_app dscp_entry(const struct tn_port *port, int dscp)
{
    return (struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, port->fw.dscp_prio[dscp], dscp};
}

static void set_trust(struct tn_port *port, bool dscp)
{
    if (port->drv.ofed && port->fw.trust_dscp != dscp && netif_running(port->netdev))
        lab_meter_event(&port->lab.meter, EVENT_REQUEUES);
    port->fw.trust_dscp = dscp;
}

/* An entry that changes neither trust nor the map reaches no firmware, so it is not slow and cannot fail. */
static bool begin_app_write(struct tn_port *port, const struct dcb_app *app, bool adding, int *result)
{
    *result = 0;
    if (adding && port->drv.dscp_entries > 0 && app->protocol < TN_DSCPS &&
        app->priority == port->fw.dscp_prio[app->protocol]) {
        lab_meter_count_write(&port->lab.meter, KIND_APP);
    } else if (!tn_write(port, KIND_APP, result)) {
        if (*result)
            set_trust(port, false); /* while the other entries stay listed */
        return false;
    }
    if (app->selector != IEEE_8021QAZ_APP_SEL_DSCP || app->protocol >= TN_DSCPS)
        *result = -EINVAL;
    return *result == 0;
}

static int setapp(struct net_device *netdev, struct dcb_app *app)
{
    struct tn_port *port = tn_port_of(netdev);
    struct dcb_app old;
    int r;

    if (!begin_app_write(port, app, true, &r))
        return r;
    if (port->drv.dscp_entries == 0)
        set_trust(port, true);

    old = dscp_entry(port, app->protocol);
    if (dcb_ieee_delapp(netdev, &old) == 0)
        port->drv.dscp_entries--;
    port->fw.dscp_prio[app->protocol] = app->priority;
    r = dcb_ieee_setapp(netdev, app);
    if (r == 0)
        port->drv.dscp_entries++;
    return r;
}

static int delapp(struct net_device *netdev, struct dcb_app *app)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!begin_app_write(port, app, false, &r))
        return r;
    if (port->drv.dscp_entries == 0 || app->priority != port->fw.dscp_prio[app->protocol])
        return -ENOENT;
    r = dcb_ieee_delapp(netdev, app);
    if (r)
        return r;
    port->fw.dscp_prio[app->protocol] = 0;
    if (--port->drv.dscp_entries == 0)
        set_trust(port, false);
    return 0;
}

static int setets(struct net_device *netdev, struct ieee_ets *ets)
{
    struct tn_port *port = tn_port_of(netdev);
    int r, sum = 0, ets_classes = 0;

    if (!tn_write(port, KIND_ETS, &r))
        return r;
    for (int i = 0; i < TN_PRIOS; i++) {
        if (ets->prio_tc[i] >= TN_PRIOS)
            return -EINVAL;
        if (ets->tc_tsa[i] == IEEE_8021QAZ_TSA_CB_SHAPER && !port->drv.ofed)
            return -EOPNOTSUPP;
        if (ets->tc_tsa[i] == IEEE_8021QAZ_TSA_ETS) {
            ets_classes++;
            sum += ets->tc_tx_bw[i];
        }
    }
    if (ets_classes && sum != 100)
        return -EINVAL;
    port->drv.ets = *ets;
    return 0;
}

/* OFED shows the firmware's own shares. If one class has all, those with none split a second 100. */
static void restate_shares_as_ofed(struct ieee_ets *ets)
{
    int with_share = 0, without_share = 0, last = 0;

    for (int tc = 0; tc < TN_PRIOS; tc++) {
        if (ets->tc_tsa[tc] != IEEE_8021QAZ_TSA_ETS) {
            ets->tc_tx_bw[tc] = 100;
        } else if (ets->tc_tx_bw[tc]) {
            with_share++;
        } else {
            without_share++;
            last = tc;
        }
    }
    for (int tc = 0; tc < TN_PRIOS && with_share == 1; tc++)
        if (ets->tc_tx_bw[tc] == 0)
            ets->tc_tx_bw[tc] = 100 / without_share + (tc == last ? 100 % without_share : 0);
}

static int getets(struct net_device *netdev, struct ieee_ets *ets)
{
    struct tn_port *port = tn_port_of(netdev);

    ets->ets_cap = TN_PRIOS;
    for (int i = 0; i < TN_PRIOS; i++) {
        ets->prio_tc[i] = port->drv.ets.prio_tc[i];
        ets->tc_tsa[i] = port->drv.ets.tc_tsa[i];
        ets->tc_tx_bw[i] = ets->tc_tsa[i] == IEEE_8021QAZ_TSA_ETS ? port->drv.ets.tc_tx_bw[i] : 0;
    }
    if (port->drv.ofed)
        restate_shares_as_ofed(ets);
    return tn_read(port, KIND_ETS);
}

/* Firmware keeps an 8-bit count of either 100 Mbit/s or 1 Gbit/s. OFED lets that count wrap. */
static u64 stored_rate(u64 kbit, bool ofed)
{
    u64 last_fine_rate = ofed ? 26 * KBIT_PER_1G - 1 : 255 * KBIT_PER_100M;

    if (kbit == 0)
        return 0;
    if (kbit <= last_fine_rate)
        return ((u8)(kbit / KBIT_PER_100M) ?: 1) * KBIT_PER_100M;
    return (u8)(kbit / KBIT_PER_1G) * KBIT_PER_1G;
}

static int setmaxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_MAXRATE, &r))
        return r;
    for (int tc = 0; tc < TN_PRIOS; tc++)
        if (!port->drv.ofed && maxrate->tc_maxrate[tc] > 255 * KBIT_PER_1G)
            return -EINVAL;
    for (int tc = 0; tc < TN_PRIOS; tc++)
        port->fw.maxrate[tc] = stored_rate(maxrate->tc_maxrate[tc], port->drv.ofed);
    return 0;
}

int tn_getmaxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
    struct tn_port *port = tn_port_of(netdev);

    memcpy(maxrate->tc_maxrate, port->fw.maxrate, sizeof(port->fw.maxrate));
    return tn_read(port, KIND_MAXRATE);
}

/* While it owns the buffers, firmware gives the priorities with PFC one of their own. */
void tn_mlx5_firmware_buffers(struct tn_port *port)
{
    struct tn_firmware *fw = &port->fw;

    memset(fw->buffer_size, 0, sizeof(fw->buffer_size));
    fw->buffer_size[0] = rounddown(FACTORY_BUFFER_BYTES / (fw->pfc ? 2 : 1), port->opt.cell);
    fw->buffer_size[1] = fw->pfc ? fw->buffer_size[0] : 0;
    fw->lossless_buffers = fw->pfc ? BIT(1) : 0;
    for (int prio = 0; prio < TN_PRIOS; prio++)
        fw->prio_buffer[prio] = fw->pfc >> prio & 1;
}

static u8 buffers_of(const u8 prio_buffer[TN_PRIOS], u8 prios)
{
    u8 buffers = 0;

    for (int prio = 0; prio < TN_PRIOS; prio++)
        if (prios & BIT(prio))
            buffers |= BIT(prio_buffer[prio]);
    return buffers;
}

static u32 headroom_needed(const struct tn_port *port, int metres)
{
    u32 mbps = netif_carrier_ok(port->netdev) ? max(port->opt.speed, 40000) : 40000;

    return (301 + 216 * metres / 100) * mbps / 1000 + 272 * port->netdev->mtu / 100;
}

/* Only a PFC or buffer write gets here, so the headroom goes stale when the MTU or the speed changes. */
static void store_lossless(struct tn_port *port, u8 lossless, int metres)
{
    port->fw.lossless_buffers = lossless;
    port->fw.headroom = lossless ? roundup(headroom_needed(port, metres), port->opt.cell) : 0;
}

static int check_headroom(const struct tn_port *port, u8 lossless, const u32 size[TN_PRIOS], int metres)
{
    u32 least = headroom_needed(port, metres) + max(port->netdev->max_mtu, 9216U) + port->opt.cell;

    for (int i = 0; i < TN_PRIOS; i++)
        if (lossless & BIT(i) && size[i] < least)
            return -ENOMEM;
    return 0;
}

static int check_sizes(const struct tn_port *port, u8 lossless, const u32 size[TN_PRIOS])
{
    u64 sum = 0;

    for (int i = 0; i < TN_PRIOS; i++) {
        if (lossless & BIT(i) && size[i] == 0)
            return -EINVAL;
        sum += size[i];
    }
    if (sum >= port->opt.pool) /* the shared pool needs something too */
        return -EINVAL;
    return check_headroom(port, lossless, size, port->drv.cable_length);
}

static int setbuffer(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
    struct tn_port *port = tn_port_of(netdev);
    struct tn_firmware *fw = &port->fw;
    bool remap, resize;
    u8 lossless;
    int r;

    if (!tn_write(port, KIND_BUFFER, &r))
        return r;
    remap = memcmp(buffer->prio2buffer, fw->prio_buffer, sizeof(fw->prio_buffer));
    resize = memcmp(buffer->buffer_size, fw->buffer_size, sizeof(fw->buffer_size));
    if (!remap && !resize)
        return 0;
    if (port->drv.ofed)
        fw->buffers_host_owned = true; /* even if this write fails */

    lossless = fw->lossless_buffers;
    if (remap) {
        /* The new map is checked against the old sizes. */
        lossless = buffers_of(buffer->prio2buffer, fw->pause_rx || fw->pause_tx ? 0xff : fw->pfc);
        r = check_headroom(port, lossless, fw->buffer_size, port->drv.cable_length);
    }
    if (r == 0 && resize)
        r = check_sizes(port, lossless, buffer->buffer_size);
    if (r)
        return r;

    fw->buffers_host_owned = true;
    store_lossless(port, lossless, port->drv.cable_length);
    for (int i = 0; i < TN_PRIOS; i++) {
        fw->prio_buffer[i] = buffer->prio2buffer[i];
        fw->buffer_size[i] = rounddown(buffer->buffer_size[i], port->opt.cell);
    }
    return 0;
}

static int getbuffer(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
    struct tn_port *port = tn_port_of(netdev);

    memcpy(buffer->prio2buffer, port->fw.prio_buffer, sizeof(buffer->prio2buffer));
    memcpy(buffer->buffer_size, port->fw.buffer_size, sizeof(buffer->buffer_size));
    buffer->total_size = port->opt.pool;
    return tn_read(port, KIND_BUFFER);
}

static int setpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);
    struct tn_firmware *fw = &port->fw;
    int r, metres = pfc->delay > 0 && pfc->delay < 1000 ? pfc->delay : port->drv.cable_length;
    u8 lossless = fw->lossless_buffers;

    if (!tn_write(port, KIND_PFC, &r))
        return r;
    if (pfc->pfc_en != fw->pfc) {
        fw->pfc = pfc->pfc_en;
        fw->pause_rx = fw->pause_tx = false; /* they share a register */
        tn_link_flap(port);
        lossless = buffers_of(fw->prio_buffer, fw->pfc);
        if (!fw->buffers_host_owned)
            tn_mlx5_firmware_buffers(port);
    }
    /* The inbox driver asks the firmware who owns them, and leaves them alone if that cannot tell. */
    if (fw->buffers_host_owned && (port->drv.ofed || port->opt.ownership)) {
        /* Too late to take the mask back. A retry passes, and leaves the buffer lossy. */
        r = check_headroom(port, lossless, fw->buffer_size, metres);
        if (r)
            return r;
        store_lossless(port, lossless, metres);
    }
    port->drv.cable_length = metres;
    return 0;
}

static int getpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
    struct tn_port *port = tn_port_of(netdev);

    pfc->pfc_cap = TN_PRIOS;
    pfc->pfc_en = port->fw.pfc;
    pfc->delay = port->drv.cable_length;
    return tn_read(port, KIND_PFC);
}

void tn_mlx5_dcb_attach(struct tn_port *port)
{
    struct tn_driver_state *drv = &port->drv;
    struct dcb_ieee_app_dscp_map listed;

    drv->dcbx = DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE | (port->fw.dcbx_host ? DCB_CAP_DCBX_HOST : 0);
    drv->cable_length = DEFAULT_CABLE_METRES;
    drv->ets = (struct ieee_ets){.prio_tc = {1, 0, 2, 3, 4, 5, 6, 7}};
    memset(drv->ets.tc_tsa, IEEE_8021QAZ_TSA_VENDOR, sizeof(drv->ets.tc_tsa));
    if (drv->ofed)
        port->fw.buffers_host_owned = false;

    dcb_ieee_getapp_dscp_prio_mask_map(port->netdev, &listed);
    drv->dscp_entries = 0;
    for (int dscp = 0; dscp < TN_DSCPS; dscp++) {
        struct dcb_app entry = dscp_entry(port, dscp), old = entry;

        old.priority = ffs(listed.map[dscp]) - 1;
        if (listed.map[dscp])
            dcb_ieee_delapp(port->netdev, &old);
        if (port->fw.trust_dscp && dcb_ieee_setapp(port->netdev, &entry) == 0)
            drv->dscp_entries++;
    }
}

const struct dcbnl_rtnl_ops tn_mlx5_dcb = {
    .getdcbx = tn_getdcbx,
    .setdcbx = setdcbx,
    .ieee_setapp = setapp,
    .ieee_delapp = delapp,
    .ieee_getets = getets,
    .ieee_setets = setets,
    .ieee_getmaxrate = tn_getmaxrate,
    .ieee_setmaxrate = setmaxrate,
    .ieee_getpfc = getpfc,
    .ieee_setpfc = setpfc,
    .dcbnl_getbuffer = getbuffer,
    .dcbnl_setbuffer = setbuffer,
};
