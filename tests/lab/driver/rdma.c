// SPDX-License-Identifier: GPL-2.0
/* mlx5_ib: decides which RDMA devices exist. It serves the other vendors' personalities too. */
#include <linux/debugfs.h>
#include <linux/platform_device.h>
#include <linux/rtnetlink.h>
#include <net/lag.h>

#include "rdma.h"

static struct dentry *debugfs_root;

/* If both ports of an mlx5 card are in one bond, the first of them that may send. Else NULL. */
static struct net_device *active_leg(const struct tn_card *card)
{
    struct net_device *legs[2], *active = NULL;

    for (int i = 0; i < 2; i++) {
        const struct tn_function *function = card->functions[i];

        if (!function || !function->rdma || !tn_is_mlx5_ethernet_pf(function->ports[0]))
            return NULL;
        legs[i] = function->ports[0]->netdev;
    }
    rtnl_lock();
    rcu_read_lock();
    if (netif_is_bond_slave(legs[0]) &&
        netdev_master_upper_dev_get(legs[0]) == netdev_master_upper_dev_get(legs[1]))
        active = legs[!net_lag_port_dev_txable(legs[0]) && net_lag_port_dev_txable(legs[1])];
    rcu_read_unlock();
    rtnl_unlock();
    return active;
}

static void drop_device(struct tn_rdma *rdma)
{
    debugfs_remove_recursive(rdma->debugfs_dir);
    rdma->debugfs_dir = NULL;
    if (rdma->device)
        tn_ib_unregister(rdma->device);
    rdma->device = NULL;
}

/* Gives a function the device that it should have: its own, the bond's, or none for a bond's second leg. */
static void sync_function(struct tn_function *function)
{
    struct tn_rdma *rdma = function->rdma;
    struct tn_port *port = function->ports[0];
    struct net_device *leg =
        function->pf || port->opt.rdma != TN_RDMA_OWN ? NULL : active_leg(function->card);
    struct tn_ib_device *device = rdma->device;

    if (device && !device->bonded_netdev != !leg)
        drop_device(rdma);
    if (!rdma->ready || port->opt.rdma == TN_RDMA_NONE || (leg && function->index == 1))
        return;

    if (!rdma->debugfs_dir && tn_is_mlx5_ethernet_pf(port))
        tn_cc_files_create(rdma, debugfs_root);
    if (tn_is_joined(function)) {
        struct tn_function *first = function->card->functions[0];

        if (first->rdma && !first->rdma->device && function->card->functions[1]->rdma)
            first->rdma->device = tn_ib_register(first, NULL);
    } else if (!rdma->device && port->opt.rdma == TN_RDMA_OWN) {
        tn_knobs_create(rdma);
        rdma->device = tn_ib_register(function, leg);
    } else if (leg && device->bonded_netdev != leg) {
        device->bonded_netdev = leg;
        ib_device_set_netdev(&device->ib, leg, 1);
        rdma_roce_rescan_device(&device->ib);
    }
}

static void sync_physical_functions(struct work_struct *work)
{
    struct tn_function *function;

    guard(mutex)(&tn_rdma_lock);
    list_for_each_entry(function, &tn_bound_functions, bound_node)
        if (function->rdma && !function->pf)
            sync_function(function);
}

static DECLARE_WORK(sync_work, sync_physical_functions);

static void become_ready(struct work_struct *work)
{
    struct tn_rdma *rdma = container_of(work, struct tn_rdma, ready_work.work);

    /* detach() holds the lock while it waits for this work to end. */
    if (!mutex_trylock(&tn_rdma_lock)) {
        schedule_delayed_work(&rdma->ready_work, 1);
        return;
    }
    rdma->ready = true;
    sync_function(rdma->function);
    mutex_unlock(&tn_rdma_lock);
}

static void add_subfunction(struct tn_rdma *rdma)
{
    struct platform_device *device =
        platform_device_register_data(&rdma->function->pdev->dev, "mlx5_core.sf",
                                      rdma->function->card->slot.number * 2 + rdma->function->index, NULL, 0);

    if (WARN_ON(IS_ERR(device)))
        return;
    rdma->subfunction = device;
    rdma->subfunction_device = tn_ib_register_below(rdma->function, &device->dev);
}

static void attach(struct tn_function *function)
{
    struct tn_rdma *rdma = kzalloc(sizeof(*rdma), GFP_KERNEL | __GFP_NOFAIL);
    int delay_ms = function->ports[0]->opt.rdma_delay_ms;

    function->rdma = rdma;
    rdma->function = function;
    rdma->ready = delay_ms == 0;
    INIT_DELAYED_WORK(&rdma->ready_work, become_ready);
    if (delay_ms)
        schedule_delayed_work(&rdma->ready_work, msecs_to_jiffies(delay_ms));
    sync_function(function);
    if (function->ports[0]->opt.subfunction && !function->pf)
        add_subfunction(rdma);
    if (netif_is_bond_slave(function->ports[0]->netdev))
        schedule_work(&sync_work);
}

static void detach(struct tn_function *function)
{
    struct tn_rdma *first = function->pf ? NULL : function->card->functions[0]->rdma;

    /* The bond's device may hold this function's netdev. */
    if (first && first->device && first->device->bonded_netdev) {
        drop_device(first);
        schedule_work(&sync_work);
    }
    if (first && first->device && tn_is_joined(function))
        drop_device(first);
    cancel_delayed_work_sync(&function->rdma->ready_work);
    drop_device(function->rdma);
    if (function->rdma->subfunction_device)
        tn_ib_unregister(function->rdma->subfunction_device);
    platform_device_unregister(function->rdma->subfunction);
    kfree(function->rdma);
    function->rdma = NULL;
}

static const struct tn_rdma_driver driver = {.attach = attach, .detach = detach};

static int watch_bonds(struct notifier_block *block, unsigned long event, void *info)
{
    if (event == NETDEV_BONDING_FAILOVER ||
        ((event == NETDEV_CHANGEUPPER || event == NETDEV_CHANGELOWERSTATE) &&
         tn_port_if_ours(netdev_notifier_info_to_dev(info))))
        schedule_work(&sync_work);
    return NOTIFY_DONE;
}

static struct notifier_block bond_notifier = {.notifier_call = watch_bonds};

/* Soft-RoCE on one of our ports stands in for its own device, so it gets OFED's traffic_class too. */
static int soft_device_added(struct ib_device *device);

static void soft_device_removed(struct ib_device *device, void *tclass)
{
    tn_tclass_destroy(tclass);
}

static struct ib_client soft_client = {
    .name = "testnic", .add = soft_device_added, .remove = soft_device_removed};

static int soft_device_added(struct ib_device *device)
{
    struct net_device *netdev =
        device->ops.driver_id == RDMA_DRIVER_RXE ? ib_device_get_netdev(device, 1) : NULL;
    struct tn_port *port = netdev ? tn_port_if_ours(netdev) : NULL;

    if (port)
        ib_set_client_data(device, &soft_client, tn_tclass_create(device, port));
    dev_put(netdev);
    return port ? 0 : -EOPNOTSUPP;
}

static int __init rdma_init(void)
{
    int r = ib_register_client(&soft_client);

    if (r)
        return r;
    r = register_netdevice_notifier(&bond_notifier);
    if (r) {
        ib_unregister_client(&soft_client);
        return r;
    }
    debugfs_root = debugfs_create_dir("mlx5", NULL);
    tn_set_rdma_driver(&driver);
    return 0;
}

static void __exit rdma_exit(void)
{
    unregister_netdevice_notifier(&bond_notifier);
    tn_set_rdma_driver(NULL);
    cancel_work_sync(&sync_work);
    debugfs_remove(debugfs_root);
    tn_knobs_exit();
    ib_unregister_client(&soft_client);
}

module_init(rdma_init);
module_exit(rdma_exit);
MODULE_DESCRIPTION("The RDMA devices of roced's test NIC");
MODULE_LICENSE("GPL");
