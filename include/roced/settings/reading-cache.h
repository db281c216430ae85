/* The latest DCB state of each port that has been read. A GET costs mlx5 28 firmware commands, and the
 * kernel makes one for the notification of every write, whoever's it is. So that notification serves as the
 * next reading. Some changes send none, and whoever suspects one has to doubt the reading. */
#pragma once

#include "roced/base/alloc.h"
#include "roced/device/port.h"
#include "roced/kernel/dcb.h"

typedef struct Reading Reading;

/* All zeroes is one that keeps nothing. */
typedef struct ReadingCache {
    struct nl_sock *socket;
    VEC(Reading *) ports;
} ReadingCache;

/* If this fails, every read asks the device. */
void reading_cache_start(ReadingCache *readings);
void reading_cache_done(ReadingCache *readings);
/* Takes in the notifications that have come. */
void reading_cache_collect(ReadingCache *readings);

/* These take NULL for readings. */

/* False if the device has to be asked, after which reading_cache_put() is due. */
bool reading_cache_get(ReadingCache *readings, const Port *port, DcbState *ret);
void reading_cache_put(ReadingCache *readings, const Port *port, const DcbState *state);
/* Until the device has been asked, or written. */
void reading_cache_doubt(ReadingCache *readings, const Port *port);
/* Just before a write: only a notification that comes from now on counts. */
void reading_cache_await(ReadingCache *readings, const Port *port);
