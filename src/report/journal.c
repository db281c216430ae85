#include "roced/report/journal.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <sys/uio.h>
#include <systemd/sd-journal.h>

#include "roced/base/log.h"
#include "roced/base/text.h"
#include "roced/settings/group.h"

/* systemd/roced.catalog explains each. */
static const char *const message_ids[EVENT_COUNT] = {
    [EVENT_APPLIED] = "14303284dda9431a8a148e98dc4585ed",
    [EVENT_DRIFT] = "cf3298023b034c49bcfd7c236713602d",
    [EVENT_RESOLVED] = "195164d8fec24057a5e6e3cbced3b7bb",
    [EVENT_FAILED] = "ee646c5fe0e04fc3893571a9ba520ff9",
    [EVENT_CONTESTED] = "79b56f5171fe4ae6ba4749a47805c590",
    [EVENT_CONFIG] = "a7a73a352aef45eea2fc2aacb301ede8",
    [EVENT_HOLD] = "9bcdf78440e342749216f78932805db3",
    [EVENT_GID] = "ce7f7d4798744e778aa2da09b7458e8b",
};

int event_priority(const Event *event)
{
    switch (event->kind) {
    case EVENT_FAILED:
        /* Without a key it is a port that vanished, as each does in a driver restart. */
        return event->key ? LOG_ERR : LOG_WARNING;
    case EVENT_DRIFT:
    case EVENT_CONTESTED:
        return LOG_WARNING;
    case EVENT_APPLIED:
    case EVENT_GID:
        return LOG_NOTICE;
    default:
        return event->trouble ? LOG_ERR : LOG_INFO;
    }
}

char *event_message(const Event *event)
{
    const char *key = strempty(event->key), *old = key_in_words(key, event->old_value ?: "unknown"),
               *new = key_in_words(key, event->new_value ?: "none");
    AUTO_TEXT text = {0};
    if (event->port)
        text_addf(&text, "%s: ", event->port);

    if (!event->key || event->kind >= EVENT_CONFIG) {
        text_add(&text, strempty(event->detail));
        return printable(text_string(&text));
    }

    if (event->kind == EVENT_APPLIED)
        text_addf(&text, "set %s to %s, was %s", key, new, old);
    else if (event->kind == EVENT_DRIFT)
        text_addf(&text, "%s is %s, declared %s", key, old, new);
    else if (event->kind == EVENT_RESOLVED)
        text_addf(&text, "%s is no longer drifted", key);
    else if (event->kind == EVENT_FAILED)
        text_addf(&text, "cannot set %s to %s", key, new);
    else if (event->kind == EVENT_CONTESTED)
        text_addf(&text, "%s keeps changing back to %s", key, old);

    if (event->source)
        text_addf(&text, " (%s)", event->source);
    if (!isempty(event->detail))
        text_addf(&text, ": %s", event->detail);
    return printable(text_string(&text));
}

static void add_field(Strv *fields, const char *name, const char *value)
{
    if (isempty(value))
        return;
    AUTO_FREE char *safe = printable(value);
    strv_take(fields, xasprintf("%s=%s", name, safe));
}

void journal_event(const Event *event)
{
    AUTO_FREE char *message = event_message(event);
    AUTO_STRV fields = {0};
    add_field(&fields, "MESSAGE", message);
    add_field(&fields, "MESSAGE_ID", message_ids[event->kind]);
    add_field(&fields, "ROCE_EVENT", event_name(event->kind));
    add_field(&fields, "INTERFACE", event->port);
    add_field(&fields, "ROCE_KEY", event->key);
    add_field(&fields, "ROCE_OLD", event->old_value);
    add_field(&fields, "ROCE_NEW", event->new_value);
    add_field(&fields, "ROCE_CAUSE", cause_name(event->cause));
    add_field(&fields, "ROCE_SOURCE", event->source);
    strv_take(&fields, xasprintf("PRIORITY=%d", event_priority(event)));
    if (event->has_caller)
        strv_take(&fields, xasprintf("ROCE_CALLER_UID=%u", event->caller));

    AUTO_FREE struct iovec *vector = xcalloc(fields.count, sizeof(*vector));
    for (size_t i = 0; i < fields.count; i++)
        vector[i] = (struct iovec){fields.items[i], strlen(fields.items[i])};
    (void)sd_journal_sendv(vector, (int)fields.count);
}
