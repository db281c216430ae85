#include "roced/engine/history.h"

#define FIRST_RETRY (2 * USEC_PER_SEC)
#define LONGEST_RETRY (10 * USEC_PER_MINUTE)

void history_begin_episode(History *history, Cause cause)
{
    free(history->episode.failure);
    free(history->episode.fault_logged);
    history->episode = (Episode){.cause = cause};
}

void history_done(History *history)
{
    history_begin_episode(history, CAUSE_NONE);
    free(history->name);
    value_done(&history->want);
    value_done(&history->original);
}

void history_clear_failure(History *history)
{
    Episode *episode = &history->episode;
    episode->failures = episode->flapping_failures = 0;
    episode->retry_at = 0;
    episode->flaw = FLAW_NONE;
    string_set(&episode->failure, NULL);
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
    Episode *episode = &history->episode;
    episode->retry_at = now + MIN(FIRST_RETRY << MIN(episode->failures, 16), LONGEST_RETRY);
    episode->failures++;
    string_take(&episode->failure, cause);
}
