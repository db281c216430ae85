/* One pass over one subject: read, decide, write, read back; then record and announce. */
#pragma once

#include "roced/engine/engine.h"
#include "roced/settings/group.h"

/* What happened to one setting. */
typedef struct Step {
    Setting *setting;
    History *history;
    bool requested;
    bool differed; /* at the first read */
    Value before;
    bool disruptive;

    bool decided;
    Status verdict; /* STATUS_OK: write it; else the status that it keeps */
    char *why;      /* the reason for the verdict, or the cause of the error */
    bool waiting;   /* for another port, and not for long */
    bool newly_contested;

    bool written;
    int error;
    bool put_back;
    bool foreign_conflict; /* setting->conflict belongs to this pass */
} Step;

typedef struct Pass {
    Engine *engine;
    Subject *subject;
    Target target;
    VEC(Step) steps;
    usec_t now;
    Request request;
    const Hold *hold;
    bool running;
    bool observing;
} Pass;

/* All of the below, for the settings that the engine's mode has it handle. */
void pass_run(Engine *engine, Subject *subject);

void pass_init(Pass *pass, Engine *engine, Subject *subject, Portion portion);
void pass_done(Pass *pass);
#define AUTO_PASS CLEANUP(pass_done) Pass

Step *pass_find(const Pass *pass, const char *name);
/* Reads one setting, and lets a known flaw overrule what reads back. */
void pass_read(Pass *pass, Step *step);
/* Everything that touches the device. */
void pass_execute(Pass *pass);
/* Sets the final statuses, updates the histories and emits the events. */
void pass_conclude(Pass *pass);

/* Gives each difference that has no verdict yet one, and sets due on those that are to be written. */
void policy_decide(Pass *pass);
PRINTF_LIKE(3, 4) void step_withhold(Step *step, Status verdict, const char *format, ...);
/* Fails the RDMA settings on which another leg of the port's bond disagrees. */
void policy_find_conflicts(Pass *pass);
/* Marks the subjects that were waiting for this one. */
void policy_wake_waiters(const Pass *pass);

void flaw_record(Pass *pass, Step *step, Flaw flaw);
/* For a PFC mask that reads back: makes it fail, or differ once it can be mended. */
void flaw_review(Pass *pass, Step *step);
/* Repeats the PFC write once the link is back, if buffers are managed. */
void flaw_refresh_headroom(Pass *pass);
