/* Never worse: traffic that was protected when a change began still is when it ends, unless the
 * configuration itself leaves it unprotected.
 *
 * A flow is one member's ToS on one port's flow control. Each is followed in four states: before the
 * change, now, after the writes in question, and as declared. No key is named here: settings/path.c knows
 * what each does to a flow. */
#include "roced/engine/plan.h"
#include "roced/settings/path.h"

/* A member's settings on the path move in two parts, each as a whole. */
typedef enum Part {
    PART_FLOW_CONTROL,
    PART_MARKING,
    PART_COUNT,
} Part;

typedef enum Course {
    COURSE_ON, /* the writes that are licensed */
    COURSE_STAY,
    COURSE_BACK, /* the put-backs that are licensed */
    COURSE_COUNT,
} Course;

/* What one member's part of the path would be. */
typedef struct Outlook {
    Path before, declared;
    Path after[COURSE_COUNT];
    bool moves[COURSE_COUNT][PART_COUNT];
    bool incomplete;         /* a difference in its flow control is not going to be written */
    const Step *unpublished; /* a ToS that only applications can be told, and have yet to be */
} Outlook;

typedef struct Choice {
    Course course[PART_COUNT];
} Choice;

typedef struct Flow {
    const Member *source, *port;
} Flow;

typedef struct Forecast {
    const Pass *pass;
    Outlook *outlooks; /* one for each member */
    VEC(Flow) flows;
} Forecast;

static Part part_of(const Step *step)
{
    return step_marks_traffic(step) ? PART_MARKING : PART_FLOW_CONTROL;
}

static bool is_absent(const Step *step)
{
    const Setting *setting = step->setting;
    return step->history && !setting->known && !setting->conflict &&
           !path_lacks(step->member->subject->port, setting) &&
           (setting->status == STATUS_PENDING || setting->status == STATUS_SKIPPED);
}

/* While the device has no ToS, traffic has the one that applications were told. */
static bool is_only_published(const Step *step)
{
    return step_marks_traffic(step) && is_absent(step) && step->member->subject->published_tos != TOS_NONE;
}

static void take_reading(Path *path, const Step *step)
{
    const Setting *setting = step->setting;
    const History *history = step->history;
    const Port *port = step->member->subject->port;

    path_set_reading(path, port, setting);
    if (setting->known || !history || path_lacks(port, setting))
        return;
    /* What is not there yet will be as declared. A write that was accepted has most likely worked, and one
     * that was refused most likely has not. */
    if (is_only_published(step))
        path_set(path, setting->key, &(Value){.number = (uint64_t)step->member->subject->published_tos});
    else if (is_absent(step))
        path_set(path, setting->key, &setting->want);
    else if (history->attempt.state == ATTEMPT_UNVERIFIED)
        path_set(path, setting->key, &history->attempt.to);
    else if (history_refusal_is_unread(history))
        path_set(path, setting->key, &history->attempt.from);
}

static void foresee_step(const Pass *pass, const Plan *plan, const Step *step, Outlook *outlook)
{
    const Setting *setting = step->setting;
    const Decision *on = plan_decision(plan, step);
    const Undo *before = change_find_undo(&step->member->subject->change, setting->key);

    if (before)
        path_set_found(&outlook->before, setting->key, &before->value, before->hollow);
    if (step->history && setting->conflict)
        path_set_disputed(&outlook->declared, setting->key);
    else if (step_is_behind(step) || is_only_published(step))
        path_write(&outlook->declared, setting->key, &setting->want);

    if (on->value && !on->puts_back) {
        path_write(&outlook->after[COURSE_ON], setting->key, on->value);
        outlook->moves[COURSE_ON][part_of(step)] = true;
    } else if (step_is_behind(step) && part_of(step) == PART_FLOW_CONTROL) {
        outlook->incomplete |= !path_lacks(step->member->subject->port, setting);
    } else if (is_only_published(step)) {
        outlook->unpublished = step;
    }

    /* One that has failed is still the way to go. Else each retry of it would undo a step forward. */
    Decision back = licence_to_put_back(pass, step);
    if (before && (back.action == ACTION_WRITE || back.reason == REASON_BACKOFF)) {
        path_put_back(&outlook->after[COURSE_BACK], setting->key, &before->value, before->hollow);
        outlook->moves[COURSE_BACK][part_of(step)] = true;
    }
}

static bool share_marking(const Member *a, const Member *b)
{
    return a == b || subjects_share_rdma_device(a->subject, b->subject);
}

/* Whether the step is another leg's, for the ToS of the RDMA device that both have. */
static bool marks_for(const Step *step, const Member *member)
{
    return step->member != member && step_marks_traffic(step) && share_marking(member, step->member);
}

static Outlook foresee(const Pass *pass, const Plan *plan, const Member *member)
{
    bool bonded = member->subject->port->link.bond_member;
    Path now = path_of_port(member->subject->port);
    VEC_FOREACH(step, &member->steps)
        if (step_is_on_path(step))
            take_reading(&now, step);

    /* The leg that declares it knows what stands for a ToS that cannot be read. */
    if (bonded)
        STEP_FOREACH(step, pass) {
            const Step *own = marks_for(step, member) ? member_find(member, step->setting->name) : NULL;
            if (own && !own->history && !own->setting->known && step->history)
                take_reading(&now, step);
        }

    Outlook outlook = {.before = now, .declared = now, .after = {now, now, now}};
    VEC_FOREACH(step, &member->steps)
        if (step_is_on_path(step))
            foresee_step(pass, plan, step, &outlook);
    if (bonded)
        STEP_FOREACH(step, pass)
            if (marks_for(step, member))
                foresee_step(pass, plan, step, &outlook);
    return outlook;
}

static void forecast_done(Forecast *forecast)
{
    free(forecast->outlooks);
    VEC_FREE(&forecast->flows);
}
#define AUTO_FORECAST CLEANUP(forecast_done) Forecast

/* A new ToS is published once every port that carries it is as declared. */
static void foresee_publication(const Forecast *forecast, const Member *source)
{
    Outlook *outlook = &forecast->outlooks[source->index];
    if (!outlook->unpublished)
        return;
    VEC_FOREACH(flow, &forecast->flows)
        if (flow->source == source && forecast->outlooks[flow->port->index].incomplete)
            return;

    const Setting *tos = outlook->unpublished->setting;
    path_write(&outlook->after[COURSE_ON], tos->key, &tos->want);
}

static Forecast forecast_make(const Pass *pass, const Plan *plan)
{
    Forecast forecast = {.pass = pass, .outlooks = xcalloc(pass->members.count, sizeof(Outlook))};
    MEMBER_FOREACH(port, pass) {
        forecast.outlooks[port->index] = foresee(pass, plan, port);
        if (port->subject->port->vf)
            continue;
        MEMBER_FOREACH(source, pass)
            if (member_sends_through(source, port))
                VEC_PUSH(&forecast.flows, (Flow){source, port});
    }
    MEMBER_FOREACH(source, pass)
        foresee_publication(&forecast, source);
    return forecast;
}

static Path join(const Path *source, const Path *port)
{
    return (Path){.flow_control = port->flow_control, .marking = source->marking};
}

/* Being worse off than before the change outweighs any number of flows that are only worse off than now.
 * Those count too, because someone else may have protected them while the change was open. */
static size_t harm_by(const Forecast *forecast, const Flow *flow, Course marking, Course flow_control)
{
    const Outlook *source = &forecast->outlooks[flow->source->index],
                  *port = &forecast->outlooks[flow->port->index];
    Path before = join(&source->before, &port->before), declared = join(&source->declared, &port->declared),
         after = join(&source->after[marking], &port->after[flow_control]),
         now = join(&source->after[COURSE_STAY], &port->after[COURSE_STAY]);
    return (forecast->flows.count + 1) * path_is_worse(&after, &before, &declared) +
           path_is_worse(&after, &now, &declared);
}

static bool is_harmed_by(const Forecast *forecast, const Flow *flow, Course marking, Course flow_control)
{
    return harm_by(forecast, flow, marking, flow_control) > 0;
}

static size_t harm_to(const Forecast *forecast, const Flow *flow, const Choice *choices)
{
    return harm_by(forecast, flow, choices[flow->source->index].course[PART_MARKING],
                   choices[flow->port->index].course[PART_FLOW_CONTROL]);
}

static size_t total_harm(const Forecast *forecast, const Choice *choices)
{
    size_t harm = 0;
    VEC_FOREACH(flow, &forecast->flows)
        harm += harm_to(forecast, flow, choices);
    return harm;
}

/* Courses only ever move from on to back, so the searches below end. Returns whether one did. */
static bool steer(const Forecast *forecast, Choice *choices, const Member *member, Part part, Course course)
{
    if (choices[member->index].course[part] >= course)
        return false;
    choices[member->index].course[part] = course;
    if (part == PART_MARKING && member->subject->port->link.bond_member)
        MEMBER_FOREACH(leg, forecast->pass)
            if (share_marking(member, leg))
                choices[leg->index].course[part] = course;
    return true;
}

static bool goes_on(const Forecast *forecast, const Choice *choices, const Member *member, Part part)
{
    return choices[member->index].course[part] == COURSE_ON &&
           forecast->outlooks[member->index].moves[COURSE_ON][part];
}

/* What cannot be finished is not begun. */
static bool stop_flow(const Forecast *forecast, Choice *choices, const Flow *flow)
{
    bool port_moves = goes_on(forecast, choices, flow->port, PART_FLOW_CONTROL);
    bool source_moves = goes_on(forecast, choices, flow->source, PART_MARKING);
    if (source_moves && !(port_moves && forecast->outlooks[flow->port->index].incomplete))
        return steer(forecast, choices, flow->source, PART_MARKING, COURSE_STAY);
    if (!port_moves)
        return false;

    /* The port's own ToS waits with the rest. */
    if (!flow->port->subject->port->link.bond_member)
        steer(forecast, choices, flow->port, PART_MARKING, COURSE_STAY);
    return steer(forecast, choices, flow->port, PART_FLOW_CONTROL, COURSE_STAY);
}

/* Puts back one of the flow's parts if that is enough, and else both. Where a value cannot be read, no course
 * may be sure to do no harm, and the least has to do. */
static bool reverse_flow(const Forecast *forecast, Choice *choices, const Flow *flow)
{
    Course marking = choices[flow->source->index].course[PART_MARKING];
    Course flow_control = choices[flow->port->index].course[PART_FLOW_CONTROL];
    size_t by_marking = harm_by(forecast, flow, COURSE_BACK, flow_control);
    size_t by_port = harm_by(forecast, flow, marking, COURSE_BACK);
    size_t by_both = harm_by(forecast, flow, COURSE_BACK, COURSE_BACK);
    size_t least = MIN(by_both, MIN(by_marking, by_port));
    if (least >= harm_to(forecast, flow, choices))
        return false;

    bool marking_suffices = by_marking == least, port_suffices = by_port == least, steered = false;
    if (!marking_suffices)
        steered |= steer(forecast, choices, flow->port, PART_FLOW_CONTROL, COURSE_BACK);
    if (marking_suffices || !port_suffices)
        steered |= steer(forecast, choices, flow->source, PART_MARKING, COURSE_BACK);
    return steered;
}

/* Protecting one flow can harm another, so this goes round until nothing changes. */
static void protect_flows(const Forecast *forecast, Choice *choices,
                          bool (*remedy)(const Forecast *, Choice *, const Flow *))
{
    for (bool again = true; again;) {
        again = false;
        VEC_FOREACH(flow, &forecast->flows)
            again |= harm_to(forecast, flow, choices) > 0 && remedy(forecast, choices, flow);
    }
}

/* Going on, stopping short or putting back: the first of those that do the least harm. */
static Choice *choose(const Forecast *forecast)
{
    static bool (*const remedies[])(const Forecast *, Choice *, const Flow *) = {stop_flow, reverse_flow};

    size_t count = forecast->pass->members.count;
    Choice *best = xcalloc(count, sizeof(Choice));
    AUTO_FREE Choice *candidate = xcalloc(count, sizeof(Choice));
    size_t least = total_harm(forecast, best);

    for (size_t i = 0; i < ELEMENTSOF(remedies) && least > 0; i++) {
        protect_flows(forecast, candidate, remedies[i]);
        size_t harm = total_harm(forecast, candidate);
        if (harm < least) {
            least = harm;
            memcpy(best, candidate, count * sizeof(Choice));
        }
    }
    return best;
}

static bool is_stuck(const Plan *plan, const Step *step)
{
    const Decision *decision = plan_decision(plan, step);
    return step_is_on_path(step) && step_is_behind(step) && step->setting->status != STATUS_PENDING &&
           !path_lacks(step->member->subject->port, step->setting) && decision->action != ACTION_WRITE &&
           decision->reason != REASON_WAITS;
}

/* The step that is to be named as the cause: one that failed, if any did. */
static const Step *find_blocker(const Plan *plan, const Member *member, const Step *otherwise)
{
    const Step *found = NULL;
    VEC_FOREACH(step, &member->steps)
        if (is_stuck(plan, step) &&
            (!found || step->history->episode.backoff.failures > 0 ||
             (step->setting->group->drops_link && found->history->episode.backoff.failures == 0)))
            found = step;
    return found ?: otherwise;
}

static void follow_choices(const Pass *pass, Plan *plan, const Choice *choices)
{
    const Step *anywhere = NULL;
    MEMBER_FOREACH(member, pass)
        anywhere = anywhere ?: find_blocker(plan, member, NULL);

    MEMBER_FOREACH(member, pass) {
        const Step *blocker = find_blocker(plan, member, anywhere);
        VEC_FOREACH(step, &member->steps) {
            Course course = step_is_on_path(step) ? choices[member->index].course[part_of(step)] : COURSE_ON;
            Decision *decision = plan_decision(plan, step);
            if (course != COURSE_ON && decision->action == ACTION_WRITE && !decision->puts_back)
                *decision = (Decision){.action = ACTION_WITHHOLD, .reason = REASON_WAITS, .blocker = blocker};
            else if (decision->reason == REASON_WAITS && !decision->blocker)
                decision->blocker = blocker;

            Decision back = course == COURSE_BACK ? licence_to_put_back(pass, step) : (Decision){0};
            if (back.action == ACTION_WRITE) {
                *decision = back;
                decision->blocker = blocker;
            }
        }
    }
}

bool path_guard(const Pass *pass, Plan *plan)
{
    AUTO_FORECAST forecast = forecast_make(pass, plan);
    AUTO_FREE Choice *choices = choose(&forecast);
    follow_choices(pass, plan, choices);

    VEC_FOREACH(flow, &forecast.flows)
        if (is_harmed_by(&forecast, flow, COURSE_STAY, COURSE_STAY))
            return true;
    return false;
}

static Protection protection_of(const Path *source, const Path *port)
{
    return route_of(&port->flow_control, marking_tos(&source->marking)).any;
}

bool path_is_lossy_now(const Pass *pass, const Plan *plan, const Member *port)
{
    Course course = COURSE_ON;
    VEC_FOREACH(step, &port->steps)
        course = plan_decision(plan, step)->puts_back ? COURSE_BACK : course;

    AUTO_FORECAST forecast = forecast_make(pass, plan);
    const Path *ports = forecast.outlooks[port->index].after;
    VEC_FOREACH(flow, &forecast.flows) {
        const Path *sources = forecast.outlooks[flow->source->index].after;
        if (flow->port == port && flow->source->ours &&
            protection_of(&sources[COURSE_STAY], &ports[COURSE_STAY]) == PROTECTION_NONE &&
            protection_of(&sources[course], &ports[COURSE_STAY]) == PROTECTION_NONE &&
            protection_of(&sources[course], &ports[course]) > PROTECTION_NONE)
            return true;
    }
    return false;
}

void path_find_early_markings(const Pass *pass, const Plan *plan, bool *ret)
{
    AUTO_FORECAST forecast = forecast_make(pass, plan);
    VEC_FOREACH(flow, &forecast.flows)
        ret[flow->source->index] |= is_harmed_by(&forecast, flow, COURSE_ON, COURSE_STAY);
}
