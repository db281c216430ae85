#include "roced/health/health.h"

#include "roced/base/digest.h"
#include "roced/base/file.h"
#include "roced/base/paths.h"

#define HEALTH_PATH RUNTIME_DIR "/health.json"
#define FORMAT_VERSION 1

static void drop_vitals(Health *health, size_t index)
{
    vitals_done(health->ports.items[index]);
    free(health->ports.items[index]);
    VEC_REMOVE(&health->ports, index);
}

void health_done(Health *health)
{
    while (health->ports.count > 0)
        drop_vitals(health, health->ports.count - 1);
    VEC_FREE(&health->ports);
    findings_done(&health->findings);
    findings_done(&health->logged);
}

Vitals *health_find(const Health *health, const Port *port)
{
    VEC_FOREACH(vitals, &health->ports)
        if (streq((*vitals)->id, port->id))
            return *vitals;
    return NULL;
}

Vitals *health_vitals(Health *health, const Subject *subject)
{
    Vitals *vitals = health_find(health, subject->port);
    if (!vitals) {
        vitals = *VEC_PUSH(&health->ports, NEW(Vitals));
        STRING_COPY(vitals->id, subject->port->id);
    }
    vitals_follow_port(vitals, subject->arrival.incarnation);
    return vitals;
}

static void tend_vitals(Health *health, const Engine *engine, usec_t now)
{
    for (size_t i = health->ports.count; i-- > 0;) {
        Vitals *vitals = health->ports.items[i];
        const Port *port = inventory_find_id(&engine->inventory, vitals->id);
        const Subject *subject = port ? port->userdata : NULL;
        if (!subject || !(subject->managed || subject->undecided)) {
            drop_vitals(health, i);
            continue;
        }
        vitals_follow_port(vitals, subject->arrival.incarnation);
        vitals_expire(vitals, config_health_of_port(engine->config, port).clear_after, now);
    }
}

void health_update(Health *health, const Engine *engine, const Enforcement *enforcement)
{
    usec_t now = now_monotonic();
    tend_vitals(health, engine, now);

    AUTO_FINDINGS old = health->findings;
    health->findings = health_judge(health, engine, enforcement, now);
    VEC_FOREACH(finding, &health->findings) {
        const Finding *before = findings_find(&old, finding);
        finding->since = before ? before->since : now_realtime();
    }
}

void health_clear(Health *health, const Engine *engine, const Strv *names)
{
    VEC_FOREACH(subject, &engine->subjects) {
        Vitals *vitals = (*subject)->port ? health_find(health, (*subject)->port) : NULL;
        if (vitals && subject_is_selected(*subject, names))
            vitals_clear(vitals);
    }
}

void health_load(Health *health)
{
    AUTO_JSON *file = json_read_file(HEALTH_PATH);
    if (json_get_number(file, "version") != FORMAT_VERSION)
        return;

    JSON_FOREACH(packed, json_get(file, "ports"))
        **VEC_PUSH(&health->ports, NEW(Vitals)) = vitals_unpack(packed);
    health->findings = findings_unpack(json_get(file, "findings"));
    health->logged = findings_unpack(json_get(file, "logged"));
}

static uint64_t digest_findings(uint64_t digest, const Findings *findings)
{
    VEC_FOREACH(finding, findings) {
        const char *texts[] = {finding->port_id, finding->port, finding->rule, finding->detail, finding->fix};
        const uint64_t numbers[] = {finding->kind, finding->severity, finding->since};
        digest = digest_bytes(digest, numbers, sizeof(numbers));
        for (size_t i = 0; i < ELEMENTSOF(texts); i++)
            digest = digest_string(digest, texts[i]);
    }
    return digest_number(digest, findings->count);
}

int health_save(Health *health, bool with_counters)
{
    uint64_t digest = digest_findings(digest_findings(DIGEST_START, &health->findings), &health->logged);
    VEC_FOREACH(vitals, &health->ports)
        digest = digest_number(digest, vitals_digest(*vitals));
    if (digest == health->saved && !with_counters)
        return 0;

    AUTO_JSON *file = json_new_object();
    json_set_number(file, "version", FORMAT_VERSION);
    json_object *ports = json_set(file, "ports", json_new_array());
    VEC_FOREACH(vitals, &health->ports)
        json_push(ports, vitals_pack(*vitals, with_counters));
    json_set(file, "findings", findings_pack(&health->findings));
    json_set(file, "logged", findings_pack(&health->logged));

    int r = file_replace(HEALTH_PATH, json_compact(file), 0644, false);
    if (r >= 0)
        health->saved = digest;
    return r;
}
