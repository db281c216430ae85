/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ConnectX-6 Dx in software, for the kernel's own mlx5_core and mlx5_ib. The layouts of commands and
 * registers come from the kernel's headers. What the driver's source does not settle is marked GUESS.
 */
#pragma once

#include <linux/mlx5/driver.h>
#include <linux/xarray.h>

#include "../common/control.h"
#include "../common/pci.h"

#define CX_CARDS 4
#define CX_PRIOS 8
#define CX_BUFFERS 8
#define CX_DSCPS 64

/* A BAR holds the initialization segment, the MSI-X table, and from CX_FIRST_UAR the doorbell pages. */
#define CX_BAR_SIZE SZ_1M
#define CX_MSIX_TABLE 0x3000
#define CX_FIRST_UAR 4
#define CX_UARS (CX_BAR_SIZE / SZ_4K)

#define CX_CAP_BYTES MLX5_UN_SZ_BYTES(hca_cap_union)
#define CX_CC_BYTES MLX5_UN_SZ_BYTES(cong_control_roce_ecn_auto)
#define CX_CC_PROTOCOLS 4
#define CX_MESSAGE_BYTES SZ_64K
#define CX_COMMAND_QUEUE_SHAPE 0x56 /* 2^5 slots of 2^6 bytes */

/* How a port is made. The names and defaults are in control.c. */
struct cx_options {
    int ports, keep, factory_dcbx_firmware, ownership, eswitch;
    int cell, link_delay_ms, plugged, counter_pattern;
};

/* What a firmware reset forgets. Registers are kept in their wire format. */
struct cx_registers {
    u32 pfcc[MLX5_ST_SZ_DW(pfcc_reg)];
    u32 pbmc[MLX5_ST_SZ_DW(pbmc_reg)];
    u32 qetcr[MLX5_ST_SZ_DW(qetc_reg)];
    u32 qpts[MLX5_ST_SZ_DW(qpts_reg)];
    u32 dcbx[MLX5_ST_SZ_DW(dcbx_param)];
    u32 pcmr[MLX5_ST_SZ_DW(pcmr_reg)];
    u32 sbpr[2][2][MLX5_ST_SZ_DW(sbpr_reg)]; /* by direction and pool */
    u32 sbcm[CX_BUFFERS][MLX5_ST_SZ_DW(sbcm_reg)];
    u32 cc[CX_CC_PROTOCOLS][CX_CC_BYTES / 4];
    u32 prio_buffers; /* four bits a priority */
    u16 mtu;
    u8 dscp_prio[CX_DSCPS], prio_tc[CX_PRIOS];
};

enum cx_buffer_owner {
    CX_FIRMWARE_OWNED = 1,
    CX_HOST_OWNED
};

/* One PCI function, with its port and its firmware. */
struct cx_function {
    struct lab_port lab;
    struct lab_slot *slot;
    struct cx_function *peer;
    int index; /* on its card */
    u8 config[LAB_CONFIG_SIZE];
    phys_addr_t bar;
    struct mlx5_init_seg __iomem *segment;

    /* Requests to the firmware's thread */
    struct task_struct *thread;
    unsigned long doorbell; /* a bit for each command slot */
    bool crash_due;

    /* The thread's own */
    struct xarray eqs, cqs, sqs;
    u32 last_id;
    DECLARE_BITMAP(uars, CX_UARS);
    u32 general_caps[CX_CAP_BYTES / 4];
    u32 vport[MLX5_ST_SZ_DW(nic_vport_context)];
    u32 in[CX_MESSAGE_BYTES / 4], out[CX_MESSAGE_BYTES / 4];
    bool crashed, admin_up, link;
    bool pfc_written, flapping; /* to tell a PFC change's flap from the interface going down */
    unsigned long link_due;

    struct mutex lock; /* for these two, which /proc/nic reaches too */
    struct cx_options opt;
    struct cx_registers regs;
};

/* A named field of a register: where it is in struct cx_registers, in bits from the top of a word. */
struct cx_field {
    const char *name;
    int offset, width;
};

#define CX_FIELD(name, member, layout, field)                                            \
    {                                                                                    \
        name, 8 * offsetof(struct cx_registers, member) + __mlx5_bit_off(layout, field), \
            __mlx5_bit_sz(layout, field)                                                 \
    }

/* card.c: the PCI side */
int cx_cards_init(void);
int cx_card_add(const struct cx_options *options);
void cx_card_remove_all(void);
struct cx_function *cx_function_at(phys_addr_t bar);
struct cx_function *cx_function_of(const struct net_device *netdev);

/* firmware.c: a thread for each function */
int cx_firmware_init(void);
int cx_firmware_start(struct cx_function *fn);
void cx_firmware_stop(struct cx_function *fn);
void cx_firmware_crash(struct cx_function *fn);

/* queues.c */
void cx_run_commands(struct cx_function *fn);
void cx_post_event(struct cx_function *fn, struct mlx5_eqe *event);
void cx_create_eq(struct cx_function *fn, u32 id, void *in);
void cx_create_cq(struct cx_function *fn, u32 id, void *in);
void cx_create_sq(struct cx_function *fn, u32 id, void *in);
void cx_complete_sends(struct cx_function *fn);
void cx_drop_queues(struct cx_function *fn);

/* commands.c. Returns a firmware status. */
int cx_execute(struct cx_function *fn, void *in, void *out);

/* caps.c */
void cx_fill_caps(const struct cx_function *fn, int type, void *caps);

/* registers.c */
void cx_factory_reset(struct cx_function *fn);
void cx_update_link(struct cx_function *fn);
enum lab_kind cx_register_kind(u16 id, bool write, void *reg);
void cx_access_register(struct cx_function *fn, u16 id, bool write, void *reg);
void *cx_buffer(struct cx_registers *regs, int index);
u32 cx_field_get(const void *words, int offset, int width);
void cx_field_set(void *words, int offset, int width, u32 value);

/* congestion.c */
void cx_congestion_reset(struct cx_registers *regs);
void cx_congestion_query(struct cx_registers *regs, void *in, void *out);
void cx_congestion_modify(struct cx_registers *regs, void *in);
const struct cx_field *cx_congestion_field(const char *name);
