/* Broadcom's RoCE driver: its own build has configfs, and mainline debugfs. One switch serves both roles. */
#include "roced/device/knobs.h"

static const Knob of_vendor[] = {
    {"ecn.np", "ecn_enable"},
    {"ecn.rp", "ecn_enable"},
    {"ecn.cnp-dscp", "cnp_dscp"},
    {"ecn.cnp-priority", "cnp_prio"},
    {"ecn.params.cc_mode", "cc_mode"},
    {"ecn.params.ecn_marking", "ecn_marking"},
    {"ecn.params.roce_dscp", "roce_dscp"},
    {"ecn.params.roce_prio", "roce_prio"},
    {"ecn.params.run_avg_weight_g", "g"},
    {"ecn.params.init_cr", "init_cr"},
    {"ecn.params.init_tr", "init_tr"},
    {0},
};

static const Knob of_mainline[] = {
    {"ecn.np", "enable_cc"},
    {"ecn.rp", "enable_cc"},
    {"ecn.cnp-dscp", "alt_vlan_dscp"},
    {"ecn.cnp-priority", "alt_vlan_pcp"},
    {"ecn.params.cc_mode", "cc_mode"},
    {"ecn.params.ecn_marking", "tos_ecn"},
    {"ecn.params.roce_dscp", "tos_dscp"},
    {"ecn.params.run_avg_weight_g", "run_avg_weight_g"},
    {"ecn.params.init_cr", "init_cr"},
    {"ecn.params.init_tr", "init_tr"},
    {0},
};

const KnobFolder bnxt_re_folders[] = {
    {.subsystem = "bnxt_re",
     .path = "ports/1/cc",
     .commit = "apply",
     .hexadecimal = true,
     .knobs = of_vendor},
    {.debugfs = "bnxt_re", .path = "cc_config", .knobs = of_mainline},
    {0},
};
