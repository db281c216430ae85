// SPDX-License-Identifier: GPL-2.0
/* The card's part of /proc/nic: its options, and its registers by name. The module is never unloaded. */
#include <linux/module.h>

#include "connectx.h"

static const struct cx_options default_options = {
    .ports = 2,
    .ownership = 1,
    .eswitch = 1,
    .cell = 144,
    .link_delay_ms = 300,
    .plugged = 1,
};

#define RANGE(...) LAB_RANGE(struct cx_options, __VA_ARGS__)
#define CHOICE(...) LAB_CHOICE(struct cx_options, __VA_ARGS__)
#define SWITCH(name, member) CHOICE(name, member, "off", "on")

static const struct lab_field options[] = {
    RANGE("ports", ports, 1, 2),
    SWITCH("keep", keep),
    CHOICE("factory-dcbx", factory_dcbx_firmware, "host", "firmware"),
    SWITCH("ownership", ownership),
    SWITCH("eswitch", eswitch),
    RANGE("cell", cell, 64, 4096),
    RANGE("link-delay", link_delay_ms, 0, INT_MAX),
    SWITCH("cable", plugged),
    SWITCH("counter-pattern", counter_pattern),
    {},
};

/* A name can stand for several fields. All are set, and the first is read. */
static const struct {
    struct cx_field field;
    const char *words[4];
} registers[] = {
    {CX_FIELD("pfc", pfcc, pfcc_reg, pfcrx)},
    {CX_FIELD("pfc", pfcc, pfcc_reg, pfctx)},
    {CX_FIELD("pause-rx", pfcc, pfcc_reg, pprx), {"off", "on"}},
    {CX_FIELD("pause-tx", pfcc, pfcc_reg, pptx), {"off", "on"}},
    {CX_FIELD("stall", pfcc, pfcc_reg, device_stall_critical_watermark)},
    {CX_FIELD("buffer-owner", pfcc, pfcc_reg, buf_ownership), {"unknown", "firmware", "host"}},
    {CX_FIELD("trust", qpts, qpts_reg, trust_state), {"none", "pcp", "dscp"}},
    {CX_FIELD("dcbx", dcbx, dcbx_param, version_oper), {"host", "cee", "ieee", "firmware"}},
};

static struct cx_function *function_of(struct lab_port *port)
{
    return container_of(port, struct cx_function, lab);
}

static int set_field(struct cx_registers *regs, const struct cx_field *field, const char *const words[4],
                     const char *text)
{
    int word = words && words[0] ? match_string(words, 4, text) : -1;
    u32 value = word;

    if (word < 0 && kstrtou32(text, 0, &value))
        return -EINVAL;
    cx_field_set(regs, field->offset, field->width, value);
    return 0;
}

/* A change behind the driver's back. */
static int set_register(struct cx_registers *regs, char *assignment)
{
    const char *name = strsep(&assignment, "=");
    const struct cx_field *parameter = cx_congestion_field(name);
    int r = -ENOENT;

    if (!assignment)
        return -EINVAL;
    if (parameter)
        r = set_field(regs, parameter, NULL, assignment);
    for (int i = 0; i < ARRAY_SIZE(registers); i++)
        if (!strcmp(registers[i].field.name, name))
            r = set_field(regs, &registers[i].field, registers[i].words, assignment);
    assignment[-1] = '='; /* for the next port */
    return r;
}

static int command_set(struct lab_port *port, int argc, char **argv)
{
    struct cx_function *fn = function_of(port);
    int r = 0;

    guard(mutex)(&fn->lock);
    for (int i = 0; i < argc && r == 0; i++) {
        r = lab_field_assign(options, &fn->opt, argv[i]);
        if (r == -ENOENT)
            r = set_register(&fn->regs, argv[i]);
    }
    return r;
}

static int command_crash(struct lab_port *port, int argc, char **argv)
{
    cx_firmware_crash(function_of(port));
    return 0;
}

static int get_register(struct cx_function *fn, const char *name, char *answer)
{
    const struct cx_field *field = cx_congestion_field(name);
    const char *const *words = NULL;
    u32 value;

    for (int i = 0; i < ARRAY_SIZE(registers) && !field; i++)
        if (!strcmp(registers[i].field.name, name)) {
            field = &registers[i].field;
            words = registers[i].words;
        }
    if (!field)
        return -ENOENT;

    value = cx_field_get(&fn->regs, field->offset, field->width);
    if (words && value < 4 && words[value])
        strcpy(answer, words[value]);
    else
        sprintf(answer, "%u", value);
    return 0;
}

static u32 prio_tc(struct cx_function *fn, int prio)
{
    return fn->regs.prio_tc[prio];
}

static u32 prio_buffer(struct cx_function *fn, int prio)
{
    return fn->regs.prio_buffers >> 4 * prio & 0xf;
}

static u32 buffer_size(struct cx_function *fn, int index)
{
    return MLX5_GET(bufferx_reg, cx_buffer(&fn->regs, index), size) * fn->opt.cell;
}

static int get_list(struct cx_function *fn, u32 (*element)(struct cx_function *, int), char *answer)
{
    for (int i = 0; i < CX_PRIOS; i++)
        answer += sprintf(answer, "%s%u", i ? "," : "", element(fn, i));
    return 0;
}

static u32 lossless_buffers(struct cx_function *fn)
{
    u32 mask = 0;

    for (int i = 0; i < CX_BUFFERS; i++)
        mask |= !MLX5_GET(bufferx_reg, cx_buffer(&fn->regs, i), lossy) << i;
    return mask;
}

/* What the driver left above a lossless buffer's pause threshold. */
static u32 headroom(struct cx_function *fn)
{
    for (int i = 0; i < CX_BUFFERS; i++) {
        u32 threshold = MLX5_GET(bufferx_reg, cx_buffer(&fn->regs, i), xoff_threshold);

        if (threshold)
            return buffer_size(fn, i) - threshold * fn->opt.cell;
    }
    return 0;
}

static int get(struct lab_port *port, const char *name, char answer[LAB_ANSWER_SIZE])
{
    struct cx_function *fn = function_of(port);

    guard(mutex)(&fn->lock);
    if (!strcmp(name, "prio-tc"))
        return get_list(fn, prio_tc, answer);
    if (!strcmp(name, "prio-buffer"))
        return get_list(fn, prio_buffer, answer);
    if (!strcmp(name, "buffer-sizes"))
        return get_list(fn, buffer_size, answer);

    if (!strcmp(name, "lossless-buffers"))
        sprintf(answer, "%u", lossless_buffers(fn));
    else if (!strcmp(name, "headroom"))
        sprintf(answer, "%u", headroom(fn));
    else if (!strcmp(name, "dscp-map"))
        for (int dscp = 0; dscp < CX_DSCPS; dscp++)
            sprintf(answer + dscp, "%x", fn->regs.dscp_prio[dscp]);
    else if (lab_field_format(options, &fn->opt, name, answer))
        return get_register(fn, name, answer);
    return 0;
}

static int add(const char *model, int argc, char **argv)
{
    struct cx_options chosen = default_options;
    int r = strcmp(model, "mlx5") ? -EINVAL : 0;

    for (int i = 0; i < argc && r == 0; i++)
        r = lab_field_assign(options, &chosen, argv[i]);
    return r ?: cx_card_add(&chosen);
}

static struct lab_port *port_of(const struct net_device *netdev)
{
    struct cx_function *fn = cx_function_of(netdev);

    return fn ? &fn->lab : NULL;
}

static const struct lab_command commands[] = {{"set", 1, command_set}, {"crash", 0, command_crash}, {}};

static const struct lab_hardware hardware = {
    .add = add, .remove_all = cx_card_remove_all, .port_of = port_of, .get = get, .commands = commands};

/* A failure ends the guest's boot, so nothing is unwound. */
static int __init connectx_init(void)
{
    return cx_cards_init() ?: cx_firmware_init() ?: lab_control_init(&hardware);
}

module_init(connectx_init);
MODULE_DESCRIPTION("A ConnectX and its firmware, as far as mlx5's control path needs them");
MODULE_LICENSE("GPL");
