/* What systemd does for roced.service and roced-worker.socket. */
#include <getopt.h>
#include <json-c/json.h>
#include <signal.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include "oracle/fact.h"
#include "world/world.h"

#define RESTART_DELAY SECOND

static bool enabled, stopping, powered = true;
static Timer restart_timer, worker_timer;
/* systemd would run these side by side. Here each waits for the one before. */
static Descriptor *connections[16];
static size_t connection_count;

static void run(char *option)
{
    char *argv[] = {(char[]){"roced"}, option, NULL};
    optind = 0;
    int status = product_main(option ? 2 : 1, argv);
    if (status != 0 && !option && !task_is_dead())
        sim_fail("progress", "the daemon exits with status %d", status);
}

static void run_daemon(void)
{
    oracle_observe(&(Fact){FACT_START});
    run(NULL);
}

static void run_worker(void)
{
    run((char[]){"--worker"});
}

static void spawn_daemon(IGNORED void *subject)
{
    if (fake_daemon.pid == 0 && enabled)
        task_spawn(&fake_daemon);
}

static void spawn_worker(IGNORED void *subject)
{
    TRACE("  a worker starts");
    task_spawn(&fake_worker);
}

static void daemon_ended(Task *task)
{
    fake_close_all(task);
    oracle_observe(&(Fact){task->dead ? FACT_KILL : FACT_STOP});
    if (powered)
        sim_timer_set(&restart_timer, stopping ? 0 : RESTART_DELAY, spawn_daemon, NULL);
    stopping = false;
}

static void drop_connection(void)
{
    if (connections[0]->channel == CHANNEL_SOCKET)
        fake_close(connections[0]);
    memmove(connections, connections + 1, --connection_count * sizeof(*connections));
    machine.workers = connection_count;
}

static void worker_ended(Task *task)
{
    TRACE("  the worker ends");
    drop_connection();
    fake_close_all(task);
    oracle_observe(&(Fact){FACT_WORKER_END, .error = task->dead ? -EINTR : 0});
    if (connection_count > 0)
        sim_timer_set(&worker_timer, machine.delays[DELAY_WORKER], spawn_worker, NULL);
}

Task fake_daemon = {"daemon", run_daemon, daemon_ended};
Task fake_worker = {"worker", run_worker, worker_ended};

/* Who queues a connection owns it until a worker takes it. */
static Task worker_socket = {"socket"};

void fake_start_daemon(void)
{
    enabled = true;
    spawn_daemon(NULL);
}

void fake_stop_daemon(bool restart)
{
    enabled = restart;
    stopping = fake_daemon.pid != 0;
    fake_signal(SIGTERM);
    spawn_daemon(NULL);
}

bool fake_power_off(void)
{
    powered = false;
    task_kill(&fake_daemon);
    task_kill(&fake_worker);
    while (connection_count > 0)
        drop_connection();
    sim_timer_cancel(&worker_timer);
    sim_timer_cancel(&restart_timer);
    fake_daemon.countdown = fake_worker.countdown = 0;

    bool was_enabled = enabled;
    powered = true;
    enabled = false;
    return was_enabled;
}

Descriptor *fake_worker_input(void)
{
    return connections[0];
}

WRAP(int, socket, IGNORED int domain, IGNORED int type, IGNORED int protocol)
{
    Descriptor *descriptor = NULL;
    return task_is_dead() ? fake_result(-EIO) : fake_open(CHANNEL_SOCKET, &descriptor);
}

/* The daemon connects to nothing but the worker's socket. */
WRAP(int, connect, int fd, IGNORED const struct sockaddr *address, IGNORED socklen_t size)
{
    if (connection_count == LENGTH(connections))
        return fake_result(-EAGAIN);

    Descriptor *ours = fake_descriptor(fd), *theirs = NULL;
    fake_open(CHANNEL_SOCKET, &theirs);
    theirs->owner = &worker_socket;
    theirs->peer = ours;
    ours->peer = theirs;
    connections[connection_count++] = theirs;
    machine.workers = connection_count;
    if (connection_count == 1)
        sim_timer_set(&worker_timer, machine.delays[DELAY_WORKER], spawn_worker, NULL);
    return 0;
}

WRAP(ssize_t, send, int fd, const void *data, size_t size, IGNORED int flags)
{
    const Descriptor *descriptor = fake_descriptor(fd);
    if (task_is_dead() || !descriptor || !descriptor->peer || descriptor->peer->deaf)
        return fake_result(-EPIPE);
    fake_send(descriptor->peer, data, size);
    task_had_effect();
    return (ssize_t)size;
}

WRAP(int, shutdown, int fd, int how)
{
    Descriptor *descriptor = fake_descriptor(fd);
    if (task_is_dead() || !descriptor)
        return 0;
    if (how != SHUT_WR)
        descriptor->deaf = descriptor->hung_up = true;
    if (how != SHUT_RD && descriptor->peer) {
        descriptor->peer->hung_up = true;
        task_wake(descriptor->peer->owner);
    }
    return 0;
}

WRAP(json_object *, json_object_from_fd, int fd)
{
    Packet *packet = fake_receive(fake_descriptor(fd));
    json_object *object = packet ? json_tokener_parse(packet->data) : NULL;
    free(packet);
    return object;
}

WRAP(int, bind, IGNORED int fd, IGNORED const struct sockaddr *address, IGNORED socklen_t size)
{
    return 0;
}

WRAP(int, listen, IGNORED int fd, IGNORED int backlog)
{
    return 0;
}

int sd_notify(IGNORED int unset_environment, IGNORED const char *state)
{
    return 1;
}

int sd_notifyf(IGNORED int unset_environment, IGNORED const char *format, ...)
{
    return 1;
}

int sd_watchdog_enabled(IGNORED int unset_environment, IGNORED uint64_t *usec)
{
    return 0;
}
