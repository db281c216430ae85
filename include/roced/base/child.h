/* Other programs, run by argument vector and with a time limit, never through a shell. */
#pragma once

#include <sys/types.h>

#include "roced/base/clock.h"
#include "roced/base/text.h"

typedef struct Child {
    pid_t pid;     /* 0 once it is reaped */
    int output_fd; /* its standard output and error; -1 at their end */
    Text output;   /* what it has printed so far, cut at 4 MiB */
    int status;    /* once reaped: its exit status, or 128 + the signal */
    bool killed;   /* it ignored the request to end */
} Child;

/* Kills the child's process group if it still runs, and waits until all of it is gone. */
void child_done(Child *child);
#define AUTO_CHILD CLEANUP(child_done) Child

/* The full path of a program in $PATH or the sbin directories, or NULL. */
char *program_find(const char *name);

/* -ENOENT if there is no such program. The child gets its own process group and dies with its parent. */
int child_start(const char *const argv[], Child *ret);
/* Collects output until the child ends. After timeout gives -ETIMEDOUT and leaves it running. */
int child_wait(Child *child, usec_t timeout);
/* Both of the above, for a program that may hold a lock in a device. If it is too slow, or its parent dies,
 * it is asked to end with SIGTERM; SIGKILL follows only for a slow one that ignores that. */
int child_run(const char *const argv[], usec_t timeout, Child *ret);
/* The same, but standard output goes to stdout_fd. */
int child_run_to(const char *const argv[], int stdout_fd, usec_t timeout, Child *ret);
