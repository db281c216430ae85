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

typedef struct Setting {
    const Key *key;
    const Group *group;
    char *name; /* the key's name, with ".NAME" for a family */
    Value want;

    /* Filled in by the configuration. */
    char *source;   /* "FILE:LINE"; for an implied value, that of the line which implies it */
    char *implier;  /* NULL if written; else "profile lossless", "dscp-map", "the PF's tos" */
    char *rule;     /* NULL for the host */
    char *conflict; /* a contradiction that shows only on this port: the setting fails with this text */

    /* Filled in by reading. */
    Value have;
    bool known; /* have was read */
    Status status;
    bool disruptive; /* writing it now would interrupt traffic */
    char *detail;
    bool due; /* the group's write() is to write it */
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
