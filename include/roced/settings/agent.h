/* The numbers behind the words of keys that other modules act on. */
#pragma once

#include "roced/settings/setting.h"

typedef enum Profile {
    PROFILE_LOSSLESS,
    PROFILE_LOSSY,
    PROFILE_SWITCH_MANAGED,
} Profile;

typedef enum DriftPolicy {
    DRIFT_REPAIR,
    DRIFT_REPAIR_SAFE,
    DRIFT_REPORT,
} DriftPolicy;

enum {
    DCBX_HOST,
    DCBX_FIRMWARE,
};

enum {
    TRUST_PCP,
    TRUST_DSCP,
};

/* Takes what a SCOPE_AGENT setting says of the policy or of the on-ready unit, if anything. */
void agent_take(const Setting *setting, DriftPolicy *policy, char **on_ready);
