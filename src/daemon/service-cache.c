#include "roced/daemon/service-cache.h"

#include "roced/base/log.h"
#include "roced/host/systemd.h"

struct CachedService {
    ServiceCache *cache;
    char *unit;
    int result;
    Service state;
    sd_bus_slot *question; /* NULL if none is open */
    bool read;
};

bool service_cache_is_asking(const ServiceCache *cache)
{
    VEC_FOREACH(service, &cache->services)
        if ((*service)->question)
            return true;
    return false;
}

/* systemd sends all of its signals to a direct connection, which would wake an idle daemon. */
static void disconnect_if_idle(ServiceCache *cache)
{
    if (!service_cache_is_asking(cache))
        systemd_disconnect(&cache->bus);
}

static bool states_equal(const Service *a, const Service *b)
{
    return a->installed == b->installed && a->enabled == b->enabled && a->active == b->active &&
           a->main_pid == b->main_pid && streq(a->cgroup, b->cgroup) && a->memlock == b->memlock;
}

static int on_reply(sd_bus_message *reply, void *userdata, UNUSED sd_bus_error *error)
{
    CachedService *service = userdata;
    ServiceCache *cache = service->cache;
    Service state = {0};
    int r = systemd_reply_parse(reply, &state);
    log_debug("asked systemd about %s: %s", service->unit[0] ? service->unit : "its defaults",
              log_outcome(r));

    cache->changed |= r != service->result || !states_equal(&state, &service->state);
    service->result = r;
    service->state = state;
    service->question = sd_bus_slot_unref(service->question);

    disconnect_if_idle(cache);
    if (!cache->bus)
        cache->on_answers(TAKE(cache->changed), cache->userdata);
    return 0;
}

static int ask(ServiceCache *cache, CachedService *service)
{
    int r = 0;
    if (!cache->bus) {
        r = systemd_connect(&cache->bus);
        if (r >= 0)
            r = sd_bus_attach_event(cache->bus, cache->event, SD_EVENT_PRIORITY_NORMAL);
    }

    CLEANUP(sd_bus_message_unrefp) sd_bus_message *query = NULL;
    if (r >= 0)
        r = systemd_query_new(cache->bus, service->unit, &query);
    return r < 0
               ? r
               : sd_bus_call_async(cache->bus, &service->question, query, on_reply, service, SYSTEMD_TIMEOUT);
}

static CachedService *find_or_add(ServiceCache *cache, const char *unit)
{
    VEC_FOREACH(service, &cache->services)
        if (streq((*service)->unit, unit))
            return *service;

    CachedService *service = NEW(CachedService);
    *service = (CachedService){.cache = cache, .unit = xstrdup(unit), .result = -EINPROGRESS};
    VEC_PUSH(&cache->services, service);
    return service;
}

static int read_cached(const char *unit, Service *ret, void *userdata)
{
    ServiceCache *cache = userdata;
    CachedService *service = find_or_add(cache, unit);
    service->read = true;

    int r = service->question ? 0 : ask(cache, service);
    if (r < 0) {
        service->result = r;
        disconnect_if_idle(cache);
    }
    *ret = service->state;
    return service->result;
}

void service_cache_start(ServiceCache *cache)
{
    service_set_reader(read_cached, cache);
}

static void cached_service_free(CachedService *service)
{
    sd_bus_slot_unref(service->question);
    free(service->unit);
    free(service);
}

void service_cache_prune(ServiceCache *cache)
{
    for (size_t i = cache->services.count; i-- > 0;) {
        CachedService *service = cache->services.items[i];
        if (!TAKE(service->read) && !service->question) {
            cached_service_free(service);
            VEC_REMOVE(&cache->services, i);
        }
    }
}

void service_cache_done(ServiceCache *cache)
{
    service_set_reader(NULL, NULL);
    VEC_FOREACH(service, &cache->services)
        cached_service_free(*service);
    VEC_FREE(&cache->services);
    systemd_disconnect(&cache->bus);
}
