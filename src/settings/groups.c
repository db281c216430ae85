/* The order of writes. */
#include "roced/settings/dcb/dcb.h"

extern const Group group_agent, group_mtu, group_priv_flags, group_pause, group_ecn, group_dcqcn,
    group_force_tos, group_rdma_cm, group_stall_timeout, group_lossless, group_sysctl, group_irq_affinity,
    group_max_read_request, group_accel, group_firmware, group_gid_index, group_expect_state,
    group_expect_rate, group_expect_pcie, group_expect_board, group_cpu_governor, group_expect_driver,
    group_expect_memlock, group_expect_modules, group_expect_module_params, group_expect_services;

const Group *const groups[] = {
    &group_agent,
    /* Headroom depends on the MTU, and a private flag can switch the firmware's DCBX agent off. */
    &group_mtu,
    &group_priv_flags,
    &group_dcbx,
    /* On some drivers the first DSCP entry resets ETS, and on others PFC needs ETS. */
    &group_trust,
    &group_roce_app,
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
    /* Writes above may rebuild the queues, and their interrupts with them. */
    &group_irq_affinity,
    &group_max_read_request,
    &group_accel,
    /* These are only compared. */
    &group_firmware,
    &group_lossless,
    &group_gid_index,
    &group_expect_state,
    &group_expect_rate,
    &group_expect_pcie,
    &group_expect_board,
    /* The host. */
    &group_sysctl,
    &group_cpu_governor,
    &group_expect_driver,
    &group_expect_memlock,
    &group_expect_modules,
    &group_expect_module_params,
    &group_expect_services,
    NULL,
};

bool group_is_on_path(const Group *group)
{
    KEY_FOREACH(key, group)
        if (key->on_path != PATH_NONE)
            return true;
    return false;
}

bool group_is_essential(const Group *group)
{
    return group_is_on_path(group) || group_position(group) <= group_position(&group_pfc);
}
