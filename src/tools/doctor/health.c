/* What rocectl health finds, where no other check has told of it. */
#include "roced/tools/doctor/doctor.h"

/* The checks that look at the same thing as a finding. */
static const struct {
    const char *finding, *check;
} overlaps[] = {
    {"lossy", "lossless"},       {"link-down", "port-state"},    {"link-slow", "pcie"},
    {"pause-storm", "counters"}, {"lossless-drops", "counters"}, {"rdma-on-lossy", "counters"},
    {"no-address", "gid"},       {"not-enforced", "daemon"},     {"not-enforced", "configuration"},
};

static bool is_told(const Doctor *doctor, const char *finding, const char *subject, CheckResult result)
{
    for (size_t i = 0; i < ELEMENTSOF(overlaps); i++)
        VEC_FOREACH(check, &doctor->checks)
            if (streq(overlaps[i].finding, finding) && streq(overlaps[i].check, check->id) &&
                streq(check->subject, subject) && (check->result == result || check->result == CHECK_FAIL))
                return true;
    return false;
}

static bool is_asked_for(const Doctor *doctor, const char *name)
{
    VEC_FOREACH(port, &doctor->ports)
        if (streq((*port)->name, name))
            return true;
    return doctor->all_ports;
}

void doctor_check_health(Doctor *doctor)
{
    bool any = false;
    JSON_FOREACH(finding, json_get(doctor->health, "findings")) {
        const char *id = json_get_string(finding, "id"), *port = json_get_string(finding, "port"),
                   *subject = port[0] ? port : "host";
        CheckResult result = streq(json_get_string(finding, "severity"), "fail") ? CHECK_FAIL : CHECK_WARN;
        if (!is_asked_for(doctor, port))
            continue;
        any = true;
        if (!is_told(doctor, id, subject, result))
            check_fix(doctor_report(doctor, "health", subject, result, "%s: %s", id,
                                    json_get_string(finding, "detail")),
                      "%s", json_get_string(finding, "fix"));
    }
    if (!any && streq(json_get_string(doctor->health, "health"), "ok"))
        doctor_report(doctor, "health", "host", CHECK_PASS, "fit for RDMA jobs");
}
