/* As much of sd-event as the daemon uses. */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <systemd/sd-event.h>

#include "oracle/fact.h"
#include "system/system.h"

#define DISPATCH_TIME 20
/* A loop that dispatches so often without a wait will never wait again. */
#define SPIN_LIMIT 20000

typedef enum SourceType {
    SOURCE_IO,
    SOURCE_TIME,
    SOURCE_DEFER,
    SOURCE_SIGNAL,
} SourceType;

struct sd_event_source {
    SourceType type;
    int enabled;
    int64_t priority;
    uint64_t turn; /* when it last ran, so that equals take turns */
    int fd, signal;
    uint32_t events;
    bool owns_fd, floating, raised;
    Time at;
    union {
        sd_event_io_handler_t on_io;
        sd_event_time_handler_t on_time;
        sd_event_handler_t on_defer;
        sd_event_signal_handler_t on_signal;
    };
    void *userdata;
    sd_event_source *next;
};

struct sd_event {
    sd_event_source *sources, *running;
    uint64_t turn;
    bool exiting, waiting;
    int code;
    Time frozen_until;
};

static sd_event loop;

int sd_event_default(sd_event **e)
{
    *e = &loop;
    return 0;
}

sd_event_source *sd_event_source_unref(sd_event_source *source)
{
    if (!source)
        return NULL;
    for (sd_event_source **at = &loop.sources; *at; at = &(*at)->next)
        if (*at == source) {
            *at = source->next;
            break;
        }
    if (loop.running == source)
        loop.running = NULL;
    if (source->owns_fd && fake_descriptor(source->fd))
        fake_close(fake_descriptor(source->fd));
    free(source);
    return NULL;
}

sd_event_source *sd_event_source_disable_unref(sd_event_source *source)
{
    return sd_event_source_unref(source);
}

sd_event *sd_event_unref(IGNORED sd_event *event)
{
    for (sd_event_source *source = loop.sources, *next = NULL; source; source = next) {
        next = source->next;
        if (source->floating)
            sd_event_source_unref(source);
    }
    loop = (sd_event){0};
    return NULL;
}

static int add(sd_event_source **ret, sd_event_source model)
{
    sd_event_source *source = sim_need(malloc(sizeof(*source)));
    *source = model;
    source->enabled =
        model.type == SOURCE_TIME || model.type == SOURCE_DEFER ? SD_EVENT_ONESHOT : SD_EVENT_ON;
    source->floating = !ret;
    source->next = loop.sources;
    loop.sources = source;
    if (ret)
        *ret = source;
    return 0;
}

static Time from_monotonic(uint64_t time)
{
    return time == UINT64_MAX ? NEVER : time < UPTIME_AT_BOOT ? 0 : time - UPTIME_AT_BOOT + sim_booted_at;
}

int sd_event_add_io(IGNORED sd_event *e, sd_event_source **s, int fd, uint32_t events,
                    sd_event_io_handler_t callback, void *userdata)
{
    return add(
        s, (sd_event_source){SOURCE_IO, .fd = fd, .events = events, .on_io = callback, .userdata = userdata});
}

int sd_event_add_time(IGNORED sd_event *e, sd_event_source **s, IGNORED clockid_t clock, uint64_t usec,
                      IGNORED uint64_t accuracy, sd_event_time_handler_t callback, void *userdata)
{
    return add(s, (sd_event_source){SOURCE_TIME, .at = from_monotonic(usec), .on_time = callback,
                                    .userdata = userdata});
}

int sd_event_add_defer(IGNORED sd_event *e, sd_event_source **s, sd_event_handler_t callback, void *userdata)
{
    return add(s, (sd_event_source){SOURCE_DEFER, .on_defer = callback, .userdata = userdata});
}

int sd_event_add_signal(IGNORED sd_event *e, sd_event_source **s, int sig, sd_event_signal_handler_t callback,
                        void *userdata)
{
    return add(s,
               (sd_event_source){SOURCE_SIGNAL, .signal = sig, .on_signal = callback, .userdata = userdata});
}

int sd_event_source_set_time(sd_event_source *s, uint64_t usec)
{
    s->at = from_monotonic(usec);
    return 0;
}

int sd_event_source_set_priority(sd_event_source *s, int64_t priority)
{
    s->priority = priority;
    return 0;
}

int sd_event_source_set_enabled(sd_event_source *s, int enabled)
{
    if (s)
        s->enabled = enabled;
    return 0;
}

int sd_event_source_set_io_fd_own(sd_event_source *s, int own)
{
    s->owns_fd = own;
    return 0;
}

int sd_event_source_get_io_fd(sd_event_source *s)
{
    return s->fd;
}

int sd_event_set_watchdog(IGNORED sd_event *e, IGNORED int b)
{
    return 0;
}

int sd_event_exit(sd_event *e, int code)
{
    e->exiting = true;
    e->code = code;
    return 0;
}

static bool is_pending(const sd_event_source *source)
{
    switch (source->type) {
    case SOURCE_IO:
        return fake_is_readable(fake_descriptor(source->fd));
    case SOURCE_TIME:
        return source->at <= sim_now;
    case SOURCE_SIGNAL:
        return source->raised;
    default:
        return true;
    }
}

static sd_event_source *choose(Time *ret_deadline)
{
    sd_event_source *best = NULL;
    *ret_deadline = NEVER;
    for (sd_event_source *source = loop.sources; source; source = source->next) {
        if (source->enabled == SD_EVENT_OFF)
            continue;
        if (source->type == SOURCE_TIME && source->at < *ret_deadline)
            *ret_deadline = source->at;
        if (is_pending(source) && (!best || source->priority < best->priority ||
                                   (source->priority == best->priority && source->turn < best->turn)))
            best = source;
    }
    return best;
}

static int call(sd_event_source *source)
{
    switch (source->type) {
    case SOURCE_IO:
        return source->on_io(source, source->fd, source->events, source->userdata);
    case SOURCE_TIME:
        return source->on_time(source, source->at - sim_booted_at + UPTIME_AT_BOOT, source->userdata);
    case SOURCE_SIGNAL:
        source->raised = false;
        if (!source->on_signal)
            return sd_event_exit(&loop, 0);
        oracle_observe(&(Fact){FACT_CALL, .call = &(Call){"Reload", EVERY_PORT}});
        return source->on_signal(source, &(struct signalfd_siginfo){.ssi_signo = source->signal},
                                 source->userdata);
    default:
        return source->on_defer(source, source->userdata);
    }
}

static void dispatch(sd_event_source *source)
{
    sim_tally.dispatches++;
    source->turn = ++loop.turn;
    if (source->enabled == SD_EVENT_ONESHOT)
        source->enabled = SD_EVENT_OFF;

    oracle_observe(&(Fact){FACT_DISPATCH});
    loop.running = source;
    if (call(source) < 0 && loop.running)
        loop.running->enabled = SD_EVENT_OFF;
    task_spend(DISPATCH_TIME);
}

int sd_event_loop(sd_event *e)
{
    for (unsigned spins = 0; !e->exiting && !task_is_dead();) {
        Time deadline = NEVER;
        sd_event_source *source = choose(&deadline);
        if (sim_now < e->frozen_until) {
            task_spend(e->frozen_until - sim_now);
        } else if (source) {
            if (++spins == SPIN_LIMIT)
                sim_fail("progress", "the daemon spins");
            dispatch(source);
        } else {
            spins = 0;
            oracle_observe(&(Fact){FACT_IDLE});
            e->waiting = true;
            task_wait(deadline);
            e->waiting = false;
        }
    }
    return e->code;
}

bool fake_daemon_is_idle(void)
{
    Time deadline = NEVER;
    return loop.waiting && sim_now >= loop.frozen_until && !choose(&deadline);
}

void fake_freeze(Time duration)
{
    if (!loop.sources)
        return;
    loop.frozen_until = later(loop.frozen_until, sim_now + duration);
    oracle_observe(&(Fact){FACT_FREEZE, .until = loop.frozen_until});
}

void fake_signal(int signal)
{
    for (sd_event_source *source = loop.sources; source; source = source->next)
        source->raised |= source->type == SOURCE_SIGNAL && source->signal == signal;
    task_wake(&fake_daemon);
}
