/* The ports' main counters, in Prometheus's text format. */
#pragma once

#include "roced/device/counters.h"

/* Appends whole metric families; counters[i] belongs to ports[i]. An unknown counter gives no line. */
void counter_metrics_format(Text *text, const Port *const *ports, const Counters *counters, size_t count);
/* Those that it shows. */
CounterKinds counter_metrics_kinds(void);
