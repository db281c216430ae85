#include "roced/engine/pass.h"

#include "roced/settings/dcb/dcb.h"

/* A write can undo a setting that was in sync: PFC moves buffers and switches pause off. */
#define ROUNDS 2

static bool portion_has(Portion portion, const Group *group)
{
    if (portion == PORTION_ALL || group->slow || portion == PORTION_SLOW)
        return portion == PORTION_ALL || group->slow == (portion == PORTION_SLOW);

    bool essential = group->follows_pfc || group_position(group) <= group_position(&group_pfc);
    return portion == PORTION_FAST || essential == (portion == PORTION_ESSENTIAL);
}

void pass_init(Pass *pass, Engine *engine, Subject *subject, Portion portion)
{
    usec_t now = now_monotonic();
    *pass = (Pass){
        .engine = engine,
        .subject = subject,
        .now = now,
        .request = portion == PORTION_SLOW ? subject->slow_request : subject->request,
        .hold = holds_find(&engine->holds, subject->port, now),
        .running = subject_is_running(subject, now),
        .observing = engine->mode == ENGINE_OBSERVE || !engine_covers(engine, subject),
    };
    target_init(&pass->target, subject->port, &subject->settings);

    VEC_FOREACH(setting, &subject->settings)
        if (portion_has(portion, setting->group))
            VEC_PUSH(&pass->steps, (Step){.setting = setting, .history = subject_history(subject, setting)});
    /* Making one history may have moved the others. */
    VEC_FOREACH(step, &pass->steps) {
        step->history = subject_history(subject, step->setting);
        step->requested = pass->request.active && step->history->requested;
    }
}

void pass_done(Pass *pass)
{
    VEC_FOREACH(step, &pass->steps) {
        if (step->foreign_conflict)
            string_set(&step->setting->conflict, NULL);
        step->setting->due = false;
        value_done(&step->before);
        free(step->why);
    }
    VEC_FREE(&pass->steps);
    target_done(&pass->target);
}

Step *pass_find(const Pass *pass, const char *name)
{
    VEC_FOREACH(step, &pass->steps)
        if (streq(step->setting->name, name))
            return step;
    return NULL;
}

static void report_progress(const Pass *pass)
{
    if (pass->engine->on_progress)
        pass->engine->on_progress(pass->engine->userdata);
}

void pass_read(Pass *pass, Step *step)
{
    report_progress(pass);
    (void)setting_check(&pass->target, step->setting);
    if (step->history->episode.flaw != FLAW_NONE && step->setting->status == STATUS_OK && !step->written)
        flaw_review(pass, step);
}

/* The steps of one group lie together. Returns the one after them. */
static Step *group_end(const Pass *pass, Step *first)
{
    Step *end = first;
    while (end < pass->steps.items + pass->steps.count && end->setting->group == first->setting->group)
        end++;
    return end;
}

static bool group_was_written(const Step *first, const Step *end)
{
    while (first < end && !first->written)
        first++;
    return first < end;
}

static void note_write(Step *step, int error)
{
    step->written = true;
    step->error = error;
    string_set(&step->why, error < 0 ? step->setting->detail : NULL);
}

static int write_whole_group(Pass *pass, const Step *first)
{
    const Setting *mask = first->setting->group == &group_pfc ? target_due(&pass->target, "pfc") : NULL;
    if (mask && value_equal(mask->key, &mask->want, &mask->have))
        return pfc_reapply(&pass->target);
    return first->setting->group->write(&pass->target);
}

static void write_group(Pass *pass, Step *first, const Step *end)
{
    const Group *group = first->setting->group;
    bool any = false;
    for (Step *step = first; step < end; step++)
        if (step->setting->due) {
            string_set(&step->setting->detail, NULL);
            any = true;
        }
    if (!any || pass->target.stale)
        return;

    report_progress(pass);
    int shared = group->write ? write_whole_group(pass, first) : 0;
    for (Step *step = first; step < end; step++)
        if (step->setting->due)
            note_write(step, group->write ? shared : group->write_one(&pass->target, step->setting));
    for (Step *step = first; step < end; step++)
        step->setting->due = false;
}

/* Writes the earlier values of one group again. */
static void put_back_group(Pass *pass, Step *first, const Step *end)
{
    const Group *group = first->setting->group;
    bool any = false;
    for (Step *step = first; step < end; step++) {
        step->put_back = step->setting->due = step->written && !step->before.text;
        any |= step->put_back;
    }
    if (!any)
        return;

    AUTO_FREE Value *declared = xcalloc((size_t)(end - first), sizeof(Value));
    for (Step *step = first; step < end; step++) {
        declared[step - first] = step->setting->want;
        if (step->put_back)
            step->setting->want = step->before;
    }
    if (group->write)
        (void)group->write(&pass->target);
    for (Step *step = first; step < end; step++) {
        if (step->put_back && group->write_one)
            (void)group->write_one(&pass->target, step->setting);
        step->setting->want = declared[step - first];
        step->setting->due = false;
    }
}

/* Half a plan is worse than none: traffic must not move to a priority that did not get its PFC. */
static void retreat(Pass *pass, const struct dcbnl_buffer *buffers_before)
{
    Target *target = &pass->target;
    if (target_due(target, "buffers.size") && target->dcb.has_buffer &&
        memcmp(buffers_before->buffer_size, target->dcb.buffer.buffer_size,
               sizeof(buffers_before->buffer_size)) != 0)
        (void)target_set_dcb(target, DCB_ATTR_DCB_BUFFER, buffers_before, sizeof(*buffers_before));

    for (Step *first = pass->steps.items, *end = NULL; first < pass->steps.items + pass->steps.count;
         first = end) {
        end = group_end(pass, first);
        if (!first->setting->group->follows_pfc)
            continue;
        for (Step *step = first; step < end; step++)
            if (step->setting->due || step->written)
                step_withhold(step, STATUS_DEFERRED, "waits for the pfc change, which failed");
        put_back_group(pass, first, end);
    }
}

static void write_pfc(Pass *pass, Step *first, const Step *end)
{
    Step *mask = pass_find(pass, "pfc");
    bool changing = mask && mask->setting->due;
    struct dcbnl_buffer buffers_before = pass->target.dcb.buffer;

    write_group(pass, first, end);
    /* The buffers come next. Firmware may have moved them, and their minimum follows the cable length. */
    if (group_was_written(first, end))
        target_forget(&pass->target);
    if (!changing || !mask->written)
        return;

    pass_read(pass, mask);
    if (mask->setting->status == STATUS_OK && mask->error == -ENOMEM)
        flaw_record(pass, mask, FLAW_LOSSY_BUFFER);
    else if (mask->setting->status != STATUS_OK && pass->running && !pass->target.stale)
        retreat(pass, &buffers_before);
}

static void write_due(Pass *pass)
{
    /* After a failure PFC goes first, so that each retry does not set and put back the others again. */
    const Step *mask = pass_find(pass, "pfc");
    bool pfc_first = mask && mask->setting->due && pass->running && mask->history->episode.failures > 0;

    for (Step *first = pass->steps.items, *end = NULL; first < pass->steps.items + pass->steps.count;
         first = end) {
        end = group_end(pass, first);
        if (first->setting->group == &group_pfc)
            write_pfc(pass, first, end);
        else if (!pfc_first || first > mask || !first->setting->group->follows_pfc)
            write_group(pass, first, end);
    }
}

/* Files and slow groups change only by their own writes, and each read of them is dear. */
static void read_back(Pass *pass)
{
    target_forget(&pass->target);
    for (Step *first = pass->steps.items, *end = NULL; first < pass->steps.items + pass->steps.count;
         first = end) {
        const Group *group = first->setting->group;
        end = group_end(pass, first);
        if (group_was_written(first, end) || (!group->slow && !group->files && group->scope != SCOPE_RDMA))
            for (Step *step = first; step < end; step++)
                pass_read(pass, step);
    }
}

/* Pause cannot come on until PFC is off, and a PFC write switches it off. */
static void give_pause_another_turn(Pass *pass)
{
    const Step *mask = pass_find(pass, "pfc");
    Step *pause = pass_find(pass, "pause");
    if (mask && mask->written && pause && pause->written && !pause->put_back &&
        pause->setting->status == STATUS_DRIFTED && pause->setting->want.number)
        pause->setting->due = true;
}

/* Returns whether anything is due. What the device had is saved before it is overwritten. */
static bool prepare_writes(Pass *pass)
{
    bool any = false, new_originals = false;
    VEC_FOREACH(step, &pass->steps) {
        if (!step->setting->due)
            continue;
        any = true;
        if (!step->written) {
            value_done(&step->before);
            step->before = value_copy(&step->setting->have);
            step->disruptive = step->setting->disruptive;
        }
        if (!step->history->has_original) {
            step->history->original = value_copy(&step->before);
            step->history->has_original = new_originals = true;
        }
    }
    if (new_originals) {
        pass->subject->memory_changed = true;
        engine_remember(pass->engine, pass->subject);
    }
    return any;
}

void pass_execute(Pass *pass)
{
    policy_find_conflicts(pass);
    VEC_FOREACH(step, &pass->steps) {
        pass_read(pass, step);
        step->differed = step->setting->status == STATUS_DRIFTED;
        if (step->differed)
            step->before = value_copy(&step->setting->have);
    }
    if (pass->observing)
        return;

    for (int round = 0; round < ROUNDS && !pass->target.stale; round++) {
        policy_decide(pass);
        give_pause_another_turn(pass);
        if (!prepare_writes(pass))
            break;
        write_due(pass);
        read_back(pass);
    }
}

static bool others_are_fresh(const Engine *engine, const Subject *subject)
{
    VEC_FOREACH(other, &engine->subjects)
        if (*other != subject && (*other)->next_portion == PORTION_ESSENTIAL &&
            (*other)->urgency != URGENCY_NONE)
            return true;
    return false;
}

/* When several ports arrive together, each gets trust, PFC and ToS before any gets its tuning. */
static Portion take_portion(const Engine *engine, Subject *subject)
{
    Portion portion = TAKE(subject->next_portion);
    if (engine->mode != ENGINE_DAEMON)
        return PORTION_ALL;
    if (portion == PORTION_ALL || subject->request.active ||
        (portion == PORTION_ESSENTIAL && !others_are_fresh(engine, subject)))
        return PORTION_FAST;

    if (portion == PORTION_ESSENTIAL)
        subject->next_portion = PORTION_TUNING;
    subject_mark(subject, URGENCY_EVENT);
    return portion;
}

void pass_run(Engine *engine, Subject *subject)
{
    subject_track_carrier(subject, now_monotonic());
    subject->waits_for_leg = subject->waits_for_pfc = false;

    AUTO_PASS pass = {0};
    Portion portion = take_portion(engine, subject);
    pass_init(&pass, engine, subject, portion);
    pass_execute(&pass);
    if (pass.observing) {
        subject->wake_at = 0;
        return;
    }

    if (portion != PORTION_TUNING)
        flaw_refresh_headroom(&pass);
    subject->cautious &= portion == PORTION_ESSENTIAL || portion == PORTION_TUNING;
    pass_conclude(&pass);
    policy_wake_waiters(&pass);

    bool unfinished = false;
    VEC_FOREACH(step, &pass.steps)
        unfinished |= step->requested && step->history->requested;
    subject->request.active = unfinished && pass.now < subject->request.expires_at;
    if (subject->request.active)
        subject_wake_at(subject, subject->request.expires_at);
    if (pass.target.stale)
        subject_wake_at(subject, pass.now + 10 * USEC_PER_MSEC);
}
