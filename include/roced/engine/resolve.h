/* Keeping a subject's settings in step with the configuration and with its port. */
#pragma once

#include "roced/engine/engine.h"

/* Notices arrivals and losses, works out the declared values again, and marks the subject. */
void subject_resolve(Engine *engine, Subject *subject, Cause cause);
