/* DCQCN's parameters: in sysfs with OFED, else in debugfs under other names. Neither checks a range.
 * Other drivers than mlx5 have knobs for some, and for parameters of their own. */
#include "roced/base/file.h"
#include "roced/settings/congestion/knobs.h"
#include "roced/settings/dcb/dcb.h"
#include <inttypes.h>

typedef struct Parameter {
    const char *role; /* NULL if only debugfs has it */
    const char *file;
    const char *debugfs_file; /* NULL if mlx5 lacks it */
} Parameter;

#define ROW(key_name, role, file, debugfs_file, lowest, highest, default_value, text) \
    {                                                                                 \
        .name = (key_name), .type = TYPE_NUMBER, .min = (lowest), .max = (highest),   \
        .factory = (default_value), .help = (text), .data = &(const Parameter)        \
        {                                                                             \
            role, file, debugfs_file                                                  \
        }                                                                             \
    }
#define NP(file, ...) ROW("ecn.params." file, "roce_np", file, __VA_ARGS__)
#define RP(file, ...) ROW("ecn.params." file, "roce_rp", file, __VA_ARGS__)
#define DEBUGFS_ONLY(file, ...) ROW("ecn.params." file, NULL, file, file, __VA_ARGS__)
#define BROADCOM(name, highest, text) ROW("ecn.params." name, NULL, NULL, NULL, 0, highest, NULL, text)

static const Key keys[] = {
    ROW("ecn.cnp-dscp", "roce_np", "cnp_dscp", "np_cnp_dscp", 0, 63, "48",
        "The DSCP of congestion notifications"),
    ROW("ecn.cnp-priority", "roce_np", "cnp_802p_prio", "np_cnp_prio", 0, 7, "6",
        "The priority of congestion notifications"),
    NP("min_time_between_cnps", "np_min_time_between_cnps", 0, UINT32_MAX, "4",
       "The least time between notifications, in microseconds"),
    RP("clamp_tgt_rate", "rp_clamp_tgt_rate", 0, 1, "0", "Lower the target rate on every notification"),
    RP("clamp_tgt_rate_after_time_inc", "rp_clamp_tgt_rate_ati", 0, 1, "1",
       "Lower the target rate also after an increase by the timer"),
    RP("rpg_time_reset", "rp_time_reset", 0, UINT32_MAX, "300",
       "The time between rate increases, in microseconds"),
    RP("rpg_byte_reset", "rp_byte_reset", 0, UINT32_MAX, "32767", "The data sent between rate increases"),
    RP("rpg_threshold", "rp_threshold", 0, UINT32_MAX, "1",
       "The increases before the next stage of recovery"),
    RP("rpg_max_rate", "rp_max_rate", 0, UINT32_MAX, "0", "The highest rate, in Mbit/s; 0 is the line rate"),
    RP("rpg_ai_rate", "rp_ai_rate", 0, UINT32_MAX, "5", "The step of additive increase, in Mbit/s"),
    RP("rpg_hai_rate", "rp_hai_rate", 0, UINT32_MAX, "50", "The step of hyper increase, in Mbit/s"),
    RP("rpg_gd", "rp_gd", 10, 11, "11", "The base-2 logarithm of the divisor between alpha and the rate cut"),
    RP("rpg_min_dec_fac", "rp_min_dec_fac", 0, 100, "50", "The bound on one rate cut, in percent"),
    RP("rpg_min_rate", "rp_min_rate", 1, UINT32_MAX, "1", "The lowest rate, in Mbit/s"),
    RP("rate_to_set_on_first_cnp", "rp_rate_to_set_on_first_cnp", 0, UINT32_MAX, "0",
       "The rate after a first notification, in Mbit/s"),
    RP("dce_tcp_g", "rp_dce_tcp_g", 0, 1023, "1019", "The weight of alpha's past, in 1024ths"),
    RP("dce_tcp_rtt", "rp_dce_tcp_rtt", 1, 131071, "1", "The time between updates of alpha, in microseconds"),
    RP("rate_reduce_monitor_period", "rp_rate_reduce_monitor_period", 1, UINT32_MAX, "4",
       "The least time between rate cuts, in microseconds"),
    RP("initial_alpha_value", "rp_initial_alpha_value", 1, 1023, "1023",
       "Alpha at a first notification, in 1024ths"),
    DEBUGFS_ONLY("np_cnp_prio_mode", 0, 1, NULL,
                 "Give a notification the priority of the packet that caused it"),
    DEBUGFS_ONLY("rtt_resp_dscp_valid", 0, 1, "0", "Use rtt_resp_dscp"),
    DEBUGFS_ONLY("rtt_resp_dscp", 0, 63, "0", "The DSCP of round-trip time responses"),
    BROADCOM("cc_mode", 1, "The algorithm: 0 is deterministic DCQCN, and 1 probabilistic on Thor"),
    BROADCOM("ecn_marking", 3, "The ECN bits of RoCE packets"),
    BROADCOM("roce_dscp", 63, "The DSCP that the RoCE engine has for data"),
    BROADCOM("roce_prio", 7, "The priority that the RoCE engine has for data"),
    BROADCOM("run_avg_weight_g", UINT8_MAX, "The weight in the running average of congestion"),
    BROADCOM("init_cr", UINT16_MAX, "The current rate that a connection starts with"),
    BROADCOM("init_tr", UINT16_MAX, "The target rate that a connection starts with"),
    {0},
};

static const char *lacks_dcqcn(const Port *port, const Key *key)
{
    const Parameter *parameter = key->data;
    const char *lack = lacks_port_control(port, key);
    if (lack || quirks_for(port)->knobs)
        return lack ?: knobs_lack(port, key);
    if (!quirks_for(port)->dcqcn)
        return "this driver has no DCQCN parameters";
    return parameter->debugfs_file ? NULL : "only Broadcom's driver has it";
}

static bool port_has_sysfs_file(const Port *port, const Key *key)
{
    const Parameter *parameter = key->data;
    return port->ofed && parameter->role;
}

static bool in_sysfs(const Target *target, const Setting *setting)
{
    return port_has_sysfs_file(target->port, setting->key);
}

static const char *dcqcn_not_implied(const Port *port, const Key *key)
{
    if (quirks_for(port)->knobs)
        return knobs_not_implied(port, key);
    if (port->locked_down && !port_has_sysfs_file(port, key))
        return "kernel lockdown (Secure Boot) closes debugfs, so the firmware's value holds";
    return NULL;
}

/* The files belong to the RDMA device, which for a bond is on one leg only. Its further ports have theirs
 * with their own functions. */
static const char *debugfs_function(const Port *port)
{
    const RdmaPort *rdma = port->rdma.count > 0 ? &port->rdma.items[0] : NULL;
    return rdma && rdma->pci[0] && rdma->number == 1 ? rdma->pci : port->pci;
}

static char *debugfs_path(const Port *port, const Parameter *parameter)
{
    return xasprintf(DEBUGFS_DIR "/mlx5/%s/cc_params/%s", debugfs_function(port), parameter->debugfs_file);
}

/* NVIDIA's manual shows a params/ folder that the releases do not have, so both places are tried. */
static const char *const folders[] = {"", "params/"};

static int access_debugfs(const Port *port, const Parameter *parameter, uint64_t number, char **ret)
{
    if (port->locked_down)
        return -EPERM;
    AUTO_FREE char *path = debugfs_path(port, parameter);
    int r = ret ? attr_read(AT_FDCWD, ret, "%s", path) : attr_write_number(AT_FDCWD, number, "%s", path);
    /* A file that is removed while it is open gives EIO. */
    return r == -EIO && !path_exists(AT_FDCWD, "%s", path) ? -ENOENT : r;
}

/* Reads into *ret, or without ret writes number. */
static int access_file(Target *target, const Key *key, uint64_t number, char **ret)
{
    const Parameter *parameter = key->data;
    if (!port_has_sysfs_file(target->port, key))
        return access_debugfs(target->port, parameter, number, ret);

    int fd = target_netdev_fd(target), r = -ENOENT;
    if (fd < 0)
        return fd;
    for (size_t i = 0; i < ELEMENTSOF(folders) && r == -ENOENT; i++) {
        AUTO_FREE char *path = xasprintf("ecn/%s/%s%s", parameter->role, folders[i], parameter->file);
        r = ret ? attr_read(fd, ret, "%s", path) : attr_write_number(fd, number, "%s", path);
    }
    return r;
}

static void explain_error(const Target *target, Setting *setting, int error)
{
    const Parameter *parameter = setting->key->data;
    AUTO_FREE char *path = debugfs_path(target->port, parameter);

    if (error == -ENOENT && in_sysfs(target, setting))
        setting_explain(setting, "the driver has not made ecn/%s/%s", parameter->role, parameter->file);
    else if (error == -ENOENT)
        setting_explain(setting, "there is no %s; it needs debugfs, mlx5_ib and firmware that allows changes",
                        path);
    else if (error == -EPERM && !in_sysfs(target, setting))
        setting_explain(setting,
                        "kernel lockdown (Secure Boot) closes debugfs, where the inbox driver keeps this; "
                        "use the firmware's parameter instead, and set the key to null");
}

static int read_parameter(Target *target, Setting *setting, Value *ret)
{
    if (target->quirks->knobs)
        return knobs_read(target, setting, &ret->number);

    AUTO_FREE char *text = NULL;
    int r = access_file(target, setting->key, 0, &text);
    if (r < 0) {
        explain_error(target, setting, r);
        return r;
    }

    /* The 32 bits are printed as a signed number. */
    bool negative = text[0] == '-';
    r = parse_number(text + negative, 10, &ret->number);
    if (negative)
        ret->number = (uint32_t)-ret->number;
    return r;
}

/* Firmware takes a value and its switch as one field, and the driver fills in the half that is not written:
 * a write of the value turns the switch on, and a write of the switch clears the value. */
typedef struct Pair {
    const char *value, *toggle;
    uint64_t on;
    const char *side_effect; /* of a write of the value */
} Pair;

static const Pair *pair_of(const Setting *setting)
{
    static const Pair pairs[] = {
        {"ecn.cnp-priority", "ecn.params.np_cnp_prio_mode", 0,
         "the driver puts it in force by setting np_cnp_prio_mode to 0"},
        {"ecn.params.rtt_resp_dscp", "ecn.params.rtt_resp_dscp_valid", 1,
         "the driver puts it in force by setting rtt_resp_dscp_valid to 1"},
    };
    for (const Pair *pair = pairs; pair < pairs + ELEMENTSOF(pairs); pair++)
        if (streq(setting->name, pair->value) || streq(setting->name, pair->toggle))
            return pair;
    return NULL;
}

static const Setting *declared(const Target *target, const char *name)
{
    const Setting *setting = target_setting(target, name);
    return setting && !setting_lack(target->port, setting) ? setting : NULL;
}

/* What a key is to have after a write: what is declared, or else what it has. */
static int goal_of(Target *target, const char *name, uint64_t *ret)
{
    const Setting *setting = declared(target, name);
    AUTO_VALUE have = {0};
    int r = setting ? 0 : target_read(target, name, &have);
    *ret = setting ? setting->want.number : have.number;
    return r;
}

static void review_pair(Target *target, Setting *setting, const Pair *pair)
{
    const Setting *toggle = declared(target, pair->toggle);
    uint64_t number = 0;
    if (!toggle) {
        if (setting->status == STATUS_OK && goal_of(target, pair->toggle, &number) >= 0 && number != pair->on)
            setting_explain(setting, "it is not in force until %s is %" PRIu64, pair->toggle, pair->on);
        return;
    }
    if (setting->status != STATUS_DRIFTED || toggle->want.number == pair->on)
        return;

    int r = goal_of(target, pair->value, &number);
    if (r >= 0 && number == 0)
        return;
    setting->status = STATUS_FAILED;
    if (r < 0)
        setting_explain(setting, "its write would clear %s, which cannot be read", pair->value);
    else
        setting_explain(setting,
                        "%s: %" PRIu64 " cannot be set beside %s: %" PRIu64
                        ", because it clears that; write %s: 0",
                        pair->toggle, toggle->want.number, pair->value, number, pair->value);
}

static void review_parameter(Target *target, Setting *setting)
{
    const Pair *pair = pair_of(setting);
    knobs_review(target, setting);
    if (pair && !target->quirks->knobs)
        review_pair(target, setting, pair);
    if (setting->status == STATUS_OK && !setting->detail && !target->quirks->knobs &&
        !in_sysfs(target, setting) && !streq(debugfs_function(target->port), target->port->pci))
        setting_explain(setting, "read from the bond's first leg; the driver has no file for this one");
}

static const char *dcqcn_side_effect(Target *target, const Setting *setting)
{
    const Pair *pair = target->quirks->knobs ? NULL : pair_of(setting);
    uint64_t number = 0;
    if (!pair || declared(target, pair->toggle) || goal_of(target, pair->toggle, &number) < 0)
        return NULL;
    return number == pair->on ? NULL : pair->side_effect;
}

/* Through whichever of the two files leaves both as they are to be. */
static int write_pair(Target *target, const Setting *setting, const Pair *pair)
{
    const Setting *toggle = declared(target, pair->toggle);
    if (setting == toggle && target_due(target, pair->value))
        return 0;
    if (toggle && toggle->want.number != pair->on)
        return access_file(target, toggle->key, toggle->want.number, NULL);

    uint64_t number = 0;
    return goal_of(target, pair->value, &number)
               ?: access_file(target, key_find(pair->value, NULL), number, NULL);
}

static int write_parameter(Target *target, Setting *setting)
{
    if (target->quirks->knobs)
        return knobs_write(target, setting, setting->want.number);

    const Pair *pair = pair_of(setting);
    int r = pair ? write_pair(target, setting, pair)
                 : access_file(target, setting->key, setting->want.number, NULL);
    explain_error(target, setting, r);
    return r;
}

static void parameter_files(Target *target, const Setting *setting, Strv *ret)
{
    const Parameter *parameter = setting->key->data;
    if (target->quirks->knobs)
        return;
    if (!in_sysfs(target, setting)) {
        strv_take(ret, debugfs_path(target->port, parameter));
        return;
    }
    for (size_t i = 0; i < ELEMENTSOF(folders); i++)
        strv_take(ret, xasprintf("/sys/class/net/%s/ecn/%s/%s%s", target->port->link.name, parameter->role,
                                 folders[i], parameter->file));
}

static bool in_debugfs(const Target *target, const Setting *setting)
{
    return !in_sysfs(target, setting);
}

const Group group_dcqcn = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_FILE,
    .lacks = lacks_dcqcn,
    .not_implied = dcqcn_not_implied,
    .on_rdma_device = in_debugfs,
    .read = read_parameter,
    .review = review_parameter,
    .side_effect = dcqcn_side_effect,
    .write_one = write_parameter,
    .files = parameter_files,
};
