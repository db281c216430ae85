/* The input is one Ethernet frame. It is decoded, remembered, and compared with a host. */
#include "roced/inspect/lldp-capture.h"
#include "roced/inspect/lldp-compare.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A neighbor's text goes to a terminal as it is. */
static void require_printable(const char *text)
{
    AUTO_FREE char *clean = printable(strempty(text));

    if (!streq(clean, strempty(text)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PortQos host = {
        .has_pfc = true,
        .pfc = 1 << 3,
        .has_trust = true,
        .trusts_dscp = true,
        .dscp_map = {[26] = 3, [48] = 6, [63] = DSCP_UNMAPPED},
        .has_ets = true,
        .ets = {.prio_tc = {[3] = 1}, .share = {50, 50}, .tsa = {ETS_SHARED, ETS_SHARED}},
        .mtu = 9000,
        .tos = 106,
    };
    AUTO_HEARING hearing = {0};

    hearing_add_frame(&hearing, data, size);
    hearing_add_frame(&hearing, data, size);
    if (hearing.neighbors.count > 1)
        abort();

    VEC_FOREACH(neighbor, &hearing.neighbors) {
        require_printable(neighbor->chassis);
        require_printable(neighbor->port_id);
        require_printable(neighbor->port_description);
        require_printable(neighbor->system);

        AUTO_COMPARISON with_shares = neighbor_compare(neighbor, &host);
        memset(host.ets.tsa, ETS_VENDOR, sizeof(host.ets.tsa));
        AUTO_COMPARISON without_shares = neighbor_compare(neighbor, &host);
    }
    return 0;
}
