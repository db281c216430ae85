// SPDX-License-Identifier: GPL-2.0
/* The congestion control parameters, and OFED's /sys/class/net/IF/ecn/ tree. */
#include "testnic.h"

enum {
    NP,
    RP
};

const struct tn_cc_param tn_cc_params[TN_CC_PARAMS] = {
    {"cnp_dscp", "np_cnp_dscp", 48, 6},
    {"cnp_802p_prio", "np_cnp_prio", 6, 3},
    {"min_time_between_cnps", "np_min_time_between_cnps", 4, 32},
    {"clamp_tgt_rate", "rp_clamp_tgt_rate", 0, 1},
    {"clamp_tgt_rate_after_time_inc", "rp_clamp_tgt_rate_ati", 1, 1},
    {"rpg_time_reset", "rp_time_reset", 300, 32},
    {"rpg_byte_reset", "rp_byte_reset", 32767, 32},
    {"rpg_threshold", "rp_threshold", 1, 32},
    {"rpg_max_rate", "rp_max_rate", 0, 32},
    {"rpg_ai_rate", "rp_ai_rate", 5, 32},
    {"rpg_hai_rate", "rp_hai_rate", 50, 32},
    {"rpg_gd", "rp_gd", 11, 32},
    {"rpg_min_dec_fac", "rp_min_dec_fac", 50, 32},
    {"rpg_min_rate", "rp_min_rate", 1, 32},
    {"rate_to_set_on_first_cnp", "rp_rate_to_set_on_first_cnp", 0, 32},
    {"dce_tcp_g", "rp_dce_tcp_g", 1019, 32},
    {"dce_tcp_rtt", "rp_dce_tcp_rtt", 1, 32},
    {"rate_reduce_monitor_period", "rp_rate_reduce_monitor_period", 4, 32},
    {"initial_alpha_value", "rp_initial_alpha_value", 1023, 32},
    {NULL, "np_cnp_prio_mode", 1, 1},
    {NULL, "rtt_resp_dscp_valid", 0, 1},
    {NULL, "rtt_resp_dscp", 0, 6},
};
EXPORT_SYMBOL_GPL(tn_cc_params);

void tn_cc_store(struct tn_port *port, int param, u32 value)
{
    port->fw.cc[param] = value & GENMASK(tn_cc_params[param].bits - 1, 0);
    /* The driver writes each of these pairs as one, and fills in the other half. */
    if (param == TN_CC_CNP_PRIO)
        port->fw.cc[TN_CC_CNP_PRIO_MODE] = 0;
    else if (param == TN_CC_CNP_PRIO_MODE)
        port->fw.cc[TN_CC_CNP_PRIO] = 0;
    else if (param == TN_CC_RTT_DSCP)
        port->fw.cc[TN_CC_RTT_DSCP_VALID] = 1;
    else if (param == TN_CC_RTT_DSCP_VALID)
        port->fw.cc[TN_CC_RTT_DSCP] = 0;
}
EXPORT_SYMBOL_GPL(tn_cc_store);

static struct kobj_attribute param_files[TN_CC_OFED_PARAMS], enable_files[TN_PRIOS];
static struct attribute *param_lists[2][TN_CC_OFED_PARAMS + 1], *enable_list[TN_PRIOS + 1];

/* dir is ecn/roce_np or ecn/roce_rp. */
static struct tn_port *port_of_dir(struct kobject *dir)
{
    return tn_port_of(to_net_dev(kobj_to_dev(dir->parent->parent)));
}

static ssize_t param_show(struct kobject *dir, struct kobj_attribute *file, char *text)
{
    struct tn_port *port = port_of_dir(dir);

    return tn_read(port, KIND_ECN) ?: sysfs_emit(text, "%d\n", port->fw.cc[file - param_files]);
}

static ssize_t param_store(struct kobject *dir, struct kobj_attribute *file, const char *text, size_t size)
{
    struct tn_port *port = port_of_dir(dir);
    int r, value;

    if (sscanf(text, "%d", &value) != 1)
        value = 0x5a5a5a5a; /* OFED sends whatever was on its stack */
    if (tn_write(port, KIND_ECN, &r))
        tn_cc_store(port, file - param_files, value);
    return r ?: size;
}

static int *enabled_mask(struct kobject *dir)
{
    struct tn_port *port = port_of_dir(dir);

    return &port->fw.ecn_enabled[dir == port->ecn_point_dir[RP]];
}

static ssize_t enable_show(struct kobject *dir, struct kobj_attribute *file, char *text)
{
    if (tn_read(port_of_dir(dir), KIND_ECN))
        return 0; /* a failed query reads as an empty file */
    return sysfs_emit(text, "%d\n", *enabled_mask(dir) >> (file - enable_files) & 1);
}

static ssize_t enable_store(struct kobject *dir, struct kobj_attribute *file, const char *text, size_t size)
{
    struct tn_port *port = port_of_dir(dir);
    /* Only the reaction point is per priority. The other's eight files are one switch. */
    int r, value, prios = dir == port->ecn_point_dir[RP] ? 1 << (file - enable_files) : 0xff;

    if (sscanf(text, "%d", &value) != 1)
        return -EINVAL;
    if (tn_write(port, KIND_ECN, &r))
        set_mask_bits(enabled_mask(dir), prios, value & 1 ? prios : 0);
    return r ?: size;
}

void tn_ecn_init(void)
{
    static const char *const digits[TN_PRIOS] = {"0", "1", "2", "3", "4", "5", "6", "7"};

    for (int i = 0; i < TN_CC_OFED_PARAMS; i++) {
        param_files[i] = (struct kobj_attribute){{tn_cc_params[i].ofed_name, 0644}, param_show, param_store};
        if (i < TN_CC_NP_PARAMS)
            param_lists[NP][i] = &param_files[i].attr;
        else
            param_lists[RP][i - TN_CC_NP_PARAMS] = &param_files[i].attr;
    }
    for (int prio = 0; prio < TN_PRIOS; prio++) {
        enable_files[prio] = (struct kobj_attribute){{digits[prio], 0644}, enable_show, enable_store};
        enable_list[prio] = &enable_files[prio].attr;
    }
}

/* Builds the tree file by file, and sends no uevent. */
static void create_tree(struct work_struct *work)
{
    struct tn_port *port = container_of(work, struct tn_port, ecn_work.work);

    port->ecn_dir = kobject_create_and_add("ecn", &port->netdev->dev.kobj);
    for (int point = NP; point <= RP && port->ecn_dir; point++) {
        struct attribute_group enable = {.name = "enable", .attrs = enable_list};
        struct attribute_group params = {.name = port->opt.ecn_params_folder ? "params" : NULL,
                                         .attrs = param_lists[point]};
        struct kobject *dir = kobject_create_and_add(point == NP ? "roce_np" : "roce_rp", port->ecn_dir);

        port->ecn_point_dir[point] = dir;
        WARN_ON(!dir || sysfs_create_group(dir, &enable) || sysfs_create_group(dir, &params));
    }
}

void tn_ecn_create(struct tn_port *port)
{
    INIT_DELAYED_WORK(&port->ecn_work, create_tree);
    if (!port->drv.ofed || !tn_is_mlx5_ethernet_pf(port))
        return;
    if (port->opt.ecn_delay_ms)
        schedule_delayed_work(&port->ecn_work, msecs_to_jiffies(port->opt.ecn_delay_ms));
    else
        create_tree(&port->ecn_work.work);
}

void tn_ecn_destroy(struct tn_port *port)
{
    cancel_delayed_work_sync(&port->ecn_work);
    for (int point = NP; point <= RP; point++) {
        kobject_put(port->ecn_point_dir[point]);
        port->ecn_point_dir[point] = NULL;
    }
    kobject_put(port->ecn_dir);
    port->ecn_dir = NULL;
}
