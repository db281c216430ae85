/* Beginning and ending holds on the engine's subjects. */
#include "roced/engine/engine.h"

static bool covers(const Hold *hold, const Subject *subject)
{
    return !hold->port_id || (subject->port && streq(hold->port_id, subject->port->id));
}

/* caller is NULL when nobody asked. */
static void announce(Engine *engine, const Hold *hold, const char *message, const uid_t *caller)
{
    const Port *port = hold->port_id ? inventory_find_id(&engine->inventory, hold->port_id) : NULL;
    AUTO_FREE char *detail = xasprintf("%s%s", hold->port_id ? "" : "All ports: ", message);
    engine_emit(engine, &(Event){
                            .kind = EVENT_HOLD,
                            .cause = caller ? CAUSE_REQUEST : CAUSE_NONE,
                            .port = port ? port->name : hold->port_id,
                            .detail = detail,
                            .has_caller = caller,
                            .caller = caller ? *caller : 0,
                        });
}

/* A hold on one leg also covers the RDMA device that it shares with the others. */
static void reconsider(Engine *engine, Subject *subject, const char *why)
{
    job_want(engine, subject);
    VEC_FOREACH(other, &engine->subjects)
        if (*other == subject || subjects_share_bond(subject, *other))
            subject_mark(*other, URGENCY_EVENT, why);
}

static void begin(Engine *engine, const Hold *model, const char *port_id)
{
    Hold hold = {.until = model->until,
                 .caller = model->caller,
                 .who = xstrdup(model->who),
                 .reason = xstrdup(model->reason)};
    string_set(&hold.port_id, port_id);
    AUTO_FREE char *message = hold_describe(&hold);
    announce(engine, &hold, message, &hold.caller);
    holds_put(&engine->holds, hold);
    engine->holds_unsaved = true;

    VEC_FOREACH(subject, &engine->subjects)
        if (covers(&hold, *subject)) {
            request_end(&(*subject)->request);
            (*subject)->change.requested_until = 0;
            /* Or a kill would bring them back, for when the hold ends. */
            engine_save(engine, *subject);
            reconsider(engine, *subject, "a hold began");
        }
}

static void end(Engine *engine, size_t index, const char *message, const uid_t *caller)
{
    const Hold *hold = &engine->holds.items[index];
    announce(engine, hold, message, caller);
    VEC_FOREACH(entry, &engine->subjects) {
        Subject *subject = *entry;
        if (!covers(hold, subject))
            continue;
        /* Changing things is what a hold is for, and jobs may have started meanwhile. */
        VEC_FOREACH(history, &subject->histories)
            (*history)->episode.excused = true;
        arrival_end(&subject->arrival);
        reconsider(engine, subject, "a hold ended");
    }
    holds_remove(&engine->holds, index);
    engine->holds_unsaved = true;
}

int engine_save_holds(Engine *engine)
{
    int r = engine->holds_unsaved ? holds_save(&engine->holds) : 0;
    engine->holds_unsaved = r < 0;
    return r;
}

int engine_hold(Engine *engine, const Strv *names, usec_t duration, const char *reason, const char *who,
                uid_t caller)
{
    const Hold model = {
        .until = now_monotonic() + duration, .caller = caller, .who = (char *)who, .reason = (char *)reason};
    if (names->count == 0)
        begin(engine, &model, NULL);
    else
        VEC_FOREACH(subject, &engine->subjects)
            if (subject_is_selected(*subject, names))
                begin(engine, &model, (*subject)->port->id);
    return engine_save_holds(engine);
}

int engine_release(Engine *engine, const Strv *names, uid_t caller)
{
    if (names->count > 0 && holds_find(&engine->holds, NULL, now_monotonic()))
        return -EBUSY;

    int ended = 0;
    for (size_t i = engine->holds.count; i-- > 0;) {
        bool selected = names->count == 0;
        VEC_FOREACH(subject, &engine->subjects)
            selected |= covers(&engine->holds.items[i], *subject) && subject_is_selected(*subject, names);
        if (selected) {
            end(engine, i, "hold released", &caller);
            ended++;
        }
    }
    return engine_save_holds(engine) ?: ended;
}

void engine_expire_holds(Engine *engine, usec_t now)
{
    size_t before = engine->holds.count;
    for (size_t i = before; i-- > 0;)
        if (engine->holds.items[i].until <= now)
            end(engine, i, "hold expired", NULL);
    if (engine->holds.count != before && engine->mode != ENGINE_OBSERVE)
        (void)engine_save_holds(engine);
}
