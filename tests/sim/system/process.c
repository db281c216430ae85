/* What a process knows of itself and of the time. */
#include <signal.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "system/system.h"

char fake_hostname[64];

WRAP(int, clock_gettime, clockid_t clock, struct timespec *ret)
{
    Time time = clock == CLOCK_REALTIME ? EPOCH + sim_now : sim_now - sim_booted_at + UPTIME_AT_BOOT;
    *ret = (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND * 1000)};
    return 0;
}

WRAP(int, usleep, useconds_t duration)
{
    task_spend(duration);
    return 0;
}

WRAP(int, uname, struct utsname *ret)
{
    *ret = (struct utsname){.sysname = "Linux", .release = "6.12.0"};
    memcpy(ret->nodename, fake_hostname, sizeof(fake_hostname));
    return 0;
}

WRAP(int, gethostname, char *name, size_t size)
{
    (void)snprintf(name, size, "%s", fake_hostname);
    return 0;
}

WRAP(pid_t, getpid, void)
{
    return task_current ? task_current->pid : 1;
}

WRAP(uid_t, geteuid, void)
{
    return 0;
}

/* The device and the inode that fstat() gives for standard error. */
WRAP(const char *, getenv, const char *name)
{
    if (same(name, "SYSTEMD_LOG_LEVEL"))
        return secure_getenv(name);
    return same(name, "JOURNAL_STREAM") ? "0:0" : NULL;
}

/* The product only asks whether a process exists. */
WRAP(int, kill, pid_t pid, IGNORED int signal)
{
    return pid == fake_daemon.pid || pid == fake_worker.pid ? 0 : fake_result(-ESRCH);
}

WRAP(pid_t, fork, void)
{
    return fake_result(-EAGAIN);
}

WRAP(int, socketpair, IGNORED int domain, IGNORED int type, IGNORED int protocol, IGNORED int ends[2])
{
    return fake_result(-EMFILE);
}

WRAP(int, sigprocmask, IGNORED int how, IGNORED const sigset_t *set, IGNORED sigset_t *old)
{
    return 0;
}

WRAP(int, malloc_trim, IGNORED size_t pad)
{
    return 0;
}
