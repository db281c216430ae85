/* The verdict on the host, for people and for schedulers. */
#pragma once

#include "roced/health/health.h"

/* names select ports, and may be NULL. health is "ok", "warn", "fail" or "unknown". */
NEVER_NULL json_object *describe_health(const Health *health, const Engine *engine, const Strv *names);
/* One line, with what matters first: "fail: link-down on ens1 ens2; pause-storm on ens3". */
NEVER_NULL char *health_briefly(json_object *description);
/* A feature file for node-feature-discovery, whose labels lapse at expiry, a real time. */
NEVER_NULL char *health_as_features(json_object *description, usec_t expiry);
