/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <rdma/ib_verbs.h>

#include "testnic.h"

/* The RDMA side of one PCI function, while both modules are loaded. */
struct tn_rdma {
    struct tn_function *function;
    bool ready; /* its delay is over */
    struct delayed_work ready_work;
    struct tn_ib_device *device;
    struct platform_device *subfunction; /* in place of an auxiliary device */
    struct tn_ib_device *subfunction_device;
    struct dentry *debugfs_dir;
    struct tn_cc_file {
        struct tn_port *port;
        int param;
    } cc_files[TN_CC_PARAMS];
    int staged[TN_KNOBS]; /* what the vendor's bnxt_re shows */
};

struct tn_ib_device {
    struct ib_device ib;
    struct tn_function *function;
    struct net_device *bonded_netdev; /* the active leg, if this is a bond's device */
    struct tn_tclass *tclass;
};

static inline bool tn_is_joined(const struct tn_function *function)
{
    return !function->pf && function->ports[0]->opt.rdma == TN_RDMA_JOINED && function->card->functions[1];
}

/* knobs.c. The first is called with tn_rdma_lock held. */
void tn_knobs_create(struct tn_rdma *rdma);
void tn_knobs_exit(void);

/* rdma_device.c */
struct tn_ib_device *tn_ib_register(struct tn_function *function, struct net_device *bonded_netdev);
/* A subfunction's, with no netdev. */
struct tn_ib_device *tn_ib_register_below(struct tn_function *function, struct device *parent);
void tn_ib_unregister(struct tn_ib_device *device);

/* rdma_files.c */
struct tn_tclass *tn_tclass_create(struct ib_device *device, struct tn_port *port);
void tn_tclass_destroy(struct tn_tclass *tclass);
void tn_cc_files_create(struct tn_rdma *rdma, struct dentry *root);
