/* Whether a difference is written now. */
#include "roced/base/file.h"
#include "roced/engine/pass.h"
#include "roced/host/process.h"
#include "roced/settings/dcb/dcb.h"

/* How long a port that does not converge counts as having just arrived. */
#define ARRIVAL (60 * USEC_PER_SEC)
/* For the bond to take a leg back into use once that has carrier again. */
#define BOND_SETTLE (2 * USEC_PER_SEC)

void step_withhold(Step *step, Status verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_take(&step->why, xvasprintf(format, arguments));
    va_end(arguments);

    step->decided = true;
    step->verdict = verdict;
    step->setting->due = false;
}

static bool are_legs_of_one_bond(const Subject *a, const Subject *b)
{
    return a != b && a->port && b->port && a->port->link.bond_member &&
           a->port->link.master == b->port->link.master;
}

static bool share_rdma_device(const Subject *a, const Subject *b)
{
    if (!are_legs_of_one_bond(a, b))
        return false;
    VEC_FOREACH(x, &a->port->rdma)
        VEC_FOREACH(y, &b->port->rdma)
            if (x->number == y->number && streq(x->device, y->device))
                return true;
    return false;
}

void policy_find_conflicts(Pass *pass)
{
    VEC_FOREACH(other, &pass->engine->subjects) {
        if (!share_rdma_device(pass->subject, *other))
            continue;
        VEC_FOREACH(step, &pass->steps) {
            Setting *ours = step->setting;
            const Setting *theirs = settings_find(&(*other)->settings, ours->name);
            if (ours->group->scope != SCOPE_RDMA || ours->conflict || !theirs ||
                value_equal(ours->key, &ours->want, &theirs->want))
                continue;

            AUTO_FREE char *our_value = value_format(ours->key, &ours->want),
                           *their_value = value_format(ours->key, &theirs->want);
            ours->conflict =
                xasprintf("%s shares the bond's RDMA device: %s says %s, and %s says %s",
                          subject_name(*other), ours->source, our_value, theirs->source, their_value);
            step->foreign_conflict = true;
        }
    }
}

static bool leg_is_recovering(const Subject *leg, usec_t now)
{
    if (leg->flapped_at > 0 || (leg->recovered_at > 0 && now < leg->recovered_at + BOND_SETTLE))
        return true;
    if (!leg->port->link.carrier)
        return subject_is_running(leg, now);

    /* The bond's updelay is still running. */
    AUTO_FREE char *status = NULL;
    return attr_read(AT_FDCWD, &status, "/sys/class/net/%s/bonding_slave/mii_status", leg->port->name) >= 0 &&
           streq(status, "going back");
}

static const Subject *recovering_leg(const Pass *pass)
{
    VEC_FOREACH(other, &pass->engine->subjects)
        if (are_legs_of_one_bond(pass->subject, *other) && leg_is_recovering(*other, pass->now))
            return *other;
    return NULL;
}

static bool decide_contest(Pass *pass, Step *step)
{
    Episode *episode = &step->history->episode;
    const char *rival = step->setting->group->rival;
    if (episode->repairs[0] == 0 && pass->now >= episode->contested_until)
        return false;

    bool rival_runs = rival && daemon_is_running("", rival);
    if (pass->now >= episode->contested_until) {
        if (!history_is_worn_out(step->history, step->setting->disruptive && pass->running, rival_runs,
                                 pass->now))
            return false;
        episode->contested_until = pass->now + CONTEST_WINDOW;
        step->newly_contested = true;
    }

    step_withhold(step, STATUS_CONTESTED,
                  "something keeps changing it back%s%s%s; repairs pause for 10 minutes",
                  rival_runs ? ", and " : "", rival_runs ? rival : "", rival_runs ? " is running" : "");
    subject_wake_at(pass->subject, episode->contested_until);
    return true;
}

static bool decide_retry(Pass *pass, Step *step)
{
    const Episode *episode = &step->history->episode;
    if (episode->failures == 0)
        return false;

    if (pass->now < episode->retry_at) {
        step_withhold(step, STATUS_FAILED, "%s", strempty(episode->failure));
        subject_wake_at(pass->subject, episode->retry_at);
        return true;
    }

    bool last_try_flapped = pass->running && episode->retry_at > 0 &&
                            pass->subject->port->link.carrier_losses != episode->losses_before_failure;
    if (step->setting->disruptive && last_try_flapped &&
        episode->flapping_failures + 1 >= FLAPPING_FAILURES_MAX) {
        step_withhold(step, STATUS_FAILED,
                      "%s; each try costs the link, so the next is left to rocectl apply",
                      strempty(episode->failure));
        return true;
    }
    return false;
}

static bool decide_interruption(Pass *pass, Step *step)
{
    Subject *subject = pass->subject;
    Episode *episode = &step->history->episode;
    if (!step->setting->disruptive || !pass->running)
        return false;

    bool just_arrived = subject->arrived_at > 0 && pass->now < subject->arrived_at + ARRIVAL;
    if ((step->requested ? pass->request.safe : subject->cautious) && !episode->withheld)
        episode->withheld = subject->memory_changed = true;
    if (episode->withheld || (!step->requested && subject->policy == DRIFT_REPAIR_SAFE && !just_arrived)) {
        step_withhold(step, STATUS_DEFERRED, "it would interrupt traffic; left for rocectl apply");
        return true;
    }

    const Subject *leg = recovering_leg(pass);
    if (leg) {
        step_withhold(step, STATUS_DEFERRED, "waits for %s, the bond's other leg, to come back",
                      subject_name(leg));
        step->waiting = subject->waits_for_leg = true;
        if (leg->port->link.carrier || subject_is_running(leg, pass->now))
            subject_wake_at(subject, pass->now + BOND_SETTLE / 4);
    }
    return leg;
}

static void decide(Pass *pass, Step *step)
{
    if (pass->hold) {
        AUTO_FREE char *hold = hold_describe(pass->hold);
        step_withhold(step, STATUS_DRIFTED, "%s", hold);
    } else if (!step->requested && pass->subject->policy == DRIFT_REPORT) {
        step_withhold(step, STATUS_DRIFTED, "on-drift is report");
    } else if ((step->requested || !decide_contest(pass, step)) && !decide_retry(pass, step) &&
               !decide_interruption(pass, step)) {
        step->decided = step->setting->due = true;
    }
}

/* One write carries the whole group, so one member's verdict binds the others. PFC's sends only what is due.
 */
static void align_groups(Pass *pass)
{
    VEC_FOREACH(step, &pass->steps) {
        const Group *group = step->setting->group;
        if (!step->setting->due || !group->write || group == &group_pfc)
            continue;
        VEC_FOREACH(other, &pass->steps)
            if (other != step && other->setting->group == group && other->verdict != STATUS_OK &&
                step->setting->due) {
                step_withhold(step, other->verdict, "%s", strempty(other->why));
                step->waiting = other->waiting;
            }
    }
}

static bool own_pfc_is_behind(const Pass *pass)
{
    const Step *mask = pass_find(pass, "pfc");
    if (!mask || !pass->running || mask->setting->due || !mask->setting->known)
        return false;
    bool differs = !value_equal(mask->setting->key, &mask->setting->want, &mask->setting->have);
    return differs && (mask->decided || mask->setting->conflict);
}

static bool pfc_is_behind(const Subject *subject, usec_t now)
{
    const Setting *mask = settings_find(&subject->settings, "pfc");
    if (!mask || !subject_is_running(subject, now))
        return false;
    if (!mask->known)
        return mask->status == STATUS_PENDING;
    bool held_up =
        mask->status == STATUS_DEFERRED || mask->status == STATUS_FAILED || mask->status == STATUS_CONTESTED;
    return held_up && !value_equal(mask->key, &mask->want, &mask->have);
}

/* A ToS steers traffic on every leg of a bond, and a VF's traffic leaves through its PF. */
static const Subject *other_pfc_behind(const Pass *pass)
{
    const Port *port = pass->subject->port;
    if (port && port->parent && port->parent->userdata && pfc_is_behind(port->parent->userdata, pass->now))
        return port->parent->userdata;
    VEC_FOREACH(other, &pass->engine->subjects)
        if (share_rdma_device(pass->subject, *other) && pfc_is_behind(*other, pass->now))
            return *other;
    return NULL;
}

static void follow_pfc(Pass *pass)
{
    bool own = own_pfc_is_behind(pass);
    VEC_FOREACH(step, &pass->steps) {
        const Group *group = step->setting->group;
        if (!step->setting->due || !group->follows_pfc)
            continue;

        /* A device that has just appeared has no traffic to keep where it is. */
        bool fresh = step->history->episode.cause == CAUSE_HOTPLUG;
        const Subject *other = !own && !fresh && group->scope == SCOPE_RDMA ? other_pfc_behind(pass) : NULL;
        if (own)
            step_withhold(step, STATUS_DEFERRED, "waits for the pfc change");
        else if (other)
            step_withhold(step, STATUS_DEFERRED, "waits for the pfc change on %s", subject_name(other));
        pass->subject->waits_for_pfc |= other != NULL;
        if (own || other)
            step->waiting = own ? pass->subject->waits_for_leg : other->request.active;
    }
}

void policy_decide(Pass *pass)
{
    VEC_FOREACH(step, &pass->steps) {
        if (step->setting->status != STATUS_DRIFTED)
            step->setting->due = false;
        else if (!step->decided && !setting_read_only(&pass->target, step->setting))
            decide(pass, step);
    }
    align_groups(pass);
    follow_pfc(pass);
}

void policy_wake_waiters(const Pass *pass)
{
    const Subject *subject = pass->subject;
    if (!subject->port || subject->port->vf)
        return;

    VEC_FOREACH(entry, &pass->engine->subjects) {
        Subject *other = *entry;
        bool leg = are_legs_of_one_bond(subject, other),
             vf = other->port && other->port->parent == subject->port;
        if (other->waits_for_pfc && (leg || vf) && !pfc_is_behind(subject, pass->now))
            subject_mark(other, URGENCY_EVENT);
        if (other->waits_for_leg && leg && subject->flapped_at == 0)
            subject_wake_at(other, pass->now + BOND_SETTLE);
    }
}
