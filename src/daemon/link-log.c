#include "roced/daemon/link-log.h"

#include <inttypes.h>

#include "roced/daemon/outbox.h"

#define ENTRIES_APART 10
#define STEADY_AFTER (15 * USEC_PER_MINUTE)
/* A summary follows a lull, which has to be twice as long each time; or else this much of unrest. */
#define FIRST_LULL (10 * USEC_PER_SEC)
#define SUMMARY_EVERY (30 * USEC_PER_MINUTE)

static void announce_carrier(Manager *manager, const Subject *subject, const LinkNews *news, const char *what)
{
    AUTO_FREE char *rate = news->has_link && news->new_rate > 0 ? rate_format(news->new_rate) : NULL;
    AUTO_FREE char *detail = xasprintf("%s%s%s%s", what, rate ? " at " : "", strempty(rate),
                                       news->own && news->losses > 0 ? ", after a write by roced" : "");
    outbox_add(manager, &(Event){.kind = EVENT_LINK,
                                 .port = subject_name(subject),
                                 .key = "carrier",
                                 .old_value = news->had_link ? "up" : "down",
                                 .new_value = news->has_link ? "up" : "down",
                                 .detail = detail});
}

static bool rate_changed(const LinkNews *news)
{
    return news->old_rate > 0 && news->new_rate != news->old_rate;
}

static void announce_rate(Manager *manager, const Subject *subject, const LinkNews *news)
{
    if (!rate_changed(news))
        return;
    AUTO_FREE char *old = rate_format(news->old_rate), *new = rate_format(news->new_rate);
    AUTO_FREE char *detail =
        xasprintf("the rate %s from %s to %s", news->new_rate < news->old_rate ? "fell" : "rose", old, new);
    outbox_add(manager, &(Event){.kind = EVENT_LINK,
                                 .port = subject_name(subject),
                                 .key = "rate",
                                 .old_value = old,
                                 .new_value = new,
                                 .detail = detail});
}

bool link_log_covers(const LinkLog *log, const Event *event)
{
    return log->entries >= ENTRIES_APART && (event->kind == EVENT_DRIFT || event->kind == EVENT_RESOLVED) &&
           (streq_ptr(event->key, "expect.rate") || streq_ptr(event->key, "expect.state"));
}

void link_log_tend(Manager *manager, Subject *subject, bool force)
{
    LinkLog *log = &tracking_of(subject)->link_log;
    usec_t now = now_monotonic(), lull = MIN(FIRST_LULL << MIN(log->summaries, 10U), STEADY_AFTER);

    if (log->held_since > 0 &&
        (force || now >= log->changed_at + lull || now >= log->held_since + SUMMARY_EVERY)) {
        AUTO_FREE char *span =
            duration_format(((log->changed_at - log->held_since) / USEC_PER_SEC + 1) * USEC_PER_SEC);
        AUTO_FREE char *what =
            xasprintf("the link went down %" PRIu64 " more time%s within %s, and is %s", log->held_losses,
                      log->held_losses == 1 ? "" : "s", span, log->held.has_link ? "up" : "down");
        announce_carrier(manager, subject, &log->held, what);
        announce_rate(manager, subject, &log->held);
        log->summaries++;
        log->held_since = log->held_losses = 0;
    }
    if (now >= log->changed_at + STEADY_AFTER)
        log->entries = log->summaries = 0;
}

void link_log_add(Manager *manager, Subject *subject, const LinkNews *news)
{
    LinkLog *log = &tracking_of(subject)->link_log;
    bool bounced = news->losses > 0 || news->has_link != news->had_link;
    if (!bounced && !rate_changed(news))
        return;

    link_log_tend(manager, subject, false);
    log->changed_at = now_monotonic();
    if (log->entries >= ENTRIES_APART) {
        if (log->held_since == 0) {
            log->held_since = log->changed_at;
            log->held = (LinkNews){.had_link = news->had_link, .old_rate = news->old_rate};
        }
        log->held_losses += news->losses;
        log->held.has_link = news->has_link;
        log->held.new_rate = news->new_rate;
        return;
    }

    log->entries++;
    if (bounced)
        announce_carrier(manager, subject, news,
                         !news->has_link
                             ? news->had_link ? "the link is down" : "the link came up and went down again"
                         : news->had_link ? "the link went down and came back"
                                          : "the link is up");
    announce_rate(manager, subject, news);
}
