#include "roced/base/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "roced/base/log.h"

#define OUTPUT_LIMIT (4U << 20)
/* How often an exit is looked for while a grandchild keeps the pipe open. */
#define EXIT_CHECK_MSEC 50
#define GRACE (10 * USEC_PER_SEC)

char *program_find(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? xstrdup(name) : NULL;

    AUTO_FREE char *search =
        xasprintf("%s:/usr/local/sbin:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin");
    AUTO_STRV directories = strv_split(search, ":");
    VEC_FOREACH(directory, &directories) {
        AUTO_FREE char *path = xasprintf("%s/%s", *directory, name);
        if (path[0] == '/' && access(path, X_OK) == 0)
            return TAKE(path);
    }
    return NULL;
}

_Noreturn static void become(const char *path, const char *const argv[], int stdout_fd, int stderr_fd,
                             pid_t parent, int death_signal)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, death_signal);

    int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (getppid() == parent && dup2(null_fd, STDIN_FILENO) >= 0 && dup2(stdout_fd, STDOUT_FILENO) >= 0 &&
        dup2(stderr_fd, STDERR_FILENO) >= 0)
        execv(path, (char *const *)argv);
    _exit(127);
}

static int start(const char *const argv[], int stdout_fd, int death_signal, Child *ret)
{
    *ret = (Child){.output_fd = -1};
    AUTO_FREE char *path = program_find(argv[0]);
    if (!path)
        return -ENOENT;

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    AUTO_CLOSE int write_end = ends[1];

    /* So that what the child forks can be waited for, once the child is gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become(path, argv, stdout_fd < 0 ? write_end : stdout_fd, write_end, parent, death_signal);
    if (pid < 0) {
        int r = -errno;
        close(ends[0]);
        return r;
    }
    /* Both sides do this, so that the group exists whichever runs first. */
    setpgid(pid, pid);
    *ret = (Child){.pid = pid, .output_fd = ends[0]};
    return 0;
}

int child_start(const char *const argv[], Child *ret)
{
    return start(argv, -1, SIGKILL, ret);
}

static void close_output(Child *child)
{
    /* 0 is a Child that was never started. */
    if (child->output_fd > 0)
        close(child->output_fd);
    child->output_fd = -1;
}

/* Whether something was read. */
static bool collect(Child *child, int timeout_msec)
{
    struct pollfd output = {.fd = child->output_fd, .events = POLLIN};
    if (poll(&output, 1, timeout_msec) <= 0)
        return false;

    char buffer[16384];
    ssize_t n = TEMP_FAILURE_RETRY(read(child->output_fd, buffer, sizeof(buffer)));
    if (n <= 0)
        close_output(child);
    else if (child->output.length < OUTPUT_LIMIT)
        text_add_bytes(&child->output, buffer, (size_t)n);
    return n > 0;
}

/* A killed process keeps its sockets and locks until it next runs. One of another user, as behind sudo,
 * cannot be killed, so the wait has a limit. */
static void reap_group(pid_t group)
{
    usec_t deadline = now_monotonic() + GRACE;
    pid_t reaped = 0;

    while ((reaped = waitpid(-group, NULL, WNOHANG)) >= 0 && now_monotonic() < deadline)
        if (reaped == 0)
            (void)poll(NULL, 0, 1);
}

/* The group is killed before its leader is reaped, while its number cannot be reused. */
static void kill_and_reap(Child *child)
{
    int status = 0;
    kill(-child->pid, SIGKILL);
    (void)TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    reap_group(child->pid);
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    child->pid = 0;
}

static bool has_exited(const Child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

int child_wait(Child *child, usec_t timeout)
{
    usec_t began = now_monotonic();
    while (child->pid > 0 && !has_exited(child)) {
        usec_t elapsed = now_monotonic() - began;
        usec_t left_msec = elapsed < timeout ? (timeout - elapsed) / USEC_PER_MSEC + 1 : 0;
        collect(child, (int)MIN(left_msec, child->output_fd < 0 ? 1 : EXIT_CHECK_MSEC));
        if (left_msec == 0)
            return -ETIMEDOUT;
    }
    if (child->pid > 0)
        kill_and_reap(child);
    while (child->output.length < OUTPUT_LIMIT && collect(child, 0))
        ;
    close_output(child);
    return 0;
}

static void trace(const char *const argv[], const Child *child, int result)
{
    AUTO_TEXT command = {0};
    for (size_t i = 0; argv[i]; i++)
        text_addf(&command, " %s", argv[i]);
    if (result < 0)
        log_debug("run%s: %s", text_string(&command), log_outcome(result));
    else
        log_debug("run%s: status %d, %.2000s", text_string(&command), child->status,
                  text_string(&child->output));
}

/* The leader may be a wrapper that ends at once, so the end of the group's output is awaited too. */
static void terminate(Child *child)
{
    usec_t deadline = now_monotonic() + GRACE;
    kill(-child->pid, SIGTERM);
    kill(-child->pid, SIGCONT);
    while ((child->output_fd >= 0 || !has_exited(child)) && now_monotonic() < deadline)
        collect(child, child->output_fd < 0 ? 1 : EXIT_CHECK_MSEC);
    child->killed = child->output_fd >= 0 || !has_exited(child);
    kill_and_reap(child);
}

int child_run_to(const char *const argv[], int stdout_fd, usec_t timeout, Child *ret)
{
    int r = start(argv, stdout_fd, SIGTERM, ret);
    if (r >= 0)
        r = child_wait(ret, timeout);
    if (ret->pid > 0)
        terminate(ret);
    if (log_is_debugging())
        trace(argv, ret, r);
    return r;
}

int child_run(const char *const argv[], usec_t timeout, Child *ret)
{
    return child_run_to(argv, -1, timeout, ret);
}

void child_done(Child *child)
{
    if (child->pid > 0)
        kill_and_reap(child);
    close_output(child);
    text_done(&child->output);
}
