/* Whether the host is fit for RDMA jobs.
 *
 * The engine has read the settings. sense.c reads the rest into each port's vitals, and judge.c, which is
 * pure, makes findings of both. */
#pragma once

#include "roced/engine/engine.h"
#include "roced/health/finding.h"
#include "roced/health/vitals.h"
#include "roced/settings/origin.h"

typedef struct Health {
    VEC(Vitals *) ports;
    Findings findings; /* as last judged */
    Findings logged;   /* those whose start is in the journal, and whose end is not */
    uint64_t saved;    /* a digest of what was last saved */
} Health;

/* Why the files may not be what is kept in force. */
typedef struct Enforcement {
    const char *config_refused;
    bool no_daemon;
} Enforcement;

void health_done(Health *health);
#define AUTO_HEALTH CLEANUP(health_done) Health

/* NULL if it has none yet. */
Vitals *health_find(const Health *health, const Port *port);
/* Those of the port's present life. */
NEVER_NULL Vitals *health_vitals(Health *health, const Subject *subject);
/* Judges again. A finding that lasts keeps its time. */
void health_update(Health *health, const Engine *engine, const Enforcement *enforcement);
void health_clear(Health *health, const Engine *engine, const Strv *names);

/* It outlives the daemon, but not a boot. Reading takes no privilege. */
void health_load(Health *health);
/* Only if something has changed. The counters change all the time, so they are for the daemon's end. */
int health_save(Health *health, bool with_counters);

/* sense.c */

/* Whether there is a link, and counters, to look at. */
bool health_watches(const Subject *subject);
/* Without thorough, the rate and PCIe are read only if the link has changed. */
LinkNews health_sense_link(Health *health, const Engine *engine, const Subject *subject, bool thorough);
void health_sense_origin(Health *health, const Engine *engine, const Subject *subject, const Origin *origin);
/* Given a target that has read DCB already, this spares the next reading of the counters a request. */
void health_sense_pfc(Health *health, const Subject *subject, Target *target);
/* Reads those that health needs, and the other ones that are wanted. ret may be NULL. */
void health_sense_counters(Health *health, const Engine *engine, const Subject *subject, CounterKinds wanted,
                           Counters *ret);

/* judge.c */

Findings health_judge(const Health *health, const Engine *engine, const Enforcement *enforcement, usec_t now);
/* Why it cannot be told whether the port is fit, or NULL. */
char *health_doubt(const Subject *subject);
/* "100 Gbit/s" */
NEVER_NULL char *rate_format(uint64_t kbit);
