/* Keeping a subject's settings in step with the configuration and with its port. */
#pragma once

#include "roced/engine/engine.h"

/* Notices arrivals and losses, derives the declared values again if an input has changed, and marks the
 * subject. */
void subject_resolve(Engine *engine, Subject *subject, Cause cause);
/* Whether anything has changed that its declared values were derived from. */
bool subject_inputs_changed(const Engine *engine, const Subject *subject);
/* No pass will read this key again, and a write that a kill cut short is still owed its entry. Only a worker
 * does this for a slow key. */
void subject_settle_dropped(const Engine *engine, const Subject *subject, History *history);
/* A write whose outcome is still open can no longer be read back. why ends the entry's sentence. */
void subject_abandon_attempt(const Engine *engine, const Subject *subject, History *history, const char *why);
