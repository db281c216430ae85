#include "roced/engine/history.h"

#define FIRST_RETRY (2 * USEC_PER_SEC)
#define LONGEST_RETRY (10 * USEC_PER_MINUTE)
/* A pass that is due comes a little late. */
#define BLAME_SLACK USEC_PER_SEC

void backoff_note_failure(Backoff *backoff, usec_t now)
{
    backoff->retry_at = now + MIN(FIRST_RETRY << MIN(backoff->failures, 16), LONGEST_RETRY);
    backoff->failures++;
}

void history_begin_episode(History *history, Cause cause)
{
    free(history->episode.failure);
    free(history->episode.fault_logged);
    history->episode = (Episode){.cause = cause};
}

bool attempt_is_unlogged(const Attempt *attempt)
{
    return attempt->state == ATTEMPT_BEGUN || attempt->state == ATTEMPT_CUT_OFF;
}

bool history_refusal_is_unread(const History *history)
{
    return history->attempt.state == ATTEMPT_BEGUN && history->episode.backoff.failures > 0;
}

void history_end_attempt(History *history)
{
    value_done(&history->attempt.from);
    value_done(&history->attempt.to);
    history->attempt = (Attempt){0};
}

History *history_free(History *history)
{
    if (history) {
        history_begin_episode(history, CAUSE_NONE);
        history_end_attempt(history);
        free(history->name);
        value_done(&history->want);
        value_done(&history->original);
    }
    free(history);
    return NULL;
}

void histories_done(Histories *histories)
{
    VEC_FOREACH(history, histories)
        history_free(*history);
    VEC_FREE(histories);
}

History *histories_find(const Histories *histories, const char *name)
{
    VEC_FOREACH(history, histories)
        if (streq((*history)->name, name))
            return *history;
    return NULL;
}

History *histories_get(Histories *histories, const Setting *setting)
{
    History *history = histories_find(histories, setting->name);
    if (history)
        return history;

    history = NEW(History);
    *history =
        (History){.name = xstrdup(setting->name), .key = setting->key, .want = value_copy(&setting->want)};
    return *VEC_PUSH(histories, history);
}

static void push(usec_t *times, size_t count, usec_t now)
{
    memmove(times + 1, times, (count - 1) * sizeof(*times));
    times[0] = now;
}

void history_note_repair(History *history, bool interrupted, usec_t now)
{
    push(history->episode.repairs, CONTEST_REPAIRS, now);
    if (interrupted)
        push(history->episode.interruptions, CONTEST_INTERRUPTIONS, now);
}

static bool is_recent(usec_t then, usec_t now)
{
    return then > 0 && now - then < CONTEST_WINDOW;
}

bool history_is_worn_out(const History *history, bool interrupts, bool rival_runs, usec_t now)
{
    const Episode *episode = &history->episode;
    if (is_recent(episode->repairs[CONTEST_REPAIRS - 1], now))
        return true;
    if (!interrupts)
        return false;

    /* Against a known rival, the first write counts too: it was the first round of the same fight. */
    return is_recent(episode->interruptions[CONTEST_INTERRUPTIONS - 1], now) ||
           (rival_runs && is_recent(episode->first_interruption, now) &&
            is_recent(episode->interruptions[CONTEST_INTERRUPTIONS - 2], now));
}

void history_note_failure(History *history, char *cause, usec_t now)
{
    backoff_note_failure(&history->episode.backoff, now);
    string_take(&history->episode.failure, cause);
}

void history_clear_failure(History *history)
{
    Episode *episode = &history->episode;
    episode->backoff = (Backoff){0};
    episode->costly_failures = episode->losses_before_failure = 0;
    episode->blame_until = 0;
    string_set(&episode->failure, NULL);
}

void history_follow_carrier(History *history, uint32_t carrier_losses, usec_t now)
{
    Episode *episode = &history->episode;
    if (episode->blame_until == 0)
        return;

    bool lost = carrier_losses != episode->losses_before_failure;
    episode->costly_failures += lost && now <= episode->blame_until + BLAME_SLACK;
    if (lost || now >= episode->blame_until)
        episode->blame_until = 0;
}
