#include "roced/engine/job.h"

#include "roced/base/file.h"
#include "roced/base/paths.h"
#include "roced/engine/pass.h"
#include "roced/engine/resolve.h"
#include "roced/engine/saved-state.h"

#define LICENCE_PATH RUNTIME_DIR "/job"
#define LICENCE_SIZE_LIMIT 64
/* A vendor's tool takes seconds, so its retries start further apart. */
#define RETRY_EXTRA (30 * USEC_PER_SEC)

void job_revoke_any(void)
{
    (void)unlink(LICENCE_PATH);
}

static bool has_receipt(const Subject *subject)
{
    AUTO_FREE char *receipt = saved_state_path(subject->port, SAVED_RECEIPT);
    return path_exists(AT_FDCWD, "%s", receipt);
}

static Subject *load_receipt(const Subject *subject)
{
    Subject *earlier = subject_new(subject->port);
    saved_state_load(earlier, SAVED_RECEIPT);
    return earlier;
}

static bool is_slow(const History *history)
{
    const Group *group = NULL;
    return key_find(history->name, &group) && group->slow;
}

/* No worker can read back what was written to a device that is gone, or has been reset. */
static void close_outdated_receipt(const Engine *engine, const Subject *subject)
{
    if (engine->mode != ENGINE_DAEMON || subject->job.running || !has_receipt(subject))
        return;

    AUTO_SUBJECT *earlier = load_receipt(subject);
    bool gone = !subject_is_reachable(subject), any = false;
    if (!gone && earlier->arrival.incarnation == subject->arrival.incarnation)
        return;

    VEC_FOREACH(history, &earlier->histories) {
        if (!attempt_is_unlogged(&(*history)->attempt) || !is_slow(*history))
            continue;
        subject_abandon_attempt(engine, subject, *history,
                                gone ? "the port has vanished since" : "the device has been reset since");
        any = true;
    }
    /* It still has the original values. */
    if (any)
        (void)saved_state_save(earlier, SAVED_RECEIPT);
}

void job_want(const Engine *engine, Subject *subject)
{
    Job *job = &subject->job;
    close_outdated_receipt(engine, subject);
    if (job->running)
        job_revoke_any();
    job->backoff.retry_at = 0;
    job->due = engine->mode == ENGINE_DAEMON && subject_is_reachable(subject) &&
               (subject_has_slow_settings(subject) || has_receipt(subject));
}

Subject *job_next(const Engine *engine)
{
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->job.due && (*subject)->schedule.urgency != URGENCY_EVENT)
            return *subject;
    return NULL;
}

int job_begin(Engine *engine, Subject *subject, json_object **ret)
{
    static unsigned serial;

    subject->job.due = false;
    subject->job.running = true;
    AUTO_FREE char *licence = xasprintf("%ju.%u", (uintmax_t)now_monotonic(), serial++);
    int r = file_replace(LICENCE_PATH, licence, 0644, false);
    if (r < 0)
        return r;

    (void)engine_save_holds(engine);
    json_object *job = json_new_object();
    json_set_string(job, "licence", licence);
    json_set_string(job, "port", subject->port ? subject->port->id : NULL);
    json_set_number(job, "ifindex", subject->port ? (uint64_t)subject->port->link.ifindex : 0);
    json_set_bool(job, "debug", config_wants_debug(engine->config));
    json_set_number(job, "policy", subject->policy);
    /* The daemon may have been unable to save them. */
    json_set(job, "holds", holds_pack(&engine->holds));
    json_set(job, "state", saved_state_pack(subject, true));

    json_object *settings = json_set(job, "declared", json_new_object());
    VEC_FOREACH(setting, &subject->settings)
        if (setting->group->slow && !setting->conflict) {
            json_object *object = json_set(settings, setting->name, json_new_object());
            json_set(object, "want", value_pack(setting->key, &setting->want));
            json_set_string(object, "source", setting->source);
        }

    *ret = job;
    return 0;
}

static void take_reading(Setting *setting, json_object *reading)
{
    uint64_t status = json_get_number(reading, "status");
    value_done(&setting->have);
    setting->status = status < STATUS_COUNT ? (Status)status : STATUS_UNKNOWN;
    setting->known = value_unpack(setting->key, json_get(reading, "have"), &setting->have) >= 0;
    setting->disruptive = json_get_bool(reading, "disruptive");
    string_set(&setting->detail, json_get(reading, "detail") ? json_get_string(reading, "detail") : NULL);
}

static void take_trouble(const Engine *engine, Subject *subject, Setting *setting, const char *trouble)
{
    value_done(&setting->have);
    setting->known = false;
    setting->status = setting->conflict ? STATUS_FAILED : STATUS_UNKNOWN;
    setting_explain(setting, "%s", setting->conflict ?: trouble);

    Episode *episode = &histories_get(&subject->histories, setting)->episode;
    if (streq_ptr(episode->fault_logged, setting->detail))
        return;
    string_set(&episode->fault_logged, setting->detail);
    AUTO_FREE char *want = value_format(setting->key, &setting->want);
    engine_emit(engine, &(Event){.kind = EVENT_FAILED,
                                 .cause = episode->cause,
                                 .port = subject_name(subject),
                                 .key = setting->name,
                                 .new_value = want,
                                 .source = setting->source,
                                 .detail = setting->detail});
}

/* What was written counts, even if the job's view of everything else is out of date. */
static void take_histories(Subject *subject, Subject *from, bool current)
{
    VEC_FOREACH(entry, &from->histories) {
        History *theirs = *entry, *ours = histories_find(&subject->histories, theirs->name);
        if (!ours || !is_slow(theirs))
            continue;

        SWAP(*ours, *theirs);
        if (!current) {
            SWAP(ours->want, theirs->want);
            SWAP(ours->episode, theirs->episode);
        }
    }
}

static void schedule_retry(Subject *subject, bool answered, usec_t now)
{
    bool failing = false;
    usec_t earliest = 0;
    VEC_FOREACH(setting, &subject->settings) {
        if (!setting->group->slow || setting->conflict)
            continue;
        const Episode *episode = &histories_get(&subject->histories, setting)->episode;
        failing |= setting->status == STATUS_UNKNOWN || setting->status == STATUS_FAILED ||
                   setting->status == STATUS_CONTESTED;
        earliest = MAX(earliest, MAX(episode->backoff.retry_at, episode->contested_until));
    }

    /* A worker that died may have left a write that is not in the journal yet. */
    bool left_receipt = !answered && has_receipt(subject);
    bool at_once =
        !answered && (subject->job.backoff.failures == 0 || (left_receipt && !subject->job.left_receipt));
    subject->job.left_receipt = left_receipt;

    Backoff *backoff = &subject->job.backoff;
    if (!failing && !left_receipt) {
        *backoff = (Backoff){0};
        return;
    }
    backoff_note_failure(backoff, now + RETRY_EXTRA);
    backoff->retry_at = at_once ? now : MAX(backoff->retry_at, earliest);
}

static void announce_events(const Engine *engine, json_object *result, bool current)
{
    JSON_FOREACH(packed, json_get(result, "events")) {
        Event event = event_unpack(packed);
        if (current || event.kind == EVENT_APPLIED)
            engine_emit(engine, &event);
    }
}

static void drop_receipt(json_object *result)
{
    if (json_get(result, "receipt"))
        (void)unlink(json_get_string(result, "receipt"));
}

void job_finish(Engine *engine, Subject *subject, json_object *result, const char *trouble)
{
    if (!subject) {
        announce_events(engine, result, false);
        drop_receipt(result);
        return;
    }

    /* Whatever outdates a job asks for another, or leaves no slow setting to take its readings. */
    bool current = !subject->job.due && subject_is_reachable(subject);
    subject->job.running = false;
    job_revoke_any();

    announce_events(engine, result, current);
    AUTO_SUBJECT *worked = subject_new(subject->port);
    saved_state_unpack(worked, json_get(result, "state"));
    take_histories(subject, worked, current);

    VEC_FOREACH(setting, &subject->settings) {
        if (!current || !setting->group->slow)
            continue;
        json_object *reading = json_get(json_get(result, "readings"), setting->name);
        if (reading)
            take_reading(setting, reading);
        else
            take_trouble(engine, subject, setting, trouble);
        request_settle(&subject->request, setting->name);
    }
    if (current)
        schedule_retry(subject, result, now_monotonic());

    if (result)
        engine_save(engine, subject);
    drop_receipt(result);
    close_outdated_receipt(engine, subject);
    if (engine->hooks.on_pass)
        engine->hooks.on_pass(subject, engine->hooks.userdata);
}

typedef struct Work {
    const char *licence;
    int ifindex; /* a port that has arrived anew may have other rules */
    json_object *events;
} Work;

static void keep_event(const Event *event, void *userdata)
{
    const Work *work = userdata;
    json_push(work->events, event_pack(event));
}

/* A hold can also come from a rocectl that found no daemon. */
static bool is_revoked(const Subject *subject, void *userdata)
{
    const Work *work = userdata;
    if (work->ifindex > 0 && subject->port && link_check_name(subject->port->link.name, work->ifindex) < 0)
        return true;

    AUTO_FREE char *licence = NULL;
    CLEANUP(holds_done) Holds holds = {0};
    holds_load(&holds);
    return file_read(LICENCE_PATH, LICENCE_SIZE_LIMIT, &licence, NULL) < 0 ||
           !streq(licence, work->licence) || holds_find(&holds, subject->port, now_monotonic());
}

/* The worker has more privilege than the daemon, so it takes only slow keys, and checks them again. */
static void take_setting(Settings *settings, const char *name, json_object *declared)
{
    Setting *setting = settings_add(settings, name);
    if (!setting)
        return;

    bool valid =
        setting->group->slow && value_unpack(setting->key, json_get(declared, "want"), &setting->want) >= 0;
    AUTO_FREE char *fault =
        valid && setting->key->check ? setting->key->check(setting_member(setting), &setting->want) : NULL;
    setting->source = xstrdup(json_get_string(declared, "source"));
    if (!valid || fault) {
        setting_done(setting);
        settings->count--;
    }
}

/* One that is still there was never seen by a daemon. */
static void take_receipt(const Engine *engine, Subject *subject)
{
    AUTO_SUBJECT *earlier = load_receipt(subject);
    VEC_FOREACH(history, &earlier->histories)
        if (!settings_find(&subject->settings, (*history)->name))
            subject_settle_dropped(engine, subject, *history);
    take_histories(subject, earlier, false);
}

static json_object *pack_readings(const Subject *subject)
{
    json_object *readings = json_new_object();
    VEC_FOREACH(setting, &subject->settings) {
        json_object *reading = json_set(readings, setting->name, json_new_object());
        json_set_number(reading, "status", setting->status);
        json_set_string(reading, "detail", setting->detail);
        json_set_bool(reading, "disruptive", setting->disruptive);
        if (setting->known)
            json_set(reading, "have", value_pack(setting->key, &setting->have));
    }
    return readings;
}

/* NULL if the job is malformed, or its port is gone. */
static Subject *open_job(Engine *engine, json_object *job)
{
    json_object *declared = json_get(job, "declared");
    const char *id = json_get_string(job, "port");
    if (!json_object_is_type(declared, json_type_object) || inventory_scan(&engine->inventory) < 0)
        return NULL;
    Port *port = id[0] ? inventory_find_id(&engine->inventory, id) : NULL;
    if (id[0] && !port)
        return NULL;

    Subject *subject = *VEC_PUSH(&engine->subjects, subject_new(port));
    subject->managed = true;
    subject->policy = (DriftPolicy)json_get_number(job, "policy");
    json_object_object_foreach(declared, name, value)
        take_setting(&subject->settings, name, value);
    settings_sort(&subject->settings);
    return subject;
}

json_object *job_do(json_object *job)
{
    AUTO_JSON *result = json_new_object();
    Work work = {json_get_string(job, "licence"), (int)json_get_number(job, "ifindex"),
                 json_set(result, "events", json_new_array())};
    AUTO_ENGINE engine = {.mode = ENGINE_WORKER,
                          .hooks = {.on_event = keep_event, .is_revoked = is_revoked, .userdata = &work}};
    Subject *subject = open_job(&engine, job);
    if (!subject)
        return NULL;

    saved_state_unpack(subject, json_get(job, "state"));
    take_receipt(&engine, subject);
    holds_load(&engine.holds);
    holds_unpack(json_get(job, "holds"), &engine.holds);
    pass_run(&engine, subject, STAGE_SLOW);

    AUTO_FREE char *receipt = saved_state_path(subject->port, SAVED_RECEIPT);
    json_set_string(result, "receipt", receipt);
    json_set(result, "readings", pack_readings(subject));
    json_set(result, "state", saved_state_pack(subject, true));
    return TAKE(result);
}

void job_account_alone(json_object *result, void (*log)(const Event *event))
{
    bool any = false;
    JSON_FOREACH(packed, json_get(result, "events")) {
        Event event = event_unpack(packed);
        if (event.kind == EVENT_APPLIED) {
            log(&event);
            any = true;
        }
    }

    /* Else the next worker would find the write begun, and log it again. */
    const char *state = json_compact(json_get(result, "state"));
    if (any && file_replace(json_get_string(result, "receipt"), state, 0644, false) < 0)
        drop_receipt(result);
}
