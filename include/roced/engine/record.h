/* The only part of a pass that edits histories and emits events. */
#pragma once

#include "roced/engine/execute.h"

/* After the first read: settles what earlier writes had left open. */
void record_readings(Pass *pass);
/* Saves what is about to be written, and how to undo it. */
void record_intent(Pass *pass, const Plan *plan);
void record_outcomes(Pass *pass, const Plan *plan, const Outcomes *outcomes);
/* At the end, with a plan that writes nothing: the statuses, and when to look again. */
void record_verdicts(Pass *pass, const Plan *plan);

/* For these alone. */

/* An event about the step's setting, with its cause and its caller. Either value may be NULL. */
void record_event(const Pass *pass, const Step *step, EventKind kind, const Value *old, const Value *new,
                  const char *detail);
/* Once for each drift. */
void record_drift(const Pass *pass, const Step *step, const Value *have, const char *detail);
/* "the pfc change on ens1, which failed", as seen from the step. */
NEVER_NULL char *record_describe_blocker(const Step *step, const Step *blocker);
