/* Method calls whose answer waits for the passes that they caused. */
#pragma once

#include "roced/daemon/manager.h"

typedef enum CallAnswer {
    ANSWER_EMPTY,       /* after one pass */
    ANSWER_AFTER_PASS,  /* a description, with the changes */
    ANSWER_WHEN_SERVED, /* the same, after workers and bond legs too */
} CallAnswer;

void calls_defer(Manager *manager, sd_bus_message *message, Strv *names, CallAnswer answer);
void calls_note_event(Manager *manager, const Event *event);
/* Answers those that are done. Returns the next deadline. */
usec_t calls_answer(Manager *manager);
void calls_done(Manager *manager);
/* Takes over answer. */
int calls_reply_json(sd_bus_message *message, json_object *answer);
int calls_reply_description(Manager *manager, sd_bus_message *message, const Strv *names,
                            json_object *changes);
