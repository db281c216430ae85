/* The engine's state, in Prometheus's text format. */
#pragma once

#include "roced/health/health.h"

/* last_pass is a real time. */
void metrics_add(Text *text, const Engine *engine, bool config_valid, usec_t last_pass);
void metrics_add_health(Text *text, const Engine *engine, const Health *health, const char *verdict);
/* Escaped for use between the quotes of a label. */
NEVER_NULL char *metric_label(const char *string);
