/* SPDX-License-Identifier: GPL-2.0 */
/* Every access to a port's settings passes through its meter, to be counted, delayed or failed. */
#pragma once

#include <linux/atomic.h>
#include <linux/types.h>

enum lab_kind {
    KIND_DCBX,
    KIND_APP,
    KIND_ETS,
    KIND_MAXRATE,
    KIND_PFC,
    KIND_BUFFER,
    KIND_PAUSE,
    KIND_STALL,
    KIND_PRIV_FLAGS,
    KIND_MTU,
    KIND_ECN,
    KIND_TCLASS,
    KIND_STATS,
    KIND_PCI,
    KIND_IRQ,
    KIND_OTHER, /* a firmware command that touches no setting: it is only delayed */
    KINDS
};

enum lab_event {
    EVENT_FLAPS,
    EVENT_OUTAGES,
    EVENT_OVERLAPS,
    EVENT_REQUEUES,
    EVENT_COMMANDS,
    EVENTS
};

struct lab_fault {
    int refuse; /* an errno */
    int times;  /* how many more writes fail; negative for all */
    int skip;   /* how many pass before that */
    bool ignore, unreadable;
    unsigned int delay_us;
};

struct lab_meter {
    struct {
        atomic_long_t reads[KINDS], writes[KINDS], events[EVENTS];
        u64 last_write_us[KINDS];
    } count;
    struct lab_fault faults[KINDS];
};

extern const char *const lab_kind_names[KINDS];

void lab_meter_wait(const struct lab_meter *meter, enum lab_kind kind);
int lab_meter_read(struct lab_meter *meter, enum lab_kind kind);
/* Returns whether the write goes ahead. If not, *result is 0 or the negative errno that it ends with. */
bool lab_meter_write(struct lab_meter *meter, enum lab_kind kind, int *result);
void lab_meter_count_write(struct lab_meter *meter, enum lab_kind kind);

static inline void lab_meter_event(struct lab_meter *meter, enum lab_event event)
{
    atomic_long_inc(&meter->count.events[event]);
}

/* Folds this meter's figure into *value: a sum of counts, or the latest of times. */
int lab_meter_get(const struct lab_meter *meter, const char *key, u64 *value);
/* KIND WHAT [NUMBER [SKIP]] */
int lab_meter_set_fault(struct lab_meter *meter, int argc, char **argv);
