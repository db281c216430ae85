/* Findings from readings. It reads no device and no clock, and changes nothing. */
#include <inttypes.h>

#include "roced/health/health.h"
#include "roced/settings/path.h"

#define KEYS_NAMED 3

typedef struct Court {
    const Health *health;
    const Engine *engine;
    usec_t now;
    Findings findings;

    /* What is being judged: a port, a rule, or with neither the host. */
    const Subject *subject;
    const Rule *rule;
    HealthPolicy policy;
} Court;

char *rate_format(uint64_t kbit)
{
    return xasprintf("%g Gbit/s", (double)kbit / 1e6);
}

/* Of one kind in one place, the first stands. */
PRINTF_LIKE(5, 6)
static void find(Court *court, FindingKind kind, Severity usual, const char *fix, const char *format, ...)
{
    Port *port = court->subject ? court->subject->port : NULL;
    /* As it will read back from the saved state. */
    AUTO_FREE char *rule = court->rule ? printable(rule_name(court->rule)) : NULL;
    Finding finding = {
        .rule = rule,
        .kind = kind,
        .severity = court->policy.severities[kind] ?: usual,
        .port_id = port ? port->id : NULL,
        .port = port ? port->name : NULL,
    };
    if (finding.severity == SEVERITY_OFF || findings_find(&court->findings, &finding))
        return;

    Finding *found = VEC_PUSH(&court->findings, finding_copy(&finding));
    va_list arguments;
    va_start(arguments, format);
    found->detail = xvasprintf(format, arguments);
    va_end(arguments);
    found->fix = xstrdup(fix);
}

static const Setting *reading_of(const Subject *subject, const char *name)
{
    const Setting *setting = settings_find(&subject->settings, name);
    return setting && setting->known ? setting : NULL;
}

static const Subject *physical(const Subject *subject)
{
    const Port *parent = subject->port->parent;
    return parent && parent->userdata ? parent->userdata : subject;
}

static void add_to_paths(const Subject *subject, bool marking, Path *declared, Path *actual)
{
    VEC_FOREACH(setting, &subject->settings)
        if (key_marks_traffic(setting->key) == marking && !setting->conflict &&
            setting->status != STATUS_SKIPPED) {
            path_set(declared, setting->key, &setting->want);
            if (setting->known)
                path_set_reading(actual, subject->port, setting);
        }
}

/* NULL unless the port is declared lossless, and was read not to be. */
static char *explain_loss(const Subject *subject)
{
    const Setting *expected = reading_of(subject, "expect.lossless");
    if (expected)
        return expected->want.number && !expected->have.number ? xstrdup(strempty(expected->detail)) : NULL;

    Path declared = path_of_port(physical(subject)->port);
    declared.marking.forced_tos = TOS_NONE;
    Path actual = declared;
    add_to_paths(physical(subject), false, &declared, &actual);
    add_to_paths(subject, true, &declared, &actual);
    if (subject->published_tos >= 0 && subject->published_tos != marking_tos(&actual.marking))
        actual.marking.forced_tos = subject->published_tos;
    if (declared.flow_control.pfc == 0 || path_misses_pfc(&declared) || !actual.flow_control.pfc_known)
        return NULL;

    PathVerdict verdict = path_verdict(&actual);
    if (verdict == PATH_PFC_OFF || path_misses_pfc(&actual))
        return path_describe(&actual);
    /* The applications choose, and may choose any priority that is declared. */
    uint8_t lacking = declared.flow_control.pfc & ~flow_control_lossless(&actual.flow_control);
    if (verdict != PATH_LOSSLESS && lacking != 0 &&
        (verdict == PATH_TAG_DECIDES || marking_tos(&declared.marking) < 0))
        return xasprintf("priority %d is not lossless", __builtin_ctz(lacking));
    return NULL;
}

char *health_doubt(const Subject *subject)
{
    if (subject->undecided)
        return xasprintf("%s: %s", subject_name(subject), subject->undecided);

    const Setting *pfc = settings_find(&subject->settings, "pfc");
    VEC_FOREACH(setting, &subject->settings) {
        bool matters = streq(setting->name, "expect.lossless") ||
                       (setting->key->on_path != PATH_NONE && pfc && pfc->want.number != 0);
        if (matters && subject_is_reachable(subject) &&
            (setting->status == STATUS_PENDING || setting->status == STATUS_UNKNOWN))
            return xasprintf("%s: %s: %s", subject_name(subject), setting->name, strempty(setting->detail));
    }
    return NULL;
}

/* Returns whether it is lossy. */
static bool judge_path(Court *court)
{
    const Subject *subject = court->subject, *pf = physical(subject);
    AUTO_FREE char *loss = explain_loss(subject), *of_pf = loss && pf != subject ? explain_loss(pf) : NULL;
    if (loss && !of_pf)
        find(court, FINDING_LOSSY, SEVERITY_FAIL, "rocectl status says why it is not repaired", "%s", loss);
    return loss;
}

static bool has_live_leg(const Engine *engine, const Subject *subject)
{
    VEC_FOREACH(other, &engine->subjects)
        if (subjects_share_bond(subject, *other) && (*other)->port->link.carrier)
            return true;
    return false;
}

/* A link that roced has just interrupted is expected back. */
static bool counts_as_linked(const Court *court, const Subject *subject)
{
    const Vitals *vitals = health_find(court->health, subject->port);
    if (subject->port->presence == PORT_AWAY || link_is_retraining(&subject->link, court->now))
        return true;
    if (vitals && vitals->life.link_seen && health_watches(subject))
        return vitals->life.has_link;
    return subject->port->link.carrier || subject->port->infiniband;
}

static bool has_lost_link(const Court *court, const Subject *subject)
{
    const Vitals *vitals = health_find(court->health, subject->port);
    const Setting *state = settings_find(&subject->settings, "expect.state");
    if (!vitals || !health_watches(subject) || counts_as_linked(court, subject))
        return false;
    if (state)
        return state->status == STATUS_DRIFTED;
    return vitals->had_link || vitals->life.has_address;
}

static void judge_link(Court *court)
{
    const Subject *subject = court->subject;
    const Port *port = subject->port;
    if (!has_lost_link(court, subject))
        return;

    bool covered = has_live_leg(court->engine, subject), set_down = !port->infiniband && !port->link.up;
    find(court, FINDING_LINK_DOWN, covered ? SEVERITY_WARN : SEVERITY_FAIL,
         set_down           ? "set it up; or if it is no longer used, run rocectl health --clear"
         : port->infiniband ? "check the cable, the switch's port and the subnet manager"
                            : "check the cable and the switch's port",
         "%s%s",
         set_down           ? "the interface is set down"
         : port->infiniband ? "the port is not active"
                            : "no carrier",
         covered ? "; its bond has another leg" : "");
}

static bool share_rule(const Subject *a, const Subject *b)
{
    VEC_FOREACH(ours, &a->settings)
        VEC_FOREACH(theirs, &b->settings)
            if (ours->rule && streq_ptr(ours->rule, theirs->rule))
                return true;
    return false;
}

static uint64_t rate_of_peers(const Court *court, const Vitals *vitals)
{
    const Port *ours = court->subject->port;
    uint64_t best = vitals->rate;
    VEC_FOREACH(peer, &court->health->ports) {
        if ((*peer)->rate <= best || !(*peer)->life.has_link ||
            !streq((*peer)->board.psid, vitals->board.psid))
            continue;
        const Port *port = inventory_find_id(&court->engine->inventory, (*peer)->id);
        /* One rule may cover cards of several kinds. */
        if (port && port->userdata && streq(port->driver, ours->driver) &&
            port->infiniband == ours->infiniband && share_rule(court->subject, port->userdata))
            best = (*peer)->rate;
    }
    return best;
}

static void judge_speed(Court *court, const Vitals *vitals)
{
    static const char cable[] = "check the cable, and the speed that the switch's port is set to",
                      slot[] = "reseat the card, and check the slot's settings in the BIOS";
    const Setting *expected = settings_find(&court->subject->settings, "expect.rate"),
                  *pcie = reading_of(court->subject, "expect.pcie");
    uint64_t due = expected ? expected->want.number : rate_of_peers(court, vitals);
    bool slow = vitals->life.has_link && vitals->rate > 0 && vitals->rate < due;
    AUTO_FREE char *is = rate_format(vitals->rate), *should = rate_format(due);

    if (slow && expected)
        find(court, FINDING_LINK_SLOW, SEVERITY_FAIL, cable, "%s, where %s is expected", is, should);
    if (pcie && pcie->status == STATUS_DRIFTED)
        find(court, FINDING_LINK_SLOW, SEVERITY_FAIL, slot, "PCIe at %s", strempty(pcie->detail));
    if (slow)
        find(court, FINDING_LINK_SLOW, SEVERITY_WARN, cable, "%s, where its rule's other ports have %s", is,
             should);
    if (vitals->life.pcie_trouble)
        find(court, FINDING_LINK_SLOW, SEVERITY_WARN, slot, "%s", vitals->life.pcie_trouble);
}

static void judge_vitals(Court *court, const Vitals *vitals)
{
    judge_link(court);
    judge_speed(court, vitals);
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++) {
        const Trace *trace = &vitals->life.traces[kind];
        Severity usual =
            kind == FINDING_LINK_ERRORS || kind == FINDING_RDMA_ON_LOSSY ? SEVERITY_WARN : SEVERITY_FAIL;
        if (trace->total > trace->count)
            find(court, kind, usual, trace->fix, "%s, %" PRIu64 " in all", trace->detail, trace->total);
        else if (trace->seen_at > 0)
            find(court, kind, usual, trace->fix, "%s", trace->detail);
    }
    if (vitals->life.lacks_address)
        find(court, FINDING_NO_ADDRESS, SEVERITY_WARN, "give it an address; rocectl gids shows what it has",
             "it has no routable address");
}

static bool has_own_finding(const Setting *setting)
{
    return streq(setting->name, "expect.rate") || streq(setting->name, "expect.state") ||
           streq(setting->name, "expect.pcie");
}

static void judge_settings(Court *court, const Subject *subject)
{
    AUTO_TEXT text = {0};
    size_t count = 0;
    VEC_FOREACH(setting, &subject->settings)
        if (setting->status > STATUS_PENDING && !has_own_finding(setting) && ++count <= KEYS_NAMED) {
            text_separate(&text, ", ");
            text_addf(&text, "%s is %s", setting->name, status_name(setting->status));
        }
    if (count > KEYS_NAMED)
        text_addf(&text, ", and %zu more", count - KEYS_NAMED);

    /* A bond's leg that waits for its turn is being looked after. */
    if (count > 0 && !subject->schedule.queued)
        find(court, FINDING_NOT_ENFORCED, SEVERITY_WARN, "rocectl status says why", "%s", text_string(&text));
}

static void judge_hold(Court *court, const Port *port)
{
    const Hold *hold = holds_find(&court->engine->holds, port, court->now);
    if (hold && !hold->port_id == !port)
        find(court, FINDING_NOT_ENFORCED, SEVERITY_WARN, "rocectl release ends the hold", "held by %s%s%s",
             hold->who, isempty(hold->reason) ? "" : ": ", strempty(hold->reason));
}

static void judge_port(Court *court, const Subject *subject)
{
    const Vitals *vitals = health_find(court->health, subject->port);
    court->subject = subject;
    court->policy = config_health_of_port(court->engine->config, subject->port);

    if (!subject_is_reachable(subject)) {
        find(court, FINDING_MISSING, SEVERITY_FAIL,
             "read the kernel's log; if the card was removed on purpose, run rocectl reload",
             "%s has vanished", subject->port->pci);
        return;
    }
    if (!judge_path(court))
        judge_settings(court, subject);
    judge_hold(court, subject->port);
    if (vitals && health_watches(subject))
        judge_vitals(court, vitals);
}

/* Only what the findings of its ports do not tell already. */
static void judge_rule(Court *court, const Rule *rule)
{
    unsigned wanted = rule_min_ports(rule), found = 0, linked = 0, gone = 0;
    bool told = false;
    if (wanted == 0)
        return;

    VEC_FOREACH(entry, &court->engine->subjects) {
        const Subject *subject = *entry;
        if (!subject->port || !subject->managed || !rule_matches(rule, subject->port))
            continue;
        if (!subject_is_reachable(subject)) {
            gone++;
            continue;
        }
        found++;
        linked += counts_as_linked(court, subject);
        told |= has_lost_link(court, subject) && !has_live_leg(court->engine, subject);
    }

    court->rule = rule;
    court->policy = config_health_of_rule(court->engine->config, rule);
    if (found + gone < wanted)
        find(court, FINDING_MISSING, SEVERITY_FAIL, "rocectl list shows the ports that are here",
             "rule %s found %u of %u ports", rule_name(rule), found, wanted);
    else if (found >= wanted && linked < wanted && !told)
        find(court, FINDING_LINK_DOWN, SEVERITY_FAIL, "set the interfaces up, and check the cables",
             "rule %s has a link on %u of %u ports", rule_name(rule), linked, wanted);
    court->rule = NULL;
}

Findings health_judge(const Health *health, const Engine *engine, const Enforcement *enforcement, usec_t now)
{
    Court court = {health, engine, now, .policy = config_health_of_rule(engine->config, NULL)};

    if (enforcement->config_refused)
        find(&court, FINDING_NOT_ENFORCED, SEVERITY_WARN, "rocectl validate lists the errors", "%s",
             enforcement->config_refused);
    if (enforcement->no_daemon)
        find(&court, FINDING_NOT_ENFORCED, SEVERITY_WARN, "systemctl start roced", "roced is not running");
    judge_hold(&court, NULL);
    judge_settings(&court, engine_host(engine));

    for (size_t i = 0; i < config_rule_count(engine->config); i++)
        judge_rule(&court, config_rule(engine->config, i));
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->port && (*subject)->managed)
            judge_port(&court, *subject);

    findings_sort(&court.findings);
    return court.findings;
}
