/* The way of a RoCE packet through a port: ToS, DSCP, priority, PFC, receive buffer. */
#pragma once

#include "roced/tools/doctor/doctor.h"

typedef enum LosslessIntent {
    INTENT_UNKNOWN,
    INTENT_LOSSLESS,
    INTENT_LOSSY,
} LosslessIntent;

typedef struct LosslessChain {
    LosslessIntent intent;
    uint8_t pfc; /* bit n is priority n */
    bool may_be_tagged;

    bool trusts_dscp; /* the next three count only then */
    uint8_t tos;
    bool tos_forced;
    uint8_t priority; /* of the ToS's DSCP, or DSCP_UNMAPPED */

    bool has_buffers;
    uint64_t priority_buffer[PRIORITIES];
    uint64_t buffer_size[PRIORITIES];
} LosslessChain;

/* Adds the way, up to where it breaks, to detail. *ret_fix may become NULL. */
CheckResult lossless_chain_judge(const LosslessChain *chain, Text *detail, const char **ret_fix);
