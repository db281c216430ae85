/* What health knows of one port beyond its settings: its link, and what its counters have shown. Nothing
 * here reads a device or a clock. */
#pragma once

#include "roced/config/health.h"
#include "roced/device/adapter.h"
#include "roced/device/counters.h"

/* So many losses of carrier within the window are flapping. */
#define FLAPPING_LOSSES 3
#define FLAPPING_WINDOW (10 * USEC_PER_MINUTE)

/* Something that happened between two readings, and is remembered until it has been quiet for a while. */
typedef struct Trace {
    usec_t seen_at; /* 0 if there is none */
    char *detail, *fix;
    uint64_t count, total; /* of drops or errors: then, and since it began */
} Trace;

/* Forgotten with the port's interface, whose counters may start again. */
typedef struct Life {
    uint64_t incarnation;
    bool link_seen, has_link;
    uint64_t losses;                 /* the kernel's count */
    usec_t lost_at[FLAPPING_LOSSES]; /* newest first, without roced's own */
    usec_t excused_until;            /* a loss of carrier until then is roced's doing */
    bool card_seen;                  /* the board and PCIe have been read */
    char *pcie_trouble;
    bool has_address, lacks_address; /* neither while it is not known */

    uint8_t pfc;
    bool pfc_fresh; /* a pass has read it since the counters were */
    Counters *counters;
    usec_t counted_at;
    uint8_t counted_pfc;
    bool link_bounced, interrupted; /* since then */
    CounterKinds refused;
    unsigned turn;
    Trace traces[FINDING_KINDS];
} Life;

typedef struct Vitals {
    char id[sizeof(((Port *)0)->id)];
    bool had_link;
    uint64_t rate;      /* kbit/s when it last had a link; 0 if that is not known */
    uint64_t own_flaps; /* the engine's count */
    Board board;
    Life life;
} Vitals;

typedef struct LinkReading {
    bool has_link;
    uint64_t losses;
    uint64_t rate; /* 0 if it was not read */
    uint64_t own_flaps;
    bool retraining; /* from an interruption by roced */
} LinkReading;

/* What a reading of the link has brought to light. */
typedef struct LinkNews {
    bool had_link, has_link;
    uint64_t losses;
    bool own; /* roced caused them */
    uint64_t old_rate, new_rate;
} LinkNews;

void vitals_done(Vitals *vitals);
/* incarnation is 0 while the port is gone. */
void vitals_follow_port(Vitals *vitals, uint64_t incarnation);
LinkNews vitals_follow_link(Vitals *vitals, const LinkReading *reading, usec_t now);
/* roced has made a write that may interrupt the port. */
void vitals_note_interruption(Vitals *vitals, usec_t now);
/* pfc has the priorities that are lossless now. */
void vitals_follow_counters(Vitals *vitals, const Counters *counters, uint8_t pfc, bool shares_rdma,
                            usec_t now);
void vitals_expire(Vitals *vitals, usec_t clear_after, usec_t now);
/* Forgets the traces, and that a port without a link has had one. */
void vitals_clear(Vitals *vitals);

/* Of what vitals_pack() keeps, without the counters. */
uint64_t vitals_digest(const Vitals *vitals);
NEVER_NULL json_object *vitals_pack(const Vitals *vitals, bool with_counters);
Vitals vitals_unpack(json_object *packed);
