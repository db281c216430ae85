// SPDX-License-Identifier: GPL-2.0
/* Pause, the PFC stall timeout, private flags and statistics. */
#include <linux/ethtool.h>

#include "testnic.h"

#define MLX5_INBOX_FLAGS 8
#define MLX5_DEFAULT_FLAGS (BIT(0) | BIT(3) | BIT(5) | BIT(6))
#define ICE_FW_LLDP_AGENT BIT(1)

static const char mlx5_flags[][ETH_GSTRING_LEN] = {
    "rx_cqe_moder",        "tx_cqe_moder",      "rx_cqe_compress", "rx_striding_rq",
    "rx_no_csum_complete", "xdp_tx_mpwqe",      "skb_tx_mpwqe",    "tx_port_ts",
    "dropless_rq",         "per_channel_stats", "hw_lro",
};
static const char ice_flags[][ETH_GSTRING_LEN] = {"link-down-on-close", "fw-lldp-agent"};

static void get_drvinfo(struct net_device *netdev, struct ethtool_drvinfo *info)
{
    struct tn_port *port = tn_port_of(netdev);

    strscpy(info->driver, port->role == TN_REPRESENTOR ? "mlx5e_rep" : tn_model_of(port)->ethtool_driver);
    if (port->drv.ofed)
        strscpy(info->version, "25.10-1.7.1");
    scnprintf(info->fw_version, sizeof(info->fw_version), "%s (%s)", port->opt.firmware, port->opt.psid);
    strscpy(info->bus_info, port->function->address);
}

static int get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *settings)
{
    bool up = netif_carrier_ok(netdev);

    settings->base.speed = up ? tn_port_of(netdev)->opt.speed : SPEED_UNKNOWN;
    settings->base.duplex = up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
    settings->base.port = PORT_DA;
    return 0;
}

static void get_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
    struct tn_port *port = tn_port_of(netdev);

    if (tn_read(port, KIND_PAUSE))
        return;                                           /* a failed read shows as off */
    pause->autoneg = tn_model_of(port)->family == TN_ICE; /* that of its link */
    pause->rx_pause = port->fw.pause_rx;
    pause->tx_pause = port->fw.pause_tx;
}

static int set_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_PAUSE, &r))
        return r;
    if (!netdev->dcbnl_ops || (tn_model_of(port)->family == TN_ICE && port->fw.pfc))
        return -EOPNOTSUPP;
    if (tn_model_of(port)->family == TN_ICE && !pause->autoneg)
        return -EOPNOTSUPP;
    if (tn_model_of(port)->family != TN_ICE && pause->autoneg)
        return -EINVAL;
    port->fw.pause_rx = !!pause->rx_pause;
    port->fw.pause_tx = !!pause->tx_pause;
    return 0;
}

static bool has_stall_timeout(const struct tn_port *port)
{
    return tn_is_mlx5_ethernet_pf(port) ||
           (tn_model_of(port)->family == TN_BNXT && port->opt.knobs == TN_KNOBS_MAINLINE);
}

static int get_tunable(struct net_device *netdev, const struct ethtool_tunable *tunable, void *data)
{
    struct tn_port *port = tn_port_of(netdev);

    if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT || !has_stall_timeout(port))
        return -EOPNOTSUPP;
    *(u16 *)data = port->fw.stall_ms;
    return tn_read(port, KIND_STALL);
}

static int set_tunable(struct net_device *netdev, const struct ethtool_tunable *tunable, const void *data)
{
    struct tn_port *port = tn_port_of(netdev);
    u16 ms = *(const u16 *)data;
    int r;

    if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT || !has_stall_timeout(port))
        return -EOPNOTSUPP;
    if (!tn_write(port, KIND_STALL, &r))
        return r;
    if (ms == PFC_STORM_PREVENTION_AUTO)
        ms = 100;
    if (ms != PFC_STORM_PREVENTION_DISABLE && (ms < 80 || ms > 8000))
        return -EINVAL;
    port->fw.stall_ms = ms;
    return 0;
}

static int priv_flag_count(const struct tn_port *port)
{
    if (tn_model_of(port)->family == TN_ICE)
        return ARRAY_SIZE(ice_flags);
    if (tn_model_of(port)->family == TN_MLX5 && port->role != TN_REPRESENTOR)
        return port->drv.ofed ? ARRAY_SIZE(mlx5_flags) : MLX5_INBOX_FLAGS;
    return -EOPNOTSUPP;
}

u32 tn_default_priv_flags(const struct tn_port *port)
{
    if (tn_model_of(port)->family == TN_ICE)
        return port->fw.dcbx_host ? 0 : ICE_FW_LLDP_AGENT;
    return MLX5_DEFAULT_FLAGS;
}

static u32 get_priv_flags(struct net_device *netdev)
{
    tn_read(tn_port_of(netdev), KIND_PRIV_FLAGS);
    return tn_port_of(netdev)->drv.priv_flags;
}

static int set_priv_flags(struct net_device *netdev, u32 flags)
{
    struct tn_port *port = tn_port_of(netdev);
    int r;

    if (!tn_write(port, KIND_PRIV_FLAGS, &r))
        return r;
    if (tn_model_of(port)->family == TN_ICE && (flags ^ port->drv.priv_flags) & ICE_FW_LLDP_AGENT)
        tn_ice_set_firmware_agent(port, flags & ICE_FW_LLDP_AGENT);
    port->drv.priv_flags = flags;
    return 0;
}

/* One walk gives the number of statistics, their names or their values. */
struct stats_walk {
    const struct tn_port *port;
    u8 *names;
    u64 *values;
    int count;
};

static void add_stat(struct stats_walk *walk, const char *format, const char *group,
                     const atomic64_t *traffic)
{
    char name[ETH_GSTRING_LEN] = {};

    snprintf(name, sizeof(name), format, group);
    if (walk->names)
        memcpy(walk->names + walk->count * ETH_GSTRING_LEN, name, sizeof(name));
    if (walk->values)
        walk->values[walk->count] = tn_counter_get(walk->port, name) + (traffic ? atomic64_read(traffic) : 0);
    walk->count++;
}

static void add_pause_stats(struct stats_walk *walk, const char *group)
{
    static const char *const formats[] = {"rx_%s_pause", "rx_%s_pause_duration", "tx_%s_pause",
                                          "tx_%s_pause_duration", "rx_%s_pause_transition"};

    for (int i = 0; i < ARRAY_SIZE(formats); i++)
        add_stat(walk, formats[i], group, NULL);
}

static int walk_stats(struct stats_walk *walk)
{
    static const char *const port_stats[] = {"rx_pause_ctrl_phy",
                                             "tx_pause_ctrl_phy",
                                             "rx_discards_phy",
                                             "tx_discards_phy",
                                             "tx_pause_storm_warning_events",
                                             "tx_pause_storm_error_events"};
    const struct tn_port *port = walk->port;
    char group[8];

    if (!tn_is_mlx5_ethernet_pf(port))
        return -EOPNOTSUPP;
    for (int i = 0; i < ARRAY_SIZE(port_stats); i++)
        add_stat(walk, "%s", port_stats[i], NULL);
    for (int prio = 0; prio < TN_PRIOS; prio++) {
        snprintf(group, sizeof(group), "prio%d", prio);
        add_stat(walk, "rx_%s_bytes", group, &port->rx.bytes[prio]);
        add_stat(walk, "rx_%s_packets", group, &port->rx.packets[prio]);
        add_stat(walk, "rx_%s_discards", group, NULL);
        add_stat(walk, "tx_%s_bytes", group, &port->tx.bytes[prio]);
        add_stat(walk, "tx_%s_packets", group, &port->tx.packets[prio]);
        /* These come and go with PFC, and move all that follow. */
        if (port->fw.pfc & BIT(prio))
            add_pause_stats(walk, group);
        add_stat(walk, "rx_%s_buf_discard", group, NULL);
        add_stat(walk, "rx_%s_cong_discard", group, NULL);
        add_stat(walk, "rx_%s_marked", group, NULL);
    }
    if (port->fw.pause_rx || port->fw.pause_tx)
        add_pause_stats(walk, "global");
    return walk->count;
}

static int get_sset_count(struct net_device *netdev, int set)
{
    if (set == ETH_SS_STATS)
        return walk_stats(&(struct stats_walk){.port = tn_port_of(netdev)});
    return set == ETH_SS_PRIV_FLAGS ? priv_flag_count(tn_port_of(netdev)) : -EOPNOTSUPP;
}

static void get_strings(struct net_device *netdev, u32 set, u8 *names)
{
    struct tn_port *port = tn_port_of(netdev);

    if (set == ETH_SS_STATS)
        walk_stats(&(struct stats_walk){.port = port, .names = names});
    else if (set == ETH_SS_PRIV_FLAGS && tn_model_of(port)->family == TN_ICE)
        memcpy(names, ice_flags, sizeof(ice_flags));
    else if (set == ETH_SS_PRIV_FLAGS && priv_flag_count(port) > 0)
        memcpy(names, mlx5_flags, priv_flag_count(port) * ETH_GSTRING_LEN);
}

static void get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *values)
{
    tn_read(tn_port_of(netdev), KIND_STATS);
    walk_stats(&(struct stats_walk){.port = tn_port_of(netdev), .values = values});
}

const struct ethtool_ops tn_ethtool_ops = {
    .get_drvinfo = get_drvinfo,
    .get_link = ethtool_op_get_link,
    .get_link_ksettings = get_link_ksettings,
    .get_pauseparam = get_pauseparam,
    .set_pauseparam = set_pauseparam,
    .get_tunable = get_tunable,
    .set_tunable = set_tunable,
    .get_priv_flags = get_priv_flags,
    .set_priv_flags = set_priv_flags,
    .get_sset_count = get_sset_count,
    .get_strings = get_strings,
    .get_ethtool_stats = get_ethtool_stats,
};
