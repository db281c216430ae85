/* One declared value, where it came from, and how the device compares. */
#pragma once

#include "roced/settings/value.h"

typedef struct Group Group;

typedef enum Status {
    STATUS_OK,
    STATUS_SKIPPED,
    STATUS_PENDING,
    STATUS_DEFERRED,
    STATUS_DRIFTED,
    STATUS_CONTESTED,
    STATUS_FAILED,
    STATUS_UNSUPPORTED,
    STATUS_UNKNOWN,
    STATUS_COUNT,
} Status;

/* What would bring a setting to its declared state. */
typedef enum Remedy {
    REMEDY_WRITE,
    REMEDY_NONE,         /* it is only compared */
    REMEDY_ON_REQUEST,   /* a write might, but has failed before and costs the link */
    REMEDY_REPEAT,       /* the value is right, and its write has to be made once more */
    REMEDY_REPEAT_LATER, /* the same, once the link is back; until then the setting is ok */
} Remedy;

/* What a group has to remember of a write, because the device does not show it. The engine keeps it, over
 * restarts too, for as long as the interface lasts. Only the group knows what it means. */
typedef struct Memo {
    uint32_t state;
    uint32_t words[4];
    uint32_t outcome_lost; /* a write was begun, and the process ended or could not read what came of it */
} Memo;

typedef struct Setting {
    const Key *key;
    const Group *group;
    char *name; /* the key's name, with ".NAME" for a family */
    Value want;
    bool exact; /* what a partial value leaves out has to be absent, and is not left alone */

    /* Filled in by the configuration. */
    char *source;   /* "FILE:LINE"; for an implied value, that of the line which implies it */
    char *implier;  /* NULL if written; else "profile lossless", "dscp-map", "the PF's tos" */
    char *rule;     /* NULL for the host */
    Strv uppers;    /* the interfaces on top of the port by which that rule names it */
    char *conflict; /* a contradiction that shows only on this port: the setting fails with this text */

    /* Filled in by reading. */
    Value have;
    bool known; /* have was read */
    Status status;
    bool disruptive; /* writing it now would interrupt traffic */
    Remedy remedy;
    char *detail;
    const char *side_effect; /* what else its write would cost or change, or NULL */
    Memo memo;

    bool due;   /* in the settings that a group's write() is given: this one is to be written */
    bool moved; /* in those too: it was written in part, or to make room for something */
} Setting;

typedef VEC(Setting) Settings;

void setting_done(Setting *setting);
void settings_done(Settings *settings);
#define AUTO_SETTINGS CLEANUP(settings_done) Settings

/* Appends a setting with an empty value; NULL if no key has this name. */
Setting *settings_add(Settings *settings, const char *name);
Setting *settings_find(const Settings *settings, const char *name);
/* Into the order of writes. */
void settings_sort(Settings *settings);

/* The NAME of a family's member, else NULL. */
const char *setting_member(const Setting *setting);
PRINTF_LIKE(2, 3) void setting_explain(Setting *setting, const char *format, ...);

const char *status_name(Status status);
