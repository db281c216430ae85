/* The JSON that status, diff and apply share. */
#pragma once

#include "roced/engine/engine.h"

/* What the engine does not know. All of it is optional. */
typedef struct DescribeOptions {
    const Strv *names;          /* only these ports */
    const char *config_refused; /* why the files are not what is in force */
    bool config_changed;
    bool troubles_only; /* for describe_briefly(): of the settings, only the names of those that are not fine
                         */
    const char *metrics_trouble;
    json_object *changes; /* from describe_change() */
} DescribeOptions;

json_object *describe(const Engine *engine, const DescribeOptions *options);
State describe_state(const Engine *engine, const DescribeOptions *options);
/* One line: "8 ports in sync", or what is wrong. */
NEVER_NULL char *describe_briefly(json_object *description);

/* NULL if nothing is known of it. */
json_object *describe_actor(const struct Actor *actor);
json_object *describe_event(const Event *event);
/* Adds an applied event to an array of changes, and ignores the other kinds. */
void describe_change(json_object *changes, const Event *event);
