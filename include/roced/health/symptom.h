/* What a port's counters say is wrong. */
#pragma once

#include "roced/device/counters.h"

typedef struct Symptom {
    const char *code; /* "pause-storm", "lossless-drops", "rdma-on-lossy" */
    unsigned row;     /* a priority, or COUNTER_WHOLE_PORT */
    char *what;
    const char *advice;
    char *message;  /* both */
    uint64_t count; /* of dropped packets */
} Symptom;

typedef VEC(Symptom) Symptoms;

void symptoms_done(Symptoms *symptoms);
#define AUTO_SYMPTOMS CLEANUP(symptoms_done) Symptoms

/* From totals, or from what moved. shares_rdma: the port is one leg of a bond, whose RDMA device counts
 * for all legs. */
void symptoms_from_counts(const Counters *counters, uint8_t pfc, bool shares_rdma, Symptoms *ret);
/* From what moved within span. */
void symptoms_from_rates(const Counters *moved, usec_t span, Symptoms *ret);

NEVER_NULL json_object *symptoms_to_json(const Symptoms *symptoms);
