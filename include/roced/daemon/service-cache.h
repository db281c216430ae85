/* The daemon's reader of units, which never waits for systemd. A read gets the last answer and asks again,
 * and an answer that differs calls for another pass. */
#pragma once

#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include "roced/base/alloc.h"

typedef struct CachedService CachedService;

typedef struct ServiceCache {
    sd_event *event;
    /* Called when the last open question has been answered. */
    void (*on_answers)(bool changed, void *userdata);
    void *userdata;

    VEC(CachedService *) services;
    sd_bus *bus; /* only while a question is open */
    bool changed;
} ServiceCache;

/* Makes it the reader of service_read(). The first three fields must be set. */
void service_cache_start(ServiceCache *cache);
void service_cache_done(ServiceCache *cache);

bool service_cache_is_asking(const ServiceCache *cache);
/* Forgets the units that nobody has read since the last call, whose answers would grow old. */
void service_cache_prune(ServiceCache *cache);
