/* The engine's state, in Prometheus's text format. */
#pragma once

#include "roced/engine/engine.h"

/* last_pass is a real time. */
void metrics_add(Text *text, const Engine *engine, bool config_valid, usec_t last_pass);
/* Escaped for use between the quotes of a label. */
NEVER_NULL char *metric_label(const char *string);
