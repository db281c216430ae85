/* What the ports' counters say of the traffic that really flows. */
#include "roced/cli/port-qos.h"
#include "roced/health/symptom.h"
#include "roced/tools/doctor/doctor.h"

#define SAMPLE_USEC (250 * USEC_PER_MSEC)

typedef struct Sample {
    Port *port;
    Counters counters;
    usec_t time;
} Sample;

static void report(Doctor *doctor, const Port *port, const Symptoms *symptoms, CheckResult result,
                   const char *when)
{
    VEC_FOREACH(symptom, symptoms)
        check_fix(doctor_report(doctor, "counters", port->name, result, "%s: %s", when, symptom->message),
                  "rocectl counters --watch shows whether it goes on");
}

static void judge(Doctor *doctor, const Sample *first)
{
    Port *port = first->port;
    Counters totals = {0};
    (void)port_read_counters(port, &totals);

    AUTO_SYMPTOMS now = {0}, past = {0};
    Counters moved = counters_since(&first->counters, &totals);
    uint8_t pfc = port_read_pfc(port);
    symptoms_from_rates(&moved, now_monotonic() - first->time, &now);
    symptoms_from_counts(&moved, pfc, port->link.bond_member, &now);
    symptoms_from_counts(&totals, pfc, port->link.bond_member, &past);

    if (now.count > 0)
        report(doctor, port, &now, CHECK_FAIL, "now");
    else if (past.count > 0)
        report(doctor, port, &past, CHECK_WARN, "since the driver started");
    else
        doctor_report(doctor, "counters", port->name, CHECK_PASS,
                      "no pause storm, drops or stray RDMA traffic");
}

void doctor_check_traffic(Doctor *doctor)
{
    VEC(Sample) samples = {0};

    VEC_FOREACH(port, &doctor->ports) {
        Sample sample = {.port = *port};
        if ((*port)->infiniband || (*port)->vf || (*port)->borrowed || !(*port)->link.carrier)
            continue;
        int r = port_read_counters(*port, &sample.counters);
        sample.time = now_monotonic();
        if (r < 0)
            doctor_unreadable(doctor, "counters", (*port)->name, "the counters", r);
        else
            VEC_PUSH(&samples, sample);
    }
    if (samples.count > 0)
        usleep(SAMPLE_USEC);
    VEC_FOREACH(sample, &samples)
        judge(doctor, sample);
    VEC_FREE(&samples);
}
