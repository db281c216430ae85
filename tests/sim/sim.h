/* What every part of the simulator uses: the clock, tasks, the trace and the verdict. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1U << (n))
#define IGNORED __attribute__((unused))
#define FORMAT(index) __attribute__((format(printf, index, (index) + 1)))
#define SET_TEXT(array, ...) (void)snprintf(array, sizeof(array), __VA_ARGS__)

/* Microseconds since the case began. */
typedef uint64_t Time;

#define MILLISECOND UINT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define NEVER UINT64_MAX

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows the prefix, or NULL. */
static inline const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static inline Time later(Time a, Time b)
{
    return a > b ? a : b;
}

/* verdict.c */

typedef struct Verdict {
    const char *invariant; /* NULL while all is well */
    char text[512];
} Verdict;

typedef struct Tally {
    uint64_t stimuli, dispatches, writes;
    Time time;
} Tally;

extern Verdict sim_verdict;
extern Tally sim_tally;
extern bool sim_tracing;

/* Only the first failure of a case counts. */
FORMAT(2) void sim_fail(const char *invariant, const char *format, ...);
FORMAT(1) void sim_print(const char *format, ...);
#define TRACE(...) (sim_tracing ? sim_print(__VA_ARGS__) : (void)0)
/* Aborts on NULL. */
__attribute__((returns_nonnull)) void *sim_need(void *memory);

/* scheduler.c */

typedef struct Timer {
    void (*ring)(void *subject);
    void *subject;
    Time at;
    bool armed;
    struct Timer *next;
} Timer;

/* A process of the product. It runs until it waits, or until a device keeps it past another timer. */
typedef struct Task {
    const char *name;
    void (*body)(void);
    void (*on_end)(struct Task *task);
    int pid;            /* 0 while it does not exist */
    bool dead;          /* killed: it unwinds, and its calls have no effect */
    bool waiting;       /* task_wake() ends the wait */
    unsigned countdown; /* if not 0, it is killed after so many more effects */
    Timer timer;
    struct Fiber *fiber;
} Task;

extern Time sim_now, sim_booted_at;
extern Task *task_current;

void sim_clock_reset(void);
void sim_run_until(Time time);
void sim_timer_set(Timer *timer, Time delay, void (*ring)(void *), void *subject);
void sim_timer_cancel(Timer *timer);

/* Runs the task up to its first wait. */
void task_spawn(Task *task);
void task_kill(Task *task);
void task_wake(Task *task);
void task_wait(Time deadline);
void task_spend(Time duration);
/* The current task has done something that outlives it. */
void task_had_effect(void);

static inline bool task_is_dead(void)
{
    return task_current && task_current->dead;
}
