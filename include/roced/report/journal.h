/* The audit trail: one structured journal entry for each event. */
#pragma once

#include "roced/engine/event.h"

/* One printable line for a person, and its syslog level. */
char *event_message(const Event *event);
int event_priority(const Event *event);

/* From now on, the caller of an event is whoever runs this process. */
void journal_act_for_self(void);
void journal_event(const Event *event);
