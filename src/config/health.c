#include "roced/config/health.h"

#include "roced/config/rule.h"
#include "roced/config/vocabulary.h"

#define DEFAULT_CLEAR_AFTER (15 * USEC_PER_MINUTE)

static const Word severities[] = {
    {"off", SEVERITY_OFF}, {"warn", SEVERITY_WARN}, {"fail", SEVERITY_FAIL}, {0}};

#define SEVERITY_KEY(finding, what)                                        \
    {                                                                      \
        .name = "health." finding, .type = TYPE_WORD, .words = severities, \
        .help = "How grave it is to have " what                            \
    }

const Key health_keys[] = {
    [FINDING_MISSING] = SEVERITY_KEY("missing", "a port that is gone"),
    [FINDING_LINK_FLAPPING] = SEVERITY_KEY("link-flapping", "a link that keeps going down"),
    [FINDING_LINK_DOWN] = SEVERITY_KEY("link-down", "a lost link"),
    [FINDING_LOSSY] = SEVERITY_KEY("lossy", "a port that should be lossless and is not"),
    [FINDING_PAUSE_STORM] = SEVERITY_KEY("pause-storm", "a pause storm"),
    [FINDING_LOSSLESS_DROPS] = SEVERITY_KEY("lossless-drops", "drops on a lossless priority"),
    [FINDING_LINK_SLOW] = SEVERITY_KEY("link-slow", "a slow link"),
    [FINDING_LINK_ERRORS] = SEVERITY_KEY("link-errors", "errors on the wire"),
    [FINDING_RDMA_ON_LOSSY] = SEVERITY_KEY("rdma-on-lossy", "RDMA traffic without PFC"),
    [FINDING_NO_ADDRESS] = SEVERITY_KEY("no-address", "a port without an address"),
    [FINDING_NOT_ENFORCED] = SEVERITY_KEY("not-enforced", "a port that is not being kept as declared"),
    {.name = "health.clear-after",
     .type = TYPE_NUMBER,
     .unit = UNIT_MSEC,
     .min = 1000,
     .max = 604800000,
     .help = "How long a finding from counters lasts after they have stopped moving"},
    {0},
};

const char *finding_name(FindingKind kind)
{
    return name_below(health_keys[kind].name, "health");
}

FindingKind finding_called(const char *name)
{
    FindingKind kind = 0;
    while (kind < FINDING_KINDS && !streq(finding_name(kind), name))
        kind++;
    return kind;
}

const char *severity_name(Severity severity)
{
    return word_name(severities, severity);
}

static void tighten(HealthPolicy *policy, const Rule *rule)
{
    VEC_FOREACH(entry, &rule->entries) {
        if (!name_below(entry->name, "health"))
            continue;
        ptrdiff_t kind = entry->key - health_keys;
        if (kind < FINDING_KINDS)
            policy->severities[kind] = MAX(policy->severities[kind], (Severity)entry->value.number);
        else
            policy->clear_after = MAX(policy->clear_after, entry->value.number * USEC_PER_MSEC);
    }
}

static HealthPolicy complete(HealthPolicy policy, const Config *config)
{
    HealthPolicy top = {0};
    tighten(&top, &config->global);
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        policy.severities[kind] = policy.severities[kind] ?: top.severities[kind];
    policy.clear_after = policy.clear_after ?: top.clear_after ?: DEFAULT_CLEAR_AFTER;
    return policy;
}

static bool speaks_of_health(const Rule *rule)
{
    VEC_FOREACH(entry, &rule->entries)
        if (name_below(entry->name, "health"))
            return true;
    return false;
}

HealthPolicy config_health_of_port(const Config *config, const Port *port)
{
    HealthPolicy policy = {0};
    VEC_FOREACH(rule, &config->rules)
        if (speaks_of_health(*rule) && rule_matches(*rule, port))
            tighten(&policy, *rule);
    return complete(policy, config);
}

HealthPolicy config_health_of_rule(const Config *config, const Rule *rule)
{
    HealthPolicy policy = {0};
    if (rule)
        tighten(&policy, rule);
    return complete(policy, config);
}
