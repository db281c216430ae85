/* The host around the cards: limits, the kernel's log, and rival daemons. */
#include "roced/host/memlock.h"
#include "roced/host/process.h"
#include "roced/host/service.h"
#include "roced/tools/doctor/doctor.h"

#define MEMLOCK_KEY "host.expect.memlock."
/* Distributions' defaults go up to this, which is too little for RDMA. */
#define MEMLOCK_TINY (UINT64_C(64) << 20)
/* The longest record of /dev/kmsg. */
#define KMSG_RECORD_SIZE 8192

static void check_memlock(Doctor *doctor, const char *subject, CheckResult when_tiny)
{
    uint64_t limit = 0, memory = doctor_memory_size(doctor);
    int r = memlock_read(doctor->root, subject, &limit);
    if (r == -ESRCH) {
        doctor_report(doctor, "memlock", subject, CHECK_SKIP, "no such service");
        return;
    }
    if (r < 0) {
        doctor_unreadable(doctor, "memlock", subject, "its limits", r);
        return;
    }
    if (limit == MEMLOCK_UNLIMITED) {
        doctor_report(doctor, "memlock", subject, CHECK_PASS, "unlimited");
        return;
    }

    CheckResult result = limit <= MEMLOCK_TINY ? when_tiny : CHECK_WARN;
    Check *check =
        doctor_report(doctor, "memlock", subject, memory > 0 && limit >= memory / 2 ? CHECK_PASS : result,
                      "only root is sure to get more than %.6g MiB for RDMA", (double)limit / 0x1p20);
    if (check->result != CHECK_PASS)
        check->fix = memlock_fix(subject);
}

static bool is_installed(const char *name)
{
    Service service;
    return service_read(name, &service) >= 0 && service.installed;
}

static void check_memlocks(Doctor *doctor)
{
    AUTO_STRV subjects = strv_split(MEMLOCK_LOGINS, " ");
    AUTO_SETTINGS declared = doctor_declared(doctor, NULL);
    VEC_FOREACH(setting, &declared)
        if (startswith(setting->name, MEMLOCK_KEY))
            strv_add_unique(&subjects, setting_member(setting));

    /* Jobs inherit the limit of the daemon that starts them. A container engine may set its own. */
    AUTO_STRV schedulers = strv_split("slurmd pbs lsfd sgeexecd condor", " ");
    AUTO_STRV engines = strv_split("containerd crio docker", " ");
    VEC_FOREACH(name, &schedulers)
        if (is_installed(*name))
            strv_add_unique(&subjects, *name);

    VEC_FOREACH(subject, &subjects)
        check_memlock(doctor, *subject, CHECK_FAIL);
    VEC_FOREACH(name, &engines)
        if (!strv_contains(&subjects, *name) && is_installed(*name))
            check_memlock(doctor, *name, CHECK_WARN);
}

typedef struct LogSign {
    const char *text;
    CheckResult result;
    const char *fix;
} LogSign;

/* The worse ones first. */
static const LogSign log_signs[] = {
    {"Oops", CHECK_FAIL, "read the trace in journalctl -k, and reboot"},
    {"Kernel panic", CHECK_FAIL, "read the trace in journalctl -k, and reboot"},
    {"health compromised", CHECK_FAIL,
     "the card's firmware failed; save rocectl bundle --dumps before a reset"},
    /* mlx5 logs "Fatal error 3 detected" from this function. */
    {"poll_health:", CHECK_FAIL, "the card's firmware failed; save rocectl bundle --dumps before a reset"},
    {"Internal error detected", CHECK_FAIL,
     "the card's firmware failed; save rocectl bundle --dumps before a reset"},
    {"Health issue observed", CHECK_WARN,
     "the card's firmware reported a fault; save rocectl bundle --dumps"},
    {"insufficient power on the PCIe slot", CHECK_WARN, "move the card to a slot that gives more power"},
    {"High temperature on sensors", CHECK_WARN, "check the airflow over the card"},
    {"Out of memory", CHECK_WARN, "journalctl -k names the processes that were killed"},
    {"oom-kill", CHECK_WARN, "journalctl -k names the processes that were killed"},
};

static int read_kernel_log(const char *root, Text *log)
{
    AUTO_FREE char *path = xasprintf("%s/dev/kmsg", root);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    for (;;) {
        char record[KMSG_RECORD_SIZE];
        ssize_t n = read(fd, record, sizeof(record));
        if (n > 0)
            text_add_bytes(log, record, (size_t)n);
        else if (n == 0 || errno == EAGAIN)
            return log->length > 0 ? 0 : -ENODATA;
        else if (errno != EPIPE) /* a record was overwritten before its turn */
            return -errno;
    }
}

static void check_kernel_log(Doctor *doctor)
{
    AUTO_TEXT log = {0};
    int r = read_kernel_log(doctor->root, &log);
    if (r < 0) {
        doctor_unreadable(doctor, "kernel-log", "host", "/dev/kmsg", r);
        return;
    }

    AUTO_STRV records = strv_split(text_string(&log), "\n");
    for (const LogSign *sign = log_signs; sign < log_signs + ELEMENTSOF(log_signs); sign++)
        VEC_FOREACH(record, &records) {
            /* "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT". Priorities from 8 up were written by programs. */
            const char *text = strchr(*record, ';');
            if (!text || (*record)[1] != ',' || (*record)[0] > '7' || !strstr(text, sign->text))
                continue;
            check_fix(doctor_report(doctor, "kernel-log", "host", sign->result, "%s", text + 1), "%s",
                      sign->fix);
            return;
        }
    doctor_report(doctor, "kernel-log", "host", CHECK_PASS, "no crash, card failure or lack of memory");
}

static const struct {
    const char *daemon, *contested_key, *harm, *units;
} rivals[] = {
    {"lldpad", "dcbx", "it rewrites PFC, ETS and the DCBX mode on the ports that it is enabled for",
     "lldpad.socket lldpad.service"},
    {"irqbalance", "irq-affinity", "it moves the ports' interrupts between CPUs", "irqbalance.service"},
};

static bool any_port_declares(const Doctor *doctor, const char *key)
{
    VEC_FOREACH(port, &doctor->ports) {
        AUTO_SETTINGS declared = doctor_declared(doctor, *port);
        if (settings_find(&declared, key))
            return true;
    }
    return false;
}

static void check_rivals(Doctor *doctor)
{
    for (size_t i = 0; i < ELEMENTSOF(rivals); i++) {
        const char *daemon = rivals[i].daemon;
        bool running = daemon_is_running(doctor->root, daemon);
        if (!running && !path_exists(AT_FDCWD, "%s/proc/1/comm", doctor->root))
            doctor_unreadable(doctor, daemon, "host", "the processes of others", -EACCES);
        else if (!running)
            doctor_report(doctor, daemon, "host", CHECK_PASS, "not running");
        else
            check_fix(
                doctor_report(doctor, daemon, "host",
                              any_port_declares(doctor, rivals[i].contested_key) ? CHECK_FAIL : CHECK_WARN,
                              "running: %s", rivals[i].harm),
                "systemctl disable --now %s", rivals[i].units);
    }
}

static void check_daemon(Doctor *doctor)
{
    if (!doctor->config || config_rule_count(doctor->config) == 0)
        return;

    if (daemon_is_running(doctor->root, "roced"))
        doctor_report(doctor, "daemon", "host", CHECK_PASS, "running");
    else if (!path_exists(AT_FDCWD, "%s/proc/1/comm", doctor->root))
        doctor_unreadable(doctor, "daemon", "host", "the processes of others", -EACCES);
    else
        check_fix(
            doctor_report(doctor, "daemon", "host", CHECK_WARN,
                          "roced is not running, so the ports lose their settings when the driver restarts"),
            "systemctl enable --now roced");
}

void doctor_check_host(Doctor *doctor)
{
    check_daemon(doctor);
    check_memlocks(doctor);
    check_kernel_log(doctor);
    check_rivals(doctor);
}
