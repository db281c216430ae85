/* What the checks share. Each check sees every fact, and keeps what else it needs to itself. */
#pragma once

#include "oracle/fact.h"
#include "oracle/model.h"

/* For what the daemon puts off to a later turn of its loop. */
#define SLACK (1500 * MILLISECOND)
#define LONGEST_BACK_OFF (11 * MINUTE)
#define REQUEST_LIFE (5 * MINUTE)
#define RETRAINING (10 * SECOND)
#define CANDIDATES 12

typedef struct Known {
    /* What may be declared for the port: more than one while the daemon may go by names that it remembers. */
    Intent intents[CANDIDATES];
    unsigned intent_count;
    bool in_doubt; /* the daemon may rightly hold none of them to be settled */

    Keys differing, unreachable; /* of those that the first intent declares */
    Time changed_at;             /* by anything but the product */
    Time replaced_at;            /* a device of its card came or went */
    Time unseen_until;           /* a change that sent no event may be unseen until then */
    bool slow_unseen;
    Time written_at, carrier_at;
} Known;

typedef struct Watch {
    bool running, busy;
    bool killed;  /* and not yet idle since */
    bool amnesia; /* this start may lack what the daemon before it knew */
    Time started_at, attentive_at, dispatch_at, idle_at, loaded_at;
    uint64_t dispatch;
} Watch;

extern Known oracle_known[NICS];
extern Watch oracle_watch;

#define KNOWN(nic) (&oracle_known[(nic)->index])
#define FOR_INTENTS(intent, nic)                     \
    for (const Intent *intent = KNOWN(nic)->intents; \
         intent < KNOWN(nic)->intents + KNOWN(nic)->intent_count; intent++)
/* The ports whose traffic a change to this one can touch: itself, its PF or VF, and its bond. */
#define FOR_FAMILY(member, nic)                                        \
    for (const Nic *member = oracle_next_of_family(nic, NULL); member; \
         member = oracle_next_of_family(nic, member))

/* oracle.c */

bool oracle_are_family(const Nic *a, const Nic *b);
const Nic *oracle_next_of_family(const Nic *nic, const Nic *last);
/* NULL unless it is beyond doubt what is declared for the port. */
const Intent *oracle_intent(const Nic *nic);
/* Whether the daemon has had this long to act on the last change to the port. */
bool oracle_has_seen(const Nic *nic, Time slack);
bool oracle_udev_is_busy(void);
/* Whether a repeat of the PFC write may wait for a licence. The oracle cannot see it owed. */
bool oracle_may_owe_headroom(const Nic *nic);
/* Whether the fact is a moment at which the daemon has done all that it means to do for now. */
bool oracle_is_rest(const Fact *fact);
/* Whether something else than the product has changed the port's values. */
bool oracle_is_upset(const Fact *fact);
/* The keys that a write may be for. One that repeats the PFC mask renews mlx5's headroom, or bnxt's lossless
 * classes. */
Keys oracle_keys_served(const Fact *write);
/* Those that a write is for, or that a failed read hides. */
Keys oracle_keys_touched(const Fact *fact);
bool oracle_is_failure(const Fact *fact);

/* matching.c */

/* Returns whether the intents are to be worked out again. */
bool matching_follow(const Fact *fact);
void matching_resolve(const Nic *nic, bool reloaded);

/* licence.c */

typedef struct Appeal {
    Time at; /* 0 if there is none */
    bool safe;
    bool in_doubt; /* the daemon may not have it */
    bool intact;   /* nothing has happened since that could excuse the daemon */
    bool outdated; /* a change that begins now is for a later configuration */
    Keys keys, served;
    Time unsafe_at; /* the last one without --safe */
} Appeal;

void check_licence(const Fact *fact);
const Appeal *licence_request(const Nic *nic);
bool licence_is_surely_held(const Nic *nic);
bool licence_may_be_held(const Nic *nic);
bool licence_is_surely_requested(const Nic *nic);
bool licence_surely_allows_put_back(const Nic *nic);

/* undo.c */

void undo_follow(const Fact *fact);
/* The keys whose earlier values the product has replaced in a change that may still be open. */
Keys undo_keys(const Nic *nic);
bool undo_began_idle(const Nic *nic);
bool undo_is_put_back(const Fact *write);

/* protection.c */

void check_protection(const Fact *fact);
/* The ToS in force, or -1. */
int protection_tos(const Nic *nic);
bool protection_holds(const Nic *nic);
bool protection_holds_on(const Nic *nic, const Nic *wire);
bool protection_buffers_fit(const Nic *nic, const Intent *intent);
bool protection_is_harmed(const Nic *nic);
bool protection_change_is_open(const Nic *nic);

/* interruption.c */

void check_interruption(const Fact *fact);
Keys interruption_maybe_withheld(const Nic *nic);

/* publication.c */

void check_publication(const Fact *fact);
/* What the env file says, or -1. */
int publication_tos(const Nic *nic);
/* Whether this daemon may have started without that ToS, and has published none since. */
bool publication_may_be_forgotten(const Nic *nic);
bool publication_is_stale(void);

void check_audit(const Fact *fact);
void check_noise(const Fact *fact);
void check_progress(const Fact *fact);
void check_green(const Fact *fact);
