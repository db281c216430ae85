#include "roced/device/quirks.h"

static const Quirks known[] = {
    {
        .driver = "mlx5_core",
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
        .max_rate = true,
        .vendor_tools = true,
        /* A change of mode clears ETS and PFC. */
        .dcbx_interrupts = true,
        .tsa_vendor = true,
        .rate_rounding = RATE_UP,
    },
    {
        .driver = "bnxt_en",
        .proposed = {"dscp-map: {48: 7}", "Broadcom's RoCE driver sends CNPs on priority 7"},
        .dscp = true,
        .dcbx_hint = "the firmware's DCBX agent is an NVRAM setting; change it with the vendor's tool",
        .sparse_dscp = true,
        .ets_interrupts = true,
        .pfc_needs_ets = true,
        .pfc_interrupts = true,
        .pause_interrupts = true,
    },
    {
        .driver = "ice",
        .proposed = {"priv-flags.fw-lldp-agent: off", "or the firmware keeps DCB to itself"},
        .dscp = true,
        .dcbx_hint = "the firmware's agent is switched by priv-flags.fw-lldp-agent",
        .dcbx_interrupts = true,
        .sparse_dscp = true,
        .app_singly = true,
        .app_interrupts = true,
        .ets_interrupts = true,
        .shares_of_used_tcs = true,
        .prio_tc_fixed_with_dscp = true,
        .pfc_interrupts = true,
        .pause_interrupts = true,
        .no_dcb_in_bond = true,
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
