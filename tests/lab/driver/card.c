// SPDX-License-Identifier: GPL-2.0
/* Cards, their PCI functions and ports, and what happens when a driver binds to them. */
#include <linux/platform_device.h>

#include "testnic.h"

static const struct tn_model models[] = {
    {.name = "mlx5",
     .family = TN_MLX5,
     .vendor = 0x15b3,
     .device = 0x1017,
     .dcb = &tn_mlx5_dcb,
     .ethtool_driver = "mlx5_core",
     .rdma_name = "mlx5_%d",
     .product = "CX516A - ConnectX-5 QSFP28",
     .part_number = "MCX516A-CDAT         "},
    {.name = "ib",
     .family = TN_MLX5,
     .vendor = 0x15b3,
     .device = 0x1017,
     .infiniband = true,
     .ethtool_driver = "mlx5_core[ib_ipoib]",
     .rdma_name = "mlx5_%d",
     .product = "CX556A - ConnectX-5 QSFP28",
     .part_number = "MCX556A-EDAT         "},
    {.name = "bnxt",
     .family = TN_BNXT,
     .vendor = 0x14e4,
     .device = 0x1750,
     .dcb = &tn_bnxt_dcb,
     .ethtool_driver = "bnxt_en",
     .rdma_name = "bnxt_re%d",
     .product = "Test NIC as BCM57508",
     .part_number = "LAB-BNXT"},
    {.name = "ice",
     .family = TN_ICE,
     .vendor = 0x8086,
     .device = 0x1592,
     .dcb = &tn_ice_dcb,
     .ethtool_driver = "ice",
     .rdma_name = "irdma%d",
     .product = "Test NIC as E810-C",
     .part_number = "LAB-ICE"},
    {.name = "mlx4",
     .family = TN_MLX4,
     .vendor = 0x15b3,
     .device = 0x1007,
     .dcb = &tn_mlx4_dcb,
     .shared_function = true,
     .ethtool_driver = "mlx4_en",
     .rdma_name = "mlx4_%d",
     .product = "Test NIC as ConnectX-3 Pro",
     .part_number = "LAB-MLX4"},
    {.name = "acme",
     .family = TN_ACME,
     .vendor = 0x1b36,
     .device = 0x00fe,
     .dcb = &tn_acme_dcb,
     .ethtool_driver = "acme_nic",
     .rdma_name = "acme_%d",
     .product = "Test NIC of no known vendor",
     .part_number = "LAB-ACME"},
};

static struct tn_card *cards[LAB_SLOTS];
static int card_count;

bool tn_ofed;
EXPORT_SYMBOL_GPL(tn_ofed);

DEFINE_MUTEX(tn_rdma_lock);
EXPORT_SYMBOL_GPL(tn_rdma_lock);
LIST_HEAD(tn_bound_functions);
EXPORT_SYMBOL_GPL(tn_bound_functions);
static const struct tn_rdma_driver *rdma_driver;

void tn_firmware_reset(struct tn_port *port)
{
    struct tn_firmware *fw = &port->fw;

    memset(fw, 0, sizeof(*fw));
    fw->dcbx_host = !port->opt.factory_dcbx_firmware;
    fw->pause_rx = fw->pause_tx = port->opt.factory_pause;
    fw->stall_ms = 8000;
    fw->roce_prio = TN_PRIOS;
    fw->knobs[TN_KNOB_ENABLE] = port->opt.factory_ecn;
    fw->ecn_enabled[0] = fw->ecn_enabled[1] = port->opt.factory_ecn ? 0xff : 0;
    for (int dscp = 0; dscp < TN_DSCPS; dscp++)
        fw->dscp_prio[dscp] = dscp >> 3;
    for (int i = 0; i < TN_CC_PARAMS; i++)
        fw->cc[i] = tn_cc_params[i].factory;
    tn_mlx5_firmware_buffers(port);
}

/* Allocations here are small, and a lab without memory has nothing better to do than wait. */
static void *allocate(size_t size)
{
    return kzalloc(size, GFP_KERNEL | __GFP_NOFAIL);
}

static struct tn_port *add_port(struct tn_function *function, enum tn_role role,
                                const struct tn_options *options)
{
    struct tn_port *port = allocate(sizeof(*port));

    port->function = function;
    port->role = role;
    port->index = function->port_count++;
    port->opt = *options;
    function->ports[port->index] = port;
    function->physical_ports += role != TN_REPRESENTOR;
    tn_firmware_reset(port);

    strscpy(port->lab.address, function->address);
    lab_port_add(&port->lab);
    return port;
}

static struct tn_function *new_function(struct tn_card *card, struct tn_function *pf, int index)
{
    struct tn_function *function = allocate(sizeof(*function));

    function->card = card;
    function->pf = pf;
    function->index = index;
    tn_bus_setup_function(function);
    return function;
}

int tn_card_add(const char *model_name, const struct tn_options *options)
{
    const struct tn_model *model = NULL;
    struct tn_port *ports[2] = {};
    struct tn_card *card;

    for (int i = 0; i < ARRAY_SIZE(models); i++)
        if (!strcmp(models[i].name, model_name))
            model = &models[i];
    if (!model)
        return -EINVAL;
    if (card_count == LAB_SLOTS)
        return -ENOSPC;

    card = cards[card_count++] = allocate(sizeof(*card));
    card->model = model;
    card->slot.number = card_count;
    lab_slot_set_vpd(&card->slot, model->product, model->part_number);
    for (int i = 0; i < options->ports; i++) {
        int index = model->shared_function ? 0 : i;

        if (!card->functions[index])
            card->functions[index] = new_function(card, NULL, index);
        ports[i] = add_port(card->functions[index], TN_PF, options);
        for (int n = 0; n < options->representors && tn_is_mlx5_ethernet_pf(ports[i]); n++)
            add_port(card->functions[index], TN_REPRESENTOR, options);
    }
    if (ports[1]) {
        ports[0]->peer = ports[1];
        ports[1]->peer = ports[0];
    }
    tn_bus_update_links(card);
    return lab_bus_plug(&card->slot);
}

static void free_function(struct tn_function *function)
{
    if (!function)
        return;
    for (int i = 0; function->vfs && i < TN_MAX_VFS; i++)
        free_function(function->vfs[i]);
    for (int i = 0; i < function->port_count; i++)
        kfree(function->ports[i]);
    kfree(function->vfs);
    kfree(function);
}

void tn_card_remove_all(void)
{
    for (int i = 0; i < card_count; i++)
        lab_bus_unplug(&cards[i]->slot);
    lab_ports_forget();
    while (card_count) {
        struct tn_card *card = cards[--card_count];

        free_function(card->functions[0]);
        free_function(card->functions[1]);
        kfree(card);
    }
}

int tn_sriov_configure(struct pci_dev *pdev, int count)
{
    struct tn_function *pf = pci_get_drvdata(pdev);

    if (count == 0) {
        pci_disable_sriov(pdev);
        return 0;
    }
    if (!pf->vfs)
        pf->vfs = allocate(TN_MAX_VFS * sizeof(*pf->vfs));
    for (int i = 0; i < count; i++) {
        if (pf->vfs[i])
            continue;
        pf->vfs[i] = new_function(pf->card, pf, i);
        add_port(pf->vfs[i], TN_VF, &pf->ports[0]->opt);
    }
    return pci_enable_sriov(pdev, count) ?: count;
}
EXPORT_SYMBOL_GPL(tn_sriov_configure);

/* The real ones are auxiliary devices, for which udev would load the real RDMA drivers. */
static void offer_rdma(struct tn_function *function)
{
    enum tn_family family = function->card->model->family;
    struct platform_device *device;

    if ((family != TN_BNXT && family != TN_ICE) || function->ports[0]->opt.rdma == TN_RDMA_OFF)
        return;
    device =
        platform_device_register_data(&function->pdev->dev, family == TN_BNXT ? "bnxt_en.rdma" : "ice.roce",
                                      function->card->slot.number * 2 + function->index, NULL, 0);
    function->rdma_offer = WARN_ON(IS_ERR(device)) ? NULL : device;
}

static void release_function(struct tn_function *function)
{
    platform_device_unregister(function->rdma_offer);
    function->rdma_offer = NULL;
    for (int i = function->port_count - 1; i >= 0; i--)
        tn_netdev_destroy(function->ports[i]);
    tn_irqs_destroy(function);
    function->pdev = NULL;
}

int tn_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
    struct tn_function *function = tn_bus_function(pdev);

    if (!function)
        return -ENODEV;
    pci_set_drvdata(pdev, function);
    function->pdev = pdev;
    tn_irqs_create(function);

    for (int i = 0; i < function->port_count; i++) {
        struct tn_port *port = function->ports[i];
        int r;

        if (!port->opt.keep)
            tn_firmware_reset(port);
        r = tn_netdev_create(port);
        if (r) {
            release_function(function);
            return r;
        }
    }

    offer_rdma(function);

    guard(mutex)(&tn_rdma_lock);
    list_add_tail(&function->bound_node, &tn_bound_functions);
    if (rdma_driver)
        rdma_driver->attach(function);
    return 0;
}
EXPORT_SYMBOL_GPL(tn_probe);

void tn_remove(struct pci_dev *pdev)
{
    struct tn_function *function = pci_get_drvdata(pdev);

    pci_disable_sriov(pdev);
    scoped_guard(mutex, &tn_rdma_lock)
    {
        list_del(&function->bound_node);
        if (rdma_driver)
            rdma_driver->detach(function);
    }
    release_function(function);
}
EXPORT_SYMBOL_GPL(tn_remove);

void tn_restart_rdma(struct tn_function *function, void (*meanwhile)(struct tn_port *port))
{
    guard(mutex)(&tn_rdma_lock);
    if (rdma_driver)
        rdma_driver->detach(function);
    meanwhile(function->ports[0]);
    if (rdma_driver)
        rdma_driver->attach(function);
}

void tn_set_rdma_driver(const struct tn_rdma_driver *driver)
{
    struct tn_function *function;

    guard(mutex)(&tn_rdma_lock);
    list_for_each_entry(function, &tn_bound_functions, bound_node) {
        if (driver)
            driver->attach(function);
        else
            rdma_driver->detach(function);
    }
    rdma_driver = driver;
}
EXPORT_SYMBOL_GPL(tn_set_rdma_driver);
