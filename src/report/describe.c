#include "roced/report/describe.h"

#include "roced/host/actor.h"
#include "roced/report/journal.h"
#include "roced/report/stamp.h"
#include "roced/settings/group.h"

#define BRIEF_ITEMS 3

static const Strv everything;

static const Strv *selection(const DescribeOptions *options)
{
    return options->names ?: &everything;
}

static json_object *describe_setting(const Setting *setting, bool briefly)
{
    json_object *object = json_new_object();
    json_set_string(object, "key", setting->name);
    if (briefly) {
        json_set_string(object, "status", status_name(setting->status));
        return object;
    }
    json_set(object, "want", value_to_json(setting->key, &setting->want));
    json_set(object, "have", setting->known ? value_to_json(setting->key, &setting->have) : NULL);
    json_set_string(object, "status", status_name(setting->status));
    json_set_bool(object, "disruptive", setting->disruptive);
    json_set_string(object, "source", strempty(setting->source));
    json_set_string(object, "detail", strempty(setting->detail));
    json_set_string(object, "rule", setting->rule);
    json_set_string(object, "implied_by", setting->implier);
    return object;
}

static json_object *describe_hold(const Hold *hold)
{
    if (!hold)
        return NULL;

    AUTO_FREE char *message = hold_describe(hold);
    json_object *object = json_new_object();
    json_set_string(object, "who", hold->who);
    json_set_number(object, "uid", hold->caller);
    json_set_number(object, "until", hold_until_realtime(hold) / USEC_PER_SEC);
    json_set_string(object, "reason", hold->reason);
    json_set_string(object, "message", message);
    return object;
}

static void describe_identity(json_object *object, const Subject *subject)
{
    const Port *port = subject->port;
    json_set_string(object, "name", port->name);
    json_set_number(object, "ifindex", (uint64_t)port->link.ifindex);
    json_set_string(object, "pci", port->pci);
    json_set_number(object, "port", port->number);
    json_set_string(object, "driver", port->driver);
    json_object *rdma = json_set(object, "rdma", json_new_array());
    VEC_FOREACH(device, &port->rdma)
        json_push(rdma, json_new_string(device->device));
    json_set_bool(object, "carrier", port->link.carrier);
    json_set_string(object, "on_drift",
                    subject->managed ? word_name(key_find("on-drift", NULL)->words, subject->policy) : NULL);
    json_set_string(object, "on_ready", subject->on_ready);
}

static void describe_way(json_object *object, const Subject *subject, usec_t now)
{
    Path path = subject_path(subject);
    AUTO_FREE char *way = path_verdict(&path) == PATH_UNREAD ? NULL : path_describe_briefly(&path);
    json_set_bool(object, "link_returning", link_is_retraining(&subject->link, now));
    json_set(object, "under", json_new_strv(&subject->port->upper_names));
    json_set_string(object, "path", way);
}

static json_object *describe_subject(const Engine *engine, const Subject *subject,
                                     const DescribeOptions *options, usec_t now)
{
    bool with_settings = subject_is_selected(subject, selection(options));
    json_object *object = json_new_object();
    if (subject->port && options->troubles_only) {
        json_set_string(object, "name", subject->port->name);
    } else if (subject->port) {
        describe_identity(object, subject);
        describe_way(object, subject, now);
    }
    json_set_string(object, "state", state_name(with_settings ? subject_state(subject) : STATE_IN_SYNC));
    json_set(object, "hold", describe_hold(holds_find(&engine->holds, subject->port, now)));

    json_object *settings = json_set(object, "settings", json_new_array());
    if (with_settings && subject_is_reachable(subject))
        VEC_FOREACH(setting, &subject->settings)
            if (!options->troubles_only || setting->status > STATUS_SKIPPED)
                json_push(settings, describe_setting(setting, options->troubles_only));
    return object;
}

PRINTF_LIKE(4, 5)
static void add_remark(json_object *array, const char *code, const char *port, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);

    json_object *object = json_push(array, json_new_object());
    json_set_string(object, "code", code);
    json_set_string(object, "port", port);
    json_set_string(object, "key", NULL);
    json_set_string(object, "message", message);
}

/* Returns whether more ports are expected. */
static bool find_problems(const Engine *engine, const DescribeOptions *options, json_object *problems)
{
    bool expecting = false;
    if (options->config_refused)
        add_remark(problems, "config-refused", NULL, "%s", options->config_refused);

    for (size_t i = 0; selection(options)->count == 0 && i < config_rule_count(engine->config); i++) {
        const Rule *rule = config_rule(engine->config, i);
        unsigned found = engine_count_matches(engine, rule);
        if (found < rule_min_ports(rule)) {
            add_remark(problems, "too-few-ports", NULL, "rule %s found %u of %u ports", rule_name(rule),
                       found, rule_min_ports(rule));
            expecting = true;
        }
    }
    VEC_FOREACH(subject, &engine->subjects)
        if (subject_state(*subject) == STATE_MISSING && subject_is_selected(*subject, selection(options)))
            add_remark(problems, "port-missing", subject_name(*subject), "%s (%s) has vanished",
                       subject_name(*subject), (*subject)->port->pci);
    return expecting;
}

static bool awaits_udev(const Engine *engine, const DescribeOptions *options)
{
    return selection(options)->count == 0 && engine_awaits_udev(engine);
}

static State overall_state(const Engine *engine, const DescribeOptions *options, bool has_problems)
{
    State state = has_problems                   ? STATE_DRIFTED
                  : awaits_udev(engine, options) ? STATE_PENDING
                                                 : STATE_UNMANAGED;
    VEC_FOREACH(entry, &engine->subjects) {
        const Subject *subject = *entry;
        if (subject_is_selected(subject, selection(options)) &&
            (subject->port ? subject->managed || subject->undecided : subject->settings.count > 0))
            state = MAX(state, MIN(MAX(subject_state(subject), STATE_IN_SYNC), STATE_DEGRADED));
    }
    return state;
}

State describe_state(const Engine *engine, const DescribeOptions *options)
{
    AUTO_JSON *problems = json_new_array();
    find_problems(engine, options, problems);
    return overall_state(engine, options, json_length(problems) > 0);
}

static void find_match_notes(const Engine *engine, const Subject *subject, json_object *notes)
{
    if (subject->undecided)
        add_remark(notes, "port-undecided", subject_name(subject), "%s", subject->undecided);

    /* This is for whoever tries a file. The daemon has lived through the boot already. */
    AUTO_FREE char *late =
        engine->mode == ENGINE_OBSERVE ? config_explain_late_exclusion(engine->config, subject->port) : NULL;
    if (late)
        add_remark(notes, "exclusion-late", subject_name(subject), "%s", late);
}

static void find_notes(const Engine *engine, const DescribeOptions *options, json_object *notes)
{
    if (options->config_changed && !options->config_refused)
        add_remark(notes, "config-changed", NULL,
                   "the files differ from what is loaded; see rocectl diff, then rocectl reload");
    if (options->metrics_trouble)
        add_remark(notes, "metrics-failed", NULL, "%s", options->metrics_trouble);

    if (awaits_udev(engine, options))
        add_remark(notes, "port-arriving", NULL, "udev has not finished with a new interface yet");

    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->port && subject_is_reachable(*subject) &&
            subject_is_selected(*subject, selection(options)))
            find_match_notes(engine, *subject, notes);

    VEC_FOREACH(subject, &engine->subjects) {
        const Setting *forced = settings_find(&(*subject)->settings, "force-tos");
        if (forced && forced->status == STATUS_SKIPPED && (*subject)->port && !(*subject)->port->infiniband &&
            (*subject)->port->presence == PORT_PRESENT && subject_is_selected(*subject, selection(options)))
            add_remark(
                notes, "tos-not-forced", subject_name(*subject),
                "this driver cannot force a ToS, so applications must set it themselves; see rocectl env");
    }
}

json_object *describe(const Engine *engine, const DescribeOptions *options)
{
    const Strv *names = selection(options);
    json_object *problems = json_new_array();
    bool settling = find_problems(engine, options, problems) || awaits_udev(engine, options);
    usec_t now = now_monotonic();

    AUTO_FREE Port **ports = xcalloc(engine->subjects.count, sizeof(Port *));
    size_t count = 0;
    VEC_FOREACH(subject, &engine->subjects) {
        if (!subject_is_selected(*subject, names))
            continue;
        settling |= subject_is_settling(*subject, now);
        if (names->count > 0 || subject_is_listed(*subject))
            ports[count++] = (*subject)->port;
    }
    qsort(ports, count, sizeof(Port *), port_compare_names);

    json_object *object = json_new_object();
    if (!options->troubles_only)
        stamp_description(object);
    json_set_string(object, "state", state_name(overall_state(engine, options, json_length(problems) > 0)));
    json_set_bool(object, "changed", json_length(options->changes) > 0);
    json_set_bool(object, "settling", settling);
    json_set_bool(object, "daemon", engine->mode == ENGINE_DAEMON);
    json_set_string(object, "config_hash", config_hash(engine->config));

    json_object *array = json_set(object, "ports", json_new_array());
    for (size_t i = 0; i < count; i++)
        json_push(array, describe_subject(engine, ports[i]->userdata, options, now));
    json_set(object, "host", describe_subject(engine, engine_host(engine), options, now));
    json_set(object, "problems", problems);
    if (!options->troubles_only)
        find_notes(engine, options, json_set(object, "notes", json_new_array()));
    json_set(object, "changes", json_object_get(options->changes) ?: json_new_array());
    return object;
}

static void list_troubles(json_object *subject, const char *name, Strv *troubles)
{
    AUTO_TEXT keys = {0};
    JSON_FOREACH(setting, json_get(subject, "settings")) {
        const char *status = json_get_string(setting, "status");
        if (streq(status, "ok") || streq(status, "skipped"))
            continue;
        text_separate(&keys, ",");
        text_add(&keys, json_get_string(setting, "key"));
    }
    if (keys.length > 0)
        strv_take(troubles,
                  xasprintf("%s %s (%s)", name, json_get_string(subject, "state"), text_string(&keys)));
}

char *describe_briefly(json_object *description)
{
    AUTO_STRV troubles = {0};
    size_t managed = 0, held = 0;
    JSON_FOREACH(problem, json_get(description, "problems"))
        strv_add(&troubles, json_get_string(problem, "message"));
    JSON_FOREACH(port, json_get(description, "ports")) {
        managed += !streq(json_get_string(port, "state"), "unmanaged");
        held += json_get(port, "hold") != NULL;
        list_troubles(port, json_get_string(port, "name"), &troubles);
    }
    list_troubles(json_get(description, "host"), "host", &troubles);

    Text text = {0};
    text_addf(&text, "%s: ", json_get_string(description, "state"));
    if (troubles.count == 0)
        text_addf(&text, "%zu port%s managed", managed, managed == 1 ? "" : "s");
    for (size_t i = 0; i < MIN(troubles.count, BRIEF_ITEMS); i++)
        text_addf(&text, "%s%s", i > 0 ? "; " : "", troubles.items[i]);
    if (troubles.count > BRIEF_ITEMS)
        text_addf(&text, "; and %zu more", troubles.count - BRIEF_ITEMS);
    if (held > 0)
        text_addf(&text, "; %zu held", held);
    return text_take(&text);
}

json_object *describe_actor(const Actor *actor)
{
    AUTO_FREE char *known = actor ? actor_describe(actor) : NULL;
    if (!known)
        return NULL;

    json_object *object = json_new_object();
    if (actor->pid > 0)
        json_set_number(object, "pid", (uint64_t)actor->pid);
    if (actor->uid != UID_UNKNOWN)
        json_set_number(object, "uid", actor->uid);
    if (actor->login_uid != UID_UNKNOWN)
        json_set_number(object, "login_uid", actor->login_uid);
    if (!isempty(actor->comm))
        json_set_string(object, "comm", actor->comm);
    if (!isempty(actor->unit))
        json_set_string(object, "unit", actor->unit);
    if (!isempty(actor->pod))
        json_set_string(object, "pod", actor->pod);
    return object;
}

json_object *describe_event(const Event *event)
{
    AUTO_FREE char *message = event_message(event);
    json_object *object = json_new_object();
    json_set_number(object, "time_usec", now_realtime());
    json_set_string(object, "event", event_name(event->kind));
    json_set_string(object, "port", event->port);
    json_set_string(object, "key", event->key);
    json_set_string(object, "old", event->old_value);
    json_set_string(object, "new", event->new_value);
    json_set_string(object, "cause", event->cause == CAUSE_NONE ? NULL : cause_name(event->cause));
    json_set_string(object, "source", event->source);
    json_set_string(object, "finding", event->finding);
    json_set(object, "by", describe_actor(event->by));
    json_set_string(object, "message", message);
    return object;
}

void describe_change(json_object *changes, const Event *event)
{
    if (event->kind == EVENT_APPLIED)
        json_push(changes, describe_event(event));
}
