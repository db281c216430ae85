#include "roced/engine/execute.h"

/* What the groups' write() sees in place of the declared settings: the same, with the planned values. The
 * copies own their detail, and nothing else. */
typedef struct Orders {
    Settings settings;
} Orders;

static void orders_done(Orders *orders)
{
    VEC_FOREACH(order, &orders->settings)
        free(order->detail);
    VEC_FREE(&orders->settings);
}

/* One write puts a whole group back, so a key that the change has not moved has to stay as it is. */
static const Value *value_to_keep(const Plan *plan, const Step *step)
{
    const Setting *setting = step->setting;
    if (!step_is_on_path(step) || !setting->group->write || !setting->known || setting->have.text)
        return NULL;
    VEC_FOREACH(other, &step->member->steps)
        if (other->setting->group == setting->group && plan_decision(plan, other)->puts_back)
            return &setting->have;
    return NULL;
}

static Orders orders_make(const Plan *plan, const Member *member)
{
    bool putting_back = false;
    VEC_FOREACH(step, &member->steps)
        putting_back |= plan_decision(plan, step)->puts_back && !step_marks_traffic(step);

    Orders orders = {0};
    VEC_FOREACH(setting, &member->subject->settings)
        VEC_PUSH(&orders.settings, *setting)->detail = NULL;

    VEC_FOREACH(step, &member->steps) {
        const Decision *decision = plan_decision(plan, step);
        const Value *before =
            change_find(&member->subject->change, step->setting->key) ?: value_to_keep(plan, step);
        /* A group is written whole, so what it has not moved yet must not move now. */
        bool back = before && (decision->puts_back || (putting_back && !step_marks_traffic(step)));
        if (!back && decision->action < ACTION_WRITE_NEXT)
            continue;

        Setting *order = settings_find(&orders.settings, step->setting->name)
                             ?: VEC_PUSH(&orders.settings, *step->setting);
        order->detail = NULL;
        /* What only follows is due too, so that the write before it can make room for it. */
        order->due = decision->action == ACTION_WRITE ||
                     (decision->action == ACTION_WRITE_NEXT && step->setting->group->follows);
        order->want = back ? *before : *decision->value;
        order->exact |= back;
    }
    return orders;
}

static void watch(const Pass *pass, const Plan *plan, const Step *step, Outcome *outcome)
{
    const Setting *setting = step->setting;
    /* If a twin's write changes it, that is the twin's outcome. */
    if (outcome->watched || !setting->known || plan_find_twin(pass, plan, step))
        return;
    bool disruptive = plan_decision(plan, step)->puts_back ? step->interrupts : setting->disruptive;
    *outcome = (Outcome){
        .planned = outcome->planned,
        .watched = true,
        .before = value_copy(&setting->have),
        .interrupts = disruptive && member_is_running(step->member, pass->now),
        .remedy = setting->remedy,
    };
    string_set(&outcome->note, setting->remedy == REMEDY_REPEAT ? setting->detail : setting->side_effect);
}

static bool is_to_be_written(const Plan *plan, const Step *step, const Group *group)
{
    return step->setting->group == group && plan_decision(plan, step)->action == ACTION_WRITE;
}

static bool is_revoked(const Pass *pass, Member *member)
{
    const EngineHooks *hooks = &pass->engine->hooks;
    if (hooks->is_revoked && hooks->is_revoked(member->subject, hooks->userdata))
        member->ours = false;
    return !member->ours;
}

/* Returns false if the rest of the path has to be planned again. */
static bool write_group(const Pass *pass, const Plan *plan, Member *member, const Group *group,
                        Outcomes *outcomes)
{
    const EngineHooks *hooks = &pass->engine->hooks;
    Target *target = &member->target;
    bool written = false, sound = true;
    int error = 0;

    VEC_FOREACH(step, &member->steps) {
        if (!is_to_be_written(plan, step, group))
            continue;
        Setting *order = must(target_setting(target, step->setting->name));
        if (!written || group->write_one) {
            if (target->stale || is_revoked(pass, member))
                return false;
            if (hooks->on_progress)
                hooks->on_progress(hooks->userdata);
            error = group->write_one ? group->write_one(target, order) : group->write(target);
        }
        written = true;

        Outcome *outcome = &outcomes->items[step->index];
        outcome->result = RESULT_UNVERIFIED;
        outcome->error = MIN(error, 0);
        string_set(&outcome->explanation, error < 0 ? order->detail : NULL);
        sound &= error >= 0 || !step_is_on_path(step) || plan_decision(plan, step)->puts_back;
    }
    return sound;
}

static const Step *first_write(const Plan *plan, const Member *member, const Group *group)
{
    VEC_FOREACH(step, &member->steps)
        if (is_to_be_written(plan, step, group))
            return step;
    return NULL;
}

static void write_member(const Pass *pass, const Plan *plan, Member *member, bool *path_is_sound,
                         Outcomes *outcomes)
{
    CLEANUP(orders_done) Orders orders = orders_make(plan, member);
    member->target.settings = &orders.settings;

    GROUP_FOREACH(group) {
        const Step *first = first_write(plan, member, *group);
        if (!first || (!*path_is_sound && group_is_on_path(*group)))
            continue;
        VEC_FOREACH(step, &member->steps)
            if (step->setting->group == *group
                    ? step->history || plan_decision(plan, step)->value
                    : step->setting->group->follows && target_setting(&member->target, step->setting->name))
                watch(pass, plan, step, &outcomes->items[step->index]);
        *path_is_sound &= write_group(pass, plan, member, *group, outcomes);
    }

    VEC_FOREACH(order, &orders.settings) {
        const Step *step = order->group->review || order->moved ? member_find(member, order->name) : NULL;
        if (step) {
            step->setting->memo = order->memo;
            outcomes->items[step->index].moved = order->moved;
        }
    }
    member->target.settings = &member->subject->settings;
    if (member->index > 0)
        target_close(&member->target);
}

/* Which kinds of a member's settings were written. */
typedef struct Touched {
    bool rdma, other;
    bool below; /* on a port that its traffic leaves through */
} Touched;

static Touched find_touched(const Pass *pass, const Member *member, const Outcomes *outcomes)
{
    Touched touched = {0};
    VEC_FOREACH(step, &member->steps)
        if (outcomes->items[step->index].result != RESULT_NOT_TRIED)
            *(step->setting->group->scope == SCOPE_RDMA ? &touched.rdma : &touched.other) = true;

    if (member->subject->port && member->subject->port->link.bond_member)
        STEP_FOREACH(step, pass)
            touched.rdma |= outcomes->items[step->index].result != RESULT_NOT_TRIED &&
                            step->setting->group->scope == SCOPE_RDMA &&
                            subjects_share_rdma_device(member->subject, step->member->subject);
    if (member->subject->port && member->subject->port->vf)
        MEMBER_FOREACH(port, pass)
            if (port != member && member_sends_through(member, port))
                VEC_FOREACH(step, &port->steps)
                    touched.below |= outcomes->items[step->index].result != RESULT_NOT_TRIED;
    return touched;
}

/* Files and slow groups change only by their own writes, and each read of them is dear. */
static bool may_have_changed(const Step *step, const Outcome *outcome, Touched touched)
{
    const Group *group = step->setting->group;
    if (group->scope == SCOPE_RDMA)
        return touched.rdma;
    if (group->slow || group->files)
        return outcome->watched;
    return touched.other || ((touched.rdma || touched.below) && !group->write && !group->write_one);
}

static Result judge(const Decision *decision, const Step *step, const Outcome *outcome)
{
    const Setting *setting = step->setting;
    if (!setting->known) {
        bool gone = setting->status == STATUS_PENDING || step->member->target.stale;
        return outcome->error == 0 ? RESULT_UNVERIFIED : gone ? RESULT_LOST : RESULT_FAILED;
    }
    if (decision->puts_back ? value_equal(setting->key, decision->value, &setting->have)
                            : setting->status == STATUS_OK)
        return RESULT_APPLIED;
    return step->member->target.stale ? RESULT_LOST : RESULT_FAILED;
}

static void read_back(const Pass *pass, const Plan *plan, Member *member, Outcomes *outcomes)
{
    Touched touched = find_touched(pass, member, outcomes);
    if (touched.other)
        target_forget(&member->target);
    else if (touched.rdma)
        target_forget_rdma(&member->target);
    member->target.retraining = link_is_retraining(&member->subject->link, pass->now);

    VEC_FOREACH(step, &member->steps) {
        const Setting *setting = step->setting;
        Outcome *outcome = &outcomes->items[step->index];
        if (!may_have_changed(step, outcome, touched))
            continue;
        pass_read(pass, step);
        outcome->changed = outcome->watched && setting->known &&
                           !value_equal(setting->key, &outcome->before, &setting->have);
        if (outcome->result != RESULT_NOT_TRIED)
            outcome->result = judge(plan_decision(plan, step), step, outcome);
    }
    if (member->index > 0)
        target_close(&member->target);
}

Outcomes execute(const Pass *pass, const Plan *plan)
{
    Outcomes outcomes = {xcalloc(pass->step_count, sizeof(Outcome)), pass->step_count};
    bool path_is_sound = true;
    MEMBER_FOREACH(member, pass) {
        bool any = false;
        VEC_FOREACH(step, &member->steps) {
            outcomes.items[step->index].planned = plan_decision(plan, step)->action >= ACTION_WRITE_NEXT;
            any |= plan_decision(plan, step)->action == ACTION_WRITE;
        }
        if (any)
            write_member(pass, plan, member, &path_is_sound, &outcomes);
    }
    MEMBER_FOREACH(member, pass)
        read_back(pass, plan, member, &outcomes);
    return outcomes;
}

void outcomes_done(Outcomes *outcomes)
{
    for (size_t i = 0; i < outcomes->count; i++) {
        value_done(&outcomes->items[i].before);
        free(outcomes->items[i].explanation);
        free(outcomes->items[i].note);
    }
    free(outcomes->items);
    *outcomes = (Outcomes){0};
}
