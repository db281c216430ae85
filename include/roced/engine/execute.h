/* Making the writes of a plan, and reading back. */
#pragma once

#include "roced/engine/plan.h"

typedef enum Result {
    RESULT_NOT_TRIED,
    RESULT_APPLIED,    /* it reads back */
    RESULT_UNVERIFIED, /* it was accepted, and cannot be read */
    RESULT_FAILED,     /* it was refused, or did not stick */
    RESULT_LOST,       /* the device went away, or changed its name, instead of taking it */
} Result;

/* What came of one step. */
typedef struct Outcome {
    bool planned; /* the plan had it written, now or next */
    Result result;
    int error;
    char *explanation; /* the group's, of the error */

    bool watched; /* a write may have changed it, and the rest is filled in */
    Value before;
    bool changed;
    bool moved;      /* a value on the way to the planned one was accepted */
    bool interrupts; /* a running port */
    Remedy remedy;
    char *note;
} Outcome;

typedef struct Outcomes {
    Outcome *items; /* one for each step */
    size_t count;
} Outcomes;

Outcomes execute(const Pass *pass, const Plan *plan);
void outcomes_done(Outcomes *outcomes);
#define AUTO_OUTCOMES CLEANUP(outcomes_done) Outcomes
