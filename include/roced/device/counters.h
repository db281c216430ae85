/* A port's traffic, pause and congestion counters, under names that are the same for every driver. */
#pragma once

#include "roced/base/json.h"
#include "roced/device/port.h"

/* The rows of Counters: one for each priority, then this one. */
#define COUNTER_PRIORITIES 8U
#define COUNTER_WHOLE_PORT COUNTER_PRIORITIES
#define COUNTER_ROWS (COUNTER_WHOLE_PORT + 1)

typedef enum CounterKind {
    /* From the interface. In the whole port's row, pause is global pause. */
    COUNTER_RX_BYTES,
    COUNTER_TX_BYTES,
    COUNTER_RX_PACKETS,
    COUNTER_TX_PACKETS,
    COUNTER_RX_PAUSES,
    COUNTER_TX_PAUSES,
    COUNTER_RX_PAUSE_USEC,
    COUNTER_TX_PAUSE_USEC,
    COUNTER_RX_DISCARDS,
    COUNTER_TX_DISCARDS,
    COUNTER_RX_MARKED,
    COUNTER_STORM_WARNINGS,
    COUNTER_STORM_ERRORS,
    COUNTER_HOST_BUFFER_DISCARDS,
    COUNTER_HOST_CONGESTION_DISCARDS,
    COUNTER_CRC_ERRORS,
    COUNTER_SYMBOL_ERRORS,
    COUNTER_FEC_UNCORRECTABLE,
    COUNTER_FEC_CORRECTED_BITS,
    /* From the RDMA device, for the whole port only. */
    COUNTER_RDMA_RX_BYTES,
    COUNTER_RDMA_TX_BYTES,
    COUNTER_RDMA_RX_PACKETS,
    COUNTER_RDMA_TX_PACKETS,
    COUNTER_ECN_MARKED,
    COUNTER_CNP_SENT,
    COUNTER_CNP_HANDLED,
    COUNTER_CNP_IGNORED,
    COUNTER_OUT_OF_SEQUENCE,
    COUNTER_SEQUENCE_NAKS,
    COUNTER_ACK_TIMEOUTS,
    COUNTER_RETRANSMISSIONS,
    COUNTER_DUPLICATES,
    COUNTER_OUT_OF_BUFFER,
    COUNTER_TX_WAIT,
    COUNTER_LINK_DOWNS,
    COUNTER_KINDS,
} CounterKind;

/* Bit n is kind n. */
typedef uint64_t CounterKinds;
#define COUNTER_BIT(kind) (UINT64_C(1) << (kind))
#define EVERY_COUNTER (COUNTER_BIT(COUNTER_KINDS) - 1)

/* One that the driver lacks is unknown, and 0. */
typedef struct Counter {
    bool known;
    uint64_t value;
} Counter;

typedef struct Counters {
    Counter at[COUNTER_ROWS][COUNTER_KINDS];
} Counters;

/* "rx_bytes", for JSON; "bytes received", for people. */
const char *counter_label(CounterKind kind);

/* Each of these adds to what counters holds, so the legs of a bond can be summed. */

/* One line of ethtool -S; ignored if it is none of ours. */
void counters_add_statistic(Counters *counters, const char *name, uint64_t value);
/* All of its lines, which for some drivers make sense only together. */
void counters_add_statistics(Counters *counters, const Strv *names, const uint64_t *values);
int counters_add_interface(Counters *counters, const char *name);
/* class_dir is RDMA_CLASS_DIR. */
void counters_add_rdma(Counters *counters, const char *class_dir, const RdmaPort *port);
/* Each file can cost a firmware command, and one that is refused a kernel error too. So this reads only
 * the wanted kinds, and returns those that the device refused. */
CounterKinds counters_add_some_rdma(Counters *counters, const char *class_dir, const RdmaPort *port,
                                    CounterKinds wanted);

/* Of the port's interface and its first RDMA device. After an error, ret has what could be read. */
int port_read_counters(const Port *port, Counters *ret);
/* For reading again and again: of the RDMA device's, only those that are wanted and not in *refused, which
 * grows. */
int port_read_some_counters(const Port *port, CounterKinds wanted, CounterKinds *refused, Counters *ret);

/* What was counted between two readings. A counter that fell has been reset, and counts from 0. */
Counters counters_since(const Counters *earlier, const Counters *later);

/* {"priorities": [{"priority": 0, "rx_bytes": 5, ...}, ...], "port": {...}}, without what is unknown. */
NEVER_NULL json_object *counters_to_json(const Counters *counters);
Counters counters_from_json(json_object *object);
