/* One clock and one thread. Tasks are coroutines, so the timers alone decide how they interleave. */
#include <ucontext.h>

#include "sim.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) ((void)(saved))
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved), (void)(bottom), (void)(size))
#endif

#define STACK_SIZE (512U << 10)

typedef struct Fiber {
    ucontext_t context, caller;
    const void *caller_stack;
    size_t caller_stack_size;
    bool ended;
    _Alignas(16) char stack[STACK_SIZE];
} Fiber;

Time sim_now, sim_booted_at;
Task *task_current;

static Timer *timers; /* soonest first */
static Time horizon;
static int last_pid;

void sim_timer_cancel(Timer *timer)
{
    for (Timer **at = &timers; timer->armed && *at; at = &(*at)->next)
        if (*at == timer) {
            *at = timer->next;
            break;
        }
    timer->armed = false;
}

void sim_timer_set(Timer *timer, Time delay, void (*ring)(void *), void *subject)
{
    sim_timer_cancel(timer);
    Timer **at = &timers;
    while (*at && (*at)->at <= sim_now + delay)
        at = &(*at)->next;
    *timer = (Timer){ring, subject, sim_now + delay, true, *at};
    *at = timer;
}

void sim_clock_reset(void)
{
    while (timers)
        sim_timer_cancel(timers);
    sim_tally.time += sim_now;
    sim_now = sim_booted_at = horizon = 0;
    last_pid = 100;
}

void sim_run_until(Time time)
{
    horizon = time;
    while (timers && timers->at <= time && !sim_verdict.invariant) {
        Timer *timer = timers;
        sim_timer_cancel(timer);
        sim_now = timer->at;
        timer->ring(timer->subject);
    }
    if (!sim_verdict.invariant)
        sim_now = time;
}

static void resume(void *subject)
{
    Task *task = subject, *outer = task_current;
    Fiber *fiber = task->fiber;
    void *saved = NULL;

    task_current = task;
    __sanitizer_start_switch_fiber(&saved, fiber->stack, STACK_SIZE);
    swapcontext(&fiber->caller, &fiber->context);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
    task_current = outer;

    if (fiber->ended) {
        task->pid = 0;
        task->countdown = 0;
        task->on_end(task);
    }
}

static void yield(void)
{
    Fiber *fiber = task_current->fiber;
    void *saved = NULL;
    __sanitizer_start_switch_fiber(fiber->ended ? NULL : &saved, fiber->caller_stack,
                                   fiber->caller_stack_size);
    swapcontext(&fiber->context, &fiber->caller);
    __sanitizer_finish_switch_fiber(saved, &fiber->caller_stack, &fiber->caller_stack_size);
}

static void live(void)
{
    Fiber *fiber = task_current->fiber;
    __sanitizer_finish_switch_fiber(NULL, &fiber->caller_stack, &fiber->caller_stack_size);
    task_current->body();
    fiber->ended = true;
    yield();
}

void task_spawn(Task *task)
{
    if (!task->fiber)
        task->fiber = sim_need(calloc(1, sizeof(Fiber)));
    task->pid = ++last_pid;
    task->dead = task->waiting = task->fiber->ended = false;

    getcontext(&task->fiber->context);
    task->fiber->context.uc_stack = (stack_t){.ss_sp = task->fiber->stack, .ss_size = STACK_SIZE};
    makecontext(&task->fiber->context, live, 0);
    resume(task);
}

void task_kill(Task *task)
{
    if (task->pid == 0 || task->dead)
        return;
    TRACE("  the %s is killed", task->name);
    task->dead = true;
    sim_timer_cancel(&task->timer);
    if (task != task_current)
        resume(task);
}

void task_wake(Task *task)
{
    if (task->waiting)
        sim_timer_set(&task->timer, 0, resume, task);
    task->waiting = false;
}

static void sleep_until(Time time)
{
    if (task_current->dead)
        return;
    if (time < horizon && (!timers || time < timers->at) && !sim_verdict.invariant) {
        sim_now = time;
        return;
    }
    if (time != NEVER)
        sim_timer_set(&task_current->timer, time - sim_now, resume, task_current);
    yield();
}

void task_wait(Time deadline)
{
    task_current->waiting = true;
    sleep_until(later(deadline, sim_now));
    task_current->waiting = false;
}

void task_spend(Time duration)
{
    if (task_current)
        sleep_until(sim_now + duration);
}

void task_had_effect(void)
{
    if (task_current && task_current->countdown > 0 && --task_current->countdown == 0)
        task_kill(task_current);
}
