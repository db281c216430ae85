#include "roced/tools/doctor/lossless-chain.h"

#include <inttypes.h>

#define ALL_PRIORITIES 0xff

static CheckResult judge_without_pfc(const LosslessChain *chain, Text *detail, const char **ret_fix)
{
    if (chain->intent == INTENT_LOSSY) {
        text_add(detail, "lossy, as declared");
        return CHECK_PASS;
    }
    text_add(detail, "no priority has PFC, so congestion drops RoCE packets");
    if (chain->intent == INTENT_LOSSLESS) {
        *ret_fix = "run rocectl apply; if the switch decides PFC, rocectl neighbors shows what it sends";
        return CHECK_FAIL;
    }
    *ret_fix = "declare profile: lossless, or profile: lossy if the fabric is meant to run without PFC";
    return CHECK_WARN;
}

static CheckResult judge_priority(const LosslessChain *chain, unsigned priority, Text *detail,
                                  const char **ret_fix)
{
    text_addf(detail, " > priority %u", priority);
    if (!(chain->pfc & 1U << priority)) {
        text_add(detail, ", which has no PFC");
        if (chain->intent == INTENT_LOSSY)
            return CHECK_PASS;
        *ret_fix = chain->trusts_dscp ? "make tos lead to a priority in pfc, as profile: lossless does"
                                      : "set trust: dscp and a tos, as profile: lossless does";
        return CHECK_FAIL;
    }
    text_add(detail, " > PFC");

    uint64_t buffer = chain->priority_buffer[priority];
    if (!chain->has_buffers || buffer >= PRIORITIES)
        return CHECK_PASS;
    text_addf(detail, " > buffer %" PRIu64 " of %" PRIu64 " bytes", buffer, chain->buffer_size[buffer]);
    if (chain->buffer_size[buffer] > 0)
        return CHECK_PASS;
    *ret_fix = "give that buffer room with buffers.size, or choose another with buffers.prio-buffer";
    return CHECK_FAIL;
}

CheckResult lossless_chain_judge(const LosslessChain *chain, Text *detail, const char **ret_fix)
{
    *ret_fix = NULL;
    if (chain->pfc == 0)
        return judge_without_pfc(chain, detail, ret_fix);

    if (!chain->trusts_dscp && (!chain->may_be_tagged || chain->pfc == ALL_PRIORITIES)) {
        text_add(detail, "trust pcp > no VLAN tag");
        return judge_priority(chain, 0, detail, ret_fix);
    }
    if (!chain->trusts_dscp) {
        text_add(detail, "with trust pcp, the VLAN tag that each application chooses decides the priority");
        *ret_fix = "set trust: dscp, so that the ToS decides";
        return CHECK_SKIP;
    }

    text_addf(detail, "%s ToS %u > DSCP %u", chain->tos_forced ? "forced" : "default", chain->tos,
              chain->tos >> 2);
    if (chain->priority < PRIORITIES)
        return judge_priority(chain, chain->priority, detail, ret_fix);
    text_add(detail, ", which has no entry in the DSCP map");
    *ret_fix = "set trust: dscp, which fills in the map";
    return CHECK_FAIL;
}
