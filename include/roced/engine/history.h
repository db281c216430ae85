/* What is remembered of one setting on one port. It decides when a difference is written, and what is
 * logged. */
#pragma once

#include "roced/base/clock.h"
#include "roced/engine/event.h"
#include "roced/settings/setting.h"

#define CONTEST_WINDOW (10 * USEC_PER_MINUTE)
#define CONTEST_REPAIRS 5
#define CONTEST_INTERRUPTIONS 2
/* How often a failing write may interrupt a running port before only a request tries again. */
#define COSTLY_FAILURES_MAX 2

/* The back-off of something that keeps failing. */
typedef struct Backoff {
    unsigned failures;
    usec_t retry_at;
} Backoff;

/* Waits 2 seconds, then twice as long each time, up to 10 minutes. */
void backoff_note_failure(Backoff *backoff, usec_t now);

/* Forgotten when the port arrives anew or the declared value changes. */
typedef struct Episode {
    Cause cause; /* of the next write */
    usec_t pending_since;

    /* Both last until the setting is next found in sync. */
    bool withheld; /* apply --safe has forbidden an interruption */
    bool excused;  /* the difference is no rival's doing */

    Backoff put_backs; /* so that no write and its put-back can take turns without pause */
    Backoff backoff;
    char *failure;
    char *fault_logged;
    unsigned costly_failures;
    /* A loss of carrier until then is the doing of the write that failed. */
    usec_t blame_until;
    uint32_t losses_before_failure;

    /* Newest first. */
    usec_t repairs[CONTEST_REPAIRS];
    usec_t interruptions[CONTEST_INTERRUPTIONS];
    usec_t first_interruption; /* by the write that was no repair */
    usec_t contested_until;
} Episode;

typedef enum AttemptState {
    ATTEMPT_NONE,
    ATTEMPT_BEGUN,      /* saved before the write, so that a kill cannot keep it out of the journal */
    ATTEMPT_UNVERIFIED, /* accepted and logged, and not readable since */
    ATTEMPT_CUT_OFF, /* by a rename, after which it can be read, or by a removal, which is logged as such */
} AttemptState;

/* The last write, for as long as it is not known what came of it. */
typedef struct Attempt {
    AttemptState state;
    Cause cause;
    Value from, to;
} Attempt;

/* Whether the write may have changed something that is not in the journal. */
bool attempt_is_unlogged(const Attempt *attempt);

typedef struct History {
    char *name;
    const Key *key;
    Value want;
    Episode episode;
    Attempt attempt;
    Memo memo;
    bool drift_announced;
    bool has_original;
    Value original; /* before this boot's first write */
    uint64_t writes[CAUSE_COUNT];
} History;

typedef VEC(History *) Histories;

History *history_free(History *history);
void histories_done(Histories *histories);
/* NULL if there is none. */
History *histories_find(const Histories *histories, const char *name);
/* Makes it if there is none. */
NEVER_NULL History *histories_get(Histories *histories, const Setting *setting);

void history_begin_episode(History *history, Cause cause);
/* Whether the last write was refused, and the key could not be read since. */
bool history_refusal_is_unread(const History *history);
void history_end_attempt(History *history);

void history_note_repair(History *history, bool interrupted, usec_t now);
/* Whether one more repair would be too many. */
bool history_is_worn_out(const History *history, bool interrupts, bool rival_runs, usec_t now);

/* Takes over cause. */
void history_note_failure(History *history, char *cause, usec_t now);
void history_clear_failure(History *history);
/* Counts a failure as costly if the link went down just after it. */
void history_follow_carrier(History *history, uint32_t carrier_losses, usec_t now);
