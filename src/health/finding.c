#include "roced/health/finding.h"

#include "roced/config/order.h"

void finding_done(Finding *finding)
{
    free(finding->port_id);
    free(finding->port);
    free(finding->rule);
    free(finding->detail);
    free(finding->fix);
}

Finding finding_copy(const Finding *finding)
{
    Finding copy = {.kind = finding->kind, .severity = finding->severity, .since = finding->since};
    string_set(&copy.port_id, finding->port_id);
    string_set(&copy.port, finding->port);
    string_set(&copy.rule, finding->rule);
    string_set(&copy.detail, finding->detail);
    string_set(&copy.fix, finding->fix);
    return copy;
}

void findings_done(Findings *findings)
{
    VEC_FOREACH(finding, findings)
        finding_done(finding);
    VEC_FREE(findings);
}

Finding *findings_find(const Findings *findings, const Finding *like)
{
    VEC_FOREACH(finding, findings)
        if (finding->kind == like->kind && streq_ptr(finding->port_id, like->port_id) &&
            streq_ptr(finding->rule, like->rule))
            return finding;
    return NULL;
}

static int compare(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    int order = COMPARE(b->severity, a->severity) ?: COMPARE(a->kind, b->kind);
    return order ?: strverscmp(strempty(a->port), strempty(b->port)) ?: strcmp(strempty(a->rule), strempty(b->rule));
}

void findings_sort(Findings *findings)
{
    VEC_SORT(findings, compare);
}

json_object *findings_pack(const Findings *findings)
{
    json_object *array = json_new_array();
    VEC_FOREACH(finding, findings) {
        json_object *object = json_push(array, json_new_object());
        json_set_string(object, "id", finding_name(finding->kind));
        json_set_bool(object, "fails", finding->severity == SEVERITY_FAIL);
        json_set_string(object, "port_id", finding->port_id);
        json_set_string(object, "port", finding->port);
        json_set_string(object, "rule", finding->rule);
        json_set_string(object, "detail", finding->detail);
        json_set_number(object, "since", finding->since);
    }
    return array;
}

static char *copy_string(json_object *object, const char *name)
{
    return json_get(object, name) ? xstrdup(json_get_string(object, name)) : NULL;
}

Findings findings_unpack(json_object *packed)
{
    Findings findings = {0};
    JSON_FOREACH(object, packed) {
        FindingKind kind = finding_called(json_get_string(object, "id"));
        if (kind < FINDING_KINDS)
            VEC_PUSH(&findings,
                     (Finding){
                         .kind = kind,
                         .severity = json_get_bool(object, "fails") ? SEVERITY_FAIL : SEVERITY_WARN,
                         .port_id = copy_string(object, "port_id"),
                         .port = copy_string(object, "port"),
                         .rule = copy_string(object, "rule"),
                         .detail = copy_string(object, "detail"),
                         .since = json_get_number(object, "since"),
                     });
    }
    return findings;
}
