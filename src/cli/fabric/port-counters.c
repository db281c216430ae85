/* The error counters of an InfiniBand port. */
#include "roced/cli/fabric.h"

static const struct {
    const char *name;
    bool blames_link;
} counter_table[PORT_COUNTERS] = {
    [COUNTER_LINK_DOWNED] = {"link_downed", false},
    {"symbol_error", true},
    {"link_error_recovery", true},
    {"port_rcv_errors", true},
    {"port_rcv_remote_physical_errors", true},
    {"port_rcv_switch_relay_errors", false},
    {"port_xmit_discards", false},
    {"port_xmit_constraint_errors", true},
    {"port_rcv_constraint_errors", true},
    {"local_link_integrity_errors", true},
    {"excessive_buffer_overrun_errors", true},
};

const char *port_counter_name(size_t index)
{
    return counter_table[index].name;
}

uint64_t port_counters_worst(const PortCounters *counters)
{
    uint64_t worst = 0;
    for (size_t i = 0; i < PORT_COUNTERS; i++)
        if (counter_table[i].blames_link)
            worst = MAX(worst, counters->values[i]);
    return worst;
}

char *port_counters_describe(const PortCounters *counters)
{
    AUTO_TEXT text = {0};
    for (size_t i = 0; i < PORT_COUNTERS; i++)
        if (counter_table[i].blames_link && counters->values[i] > 0) {
            text_separate(&text, ", ");
            text_addf(&text, "%s %llu", counter_table[i].name, (unsigned long long)counters->values[i]);
        }
    return text_take(&text);
}
