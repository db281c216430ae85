#include <getopt.h>
#include <signal.h>
#include <systemd/sd-daemon.h>

#include "roced/base/log.h"
#include "roced/bus/client.h"
#include "roced/daemon/worker.h"
#include "roced/engine/lock.h"

#define EXIT_USAGE 2
#define EXIT_TROUBLE 3
#define LOCK_PATIENCE (60 * USEC_PER_SEC)

static void print_help(void)
{
    puts("roced [OPTION...]\n\n"
         "Keep the RDMA ports of this host at the state declared in /etc/roce.\n\n"
         "      --config PATH  Read this file or directory instead of the usual ones\n"
         "      --clean-up     Remove what a killed daemon left in configfs, and exit\n"
         "      --worker       Do one privileged job for the daemon, on standard input\n"
         "      --witness      Hand the daemon the means to name writers, on standard input\n"
         "      --version      Show the version\n"
         "  -h, --help         Show this help\n\n"
         "See roced(8) and roce.yaml(5).");
}

/* A rocectl that is applying by itself soon ends. Another daemon does not. */
static int take_lock(void)
{
    usec_t deadline = now_monotonic() + LOCK_PATIENCE;
    for (;;) {
        int fd = writer_lock_try();
        if (fd != -EBUSY || now_monotonic() > deadline)
            return fd < 0 ? log_error_errno(fd, "Cannot become the one writer") : fd;

        AUTO_BUS *other = NULL;
        if (client_connect(&other) >= 0) {
            log_error("Another roced is running.");
            return -EBUSY;
        }
        usleep(100 * USEC_PER_MSEC);
    }
}

/* While another daemon runs, such as a pod's, what is in configfs is that one's. */
static void clean_up(void)
{
    AUTO_CLOSE int lock = writer_lock_try();
    if (lock != -EBUSY)
        configfs_clean_up();
}

static int run(ConfigSearch *search)
{
    if (geteuid() != 0) {
        log_error("roced must run as root.");
        return EXIT_TROUBLE;
    }

    AUTO_CLOSE int lock = take_lock();
    if (lock < 0)
        return EXIT_TROUBLE;
    configfs_clean_up();

    CLEANUP(manager_done) Manager manager = {.inotify_fd = -1};
    if (manager_start(&manager, search) < 0)
        return EXIT_TROUBLE;

    int r = sd_event_loop(manager.event);
    sd_notify(false, "STOPPING=1");
    if (r < 0)
        log_error_errno(r, "The event loop failed");
    return r < 0 ? EXIT_TROUBLE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"clean-up", no_argument, NULL, 'u'},
        {"worker", no_argument, NULL, 'w'},
        {"version", no_argument, NULL, 'v'},
        {"witness", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };

    log_prefer_journal();
    log_want_debug(false);
    (void)signal(SIGPIPE, SIG_IGN);

    AUTO_STRV paths = {0};
    for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
        switch (option) {
        case 'c':
            strv_add(&paths, optarg);
            break;
        case 'u':
            clean_up();
            return EXIT_SUCCESS;
        case 'w':
            return worker_serve() < 0 ? EXIT_TROUBLE : EXIT_SUCCESS;
        case 'n':
            return witness_serve() < 0 ? EXIT_TROUBLE : EXIT_SUCCESS;
        case 'v':
            puts("roced " ROCED_VERSION);
            return EXIT_SUCCESS;
        case 'h':
            print_help();
            return EXIT_SUCCESS;
        default:
            return EXIT_USAGE;
        }
    }
    if (optind < argc) {
        log_error("Unexpected argument '%s'. The verbs belong to rocectl.", argv[optind]);
        return EXIT_USAGE;
    }

    ConfigSearch search = {.paths = TAKE(paths), .root_only = true};
    int status = run(&search);
    strv_done(&search.paths);
    return status;
}
