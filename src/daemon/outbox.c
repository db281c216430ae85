#include "roced/daemon/outbox.h"

#include "roced/base/log.h"
#include "roced/daemon/bus-calls.h"
#include "roced/daemon/bus-manager.h"
#include "roced/report/journal.h"

/* A kill meanwhile loses no write: the next daemon finds it begun in the saved state, and logs it. */
#define LONGEST_WAIT (200 * USEC_PER_MSEC)

#define STRINGS_OF(event)                                                                          \
    {                                                                                              \
        &(event)->port, &(event)->key, &(event)->old_value, &(event)->new_value, &(event)->source, \
            &(event)->detail, &(event)->login, &(event)->finding                                   \
    }

/* The engine knows neither who wrote before it, nor the person behind a caller. */
static void name_people(Manager *manager, Event *event)
{
    bool by_rival = event->kind == EVENT_CHANGED || event->kind == EVENT_CONTESTED ||
                    (event->kind == EVENT_DRIFT && event->cause == CAUSE_DRIFT);
    Subject *subject =
        event->key && (by_rival || event->has_caller) ? manager_find_subject(manager, event->port) : NULL;

    const Actor *writer = subject && by_rival ? witness_writer_of(subject, event->key) : NULL;
    if (writer)
        event->by = memcpy(NEW(Actor), writer, sizeof(Actor));
    /* An event without a key is part of the call itself. Writes come later. */
    if (event->has_caller)
        event->login = !event->key ? manager->access.login : subject ? tracking_of(subject)->login : NULL;
}

void outbox_add(Manager *manager, const Event *event)
{
    calls_note_event(manager, event);
    manager->summary_due = true;
    if (manager->outbox.count == 0)
        manager->outbox_since = now_monotonic();

    Event *copy = VEC_PUSH(&manager->outbox, *event);
    name_people(manager, copy);
    const char **strings[] = STRINGS_OF(copy);
    for (size_t i = 0; i < ELEMENTSOF(strings); i++)
        if (*strings[i])
            *strings[i] = xstrdup(*strings[i]);
}

static void deliver(Manager *manager, const Event *event)
{
    journal_event(event);
    if (!log_goes_to_journal()) {
        AUTO_FREE char *message = event_message(event);
        log_message(event_priority(event), 0, "%s", message);
    }
    bus_manager_announce(manager, event);
}

void outbox_flush(Manager *manager)
{
    VEC_FOREACH(event, &manager->outbox) {
        deliver(manager, event);
        const char **strings[] = STRINGS_OF(event);
        for (size_t i = 0; i < ELEMENTSOF(strings); i++)
            free((char *)*strings[i]);
        free((Actor *)event->by);
    }
    VEC_FREE(&manager->outbox);
}

void outbox_flush_for(Manager *manager, const char *port)
{
    VEC_FOREACH(event, &manager->outbox)
        if (streq_ptr(event->port, port)) {
            outbox_flush(manager);
            return;
        }
}

void outbox_tend(Manager *manager, bool ports_waiting)
{
    if (!ports_waiting || now_monotonic() >= manager->outbox_since + LONGEST_WAIT)
        outbox_flush(manager);
}
