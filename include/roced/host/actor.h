/* The process that made a change, as far as the kernel told. */
#pragma once

#include <sys/types.h>

#include "roced/base/text.h"

#define UID_UNKNOWN ((uid_t)-1)

/* What is not known is 0, UID_UNKNOWN or empty. */
typedef struct Actor {
    pid_t pid;
    uid_t uid;
    uid_t login_uid; /* who logged in, which sudo does not change */
    char comm[16];
    char unit[256];
    char pod[37]; /* its UID */
} Actor;

#define ACTOR_UNKNOWN ((Actor){.uid = UID_UNKNOWN, .login_uid = UID_UNKNOWN})

/* Fills in the unit and the pod from a path such as /system.slice/tuned.service. */
void actor_set_cgroup(Actor *actor, const char *path);
/* All but the PID is unknown if the process has ended. */
Actor actor_read(const char *root, pid_t pid);
/* One of two made the change: leaves what holds for both. */
void actor_narrow(Actor *actor, const Actor *other);
/* "dcb (pid 812, uid 0, tuned.service)". NULL if nothing is known. */
char *actor_describe(const Actor *actor);

/* The person who runs this process through sudo, or who logged in to run it; or NULL. */
char *login_name(void);
