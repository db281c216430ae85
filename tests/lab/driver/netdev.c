// SPDX-License-Identifier: GPL-2.0
/* A port's network device: its link, its cable and its MTU. */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/if_infiniband.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>

#include "testnic.h"

static void set_carrier(struct tn_port *port, bool running)
{
    if (running && port->opt.plugged && !port->training)
        netif_carrier_on(port->netdev);
    else
        netif_carrier_off(port->netdev);
}

void tn_link_update(struct tn_port *port)
{
    ASSERT_RTNL();
    if (port->netdev)
        set_carrier(port, netif_running(port->netdev));
}

/* Firmware ends the flap by itself, so this does not wait for a slow caller that holds the RTNL lock. */
static void link_trained(struct work_struct *work)
{
    struct tn_port *port = container_of(work, struct tn_port, link_work.work);

    port->training = false;
    set_carrier(port, netif_running(port->netdev));
}

/* Takes the link down, and returns before it is back. */
void tn_link_flap(struct tn_port *port)
{
    lab_meter_event(&port->lab.meter, EVENT_FLAPS);
    if (!netif_running(port->netdev))
        return;
    if (netif_carrier_ok(port->netdev)) {
        lab_meter_event(&port->lab.meter, EVENT_OUTAGES);
        if (port->peer && port->peer->training)
            lab_meter_event(&port->lab.meter, EVENT_OVERLAPS);
    }
    port->training = true;
    netif_carrier_off(port->netdev);
    mod_delayed_work(system_wq, &port->link_work, msecs_to_jiffies(port->opt.link_delay_ms));
}

static int port_open(struct net_device *netdev)
{
    set_carrier(tn_port_of(netdev), true);
    return 0;
}

static int port_stop(struct net_device *netdev)
{
    struct tn_port *port = tn_port_of(netdev);

    cancel_delayed_work_sync(&port->link_work);
    port->training = false;
    set_carrier(port, false);
    return 0;
}

/* The priority of a frame, as a port with this trust sees it. */
static int classify(const struct tn_port *port, const struct sk_buff *skb)
{
    u8 header[VLAN_ETH_HLEN + 2] = {};
    const u8 *type = header + 2 * ETH_ALEN;
    int pcp = 0;

    skb_copy_bits(skb, 0, header, min_t(int, sizeof(header), skb->len));
    if ((type[0] << 8 | type[1]) == ETH_P_8021Q) {
        pcp = type[2] >> 5;
        type += VLAN_HLEN;
    }
    if (port->fw.trust_dscp && (type[0] << 8 | type[1]) == ETH_P_IP)
        return port->fw.dscp_prio[type[3] >> 2] % TN_PRIOS;
    if (port->fw.trust_dscp && (type[0] << 8 | type[1]) == ETH_P_IPV6)
        return port->fw.dscp_prio[(type[2] & 0xf) << 2 | type[3] >> 6] % TN_PRIOS;
    return pcp;
}

static void count_frame(struct tn_traffic *traffic, int prio, const struct sk_buff *skb)
{
    atomic64_add(skb->len, &traffic->bytes[prio]);
    atomic64_inc(&traffic->packets[prio]);
}

static netdev_tx_t port_xmit(struct sk_buff *skb, struct net_device *netdev)
{
    struct tn_port *port = tn_port_of(netdev);
    struct net_device *far_end = port->peer ? READ_ONCE(port->peer->netdev) : NULL;

    count_frame(&port->tx, classify(port, skb), skb);
    if (!far_end || netdev->type != ARPHRD_ETHER || !netif_carrier_ok(netdev) || !netif_carrier_ok(far_end)) {
        kfree_skb(skb);
        return NETDEV_TX_OK;
    }
    count_frame(&port->peer->rx, classify(port->peer, skb), skb);
    skb_orphan(skb);
    dev_forward_skb(far_end, skb);
    return NETDEV_TX_OK;
}

static void port_get_stats64(struct net_device *netdev, struct rtnl_link_stats64 *stats)
{
    struct tn_port *port = tn_port_of(netdev);

    for (int prio = 0; prio < TN_PRIOS; prio++) {
        stats->rx_bytes += atomic64_read(&port->rx.bytes[prio]);
        stats->rx_packets += atomic64_read(&port->rx.packets[prio]);
        stats->tx_bytes += atomic64_read(&port->tx.bytes[prio]);
        stats->tx_packets += atomic64_read(&port->tx.packets[prio]);
    }
}

static int port_change_mtu(struct net_device *netdev, int mtu)
{
    int r;

    if (tn_write(tn_port_of(netdev), KIND_MTU, &r))
        WRITE_ONCE(netdev->mtu, mtu);
    return r;
}

static int port_get_phys_port_name(struct net_device *netdev, char *name, size_t size)
{
    struct tn_port *port = tn_port_of(netdev);

    if (port->role == TN_REPRESENTOR)
        snprintf(name, size, "pf%dvf%d", port->function->index, port->index - 1);
    else if (port->role == TN_PF && !tn_model_of(port)->shared_function && !tn_model_of(port)->infiniband)
        snprintf(name, size, "p%d", port->function->index);
    else
        return -EOPNOTSUPP;
    return 0;
}

static const struct net_device_ops netdev_ops = {
    .ndo_open = port_open,
    .ndo_stop = port_stop,
    .ndo_start_xmit = port_xmit,
    .ndo_get_stats64 = port_get_stats64,
    .ndo_change_mtu = port_change_mtu,
    .ndo_set_mac_address = eth_mac_addr,
    .ndo_get_phys_port_name = port_get_phys_port_name,
};

struct tn_port *tn_port_if_ours(const struct net_device *netdev)
{
    return netdev->netdev_ops == &netdev_ops ? tn_port_of(netdev) : NULL;
}
EXPORT_SYMBOL_GPL(tn_port_if_ours);

/* 1c:34:da:SLOT:00:PORT for a physical port. VFs and representors have local addresses. */
static void make_mac(const struct tn_port *port, u8 mac[ETH_ALEN])
{
    const struct tn_function *function = port->function;

    ether_addr_copy(mac,
                    (u8[]){0x1c, 0x34, 0xda, function->card->slot.number, 0, function->index + port->index});
    if (port->role == TN_VF) {
        mac[0] = 0x02;
        mac[4] = function->pf->index << 4 | function->index >> 8;
    } else if (port->role == TN_REPRESENTOR) {
        mac[0] = 0x06;
        mac[4] = function->index;
    }
}

static void setup_infiniband(struct net_device *netdev)
{
    netdev->type = ARPHRD_INFINIBAND;
    netdev->addr_len = INFINIBAND_ALEN;
    netdev->flags = IFF_BROADCAST | IFF_MULTICAST | IFF_NOARP;
    netdev->mtu = 2044;
    netdev->max_mtu = 4092;
}

static struct net_device *allocate_netdev(struct tn_port *port)
{
    /* An IPoIB address: a queue pair number, the subnet prefix, and the port's GUID. */
    u8 address[INFINIBAND_ALEN] = {0, 0, 0x10, 0x49, 0xfe, 0x80, [15] = 0x03};
    struct net_device *netdev;
    u8 mac[ETH_ALEN] __aligned(2);

    make_mac(port, mac);
    if (tn_model_of(port)->infiniband) {
        netdev = alloc_netdev(sizeof(port), "ib%d", NET_NAME_ENUM, setup_infiniband);
        memcpy(address + 12, mac, 3);
        memcpy(address + 17, mac + 3, 3);
    } else {
        netdev = alloc_etherdev(sizeof(port));
        ether_addr_copy(address, mac);
    }
    if (!netdev)
        return NULL;

    *(struct tn_port **)netdev_priv(netdev) = port;
    dev_addr_set(netdev, address);
    if (netdev->type == ARPHRD_ETHER)
        netdev->max_mtu = port->opt.max_mtu;
    return netdev;
}

/* The initialisation that a probe runs after registering the netdev, and a resume runs again. */
void tn_port_attach(struct tn_port *port)
{
    ASSERT_RTNL();
    if (tn_is_mlx5_ethernet_pf(port))
        tn_mlx5_dcb_attach(port);
    else if (port->netdev->dcbnl_ops)
        tn_vendor_dcb_attach(port);
}

int tn_netdev_create(struct tn_port *port)
{
    struct net_device *netdev = allocate_netdev(port);
    int r;

    if (!netdev)
        return -ENOMEM;
    port->drv = (struct tn_driver_state){.ofed = tn_ofed && tn_model_of(port)->family == TN_MLX5};
    port->drv.priv_flags = tn_default_priv_flags(port);
    INIT_DELAYED_WORK(&port->link_work, link_trained);

    SET_NETDEV_DEV(netdev, &port->function->pdev->dev);
    netdev->netdev_ops = &netdev_ops;
    netdev->ethtool_ops = &tn_ethtool_ops;
    netdev->priv_flags |= IFF_NO_QUEUE | IFF_LIVE_ADDR_CHANGE;
    netdev->priv_flags &= ~IFF_TX_SKB_SHARING;
    if (port->role == TN_PF) {
        netdev->dcbnl_ops = tn_model_of(port)->dcb;
        netdev->dev_port = port->index;
    }
    netif_carrier_off(netdev);

    port->netdev = netdev;
    r = register_netdev(netdev);
    if (r) {
        port->netdev = NULL;
        free_netdev(netdev);
        return r;
    }

    /* As in mlx5, the APP entries and the ECN files come after udev's event. */
    rtnl_lock();
    tn_port_attach(port);
    rtnl_unlock();
    tn_ecn_create(port);
    return 0;
}

void tn_netdev_destroy(struct tn_port *port)
{
    struct net_device *netdev = port->netdev;

    if (!netdev)
        return;
    tn_ecn_destroy(port);
    rtnl_lock();
    unregister_netdevice(netdev);
    WRITE_ONCE(port->netdev, NULL);
    rtnl_unlock();
    synchronize_net(); /* the peer may still be sending to it */
    free_netdev(netdev);
}
