// SPDX-License-Identifier: GPL-2.0
/* DCQCN's parameters, which the driver shows in debugfs as cc_params. */
#include "connectx.h"

enum {
    RP = 1, /* the reaction point */
    NP,     /* the notification point */
    GENERAL
};

struct parameter {
    struct cx_field field;
    int protocol;
    int select_bit; /* says in a write that the field counts */
    u32 factory;
};

#define PARAMETER(protocol, layout, name, field, bit, factory)                                    \
    {                                                                                             \
        CX_FIELD(name, cc[protocol], cong_control_r_roce_##layout, field), protocol, bit, factory \
    }
#define RP_PARAMETER(field, bit, factory) PARAMETER(RP, ecn_rp, #field, field, bit, factory)

/* GUESS: the factory values. */
static const struct parameter parameters[] = {
    RP_PARAMETER(clamp_tgt_rate, 1, 0),
    RP_PARAMETER(clamp_tgt_rate_after_time_inc, 2, 1),
    RP_PARAMETER(rpg_time_reset, 3, 300),
    RP_PARAMETER(rpg_byte_reset, 4, 32767),
    RP_PARAMETER(rpg_threshold, 5, 1),
    RP_PARAMETER(rpg_max_rate, 6, 0),
    RP_PARAMETER(rpg_ai_rate, 7, 5),
    RP_PARAMETER(rpg_hai_rate, 8, 50),
    RP_PARAMETER(rpg_min_dec_fac, 9, 50),
    RP_PARAMETER(rpg_min_rate, 10, 1),
    RP_PARAMETER(rate_to_set_on_first_cnp, 11, 0),
    RP_PARAMETER(dce_tcp_g, 12, 1019),
    RP_PARAMETER(dce_tcp_rtt, 13, 1),
    RP_PARAMETER(rate_reduce_monitor_period, 14, 4),
    RP_PARAMETER(initial_alpha_value, 15, 1023),
    RP_PARAMETER(rpg_gd, 16, 11),
    PARAMETER(NP, ecn_np, "min_time_between_cnps", min_time_between_cnps, 2, 4),
    PARAMETER(NP, ecn_np, "cnp-dscp", cnp_dscp, 3, 48),
    /* Each of these pairs has one bit, so a write of one field clears the other. */
    PARAMETER(NP, ecn_np, "cnp_prio_mode", cnp_prio_mode, 4, 1),
    PARAMETER(NP, ecn_np, "cnp-priority", cnp_802p_prio, 4, 6),
    PARAMETER(GENERAL, general, "rtt_resp_dscp_valid", rtt_resp_dscp_valid, 0, 0),
    PARAMETER(GENERAL, general, "rtt_resp_dscp", rtt_resp_dscp, 0, 0),
};

const struct cx_field *cx_congestion_field(const char *name)
{
    for (int i = 0; i < ARRAY_SIZE(parameters); i++)
        if (!strcmp(parameters[i].field.name, name))
            return &parameters[i].field;
    return NULL;
}

void cx_congestion_reset(struct cx_registers *regs)
{
    for (int i = 0; i < ARRAY_SIZE(parameters); i++)
        cx_field_set(regs, parameters[i].field.offset, parameters[i].field.width, parameters[i].factory);
}

void cx_congestion_query(struct cx_registers *regs, void *in, void *out)
{
    int protocol = MLX5_GET(query_cong_params_in, in, cong_protocol) % CX_CC_PROTOCOLS;

    memcpy(MLX5_ADDR_OF(query_cong_params_out, out, congestion_parameters), regs->cc[protocol], CX_CC_BYTES);
}

void cx_congestion_modify(struct cx_registers *regs, void *in)
{
    int protocol = MLX5_GET(modify_cong_params_in, in, cong_protocol) % CX_CC_PROTOCOLS;
    int start = 8 * ((void *)regs->cc[protocol] - (void *)regs);
    u32 selected = be32_to_cpup(MLX5_ADDR_OF(modify_cong_params_in, in, field_select));
    void *wanted = MLX5_ADDR_OF(modify_cong_params_in, in, congestion_parameters);

    for (int i = 0; i < ARRAY_SIZE(parameters); i++) {
        const struct cx_field *field = &parameters[i].field;

        if (parameters[i].protocol == protocol && selected & BIT(parameters[i].select_bit))
            cx_field_set(regs, field->offset, field->width,
                         cx_field_get(wanted, field->offset - start, field->width));
    }
}
