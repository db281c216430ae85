/* The ports' main counters, in Prometheus's text format. */
#pragma once

#include "roced/device/counters.h"

/* Appends whole metric families; counters[i] belongs to ports[i]. An unknown counter gives no line. */
void counter_metrics_format(Text *text, const Port *const *ports, const Counters *counters, size_t count);
/* The same, after reading the counters of the ports that are present through ethtool and sysfs. */
void counter_metrics_add(Text *text, const Port *const *ports, size_t count);
