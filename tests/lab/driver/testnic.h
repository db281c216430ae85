/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The test NIC. testnic.ko is the hardware, which outlives a driver restart, and the code that all
 * personalities share. The modules that bear real drivers' names bind that code to PCI functions.
 */
#pragma once

#include <linux/module.h>
#include <net/dcbnl.h>

#include "../common/control.h"
#include "../common/pci.h"

#define TN_MAX_VFS 512
#define TN_MAX_REPRESENTORS 4
#define TN_PRIOS 8
#define TN_DSCPS 64
#define TN_IRQS 5
#define TN_SET_COUNTERS 24

enum tn_family {
    TN_MLX5,
    TN_BNXT,
    TN_ICE,
    TN_MLX4,
    TN_ACME
};
enum tn_role {
    TN_PF,
    TN_VF,
    TN_REPRESENTOR
};
enum tn_rdma_mode {
    TN_RDMA_OWN,
    TN_RDMA_SOFT,
    TN_RDMA_NONE,
    TN_RDMA_OFF,   /* bnxt and ice: firmware has RoCE switched off */
    TN_RDMA_JOINED /* the first function's device has both ports */
};

/* Which build of bnxt_re or irdma it is. */
enum tn_knob_mode {
    TN_KNOBS_NONE,
    TN_KNOBS_MAINLINE,
    TN_KNOBS_VENDOR
};

enum tn_knob {
    TN_KNOB_ENABLE,
    TN_KNOB_CNP_DSCP,
    TN_KNOB_CNP_PRIO,
    TN_KNOB_MODE,
    TN_KNOBS
};

/* One congestion control parameter, under its two names. */
struct tn_cc_param {
    const char *ofed_name; /* NULL if only debugfs has it */
    const char *debugfs_name;
    u32 factory;
    u8 bits;
};
enum {
    TN_CC_CNP_PRIO = 1,
    TN_CC_NP_PARAMS = 3,
    TN_CC_OFED_PARAMS = 19,
    TN_CC_CNP_PRIO_MODE = 19,
    TN_CC_RTT_DSCP_VALID,
    TN_CC_RTT_DSCP,
    TN_CC_PARAMS
};

struct tn_model {
    const char *name;
    enum tn_family family;
    u16 vendor, device;
    bool infiniband;
    bool shared_function; /* both ports are on function 0 */
    const char *ethtool_driver, *rdma_name, *product, *part_number;
    const struct dcbnl_rtnl_ops *dcb;
};

/* How a port is made. The names and defaults are in control.c. */
struct tn_options {
    int ports, representors, keep, rdma, ownership, knobs, subfunction;
    int factory_dcbx_firmware, factory_ecn, factory_pause;
    int ecn_delay_ms, rdma_delay_ms, link_delay_ms, ecn_params_folder;
    int cell, pool, max_mtu, speed, plugged, subnet_manager;
    int pcie_gen, pcie_width, slot_gen, slot_width;
    char psid[24], firmware[24];
};

/* What a driver restart keeps or loses, by the option "keep". */
struct tn_firmware {
    int dcbx_host, trust_dscp, pfc, pause_rx, pause_tx, stall_ms;
    int buffers_host_owned, lossless_buffers, headroom;
    int ecn_enabled[2];             /* masks of priorities: np, rp */
    int roce_prio, knobs[TN_KNOBS]; /* bnxt and ice */
    u64 dscps_mapped;
    u8 dscp_prio[TN_DSCPS];
    u64 maxrate[TN_PRIOS];
    u8 prio_buffer[TN_PRIOS];
    u32 buffer_size[TN_PRIOS];
    u32 cc[TN_CC_PARAMS];
};

/* What every driver restart loses. */
struct tn_driver_state {
    bool ofed, ets_written;
    u8 dcbx;
    int cable_length, dscp_entries;
    u32 priv_flags;
    struct ieee_ets ets;
};

struct tn_counter {
    char name[40];
    u64 value, per_second, since_ms;
};

struct tn_traffic {
    atomic64_t bytes[TN_PRIOS], packets[TN_PRIOS];
};

struct tn_port {
    struct lab_port lab;
    struct tn_function *function;
    struct tn_port *peer;
    enum tn_role role;
    int index; /* within its function */
    struct net_device *netdev;

    struct tn_options opt;
    struct tn_firmware fw;
    struct tn_driver_state drv;
    struct tn_counter counters[TN_SET_COUNTERS];
    struct tn_traffic rx, tx;

    bool training; /* between the two halves of a flap */
    struct delayed_work link_work, ecn_work;
    struct kobject *ecn_dir, *ecn_point_dir[2];
};

struct tn_irqs {
    int first;
    char names[TN_IRQS][40], numbers[TN_IRQS][8];
    struct device_attribute files[TN_IRQS];
};

struct tn_function {
    struct tn_card *card;
    struct tn_function *pf; /* of a VF */
    int index;              /* function number, or VF number */
    char address[16];
    u8 config[LAB_CONFIG_SIZE];
    struct pci_dev *pdev; /* while a driver is bound */
    struct tn_port *ports[2 + TN_MAX_REPRESENTORS];
    int port_count; /* with representors */
    int physical_ports;
    struct tn_function **vfs;
    struct tn_irqs irqs;
    struct platform_device *rdma_offer;

    struct list_head bound_node;
    struct tn_rdma *rdma;
};

struct tn_card {
    const struct tn_model *model;
    struct lab_slot slot;
    struct tn_function *functions[2];
};

static inline struct tn_port *tn_port_of(const struct net_device *netdev)
{
    return *(struct tn_port **)netdev_priv(netdev);
}

static inline const struct tn_model *tn_model_of(const struct tn_port *port)
{
    return port->function->card->model;
}

/* Whether the port has mlx5's DCB, ECN and pause controls. */
static inline bool tn_is_mlx5_ethernet_pf(const struct tn_port *port)
{
    return tn_model_of(port)->family == TN_MLX5 && !tn_model_of(port)->infiniband && port->role == TN_PF;
}

/* bus.c: configuration space */
void tn_bus_setup_function(struct tn_function *function);
void tn_bus_update_links(struct tn_card *card);
struct tn_function *tn_bus_function(const struct pci_dev *pdev);

/* card.c: cards, their functions and ports */
extern bool tn_ofed;
int tn_card_add(const char *model, const struct tn_options *options);
void tn_card_remove_all(void);
void tn_firmware_reset(struct tn_port *port);
int tn_probe(struct pci_dev *pdev, const struct pci_device_id *id);
void tn_remove(struct pci_dev *pdev);
int tn_sriov_configure(struct pci_dev *pdev, int count);

/* The RDMA module's hooks. All are called with tn_rdma_lock held. */
struct tn_rdma_driver {
    void (*attach)(struct tn_function *function);
    void (*detach)(struct tn_function *function);
};
extern struct mutex tn_rdma_lock;
extern struct list_head tn_bound_functions;
void tn_restart_rdma(struct tn_function *function, void (*meanwhile)(struct tn_port *port));
void tn_set_rdma_driver(const struct tn_rdma_driver *driver);

/* netdev.c */
int tn_netdev_create(struct tn_port *port);
void tn_netdev_destroy(struct tn_port *port);
struct tn_port *tn_port_if_ours(const struct net_device *netdev);
void tn_port_attach(struct tn_port *port);
void tn_link_update(struct tn_port *port);
void tn_link_flap(struct tn_port *port);

/* meter.c: counting, for all the modules */
int tn_read(struct tn_port *port, enum lab_kind kind);
bool tn_write(struct tn_port *port, enum lab_kind kind, int *result);
int tn_counter_set(struct tn_port *port, const char *name, u64 value, u64 per_second);
u64 tn_counter_get(const struct tn_port *port, const char *name);

/* dcb_mlx5.c, dcb_vendors.c */
extern const struct dcbnl_rtnl_ops tn_mlx5_dcb, tn_bnxt_dcb, tn_ice_dcb, tn_mlx4_dcb, tn_acme_dcb;
void tn_mlx5_dcb_attach(struct tn_port *port);
void tn_mlx5_firmware_buffers(struct tn_port *port);
void tn_vendor_dcb_attach(struct tn_port *port);
void tn_ice_set_firmware_agent(struct tn_port *port, bool on);
u8 tn_getdcbx(struct net_device *netdev);
int tn_getmaxrate(struct net_device *netdev, struct ieee_maxrate *maxrate);

/* ecn.c */
extern const struct tn_cc_param tn_cc_params[TN_CC_PARAMS];
void tn_cc_store(struct tn_port *port, int param, u32 value);
void tn_ecn_init(void);
void tn_ecn_create(struct tn_port *port);
void tn_ecn_destroy(struct tn_port *port);

/* ethtool.c */
extern const struct ethtool_ops tn_ethtool_ops;
u32 tn_default_priv_flags(const struct tn_port *port);

/* irq.c */
void tn_irqs_create(struct tn_function *function);
void tn_irqs_destroy(struct tn_function *function);

/* The whole of a module that gives the shared code a real driver's name. */
#define TN_PCI_DRIVER(...)                                       \
    static const struct pci_device_id ids[] = {__VA_ARGS__, {}}; \
    static struct pci_driver personality = {                     \
        .name = KBUILD_MODNAME,                                  \
        .id_table = ids,                                         \
        .probe = tn_probe,                                       \
        .remove = tn_remove,                                     \
        .sriov_configure = tn_sriov_configure,                   \
    };                                                           \
    MODULE_DEVICE_TABLE(pci, ids);                               \
    MODULE_DESCRIPTION("roced's test NIC, as " KBUILD_MODNAME);  \
    MODULE_LICENSE("GPL")
