#include "roced/engine/pass.h"

#include "roced/base/log.h"
#include "roced/engine/record.h"
#include "roced/host/process.h"

/* Which subjects a pass covers. */
typedef enum Reach {
    REACH_SUBJECT,
    REACH_PORTS, /* and the Ethernet ports that carry its traffic, or take turns with it */
    REACH_VFS,   /* and all of their VFs */
} Reach;

Step *member_find(const Member *member, const char *name)
{
    VEC_FOREACH(step, &member->steps)
        if (streq(step->setting->name, name))
            return step;
    return NULL;
}

bool member_covers_path(const Member *member)
{
    return member->stage != STAGE_TUNING && member->stage != STAGE_SLOW;
}

bool member_is_running(const Member *member, usec_t now)
{
    return link_is_running(&member->subject->link, now);
}

static bool is_vf(const Subject *subject)
{
    return subject->port && subject->port->vf;
}

bool member_sends_through(const Member *source, const Member *port)
{
    const Subject *pf = subject_physical(source->subject);
    return pf && (pf == port->subject || subjects_share_rdma_device(pf, port->subject));
}

bool step_is_on_path(const Step *step)
{
    return step->setting->key->on_path != PATH_NONE;
}

bool step_marks_traffic(const Step *step)
{
    return key_marks_traffic(step->setting->key);
}

bool step_is_on_rdma_device(const Step *step)
{
    const Group *group = step->setting->group;
    return group->scope == SCOPE_RDMA ||
           (group->on_rdma_device && group->on_rdma_device(&step->member->target, step->setting));
}

bool step_is_requested(const Step *step, usec_t now)
{
    return request_covers(&step->member->subject->request, step->setting->name, now);
}

bool step_is_behind(const Step *step)
{
    Status status = step->setting->status;
    return step->history && status != STATUS_OK && status != STATUS_SKIPPED;
}

bool pass_is_stale(const Pass *pass)
{
    MEMBER_FOREACH(member, pass)
        if (member->target.stale)
            return true;
    return false;
}

static bool stage_has(Stage stage, const Group *group)
{
    if (stage == STAGE_ALL || group->slow || stage == STAGE_SLOW)
        return stage == STAGE_ALL || group->slow == (stage == STAGE_SLOW);
    return stage == STAGE_FAST || group_is_essential(group) == (stage == STAGE_ESSENTIAL);
}

static void add_step(Pass *pass, Member *member, Setting *setting, History *history)
{
    VEC_PUSH(&member->steps,
             (Step){.index = pass->step_count++, .member = member, .setting = setting, .history = history});
}

/* Legs whose rules disagree about their one RDMA device would undo each other's writes. */
static void find_conflicts(Member *member, const Subject *leg)
{
    VEC_FOREACH(step, &member->steps) {
        Setting *ours = step->setting;
        const Setting *theirs = settings_find(&leg->settings, ours->name);
        if (!step_is_on_rdma_device(step) || ours->conflict || !theirs ||
            value_equal(ours->key, &ours->want, &theirs->want))
            continue;

        AUTO_FREE char *our_value = value_format(ours->key, &ours->want),
                       *their_value = value_format(ours->key, &theirs->want);
        ours->conflict = xasprintf("%s shares the bond's RDMA device: %s says %s, and %s says %s",
                                   subject_name(leg), ours->source, our_value, theirs->source, their_value);
        step->sibling_conflict = true;
    }
}

static void look_at_bond(const Pass *pass, Member *member)
{
    const Engine *engine = pass->engine;
    VEC_FOREACH(leg, &engine->subjects)
        if (subjects_share_rdma_device(member->subject, *leg)) {
            find_conflicts(member, *leg);
            member->rdma_hold = member->rdma_hold ?: holds_find(&engine->holds, (*leg)->port, pass->now);
        }
}

static void add_member(Pass *pass, Subject *subject, Stage stage)
{
    const Engine *engine = pass->engine;
    Member *member = NEW(Member);
    *member = (Member){
        .index = pass->members.count,
        .subject = subject,
        .stage = stage,
        .ours = subject->managed && engine_covers(engine, subject),
        .hold = holds_find(&engine->holds, subject->port, pass->now),
    };
    member->rdma_hold = member->hold;
    VEC_PUSH(&pass->members, member);

    if (subject->port)
        link_state_follow(&subject->link, &subject->port->link, pass->now);
    target_init(&member->target, subject->port, &subject->settings);
    member->target.readings = &pass->engine->readings;
    /* The others have had no event to say that their readings still hold. */
    if (TAKE(subject->doubted) || member->index > 0)
        reading_cache_doubt(member->target.readings, subject->port);
    member->target.retraining = link_is_retraining(&subject->link, pass->now);

    VEC_FOREACH(setting, &subject->settings)
        if (stage_has(stage, setting->group))
            add_step(pass, member, setting, histories_get(&subject->histories, setting));
    if (subject->port && subject->port->link.bond_member)
        look_at_bond(pass, member);
}

static void pass_done(Pass *pass)
{
    MEMBER_FOREACH(member, pass) {
        VEC_FOREACH(step, &member->steps) {
            if (step->sibling_conflict)
                string_set(&step->setting->conflict, NULL);
            value_done(&step->found);
        }
        VEC_FREE(&member->steps);
        target_done(&member->target);
        VEC_FOREACH(setting, &member->undeclared)
            setting_done(setting);
        VEC_FREE(&member->undeclared);
        free(member);
    }
    VEC_FREE(&pass->members);
    *pass = (Pass){.engine = pass->engine};
}

void pass_read(const Pass *pass, Step *step)
{
    const EngineHooks *hooks = &pass->engine->hooks;
    Target *target = &step->member->target;
    Setting *setting = step->setting;
    if (hooks->on_progress)
        hooks->on_progress(hooks->userdata);

    if (step->history)
        (void)setting_check(target, setting);
    else
        (void)setting_read(target, setting);
    step->interrupts = setting->disruptive ||
                       (step_is_on_path(step) && setting->known && setting_interrupts(target, setting));
}

static void read_first(const Pass *pass, Step *step)
{
    const History *history = step->history;
    if (history)
        step->setting->memo = history->memo;
    pass_read(pass, step);

    step->differed = step->setting->status == STATUS_DRIFTED;
    if (!history || !step->differed)
        return;
    step->found = value_copy(&step->setting->have);
    const char *rival = step->setting->group->rival;
    bool fought_over = history->episode.repairs[0] > 0 || pass->now < history->episode.contested_until;
    step->rival_runs = rival && fought_over && daemon_is_running("", rival);
}

/* Reads those keys on the path that have no step yet. */
static void read_undeclared(Pass *pass, Member *member, bool marking_only)
{
    /* Steps point into it, so it must never move. */
    if (!member->undeclared.items)
        member->undeclared =
            (Settings){.items = xcalloc(PATH_ROLE_COUNT, sizeof(Setting)), .capacity = PATH_ROLE_COUNT};

    GROUP_FOREACH(group)
        KEY_FOREACH(key, *group) {
            if (key->on_path == PATH_NONE || (marking_only && !key_marks_traffic(key)) ||
                member_find(member, key->name))
                continue;
            add_step(pass, member, must(settings_add(&member->undeclared, key->name)), NULL);
            read_first(pass, &member->steps.items[member->steps.count - 1]);
        }
}

static void read_member(Pass *pass, Member *member)
{
    bool marks = false;
    VEC_FOREACH(step, &member->steps) {
        read_first(pass, step);
        marks |= step_marks_traffic(step);
    }
    /* Applications are told the ToS in force, and either key can decide that. */
    if (marks && pass->engine->mode == ENGINE_DAEMON)
        read_undeclared(pass, member, true);
    /* There may be hundreds. */
    if (member->index > 0)
        target_close(&member->target);
}

static void read_whole_path(Pass *pass)
{
    MEMBER_FOREACH(member, pass) {
        const Port *port = member->subject->port;
        read_undeclared(pass, member, port->vf);
        member->rejoining = port_is_rejoining_bond(port);
    }
    pass->whole_path = true;
}

static Reach reach_needed(const Pass *pass)
{
    Reach reach = REACH_SUBJECT;
    MEMBER_FOREACH(member, pass) {
        if (member_covers_path(member) && change_is_open(&member->subject->change))
            return REACH_VFS;
        VEC_FOREACH(step, &member->steps) {
            if (step->differed && step_is_on_path(step) && !step_marks_traffic(step))
                return REACH_VFS;
            if (step->differed &&
                (step_is_on_path(step) || (step->interrupts && member->subject->port->link.bond_member)))
                reach = REACH_PORTS;
        }
    }
    return reach;
}

static bool is_within(const Subject *subject, const Subject *other, Reach reach)
{
    if (reach == REACH_SUBJECT || other == subject || !other->port || !subject_is_reachable(other) ||
        (is_vf(other) && reach < REACH_VFS))
        return false;
    const Subject *ours = subject_physical(subject), *theirs = subject_physical(other);
    return ours && theirs && (ours == theirs || subjects_share_bond(ours, theirs));
}

static size_t count_within(const Engine *engine, const Subject *subject, Reach reach)
{
    size_t count = 1;
    VEC_FOREACH(other, &engine->subjects)
        count += is_within(subject, *other, reach);
    return count;
}

/* This can derive any subject's settings again, so no pass may be open. */
static void refresh_within(Engine *engine, const Subject *subject, Reach reach)
{
    VEC_FOREACH(other, &engine->subjects)
        if (is_within(subject, *other, reach))
            (void)inventory_refresh_port(&engine->inventory, (*other)->port);
    engine_sync(engine);
}

static void begin(Pass *pass, Subject *subject, Stage stage, Reach reach)
{
    pass->now = now_monotonic();
    add_member(pass, subject, stage);
    VEC_FOREACH(other, &pass->engine->subjects)
        if (is_within(subject, *other, reach))
            add_member(pass, *other, is_vf(*other) ? STAGE_FAST : STAGE_ESSENTIAL);
    MEMBER_FOREACH(member, pass)
        read_member(pass, member);
}

/* Reads the subject, and then as many others as what it finds calls for. */
static void gather(Pass *pass, Subject *subject, Stage stage)
{
    Engine *engine = pass->engine;
    begin(pass, subject, stage, REACH_SUBJECT);
    if (engine->mode == ENGINE_OBSERVE)
        return;

    Reach reach = REACH_SUBJECT;
    for (Reach needed; (needed = reach_needed(pass)) > reach;) {
        reach = needed;
        if (count_within(engine, subject, reach) == pass->members.count)
            continue;
        pass_done(pass);
        refresh_within(engine, subject, reach);
        if (!subject_is_reachable(subject))
            return;
        begin(pass, subject, stage, reach);
    }
    if (reach > REACH_SUBJECT)
        read_whole_path(pass);
}

/* What the pass finds for a member replaces what earlier ones did, if it covers all that they do. */
static void clear_schedules(const Pass *pass)
{
    MEMBER_FOREACH(member, pass) {
        Subject *subject = member->subject;
        bool whole = member->stage == STAGE_FAST &&
                     (pass->engine->mode == ENGINE_DAEMON || !subject_has_slow_settings(subject));
        if (member->index == 0 || (member->ours && whole))
            subject->schedule = (Schedule){.stage = subject->schedule.stage};
        else if (member->ours)
            subject->schedule.blocked = subject->schedule.queued = false;
    }
}

static void converge(Pass *pass)
{
    record_readings(pass);
    /* Each setting is written once at most, and put back once at most, so this ends. */
    for (;;) {
        pass->now = now_monotonic();
        AUTO_PLAN plan = plan_make(pass);
        if (!plan_writes(&plan, pass) || pass_is_stale(pass)) {
            record_verdicts(pass, &plan);
            return;
        }

        record_intent(pass, &plan);
        AUTO_OUTCOMES outcomes = execute(pass, &plan);
        pass->now = now_monotonic();
        record_outcomes(pass, &plan, &outcomes);
    }
}

static void show_readings(const Pass *pass, bool after_writes)
{
    const EngineHooks *hooks = &pass->engine->hooks;
    MEMBER_FOREACH(member, pass)
        if (hooks->on_read && member->ours)
            hooks->on_read(member->subject, &member->target, after_writes, hooks->userdata);
}

void pass_run(Engine *engine, Subject *subject, Stage stage)
{
    CLEANUP(pass_done) Pass pass = {.engine = engine};
    gather(&pass, subject, stage);
    log_debug("%s: a pass over %zu settings, with %zu other ports", subject_name(subject) ?: "host",
              pass.step_count, MAX(pass.members.count, 1) - 1);

    clear_schedules(&pass);
    show_readings(&pass, false);
    if (engine->mode != ENGINE_OBSERVE)
        converge(&pass);
    MEMBER_FOREACH(member, &pass)
        if (member->ours && member->subject->port && member_covers_path(member))
            member->subject->path = path_at_hand(&member->target);
    show_readings(&pass, true);
    MEMBER_FOREACH(member, &pass)
        if (engine->hooks.on_pass && (member->ours || member->index == 0))
            engine->hooks.on_pass(member->subject, engine->hooks.userdata);
}
