/* The audit trail: one structured journal entry for each event. */
#pragma once

#include "roced/engine/event.h"

void journal_event(const Event *event);
