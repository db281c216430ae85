#include "roced/engine/job.h"

#include "roced/engine/pass.h"

json_object *worker_job_new(Engine *engine, Subject *subject)
{
    usec_t now = now_monotonic();
    const Hold *hold = holds_find(&engine->holds, subject->port, now);
    json_object *job = json_new_object();
    json_set_string(job, "port", subject->port ? subject->port->id : NULL);
    json_set_number(job, "incarnation", subject->incarnation);
    json_set_number(job, "policy", subject->policy);
    json_set_number(job, "arrived_at", subject->arrived_at);
    json_set_bool(job, "requested", subject->slow_request.active);
    json_set_bool(job, "safe", subject->slow_request.safe);
    json_set_bool(job, "held", hold != NULL);

    json_object *settings = json_set(job, "settings", json_new_object());
    VEC_FOREACH(setting, &subject->settings)
        if (setting->group->slow && !setting->conflict)
            json_set(settings, setting->name, value_pack(setting->key, &setting->want));

    subject->slow_due = false;
    subject->slow_running = true;
    return job;
}

/* The worker has more privilege than the daemon, so it takes only slow keys, and checks them again. */
static void take_setting(Settings *settings, const char *name, json_object *packed)
{
    Setting *setting = settings_add(settings, name);
    if (!setting)
        return;

    bool valid = setting->group->slow && value_unpack(setting->key, packed, &setting->want) >= 0;
    AUTO_FREE char *fault =
        valid && setting->key->check ? setting->key->check(setting_member(setting), &setting->want) : NULL;
    if (!valid || fault) {
        setting_done(setting);
        settings->count--;
    }
}

static json_object *pack_step(const Step *step)
{
    const Setting *setting = step->setting;
    json_object *object = json_new_object();
    json_set_number(object, "status", setting->status);
    json_set_string(object, "detail", setting->detail);
    json_set_bool(object, "disruptive", setting->disruptive);
    if (setting->known)
        json_set(object, "have", value_pack(setting->key, &setting->have));
    if (step->differed || step->written)
        json_set(object, "before", value_pack(setting->key, &step->before));
    json_set_number(object, "verdict", step->verdict);
    json_set_string(object, "why", step->why);
    json_set_bool(object, "written", step->written);
    json_set_number(object, "errno", (uint64_t)-step->error);
    return object;
}

json_object *worker_job_do(json_object *job)
{
    AUTO_ENGINE engine = {.mode = ENGINE_ONCE};
    json_object *settings = json_get(job, "settings");
    const char *id = json_get_string(job, "port");
    if (!json_object_is_type(settings, json_type_object) || inventory_scan(&engine.inventory) < 0)
        return NULL;
    Port *port = id[0] ? inventory_find_id(&engine.inventory, id) : NULL;
    if (id[0] && !port)
        return NULL;

    Subject *subject = *VEC_PUSH(&engine.subjects, subject_new(port));
    subject->policy = (DriftPolicy)json_get_number(job, "policy");
    subject->arrived_at = json_get_number(job, "arrived_at");
    subject->slow_request =
        (Request){.active = json_get_bool(job, "requested"), .safe = json_get_bool(job, "safe")};
    if (json_get_bool(job, "held")) {
        subject->policy = DRIFT_REPORT;
        subject->slow_request.active = false;
    }
    json_object_object_foreach(settings, name, packed)
        take_setting(&subject->settings, name, packed);
    settings_sort(&subject->settings);

    AUTO_PASS pass = {0};
    pass_init(&pass, &engine, subject, PORTION_SLOW);
    VEC_FOREACH(step, &pass.steps)
        step->requested = pass.request.active;
    pass_execute(&pass);

    json_object *result = json_new_object();
    VEC_FOREACH(step, &pass.steps)
        json_set(result, step->setting->name, pack_step(step));
    return result;
}

static Status status_from(json_object *object, const char *name)
{
    uint64_t number = json_get_number(object, name);
    return number < STATUS_COUNT ? (Status)number : STATUS_UNKNOWN;
}

static void unpack_step(const Pass *pass, Step *step, json_object *object)
{
    Setting *setting = step->setting;
    setting->status = status_from(object, "status");
    string_set(&setting->detail, json_get(object, "detail") ? json_get_string(object, "detail") : NULL);
    setting->disruptive = json_get_bool(object, "disruptive");
    setting->known = value_unpack(setting->key, json_get(object, "have"), &setting->have) >= 0;

    step->differed = value_unpack(setting->key, json_get(object, "before"), &step->before) >= 0;
    step->verdict = status_from(object, "verdict");
    string_set(&step->why, json_get(object, "why") ? json_get_string(object, "why") : NULL);
    step->written = json_get_bool(object, "written");
    step->error = -(int)json_get_number(object, "errno");

    if (pass->hold && step->verdict == STATUS_DRIFTED)
        string_take(&step->why, hold_describe(pass->hold));
    if (step->written && !step->history->has_original) {
        step->history->original = value_copy(&step->before);
        step->history->has_original = true;
    }
}

static bool job_covers(json_object *job, const Setting *setting)
{
    AUTO_JSON *want = value_pack(setting->key, &setting->want);
    return setting->conflict || json_object_equal(want, json_get(json_get(job, "settings"), setting->name));
}

void worker_job_finish(Engine *engine, Subject *subject, json_object *job, json_object *result,
                       const char *trouble)
{
    subject->slow_running = false;
    if (!subject_is_reachable(subject) || json_get_number(job, "incarnation") != subject->incarnation)
        return;

    AUTO_PASS pass = {0};
    pass_init(&pass, engine, subject, PORTION_SLOW);
    /* A setting that was reloaded meanwhile has another job coming. */
    for (size_t i = pass.steps.count; i-- > 0;)
        if (!job_covers(job, pass.steps.items[i].setting))
            VEC_REMOVE(&pass.steps, i);

    VEC_FOREACH(step, &pass.steps) {
        Setting *setting = step->setting;
        json_object *object = json_get(result, setting->name);
        step->requested = json_get_bool(job, "requested");
        value_done(&setting->have);
        if (object) {
            unpack_step(&pass, step, object);
            continue;
        }
        setting->known = false;
        setting->status = setting->conflict ? STATUS_FAILED : STATUS_UNKNOWN;
        setting_explain(setting, "%s", setting->conflict ?: trouble);
    }
    pass_conclude(&pass);

    if (!subject->slow_due)
        subject->slow_request.active = false;
    if (engine->on_pass)
        engine->on_pass(subject, engine->userdata);
}
