#include "roced/device/counters.h"

#include <linux/ethtool.h>

#include "roced/base/file.h"
#include "roced/device/rdma.h"
#include "roced/kernel/ethtool.h"

#define STATISTICS_MAX 7
#define FILES_MAX 4
/* The kernel writes as many values as the driver has by then, whatever room the caller made. */
#define SPARE_VALUES 4096
#define READ_ATTEMPTS 3

typedef struct CounterSource {
    const char *name;
    const char *label;
    /* In ethtool -S of mlx5, bnxt_en, ice and mlx4. # is a priority; without one it is the whole port's. */
    const char *statistics[STATISTICS_MAX];
    /* Under the RDMA port's directory, for mlx5, bnxt_re, irdma and soft-RoCE. The first found counts. A name
     * with # stands for the sum of IPv4's and IPv6's. */
    const char *files[FILES_MAX];
    const char *infiniband_file; /* on Ethernet, the interface tells */
} CounterSource;

static const CounterSource sources[COUNTER_KINDS] = {
    [COUNTER_RX_BYTES] = {"rx_bytes",
                          "bytes received",
                          {"rx_prio#_bytes", "rx_bytes_pri#", "rx_prio_#_bytes"}},
    [COUNTER_TX_BYTES] = {"tx_bytes", "bytes sent", {"tx_prio#_bytes", "tx_bytes_pri#", "tx_prio_#_bytes"}},
    [COUNTER_RX_PACKETS] = {"rx_packets",
                            "packets received",
                            {"rx_prio#_packets", "rx_packets_pri#", "rx_prio_#_packets"}},
    [COUNTER_TX_PACKETS] = {"tx_packets",
                            "packets sent",
                            {"tx_prio#_packets", "tx_packets_pri#", "tx_prio_#_packets"}},
    [COUNTER_RX_PAUSES] = {"rx_pauses",
                           "global pause frames received",
                           {"rx_prio#_pause", "rx_pfc_ena_frames_pri#", "rx_priority_#_xoff.nic",
                            "rx_pause_prio_#", "rx_global_pause", "rx_pause_frames", "link_xoff_rx.nic"}},
    [COUNTER_TX_PAUSES] = {"tx_pauses",
                           "global pause frames sent",
                           {"tx_prio#_pause", "tx_pfc_ena_frames_pri#", "tx_priority_#_xoff.nic",
                            "tx_pause_prio_#", "tx_global_pause", "tx_pause_frames", "link_xoff_tx.nic"}},
    [COUNTER_RX_PAUSE_USEC] = {"rx_pause_usec",
                               "time in global pause received",
                               {"rx_prio#_pause_duration", "pfc_pri#_rx_duration_us",
                                "rx_global_pause_duration"}},
    [COUNTER_TX_PAUSE_USEC] = {"tx_pause_usec",
                               "time in global pause sent",
                               {"tx_prio#_pause_duration", "pfc_pri#_tx_duration_us",
                                "tx_global_pause_duration"}},
    [COUNTER_RX_DISCARDS] = {"rx_discards",
                             "discards on receipt",
                             {"rx_prio#_discards", "rx_discards_phy", "rx_stat_discard", "rx_dropped.nic"}},
    [COUNTER_TX_DISCARDS] = {"tx_discards",
                             "discards on sending",
                             {"tx_discards_phy", "tx_stat_discard"},
                             .infiniband_file = "counters/port_xmit_discards"},
    [COUNTER_RX_MARKED] = {"rx_marked", "packets that the NIC marked with ECN", {"rx_prio#_marked"}},
    [COUNTER_STORM_WARNINGS] = {"pause_storm_warnings",
                                "pause storm warnings",
                                {"tx_pause_storm_warning_events"}},
    [COUNTER_STORM_ERRORS] = {"pause_storm_errors", "pause storm errors", {"tx_pause_storm_error_events"}},
    [COUNTER_HOST_BUFFER_DISCARDS] = {"rx_host_buffer_discards",
                                      "discards for want of the host's buffer",
                                      {"rx_prio#_buf_discard"}},
    [COUNTER_HOST_CONGESTION_DISCARDS] = {"rx_host_congestion_discards",
                                          "discards in the host's congestion",
                                          {"rx_prio#_cong_discard"}},
    [COUNTER_CRC_ERRORS] = {"crc_errors",
                            "CRC errors",
                            {"rx_crc_errors_phy", "rx_fcs_err_frames", "rx_crc_errors.nic", "rx_crc_errors"},
                            .infiniband_file = "counters/port_rcv_errors"},
    [COUNTER_SYMBOL_ERRORS] = {"symbol_errors",
                               "symbol errors",
                               {"rx_symbol_err_phy", "rx_pcs_symbol_err", "illegal_bytes.nic"},
                               .infiniband_file = "counters/symbol_error"},
    [COUNTER_FEC_UNCORRECTABLE] = {"fec_uncorrectable",
                                   "errors that FEC could not correct",
                                   {"rx_pcs_symbol_err_phy", "rx_fec_uncorrectable_blocks"}},
    [COUNTER_FEC_CORRECTED_BITS] = {"fec_corrected_bits",
                                    "bits that FEC corrected",
                                    {"rx_corrected_bits_phy", "rx_corrected_bits"}},

    [COUNTER_RDMA_RX_BYTES] = {"rdma_rx_bytes", "RDMA bytes received",
                               .files = {"counters/port_rcv_data", "hw_counters/rx_bytes",
                                         "hw_counters/ip#InOctets"}},
    [COUNTER_RDMA_TX_BYTES] = {"rdma_tx_bytes", "RDMA bytes sent",
                               .files = {"counters/port_xmit_data", "hw_counters/tx_bytes",
                                         "hw_counters/ip#OutOctets"}},
    [COUNTER_RDMA_RX_PACKETS] = {"rdma_rx_packets", "RDMA packets received",
                                 .files = {"counters/port_rcv_packets", "hw_counters/rx_pkts",
                                           "hw_counters/rcvd_pkts", "hw_counters/ip#InPkts"}},
    [COUNTER_RDMA_TX_PACKETS] = {"rdma_tx_packets", "RDMA packets sent",
                                 .files = {"counters/port_xmit_packets", "hw_counters/tx_pkts",
                                           "hw_counters/sent_pkts", "hw_counters/ip#OutPkts"}},
    [COUNTER_ECN_MARKED] = {"ecn_marked", "ECN marks received",
                            .files = {"hw_counters/np_ecn_marked_roce_packets",
                                      "hw_counters/rx_ecn_marked_pkts", "hw_counters/RxECNMrkd"}},
    [COUNTER_CNP_SENT] = {"cnp_sent", "CNPs sent",
                          .files = {"hw_counters/np_cnp_sent", "hw_counters/tx_cnp_pkts",
                                    "hw_counters/cnpSent"}},
    [COUNTER_CNP_HANDLED] = {"cnp_handled", "CNPs handled",
                             .files = {"hw_counters/rp_cnp_handled", "hw_counters/rx_cnp_pkts",
                                       "hw_counters/cnpHandled"}},
    [COUNTER_CNP_IGNORED] = {"cnp_ignored", "CNPs ignored",
                             .files = {"hw_counters/rp_cnp_ignored", "hw_counters/cnpIgnored"}},
    [COUNTER_OUT_OF_SEQUENCE] = {"out_of_sequence", "packets out of sequence",
                                 .files = {"hw_counters/out_of_sequence", "hw_counters/out_of_seq_request",
                                           "hw_counters/oos_drop_count"}},
    [COUNTER_SEQUENCE_NAKS] = {"sequence_naks", "retransmissions after a NAK",
                               .files = {"hw_counters/packet_seq_err", "hw_counters/rcvd_seq_err",
                                         "hw_counters/seq_err_naks_rcvd"}},
    [COUNTER_ACK_TIMEOUTS] = {"ack_timeouts", "retransmissions after a timeout",
                              .files = {"hw_counters/local_ack_timeout_err", "hw_counters/to_retransmits"}},
    [COUNTER_RETRANSMISSIONS] = {"other_retransmissions", "other retransmissions",
                                 .files = {"hw_counters/roce_adp_retrans",
                                           "hw_counters/completer_retry_err"}},
    [COUNTER_DUPLICATES] = {"duplicates", "duplicate requests",
                            .files = {"hw_counters/duplicate_request", "hw_counters/dup_req"}},
    [COUNTER_OUT_OF_BUFFER] = {"out_of_buffer", "drops for want of an application's buffer",
                               .files = {"hw_counters/out_of_buffer", "hw_counters/send_rnr_err",
                                         "hw_counters/rx_out_of_buffer"}},
    [COUNTER_TX_WAIT] = {"tx_wait", "ticks spent waiting to send", .files = {"counters/port_xmit_wait"}},
    [COUNTER_LINK_DOWNS] = {"link_downs", "losses of the link", .infiniband_file = "counters/link_downed"},
};

_Static_assert(COUNTER_KINDS < 64, "CounterKinds has a bit for each");

const char *counter_label(CounterKind kind)
{
    return sources[kind].label;
}

static void count(Counter *counter, uint64_t value)
{
    counter->known = true;
    counter->value += value;
}

static bool spelling_matches(const char *spelling, const char *name, unsigned *ret_row)
{
    *ret_row = COUNTER_WHOLE_PORT;
    for (; *spelling; spelling++, name++) {
        if (*spelling == '#' && *name >= '0' && *name <= '7')
            *ret_row = (unsigned)(*name - '0');
        else if (*spelling == '#' || *spelling != *name)
            return false;
    }
    return *name == 0;
}

void counters_add_statistic(Counters *counters, const char *name, uint64_t value)
{
    for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
        for (size_t i = 0; i < ELEMENTSOF(sources[kind].statistics) && sources[kind].statistics[i]; i++) {
            unsigned row = 0;
            if (spelling_matches(sources[kind].statistics[i], name, &row)) {
                count(&counters->at[row][kind], value);
                return;
            }
        }
}

typedef struct Queue {
    Counter rx_bytes, rx_discards;
} Queue;

static bool repeats(const Counter *row, const Counter *other)
{
    bool counted = false;
    for (CounterKind kind = COUNTER_RX_BYTES; kind <= COUNTER_TX_PACKETS; kind++) {
        if (row[kind].value != other[kind].value)
            return false;
        counted |= row[kind].value > 0;
    }
    return counted;
}

/* bnxt_en counts by queue. It repeats a queue's traffic for each of its priorities, and numbers discards by
 * queue without saying which priorities that has. Equal figures tell both; the first priority gets them. */
static void place_queues(Counters *counters, const Queue *queues)
{
    for (unsigned priority = 0; priority < COUNTER_PRIORITIES; priority++) {
        Counter *row = counters->at[priority];
        unsigned first = 0;
        while (first < priority && !repeats(row, counters->at[first]))
            first++;
        if (first < priority) {
            for (CounterKind kind = COUNTER_RX_BYTES; kind <= COUNTER_TX_PACKETS; kind++)
                row[kind] = (Counter){0};
            continue;
        }

        for (const Queue *queue = queues; queue < queues + COUNTER_PRIORITIES; queue++)
            if (queue->rx_discards.known && row[COUNTER_RX_BYTES].known &&
                queue->rx_bytes.value == row[COUNTER_RX_BYTES].value)
                count(&row[COUNTER_RX_DISCARDS], queue->rx_bytes.value > 0 ? queue->rx_discards.value : 0);
    }
}

void counters_add_statistics(Counters *counters, const Strv *names, const uint64_t *values)
{
    Counters own = {0};
    Queue queues[COUNTER_PRIORITIES] = {0};
    bool by_queue = false;

    for (size_t i = 0; i < names->count; i++) {
        unsigned queue = 0;
        if (spelling_matches("rx_bytes_cos#", names->items[i], &queue)) {
            count(&queues[queue].rx_bytes, values[i]);
            by_queue = true;
        } else if (spelling_matches("rx_discard_packets_cos#", names->items[i], &queue)) {
            count(&queues[queue].rx_discards, values[i]);
        } else {
            counters_add_statistic(&own, names->items[i], values[i]);
        }
    }
    if (by_queue)
        place_queues(&own, queues);

    for (unsigned row = 0; row < COUNTER_ROWS; row++)
        for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
            if (own.at[row][kind].known)
                count(&counters->at[row][kind], own.at[row][kind].value);
}

int counters_add_interface(Counters *counters, const char *name)
{
    /* Counters come and go with PFC, so the names are fetched each time, and may be out of date at once. */
    for (unsigned attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        AUTO_STRV names = {0};
        int r = ethtool_get_strings(name, ETH_SS_STATS, &names);
        if (r == -EOPNOTSUPP || (r >= 0 && names.count == 0))
            return 0;
        if (r < 0)
            return r;

        AUTO_FREE struct ethtool_stats *values =
            xcalloc(1, sizeof(*values) + (names.count + SPARE_VALUES) * sizeof(uint64_t));
        values->cmd = ETHTOOL_GSTATS;
        values->n_stats = (uint32_t)names.count;
        r = ethtool_call(name, values);
        if (r < 0)
            return r;
        if (values->n_stats != names.count)
            continue;

        counters_add_statistics(counters, &names, (const uint64_t *)values->data);
        return 0;
    }
    return -EAGAIN;
}

static int read_file(int port_fd, const char *name, uint64_t *ret)
{
    const char *family = strchr(name, '#');
    if (!family) {
        int r = attr_read_number(port_fd, ret, "%s", name);
        /* InfiniBand counts data in words of four bytes. */
        *ret *= endswith(name, "_data") ? 4 : 1;
        return r;
    }

    uint64_t ipv6 = 0;
    int length = (int)(family - name),
        r = attr_read_number(port_fd, ret, "%.*s4%s", length, name, family + 1);
    if (r >= 0 && attr_read_number(port_fd, &ipv6, "%.*s6%s", length, name, family + 1) >= 0)
        *ret += ipv6;
    return r;
}

static bool is_refusal(int error)
{
    return error < 0 && error != -ENOENT && error != -ENODEV && error != -EAGAIN && error != -EBUSY &&
           error != -ETIMEDOUT && error != -ENOMEM;
}

CounterKinds counters_add_some_rdma(Counters *counters, const char *class_dir, const RdmaPort *port,
                                    CounterKinds wanted)
{
    AUTO_FREE char *path = xasprintf("%s/%s/ports/%u", class_dir, port->device, port->number);
    AUTO_CLOSE int port_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    CounterKinds refused = 0;

    for (CounterKind kind = 0; port_fd >= 0 && kind < COUNTER_KINDS; kind++) {
        const CounterSource *source = &sources[kind];
        if (!(wanted & COUNTER_BIT(kind)))
            continue;

        uint64_t value = 0;
        int r = port->infiniband && source->infiniband_file
                    ? read_file(port_fd, source->infiniband_file, &value)
                    : -ENOENT;
        bool any_refused = is_refusal(r);
        for (size_t i = 0; r < 0 && i < FILES_MAX && source->files[i]; i++) {
            r = read_file(port_fd, source->files[i], &value);
            any_refused |= is_refusal(r);
        }
        if (r >= 0)
            count(&counters->at[COUNTER_WHOLE_PORT][kind], value);
        else if (any_refused)
            refused |= COUNTER_BIT(kind);
    }
    return refused;
}

void counters_add_rdma(Counters *counters, const char *class_dir, const RdmaPort *port)
{
    (void)counters_add_some_rdma(counters, class_dir, port, EVERY_COUNTER);
}

int port_read_counters(const Port *port, Counters *ret)
{
    return port_read_some_counters(port, EVERY_COUNTER, &(CounterKinds){0}, ret);
}

int port_read_some_counters(const Port *port, CounterKinds wanted, CounterKinds *refused, Counters *ret)
{
    int r = 0;

    *ret = (Counters){0};
    if (port->link.ifindex > 0) {
        r = counters_add_interface(ret, port->link.name);
        /* After a rename they would be another port's. */
        if (r >= 0)
            r = link_check_name(port->link.name, port->link.ifindex);
        if (r < 0)
            *ret = (Counters){0};
    }
    if (port->rdma.count > 0)
        *refused |= counters_add_some_rdma(ret, RDMA_CLASS_DIR, &port->rdma.items[0], wanted & ~*refused);
    return r;
}

Counters counters_since(const Counters *earlier, const Counters *later)
{
    Counters moved = {0};

    for (unsigned row = 0; row < COUNTER_ROWS; row++)
        for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++) {
            Counter from = earlier->at[row][kind];
            Counter to = later->at[row][kind];
            if (from.known && to.known)
                count(&moved.at[row][kind], to.value >= from.value ? to.value - from.value : to.value);
        }
    return moved;
}

static void row_to_json(const Counter *row, json_object *object)
{
    for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
        if (row[kind].known)
            json_set_number(object, sources[kind].name, row[kind].value);
}

json_object *counters_to_json(const Counters *counters)
{
    json_object *object = json_new_object();
    json_object *priorities = json_set(object, "priorities", json_new_array());

    for (unsigned priority = 0; priority < COUNTER_PRIORITIES; priority++) {
        AUTO_JSON *row = json_new_object();
        json_set_number(row, "priority", priority);
        row_to_json(counters->at[priority], row);
        if (json_object_object_length(row) > 1)
            json_push(priorities, TAKE(row));
    }
    row_to_json(counters->at[COUNTER_WHOLE_PORT], json_set(object, "port", json_new_object()));
    return object;
}

static void row_from_json(json_object *object, Counter *row)
{
    for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
        if (json_get(object, sources[kind].name))
            count(&row[kind], json_get_number(object, sources[kind].name));
}

Counters counters_from_json(json_object *object)
{
    Counters counters = {0};

    JSON_FOREACH(row, json_get(object, "priorities")) {
        uint64_t priority = json_get_number(row, "priority");
        if (priority < COUNTER_PRIORITIES)
            row_from_json(row, counters.at[priority]);
    }
    row_from_json(json_get(object, "port"), counters.at[COUNTER_WHOLE_PORT]);
    return counters;
}
