#include "roced/report/health.h"

#include "roced/report/stamp.h"

#define PORTS_NAMED 2
#define LABEL "feature.node.kubernetes.io/roce"

static bool is_selected(const Finding *finding, const Engine *engine, const Strv *names)
{
    if (names->count == 0 || !finding->port_id)
        return names->count == 0 || !finding->rule;
    const Port *port = inventory_find_id(&engine->inventory, finding->port_id);
    return port && port->userdata && subject_is_selected(port->userdata, names);
}

static json_object *describe_finding(const Finding *finding)
{
    AUTO_FREE char *since = time_format(finding->since);
    json_object *object = json_new_object();
    json_set_string(object, "id", finding_name(finding->kind));
    json_set_string(object, "port", finding->port);
    json_set_string(object, "severity", severity_name(finding->severity));
    json_set_string(object, "since", since);
    json_set_string(object, "detail", finding->detail);
    json_set_string(object, "fix", finding->fix);
    return object;
}

json_object *describe_health(const Health *health, const Engine *engine, const Strv *names)
{
    static const Strv everything;
    names = names ?: &everything;

    json_object *findings = json_new_array();
    Severity worst = SEVERITY_UNSET;
    VEC_FOREACH(finding, &health->findings)
        if (is_selected(finding, engine, names)) {
            json_push(findings, describe_finding(finding));
            worst = MAX(worst, finding->severity);
        }

    AUTO_FREE char *doubt = NULL;
    size_t ports = 0;
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->port && ((*subject)->managed || (*subject)->undecided) &&
            subject_is_selected(*subject, names)) {
            ports++;
            doubt = doubt ?: health_doubt(*subject);
        }
    if (ports == 0)
        doubt = xstrdup("no port is managed");

    json_object *object = json_new_object();
    bool unknown = doubt && worst != SEVERITY_FAIL;
    stamp_description(object);
    json_set_string(object, "health",
                    unknown                   ? "unknown"
                    : worst == SEVERITY_UNSET ? "ok"
                                              : severity_name(worst));
    json_set_string(object, "detail", unknown ? doubt : "");
    json_set_number(object, "ports", ports);
    json_set(object, "findings", findings);
    return object;
}

static bool is_alike(json_object *a, json_object *b)
{
    return streq(json_get_string(a, "id"), json_get_string(b, "id")) && json_get(a, "port") &&
           json_get(b, "port") && streq(json_get_string(a, "severity"), json_get_string(b, "severity"));
}

/* Returns where the next kind of finding begins. */
static size_t add_kind(Text *text, json_object *findings, size_t start)
{
    json_object *first = json_object_array_get_idx(findings, start);
    size_t end = start + 1;
    while (end < json_length(findings) && is_alike(first, json_object_array_get_idx(findings, end)))
        end++;

    text_add(text, json_get_string(first, "id"));
    if (!json_get(first, "port")) {
        text_addf(text, " (%s)", json_get_string(first, "detail"));
        return end;
    }
    text_add(text, " on");
    for (size_t i = start; i < MIN(end, start + PORTS_NAMED); i++)
        text_addf(text, " %s", json_get_string(json_object_array_get_idx(findings, i), "port"));
    if (end - start > PORTS_NAMED)
        text_addf(text, " and %zu more", end - start - PORTS_NAMED);
    return end;
}

char *health_briefly(json_object *description)
{
    json_object *findings = json_get(description, "findings");
    uint64_t ports = json_get_number(description, "ports");
    AUTO_TEXT text = {0};

    text_add(&text, json_get_string(description, "detail"));
    for (size_t next = 0; next < json_length(findings);) {
        text_separate(&text, "; ");
        next = add_kind(&text, findings, next);
    }
    if (text.length == 0)
        text_addf(&text, "%u port%s fit", (unsigned)ports, ports == 1 ? " is" : "s are");
    return xasprintf("%s: %s", json_get_string(description, "health"), text_string(&text));
}

char *health_as_features(json_object *description, usec_t expiry)
{
    const char *verdict = json_get_string(description, "health");
    AUTO_FREE char *until = time_format(expiry), *brief = health_briefly(description);
    AUTO_STRV failing = {0};
    Text text = {0};

    text_addf(&text, "# +expiry-time=%s\n# %s\n" LABEL ".health=%s\n" LABEL ".fit=%s\n", until, brief,
              verdict, streq(verdict, "ok") || streq(verdict, "warn") ? "true" : "false");
    JSON_FOREACH(finding, json_get(description, "findings"))
        if (streq(json_get_string(finding, "severity"), "fail"))
            strv_add_unique(&failing, json_get_string(finding, "id"));
    VEC_FOREACH(id, &failing)
        text_addf(&text, LABEL ".failing.%s=true\n", *id);
    return text_take(&text);
}
