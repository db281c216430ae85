/* The configuration, as roce.yaml(5) describes it. */
#pragma once

#include "oracle/values.h"

#define RULES 3
#define CRITERIA 3

typedef enum Policy {
    POLICY_UNSET,
    POLICY_REPAIR,
    POLICY_SAFE,
    POLICY_REPORT,
} Policy;

typedef enum Profile {
    PROFILE_UNSET,
    PROFILE_LOSSLESS,
    PROFILE_LOSSY,
} Profile;

typedef struct Criterion {
    char what[12], pattern[20];
} Criterion;

/* What a rule says, and what all the rules of one port add up to. */
typedef struct Intent {
    bool managed, on_ready;
    bool contradictory;
    Keys unsupported;
    Policy policy;
    Profile profile;
    Keys declared;
    uint64_t written_dscps;
    Val want[KEY_COUNT];
} Intent;

typedef struct ModelRule {
    Criterion match[CRITERIA], exclude[CRITERIA];
    Intent intent;
} ModelRule;

/* Each rule has a file of its own, so the later one wins. */
typedef struct Files {
    ModelRule rules[RULES];
    Time poll;
    unsigned edition; /* rises with each change */
    bool unacceptable;
    bool has_poll_file, has_bulk_file;
} Files;

extern Files model_on_disk, model_loaded;

/* name is a key of roce.yaml(5). Returns false for one that the model lacks. */
bool model_rule_set(ModelRule *rule, const char *name, const char *value);
/* rules is a mask of those that match. pf is NULL unless the port is a VF with a known PF. */
void model_resolve(const Nic *nic, unsigned rules, const Intent *pf, Intent *ret);
