/* The input is one Ethernet frame. It is decoded, remembered, and compared with a host. */
#include "fuzz.h"

#include "roced/tools/neighbors/capture.h"
#include "roced/tools/neighbors/compare.h"

/* A neighbor's text goes to a terminal as it is. */
static void require_printable(const char *text)
{
    AUTO_FREE char *clean = printable(strempty(text));

    REQUIRE(streq(clean, strempty(text)));
}

static void compare(const Neighbor *neighbor, const PortQos *host)
{
    AUTO_COMPARISON comparison = neighbor_compare(neighbor, host);

    VEC_FOREACH(mismatch, &comparison.mismatches)
        REQUIRE(!strv_contains(&comparison.agreed, mismatch->topic) &&
                !strv_contains(&comparison.unknown, mismatch->topic));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PortQos host = {
        .path.flow_control = {.pfc_known = true,
                              .pfc = 1 << 3,
                              .trust_known = true,
                              .trusts_dscp = true,
                              .dscp_map = {[26] = 3, [48] = 6, [63] = DSCP_UNMAPPED}},
        .has_ets = true,
        .ets = {.prio_tc = {[3] = 1}, .share = {50, 50}, .tsa = {ETS_SHARED, ETS_SHARED}},
        .mtu = 9000,
        .tos = 106,
    };
    AUTO_LLDP_CAPTURE capture = {0};

    lldp_capture_add_frame(&capture, data, size);
    lldp_capture_add_frame(&capture, data, size);
    REQUIRE(capture.neighbors.count <= 1);

    VEC_FOREACH(neighbor, &capture.neighbors) {
        require_printable(neighbor->chassis);
        require_printable(neighbor->port_id);
        require_printable(neighbor->port_description);
        require_printable(neighbor->system);

        compare(neighbor, &host);
        memset(host.ets.tsa, ETS_VENDOR, sizeof(host.ets.tsa));
        compare(neighbor, &host);
    }
    return 0;
}
