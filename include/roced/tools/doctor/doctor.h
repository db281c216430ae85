/* Checks of a host's fitness for RDMA. They need no configuration and change nothing. */
#pragma once

#include "roced/base/sysroot.h"
#include "roced/cli/fabric.h"
#include "roced/config/config.h"
#include "roced/settings/path.h"

typedef enum CheckResult {
    CHECK_PASS,
    CHECK_WARN,
    CHECK_FAIL,
    CHECK_SKIP, /* could not be read, or does not apply */
    CHECK_RESULT_COUNT,
} CheckResult;

typedef struct Check {
    const char *id;
    char *subject;
    CheckResult result;
    char *detail;
    char *fix; /* NULL if there is nothing to do */
} Check;

typedef struct Doctor {
    const char *root;
    VEC(Port *) ports;    /* not owned */
    VEC(Port *) vfs;      /* not owned: the VFs of those, where they are not among them */
    const Strv *names;    /* by which the user chose them; may be NULL */
    bool all_ports;       /* ports holds every RDMA port of the host */
    const Config *config; /* sharpens some checks; may be NULL */
    json_object *health;  /* not owned: the verdict of rocectl health; may be NULL */
    VEC(Check) checks;
} Doctor;

void doctor_done(Doctor *doctor);
#define AUTO_DOCTOR CLEANUP(doctor_done) Doctor

void doctor_run(Doctor *doctor);
size_t doctor_count(const Doctor *doctor, CheckResult result);
NEVER_NULL json_object *doctor_to_json(const Doctor *doctor);
/* For a person: the worst first, and ports with the same finding together. */
void doctor_view(const Doctor *doctor, bool with_passes);
const char *check_result_name(CheckResult result);

/* The parts of doctor_run(), one file each. The first three look only at files below the root. */
void doctor_check_drivers(Doctor *doctor);
void doctor_check_host(Doctor *doctor);
void doctor_check_cards(Doctor *doctor);
void doctor_check_roce(Doctor *doctor);
void doctor_check_addresses(Doctor *doctor);
void doctor_check_applications(Doctor *doctor);
void doctor_check_traffic(Doctor *doctor);
void doctor_check_infiniband(Doctor *doctor);
void doctor_check_health(Doctor *doctor);
/* The check "lossless" of doctor_check_roce(), on a path that has been read. */
Check *doctor_judge_path(Doctor *doctor, const char *subject, const Path *path, const Settings *declared,
                         bool by_switch);

/* For the parts. */

/* The result is for check_fix(), and valid until the next report. */
PRINTF_LIKE(5, 6)
Check *doctor_report(Doctor *doctor, const char *id, const char *subject, CheckResult result,
                     const char *detail, ...);
PRINTF_LIKE(2, 3) void check_fix(Check *check, const char *fix, ...);
/* Reports a skip, because reading `what` failed. */
void doctor_unreadable(Doctor *doctor, const char *id, const char *subject, const char *what, int error);
/* What the configuration declares for a port, or with NULL for the host. */
Settings doctor_declared(const Doctor *doctor, const Port *port);
/* The interface that the user or the port's rules mean, with its RoCE v2 GID. */
int doctor_origin(const Doctor *doctor, const Port *port, Origin *ret);
/* Whether the port is the first on its PCI function. */
bool doctor_first_of_function(const Doctor *doctor, const Port *port);
/* The addresses of all PCI functions of the host. */
Strv doctor_pci_functions(const Doctor *doctor);
/* In bytes; 0 if unknown. */
uint64_t doctor_memory_size(const Doctor *doctor);
