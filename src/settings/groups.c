/* The order of writes. */
#include "roced/settings/dcb-groups.h"

extern const Group group_agent, group_mtu, group_priv_flags, group_pause, group_ecn, group_dcqcn,
    group_force_tos, group_rdma_cm, group_stall_timeout, group_lossless, group_sysctl;

const Group *const groups[] = {
    &group_agent,
    /* Headroom depends on the MTU, and a private flag can switch the firmware's DCBX agent off. */
    &group_mtu,
    &group_priv_flags,
    &group_dcbx,
    /* On some drivers the first DSCP entry resets ETS, and on others PFC needs ETS. */
    &group_trust,
    &group_ets,
    &group_max_rate,
    /* Pause and PFC share a register, and firmware may move buffers when PFC changes. */
    &group_pause,
    &group_pfc,
    &group_buffers,
    &group_ecn,
    &group_dcqcn,
    /* Traffic is steered to a priority only once that is ready for it. */
    &group_force_tos,
    &group_rdma_cm,
    &group_stall_timeout,
    &group_lossless,
    &group_sysctl,
    NULL,
};
