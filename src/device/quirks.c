#include "roced/device/quirks.h"

static const Quirks known[] = {
    {
        .driver = "mlx5_core",
        .vf_ids = (const uint16_t[]){0x1012, 0x1014, 0x1016, 0x1018, 0x101a, 0x101c, 0x101e, 0xa2d3, 0},
        .multi_port = true,
        .dscp = true,
        .max_rate = true,
        .buffers = true,
        .cable_length = true,
        .stall_timeout = true,
        .dcqcn = true,
        .forced_tos = true,
        .vendor_tools = true,
        .hardware_lag = true,
        .dcbx_zero_is_firmware = true,
        .app_replaces = true,
        .app_error_drops_trust = true,
        .tsa_vendor = true,
        .pfc_interrupts = true,
        .rate_rounding = RATE_MLX5,
    },
    {
        .driver = "mlx4_core",
        .vf_ids = (const uint16_t[]){0x1002, 0x1004, 0},
        .max_rate = true,
        .vendor_tools = true,
        /* A change of mode clears ETS and PFC. */
        .dcbx_interrupts = true,
        .tsa_vendor = true,
        .rate_rounding = RATE_UP,
    },
    {
        .driver = "bnxt_en",
        .proposals =
            (const Proposal[]){{"dscp-map: {48: 7}", "Broadcom's RoCE driver sends CNPs on priority 7"},
                               {"roce-priority: 3", "the RoCE engine takes its priority from this APP entry"},
                               {"ecn: {np: on, rp: all}",
                                "on this driver the profile leaves congestion control alone", "ecn.np"},
                               {0}},
        .vf_ids = (const uint16_t[]){0x1606, 0x1607, 0x1608, 0x1609, 0x16bd, 0x16c1, 0x16c2, 0x16c3,
                                     0x16c4, 0x16c5, 0x16cb, 0x16d3, 0x16dc, 0x16e1, 0x16e5, 0x16e6,
                                     0x1806, 0x1807, 0x1808, 0x1809, 0x1819, 0x181b, 0xd800, 0},
        .dscp = true,
        .dcbx_hint = "the firmware's DCBX agent is an NVRAM setting; change it with the vendor's tool",
        .stall_timeout = true,
        .rdma_offer = "bnxt_en.rdma.*",
        .rdma_offer_kernels = ">=6.3",
        .knobs = bnxt_re_folders,
        .roce_app = true,
        .dcbx_one_way = true,
        .keeps_first_answer = true,
        .sparse_dscp = true,
        .app_singly = true,
        .app_needs_host = true,
        .app_lists_refused = true,
        .app_outlasts_reset = true,
        .ets_interrupts = true,
        .pfc_needs_ets = true,
        .pfc_interrupts = true,
        .pause_interrupts = true,
    },
    {
        .driver = "ice",
        .proposals =
            (const Proposal[]){{"priv-flags.fw-lldp-agent: off", "or the firmware keeps DCB to itself"},
                               {"ets.share: [50, 0, 0, 50, 0, 0, 0, 0]", "or RoCE's share is 0"},
                               {"ecn: {np: on, rp: all}", "DCQCN is off until it is asked for", "ecn.np"},
                               {0}},
        .dscp = true,
        .rdma_offer = "ice.*",
        .rdma_offer_kernels = ">=5.14",
        .knobs = irdma_folders,
        .dcbx_hint = "the firmware's agent is switched by priv-flags.fw-lldp-agent",
        .dcbx_interrupts = true,
        .sparse_dscp = true,
        .app_singly = true,
        .app_interrupts = true,
        .pcp_resets_pfc = true,
        .app_needs_host = true,
        .app_lists_refused = true,
        .ets_interrupts = true,
        .shares_of_used_tcs = true,
        .prio_tc_fixed_with_dscp = true,
        .pfc_interrupts = true,
        .pause_interrupts = true,
        .pause_with_autoneg = true,
        .no_dcb_in_bond = true,
        .dcb_reopens = true,
    },
    {
        .driver = "qede",
        .vf_ids = (const uint16_t[]){0x1664, 0x8090, 0},
        .dcbx_hidden = true,
        .ets_interrupts = true,
        .pfc_interrupts = true,
        .pause_interrupts = true,
    },
    {
        .driver = "hns3",
        .proposals =
            (const Proposal[]){
                {"ets.prio-tc: [0, 0, 0, 1, 0, 0, 0, 0]", "PFC works by class, so RoCE needs its own"},
                {"ets.tsa: [ets, ets, strict, strict, strict, strict, strict, strict]",
                 "unused classes must be strict"},
                {"ets.share: [50, 50, 0, 0, 0, 0, 0, 0]", "no ets class may have 0"},
                {0}},
        .vf_ids = (const uint16_t[]){0xa22e, 0xa22f, 0},
        .dscp = true,
        .app_replaces = true,
        .ets_interrupts = true,
        .pfc_interrupts = true,
        .pause_interrupts = true,
    },
};

/* Assume that every write which could interrupt traffic does. */
static const Quirks standard = {
    .driver = "",
    .dscp = true,
    .max_rate = true,
    .buffers = true,
    .stall_timeout = true,
    .dcbx_interrupts = true,
    .tsa_vendor = true,
    .ets_interrupts = true,
    .pfc_interrupts = true,
    .pause_interrupts = true,
};

const Quirks *quirks_for(const Port *port)
{
    for (size_t i = 0; i < ELEMENTSOF(known); i++)
        if (streq(known[i].driver, port->driver))
            return &known[i];
    return &standard;
}
