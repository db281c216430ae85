// SPDX-License-Identifier: GPL-2.0
/* The test NIC's part of /proc/nic: its options, its firmware's state and its own commands. */
#include <linux/rtnetlink.h>

#include "testnic.h"

static const struct tn_options default_options = {
    .ports = 2,
    .ownership = 1,
    .factory_ecn = 1,
    .factory_pause = 1,
    .link_delay_ms = 300,
    .cell = 128,
    .pool = 1048320,
    .max_mtu = 9978,
    .speed = 100000,
    .plugged = 1,
    .subnet_manager = 1,
    .pcie_gen = 4,
    .pcie_width = 16,
    .slot_gen = 4,
    .slot_width = 16,
    .psid = "MT_0000000013",
    .firmware = "16.35.4030",
};

#define RANGE(...) LAB_RANGE(struct tn_port, __VA_ARGS__)
#define CHOICE(...) LAB_CHOICE(struct tn_port, __VA_ARGS__)
#define SWITCH(name, member) CHOICE(name, member, "off", "on")

static const struct lab_field fields[] = {
    RANGE("ports", opt.ports, 1, 2),
    RANGE("representors", opt.representors, 0, TN_MAX_REPRESENTORS),
    SWITCH("subfunction", opt.subfunction),
    SWITCH("keep", opt.keep),
    SWITCH("ownership", opt.ownership),
    CHOICE("rdma", opt.rdma, "own", "soft", "none", "off", "joined"),
    CHOICE("knobs", opt.knobs, "none", "mainline", "vendor"),
    CHOICE("factory-dcbx", opt.factory_dcbx_firmware, "host", "firmware"),
    SWITCH("factory-ecn", opt.factory_ecn),
    SWITCH("factory-pause", opt.factory_pause),
    RANGE("ecn-delay", opt.ecn_delay_ms, 0, INT_MAX),
    RANGE("rdma-delay", opt.rdma_delay_ms, 0, INT_MAX),
    RANGE("link-delay", opt.link_delay_ms, 0, INT_MAX),
    SWITCH("ecn-params-folder", opt.ecn_params_folder),
    RANGE("cell", opt.cell, 1, 4096),
    RANGE("pool", opt.pool, 1, INT_MAX),
    RANGE("max-mtu", opt.max_mtu, 1500, 65535),
    RANGE("speed", opt.speed, 1000, 800000),
    SWITCH("cable", opt.plugged),
    SWITCH("subnet-manager", opt.subnet_manager),
    RANGE("pcie-gen", opt.pcie_gen, 1, 4),
    RANGE("pcie-width", opt.pcie_width, 1, 16),
    RANGE("slot-gen", opt.slot_gen, 1, 5),
    RANGE("slot-width", opt.slot_width, 1, 16),

    /* The firmware's state. Setting it is a change that no notification tells of. */
    CHOICE("trust", fw.trust_dscp, "pcp", "dscp"),
    RANGE("pfc", fw.pfc, 0, 0xff),
    SWITCH("pause-rx", fw.pause_rx),
    SWITCH("pause-tx", fw.pause_tx),
    RANGE("stall", fw.stall_ms, 0, 8000),
    RANGE("ecn-np", fw.ecn_enabled[0], 0, 0xff),
    RANGE("ecn-rp", fw.ecn_enabled[1], 0, 0xff),
    RANGE("cnp-dscp", fw.cc[0], 0, 63),
    RANGE("cnp-priority", fw.cc[TN_CC_CNP_PRIO], 0, 7),
    RANGE("roce-priority", fw.roce_prio, 0, TN_PRIOS),
    RANGE("cc-enable", fw.knobs[TN_KNOB_ENABLE], 0, 1),
    RANGE("cc-cnp-dscp", fw.knobs[TN_KNOB_CNP_DSCP], 0, 63),
    RANGE("cc-cnp-priority", fw.knobs[TN_KNOB_CNP_PRIO], 0, 7),
    RANGE("cc-mode", fw.knobs[TN_KNOB_MODE], 0, 1),
    RANGE("headroom", fw.headroom, 0, INT_MAX),
    RANGE("lossless-buffers", fw.lossless_buffers, 0, 0xff),
    {},
};

static struct tn_port *own_port(struct lab_port *port)
{
    return container_of(port, struct tn_port, lab);
}

static int assign(struct tn_port *port, const char *assignment)
{
    const char *psid = lab_value_of(assignment, "psid"), *firmware = lab_value_of(assignment, "firmware");

    if (psid)
        return min(strscpy(port->opt.psid, psid), 0);
    if (firmware)
        return min(strscpy(port->opt.firmware, firmware), 0);
    return lab_field_assign(fields, port, assignment);
}

static int assign_all(struct tn_port *port, int argc, char **argv)
{
    int r = 0;

    for (int i = 0; i < argc && r == 0; i++)
        r = assign(port, argv[i]);
    return r;
}

static int command_set(struct lab_port *lab, int argc, char **argv)
{
    struct tn_port *port = own_port(lab);
    int r;

    rtnl_lock();
    r = assign_all(port, argc, argv);
    tn_link_update(port);
    rtnl_unlock();
    tn_bus_update_links(port->function->card);
    return r;
}

static int command_counter(struct lab_port *lab, int argc, char **argv)
{
    u64 value, per_second = 0;

    if (kstrtou64(argv[1], 0, &value) || (argc > 2 && kstrtou64(argv[2], 0, &per_second)))
        return -EINVAL;
    return tn_counter_set(own_port(lab), argv[0], value, per_second);
}

static int command_resume(struct lab_port *lab, int argc, char **argv)
{
    struct tn_port *port = own_port(lab);

    rtnl_lock();
    if (!port->opt.keep)
        tn_firmware_reset(port);
    if (port->netdev)
        tn_port_attach(port);
    rtnl_unlock();
    return 0;
}

static void recover_in_place(struct tn_port *port)
{
    rtnl_lock();
    tn_link_flap(port);
    tn_firmware_reset(port);
    port->drv.ets = (struct ieee_ets){};
    port->drv.ets_written = false;
    rtnl_unlock();
}

/*
 * mlx5's health recovery rebuilds the device, so the netdev is new and down. bnxt keeps the netdev, and with
 * it the kernel's APP list, which it never sends to firmware again.
 */
static int command_crash(struct lab_port *lab, int argc, char **argv)
{
    struct tn_port *port = own_port(lab);
    enum tn_family family = tn_model_of(port)->family;

    if ((family != TN_MLX5 && family != TN_BNXT) || !port->function->pdev)
        return -EOPNOTSUPP;
    if (family == TN_BNXT) {
        tn_restart_rdma(port->function, recover_in_place);
        return 0;
    }
    tn_firmware_reset(port);
    return device_reprobe(&port->function->pdev->dev);
}

static int get(struct lab_port *lab, const char *name, char answer[LAB_ANSWER_SIZE])
{
    return lab_field_format(fields, own_port(lab), name, answer);
}

static int add(const char *model, int argc, char **argv)
{
    struct tn_port *template __free(kfree) = kzalloc(sizeof(*template), GFP_KERNEL);

    if (!template)
        return -ENOMEM;
    template->opt = default_options;
    return assign_all(template, argc, argv) ?: tn_card_add(model, &template->opt);
}

static struct lab_port *port_of(const struct net_device *netdev)
{
    struct tn_port *port = tn_port_if_ours(netdev);

    return port ? &port->lab : NULL;
}

static const struct lab_command commands[] = {
    {"set", 1, command_set},
    {"counter", 2, command_counter},
    {"resume", 0, command_resume},
    {"crash", 0, command_crash},
    {},
};

static const struct lab_hardware hardware = {
    .add = add, .remove_all = tn_card_remove_all, .port_of = port_of, .get = get, .commands = commands};

/* A failure ends the guest's boot, so nothing is unwound. */
static int __init testnic_init(void)
{
    tn_ecn_init();
    return lab_bus_init(NULL) ?: lab_control_init(&hardware);
}

static void __exit testnic_exit(void)
{
    lab_control_exit();
    lab_bus_exit();
}

module_init(testnic_init);
module_exit(testnic_exit);
MODULE_DESCRIPTION("The hardware of roced's test NIC");
MODULE_LICENSE("GPL");
