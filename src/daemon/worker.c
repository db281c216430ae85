#include "roced/daemon/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/engine/lock.h"
#include "roced/report/journal.h"

#define JOB_TIMEOUT (3 * USEC_PER_MINUTE)
#define RESULT_LIMIT (1U << 20)
#define NO_ANSWER "the worker ended without an answer; see the journal of roced-worker@.service"

static void worker_done(Manager *manager)
{
    WorkerRun *run = &manager->worker;
    if (run->pid > 0) {
        kill(run->pid, SIGKILL);
        waitpid(run->pid, NULL, 0);
    }
    sd_event_source_disable_unref(run->output);
    sd_event_source_disable_unref(run->timeout);
    text_done(&run->result);
    *run = (WorkerRun){0};
}

static void finish(Manager *manager, const char *trouble)
{
    WorkerRun *run = &manager->worker;
    AUTO_JSON *result = json_tokener_parse(text_string(&run->result));
    job_finish(&manager->engine, run->subject, result, trouble);
    worker_done(manager);
}

/* Takes what has come. Returns whether that is all. */
static bool receive(WorkerRun *run, int fd)
{
    for (;;) {
        char buffer[4096];
        ssize_t n = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT);
        if (n <= 0 || run->result.length >= RESULT_LIMIT)
            return n >= 0 || errno != EAGAIN;
        text_add_bytes(&run->result, buffer, (size_t)n);
    }
}

void worker_leave(Manager *manager)
{
    WorkerRun *run = &manager->worker;
    if (run->output) {
        /* From here on the worker's send() fails, and it logs its writes by itself. */
        int fd = sd_event_source_get_io_fd(run->output);
        (void)shutdown(fd, SHUT_RD);
        (void)receive(run, fd);
    }
    AUTO_JSON *result = json_tokener_parse(text_string(&run->result));
    if (result)
        job_finish(&manager->engine, run->subject, result, NO_ANSWER);
    worker_done(manager);
}

static int on_output(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    if (!receive(&manager->worker, fd))
        return 0;

    finish(manager, NO_ANSWER);
    manager_schedule(manager);
    return 0;
}

static int on_timeout(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    finish(userdata, "the worker did not answer within 3 minutes");
    manager_schedule(userdata);
    return 0;
}

static int connect_to_unit(void)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = WORKER_SOCKET_PATH};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
        return fd;
    closep(&fd);
    return -ECONNREFUSED;
}

static int start_child(pid_t *ret_pid)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;

    pid_t pid = fork();
    if (pid == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        if (dup2(ends[1], STDIN_FILENO) >= 0)
            execl("/proc/self/exe", "roced", "--worker", NULL);
        _exit(127);
    }

    int r = pid < 0 ? -errno : ends[0];
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    *ret_pid = MAX(pid, 0);
    return r;
}

static int send_all(int fd, const char *text, int flags)
{
    ssize_t n = send(fd, text, strlen(text), MSG_NOSIGNAL | flags);
    if (n < 0 || shutdown(fd, SHUT_WR) < 0)
        return -errno;
    return (size_t)n == strlen(text) ? 0 : -EMSGSIZE;
}

static int launch(Manager *manager, json_object *job)
{
    WorkerRun *run = &manager->worker;
    AUTO_CLOSE int fd = connect_to_unit();
    if (fd < 0)
        fd = start_child(&run->pid);
    if (fd < 0)
        return fd;

    int r = send_all(fd, json_compact(job), MSG_DONTWAIT);
    if (r >= 0)
        r = sd_event_add_io(manager->event, &run->output, fd, EPOLLIN, on_output, manager);
    if (r < 0)
        return r;
    sd_event_source_set_io_fd_own(run->output, true);
    fd = -1;
    manager_set_timer(manager, &run->timeout, now_monotonic() + JOB_TIMEOUT, on_timeout);
    return 0;
}

void worker_kick(Manager *manager)
{
    WorkerRun *run = &manager->worker;
    while (!run->running && (run->subject = job_next(&manager->engine))) {
        AUTO_JSON *job = NULL;
        run->running = true;
        int r = job_begin(&manager->engine, run->subject, &job) ?: launch(manager, job);
        if (r < 0) {
            AUTO_FREE char *trouble = xasprintf("cannot start the worker: %s", strerror(-r));
            finish(manager, trouble);
        }
    }
}

int worker_serve(void)
{
    AUTO_JSON *job = json_object_from_fd(STDIN_FILENO);
    if (!job)
        return log_error_errno(EBADMSG, "Cannot read the job");

    log_want_debug(json_get_bool(job, "debug"));
    UNUSED AUTO_CLOSE int lock = worker_lock();
    AUTO_JSON *result = job_do(job);
    /* The daemon hears of a vanished port by itself. */
    if (result && send_all(STDIN_FILENO, json_compact(result), 0) < 0)
        job_account_alone(result, journal_event);
    return 0;
}
