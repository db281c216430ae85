/* What is remembered of one setting on one port. None of it decides whether values are equal; it only
 * decides when a difference is written, and what is logged. */
#pragma once

#include "roced/base/clock.h"
#include "roced/engine/event.h"
#include "roced/settings/setting.h"

#define CONTEST_WINDOW (10 * USEC_PER_MINUTE)
#define CONTEST_REPAIRS 5
#define CONTEST_INTERRUPTIONS 2
/* How many failed writes may cost a running port its link before only a request tries again. */
#define FLAPPING_FAILURES_MAX 2

/* A PFC mask can read back as declared and still not work, which dcbnl cannot show. */
typedef enum Flaw {
    FLAW_NONE,
    FLAW_LOSSY_BUFFER, /* the mask was set, and then no room was found for its buffer */
    FLAW_HEADROOM,     /* the buffer is lossless, but too small for the link's real speed */
} Flaw;

/* Forgotten when the port arrives anew or the declared value changes. */
typedef struct Episode {
    Cause cause; /* of the next write */
    usec_t pending_since;
    bool withheld; /* by apply --safe */

    unsigned failures;
    unsigned flapping_failures;
    uint32_t losses_before_failure; /* the port's count of carrier losses */
    usec_t retry_at;
    char *failure;
    char *fault_logged;

    Flaw flaw;
    uint32_t buffer_map_digest, buffer_size_digest; /* when the flaw arose */

    /* Newest first. */
    usec_t repairs[CONTEST_REPAIRS];
    usec_t interruptions[CONTEST_INTERRUPTIONS];
    usec_t first_interruption; /* by the write that was no repair */
    usec_t contested_until;
} Episode;

typedef struct History {
    char *name;
    const Key *key;
    Value want;
    Episode episode;
    bool drift_announced;
    bool requested; /* a request has yet to deal with it */
    bool has_original;
    Value original; /* before this boot's first write */
    uint64_t writes[CAUSE_COUNT];
} History;

void history_done(History *history);
void history_begin_episode(History *history, Cause cause);
void history_clear_failure(History *history);

void history_note_repair(History *history, bool interrupted, usec_t now);
/* Whether one more repair would be too many. */
bool history_is_worn_out(const History *history, bool interrupts, bool rival_runs, usec_t now);
/* Takes over cause. */
void history_note_failure(History *history, char *cause, usec_t now);
