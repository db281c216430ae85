/* The numbers behind the words of keys that other modules act on. */
#pragma once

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
