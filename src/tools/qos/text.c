/* Scripts grep this text, so it follows mlnx_qos to the last space. */
#include <inttypes.h>

#include "roced/settings/dcb/app-table.h"
#include "roced/tools/qos/qos.h"

#define DSCPS_PER_LINE 8
#define KBIT_PER_GBIT 1e6

static void print_dscps(const DcbState *dcb, unsigned priority)
{
    unsigned count = 0;
    for (size_t i = 0; i < dcb->n_apps; i++) {
        const struct dcb_app *app = &dcb->apps[i];
        if (!app_is_dscp(app) || app->priority != priority)
            continue;
        if (count % DSCPS_PER_LINE == 0)
            printf("%s\tprio:%u dscp:", count > 0 ? "\n" : "", priority);
        printf("%02u,", app->protocol);
        count++;
    }
    if (count > 0)
        putchar('\n');
}

static void print_flow_control(const DcbState *dcb)
{
    if (dcb->has_buffer) {
        printf("Receive buffer size (bytes): ");
        for (unsigned buffer = 0; buffer < DCBX_MAX_BUFFERS; buffer++)
            printf("%" PRIu32 ",", dcb->buffer.buffer_size[buffer]);
        printf("max_buffer_size=%" PRIu32 "\n", dcb->buffer.total_size);
    }

    printf("Cable len: %u\nPFC configuration:\n\tpriority    0   1   2   3   4   5   6   7\n\tenabled     ",
           dcb->pfc.delay);
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        printf("%u   ", dcb->pfc.pfc_en >> priority & 1U);
    if (dcb->has_buffer) {
        printf("\n\tbuffer      ");
        for (unsigned priority = 0; priority < PRIORITIES; priority++)
            printf("%u   ", dcb->buffer.prio2buffer[priority]);
    }
    putchar('\n');
}

static void print_class(const DcbState *dcb, unsigned tc)
{
    if (dcb->maxrate.tc_maxrate[tc] > 0)
        printf("tc: %u ratelimit: %.1f Gbps, tsa: ", tc, (double)dcb->maxrate.tc_maxrate[tc] / KBIT_PER_GBIT);
    else
        printf("tc: %u ratelimit: unlimited, tsa: ", tc);

    if (dcb->ets.tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS)
        printf("ets, bw: %u%%\n", dcb->ets.tc_tx_bw[tc]);
    else
        puts(word_name(key_find("ets.tsa", NULL)->words, dcb->ets.tc_tsa[tc]) ?: "unknown");

    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (dcb->ets.prio_tc[priority] == tc)
            printf("\t priority:  %u\n", priority);
}

void qos_print(const DcbState *dcb, bool all_classes)
{
    if (!dcb->has_buffer)
        puts("Buffers commands are not supported on your system");
    if (!dcb->has_maxrate)
        puts("Rate limit is not supported on your system!");

    printf("DCBX mode: %s controlled\n", dcb->dcbx & DCB_CAP_DCBX_HOST ? "OS" : "Firmware");
    printf("Priority trust state: %s\n", app_table_trusts_dscp(dcb) ? "dscp\ndscp2prio mapping:" : "pcp");
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        print_dscps(dcb, priority);
    print_flow_control(dcb);

    for (unsigned tc = 0; tc < PRIORITIES; tc++)
        if (all_classes || memchr(dcb->ets.prio_tc, (int)tc, sizeof(dcb->ets.prio_tc)))
            print_class(dcb, tc);
}
