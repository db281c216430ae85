/* The health.* keys. They stand at the top of a file or in a rule, and are no settings. */
#pragma once

#include "roced/config/config.h"

/* From the most to the least telling, which is the order in which they are shown. */
typedef enum FindingKind {
    FINDING_MISSING,
    FINDING_LINK_FLAPPING,
    FINDING_LINK_DOWN,
    FINDING_LOSSY,
    FINDING_PAUSE_STORM,
    FINDING_LOSSLESS_DROPS,
    FINDING_LINK_SLOW,
    FINDING_LINK_ERRORS,
    FINDING_RDMA_ON_LOSSY,
    FINDING_NO_ADDRESS,
    FINDING_NOT_ENFORCED,
    FINDING_KINDS,
} FindingKind;

typedef enum Severity {
    SEVERITY_UNSET,
    SEVERITY_OFF,
    SEVERITY_WARN,
    SEVERITY_FAIL,
} Severity;

typedef struct HealthPolicy {
    Severity severities[FINDING_KINDS];
    usec_t clear_after;
} HealthPolicy;

/* Ends with a NULL name. */
extern const Key health_keys[];

const char *finding_name(FindingKind kind);
/* FINDING_KINDS if there is none. */
FindingKind finding_called(const char *name);
const char *severity_name(Severity severity);

/* Rules overrule the top of the files. Of two that disagree, the stricter holds. */
HealthPolicy config_health_of_port(const Config *config, const Port *port);
/* rule is NULL for the host. */
HealthPolicy config_health_of_rule(const Config *config, const Rule *rule);
