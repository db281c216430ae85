#include "roced/daemon/bus-calls.h"

#include <malloc.h>

/* A reload waits for one pass, within systemd's patience. An apply waits for workers and bond legs too. */
#define RELOAD_PATIENCE (30 * USEC_PER_SEC)
#define APPLY_PATIENCE REQUEST_LIFETIME
/* A caller with this many unread answers gets no more. */
#define UNREAD_ANSWERS_MAX 512

static bool is_deaf(sd_bus_message *message)
{
    uint64_t backlog = 0;
    return sd_bus_get_n_queued_write(sd_bus_message_get_bus(message), &backlog) >= 0 &&
           backlog > UNREAD_ANSWERS_MAX;
}

int calls_reply_json(sd_bus_message *message, json_object *answer)
{
    int r = is_deaf(message) ? 1 : sd_bus_reply_method_return(message, "s", json_compact(answer));

    /* A description is several times the size of what it describes, and would stay in the heap. */
    json_object_put(answer);
    malloc_trim(0);
    return r;
}

int calls_reply_description(Manager *manager, sd_bus_message *message, const Strv *names,
                            json_object *changes)
{
    if (is_deaf(message))
        return 1;

    json_object *description =
        describe(&manager->engine,
                 &(DescribeOptions){
                     .names = names,
                     .config_refused = manager->config_refused,
                     .config_changed = config_files_changed(manager->engine.config, &manager->search),
                     .metrics_trouble = manager->metrics_trouble,
                     .changes = changes,
                 });
    return calls_reply_json(message, description);
}

void calls_defer(Manager *manager, sd_bus_message *message, Strv *names, CallAnswer answer)
{
    VEC_PUSH(
        &manager->waiting_calls,
        (WaitingCall){
            .message = sd_bus_message_ref(message),
            .names = TAKE(*names),
            .changes = answer == ANSWER_EMPTY ? NULL : json_new_array(),
            .thorough = answer == ANSWER_WHEN_SERVED,
            .deadline = now_monotonic() + (answer == ANSWER_WHEN_SERVED ? APPLY_PATIENCE : RELOAD_PATIENCE),
        });
    manager_schedule(manager);
}

void calls_note_event(Manager *manager, const Event *event)
{
    VEC_FOREACH(call, &manager->waiting_calls)
        if (call->changes)
            describe_change(call->changes, event);
}

static bool is_done(const Manager *manager, const WaitingCall *call)
{
    return !service_cache_is_asking(&manager->services) &&
           !engine_has_urgent_work(&manager->engine, &call->names) &&
           !(call->thorough && engine_is_serving(&manager->engine, &call->names));
}

static void call_done(WaitingCall *call)
{
    sd_bus_message_unref(call->message);
    strv_done(&call->names);
    json_object_put(call->changes);
}

usec_t calls_answer(Manager *manager)
{
    usec_t next = USEC_NEVER;
    for (size_t i = manager->waiting_calls.count; i-- > 0;) {
        WaitingCall *call = &manager->waiting_calls.items[i];
        if (now_monotonic() < call->deadline && !is_done(manager, call)) {
            next = MIN(next, call->deadline);
            continue;
        }

        /* The caller may be gone, which is its own affair. */
        if (call->changes)
            (void)calls_reply_description(manager, call->message, &call->names, call->changes);
        else
            (void)sd_bus_reply_method_return(call->message, NULL);
        call_done(call);
        VEC_REMOVE(&manager->waiting_calls, i);
    }
    return next;
}

void calls_done(Manager *manager)
{
    VEC_FOREACH(call, &manager->waiting_calls)
        call_done(call);
    VEC_FREE(&manager->waiting_calls);
}
