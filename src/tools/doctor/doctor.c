#include "roced/tools/doctor/doctor.h"

#include "roced/report/stamp.h"

void doctor_done(Doctor *doctor)
{
    VEC_FOREACH(check, &doctor->checks) {
        free(check->subject);
        free(check->detail);
        free(check->fix);
    }
    VEC_FREE(&doctor->checks);
    VEC_FREE(&doctor->ports);
    VEC_FREE(&doctor->vfs);
}

void doctor_run(Doctor *doctor)
{
    doctor_check_drivers(doctor);
    doctor_check_host(doctor);
    doctor_check_cards(doctor);
    doctor_check_roce(doctor);
    doctor_check_addresses(doctor);
    doctor_check_applications(doctor);
    doctor_check_traffic(doctor);
    doctor_check_infiniband(doctor);
    doctor_check_health(doctor);
}

size_t doctor_count(const Doctor *doctor, CheckResult result)
{
    size_t count = 0;
    VEC_FOREACH(check, &doctor->checks)
        count += check->result == result;
    return count;
}

const char *check_result_name(CheckResult result)
{
    static const char *const names[CHECK_RESULT_COUNT] = {
        [CHECK_PASS] = "pass",
        [CHECK_WARN] = "warn",
        [CHECK_FAIL] = "fail",
        [CHECK_SKIP] = "skip",
    };
    return names[result];
}

json_object *doctor_to_json(const Doctor *doctor)
{
    json_object *object = json_new_object();
    stamp_description(object);
    json_object *summary = json_set(object, "summary", json_new_object());
    for (CheckResult result = 0; result < CHECK_RESULT_COUNT; result++)
        json_set_number(summary, check_result_name(result), doctor_count(doctor, result));

    json_object *checks = json_set(object, "checks", json_new_array());
    VEC_FOREACH(check, &doctor->checks) {
        json_object *entry = json_push(checks, json_new_object());
        json_set_string(entry, "id", check->id);
        json_set_string(entry, "subject", check->subject);
        json_set_string(entry, "result", check_result_name(check->result));
        json_set_string(entry, "detail", check->detail);
        json_set_string(entry, "fix", strempty(check->fix));
    }
    return object;
}

Check *doctor_report(Doctor *doctor, const char *id, const char *subject, CheckResult result,
                     const char *detail, ...)
{
    Check check = {.id = id, .subject = xstrdup(subject), .result = result};
    va_list arguments;
    va_start(arguments, detail);
    check.detail = xvasprintf(detail, arguments);
    va_end(arguments);
    return VEC_PUSH(&doctor->checks, check);
}

void check_fix(Check *check, const char *fix, ...)
{
    va_list arguments;
    va_start(arguments, fix);
    string_take(&check->fix, xvasprintf(fix, arguments));
    va_end(arguments);
}

void doctor_unreadable(Doctor *doctor, const char *id, const char *subject, const char *what, int error)
{
    Check *check =
        doctor_report(doctor, id, subject, CHECK_SKIP, "cannot read %s: %s", what, strerror(-error));
    if ((error == -EPERM || error == -EACCES) && geteuid() != 0)
        check_fix(check, "run as root");
}

Settings doctor_declared(const Doctor *doctor, const Port *port)
{
    Settings settings = {0};
    if (doctor->config && port)
        (void)config_resolve_port(doctor->config, port, &settings);
    else if (doctor->config)
        config_resolve_host(doctor->config, &settings);
    return settings;
}

int doctor_origin(const Doctor *doctor, const Port *port, Origin *ret)
{
    AUTO_SETTINGS declared = doctor_declared(doctor, port);
    AUTO_STRV by_user = doctor->names ? port_named_uppers(port, doctor->names) : (Strv){0};
    AUTO_STRV by_rules = settings_named_uppers(&declared);

    return origin_read(port, by_user.count > 0 ? &by_user : &by_rules, (GidFilter){.roce_version = 2}, ret,
                       NULL);
}

bool doctor_first_of_function(const Doctor *doctor, const Port *port)
{
    VEC_FOREACH(other, &doctor->ports)
        if (streq((*other)->pci, port->pci))
            return *other == port;
    return false;
}

Strv doctor_pci_functions(const Doctor *doctor)
{
    Strv addresses = {0};
    (void)dir_list(AT_FDCWD, &addresses, "%s/sys/bus/pci/devices", doctor->root);
    return addresses;
}

uint64_t doctor_memory_size(const Doctor *doctor)
{
    AUTO_STRV lines = {0};
    (void)lines_read(&lines, "%s/proc/meminfo", doctor->root);
    VEC_FOREACH(line, &lines)
        if (startswith(*line, "MemTotal:"))
            return strtoull(*line + strlen("MemTotal:"), NULL, 10) * 1024;
    return 0;
}
