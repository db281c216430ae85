#include "roced/report/journal.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <sys/uio.h>
#include <systemd/sd-journal.h>

#include "roced/base/log.h"
#include "roced/base/text.h"
#include "roced/host/actor.h"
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
    [EVENT_HEALTH] = "be83f559b0194e07b4deb1a3c48c395b",
    [EVENT_LINK] = "9af406f4956748519c47b5780b70f6c4",
    [EVENT_CHANGED] = "af6ffed54b68498f82367f221a239d73",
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
    case EVENT_LINK:
    case EVENT_CHANGED:
        return LOG_NOTICE;
    case EVENT_HEALTH:
        /* At each boot, a rule has too few ports and links for a while. */
        return event->port && streq_ptr(event->new_value, "fail") ? LOG_WARNING : LOG_NOTICE;
    default:
        return event->trouble ? LOG_ERR : LOG_INFO;
    }
}

static void add_setting_message(Text *text, const Event *event)
{
    const char *key = event->key, *old = key_in_words(key, event->old_value ?: "unknown"),
               *new = key_in_words(key, event->new_value ?: "none");
    if (event->kind == EVENT_APPLIED)
        text_addf(text, "set %s to %s, was %s", key, new, old);
    else if (event->kind == EVENT_DRIFT)
        text_addf(text, "%s is %s, declared %s", key, old, new);
    else if (event->kind == EVENT_RESOLVED)
        text_addf(text, "%s is no longer drifted", key);
    else if (event->kind == EVENT_FAILED)
        text_addf(text, "cannot set %s to %s", key, new);
    else if (event->kind == EVENT_CONTESTED)
        text_addf(text, "%s keeps changing back to %s", key, old);

    if (event->source)
        text_addf(text, " (%s)", event->source);
    if (!isempty(event->detail))
        text_addf(text, ": %s", event->detail);
}

char *event_message(const Event *event)
{
    AUTO_TEXT text = {0};
    if (event->port)
        text_addf(&text, "%s: ", event->port);
    if (!event->key || event->kind >= EVENT_CONFIG)
        text_add(&text, strempty(event->detail));
    else
        add_setting_message(&text, event);

    AUTO_FREE char *by = event->by ? actor_describe(event->by) : NULL;
    if (by)
        text_addf(&text, "; written by %s", by);
    return printable(text_string(&text));
}

static void add_field(Strv *fields, const char *name, const char *value)
{
    if (isempty(value))
        return;
    AUTO_FREE char *safe = printable(value);
    strv_take(fields, xasprintf("%s=%s", name, safe));
}

static void add_actor(Strv *fields, const Actor *by)
{
    if (by->pid > 0)
        strv_take(fields, xasprintf("ROCE_BY_PID=%d", by->pid));
    if (by->uid != UID_UNKNOWN)
        strv_take(fields, xasprintf("ROCE_BY_UID=%u", by->uid));
    if (by->login_uid != UID_UNKNOWN)
        strv_take(fields, xasprintf("ROCE_BY_LOGIN_UID=%u", by->login_uid));
    add_field(fields, "ROCE_BY_COMM", by->comm);
    add_field(fields, "ROCE_BY_UNIT", by->unit);
    add_field(fields, "ROCE_BY_POD", by->pod);
}

static bool caller_is_self;

void journal_act_for_self(void)
{
    caller_is_self = true;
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
    add_field(&fields, "ROCE_FINDING", event->finding);
    if (event->by)
        add_actor(&fields, event->by);
    if (event->has_caller) {
        AUTO_FREE char *own_login = caller_is_self ? login_name() : NULL;
        strv_take(&fields, xasprintf("ROCE_CALLER_UID=%u", event->caller));
        add_field(&fields, "ROCE_CALLER_LOGIN", event->login ?: own_login);
    }

    AUTO_FREE struct iovec *vector = xcalloc(fields.count, sizeof(*vector));
    for (size_t i = 0; i < fields.count; i++)
        vector[i] = (struct iovec){fields.items[i], strlen(fields.items[i])};
    (void)sd_journal_sendv(vector, (int)fields.count);
}
