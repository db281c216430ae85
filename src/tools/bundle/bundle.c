#include "roced/tools/bundle/bundle.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "roced/base/child.h"
#include "roced/base/paths.h"
#include "roced/base/sysroot.h"
#include "roced/cli/progress.h"
#include "roced/device/quirks.h"

#define COMMAND_TIMEOUT USEC_PER_MINUTE
#define DUMP_TIMEOUT (3 * USEC_PER_MINUTE)
#define FILE_SIZE_LIMIT (16U << 20)
#define JOURNAL_LINES "--lines=20000"
#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct Collector {
    const Bundle *bundle;
    json_object *files, *missing;
} Collector;

typedef struct Command {
    const char *const *argv;
    usec_t timeout;  /* 0 for the usual */
    int last_status; /* the highest exit status that is no failure */
    Text *copy;      /* also gets the output; optional */
} Command;

static void add(Collector *collector, const char *name, const void *bytes, size_t size)
{
    tarball_add(collector->bundle->tarball, name, bytes, size);
    json_push(collector->files, json_new_string(name));
}

static void add_missing(Collector *collector, const char *name, const char *reason)
{
    json_object *entry = json_push(collector->missing, json_new_object());
    json_set_string(entry, "name", name);
    json_set_string(entry, "reason", reason);
}

static void add_file(Collector *collector, const char *path)
{
    AUTO_FREE char *name = xasprintf("files%s", path), *content = NULL;
    size_t size = 0;
    struct stat status;
    /* A masked file is a link to /dev/null, and a FIFO would never end. */
    int r = stat(path, &status) < 0 ? -errno : 0;
    if (r >= 0 && S_ISREG(status.st_mode))
        r = file_read(path, FILE_SIZE_LIMIT, &content, &size);
    if (r < 0)
        add_missing(collector, name, strerror(-r));
    else if (!S_ISDIR(status.st_mode))
        add(collector, name, content, size);
}

static void add_matching_files(Collector *collector, const char *pattern)
{
    AUTO_STRV paths = {0};
    sysroot_glob(HOST_ROOT, &paths, "%s", pattern);
    VEC_FOREACH(path, &paths)
        add_file(collector, *path);
}

/* NULL if the command did its job. */
static char *run_command(const Command *command, int output_fd)
{
    AUTO_CHILD child = {0};
    const char *program = basename(command->argv[0]);
    int r = child_run_to(command->argv, output_fd, command->timeout ?: COMMAND_TIMEOUT, &child);
    if (r == -ENOENT)
        return xasprintf("%s is not installed", program);
    if (r == -ETIMEDOUT)
        return xasprintf("%s did not finish in time and was killed", program);
    if (r < 0)
        return xasprintf("cannot run %s: %s", program, strerror(-r));
    if (child.status <= command->last_status)
        return NULL;

    const char *complaint = text_string(&child.output);
    return xasprintf("%s failed with status %d%s%.*s", program, child.status, *complaint ? ": " : "",
                     (int)MIN(strcspn(complaint, "\n"), 200), complaint);
}

/* What a command printed before it failed goes in too. */
static void add_output(Collector *collector, const char *name, Command command)
{
    progress_show("Collecting %s, after %zu files", name, json_length(collector->files));
    AUTO_CLOSE int fd = memfd_create("output", MFD_CLOEXEC);
    AUTO_FREE char *failure = fd < 0 ? xstrdup(strerror(errno)) : run_command(&command, fd);
    progress_end();
    struct stat status;
    size_t size = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (bytes == MAP_FAILED) {
        add_missing(collector, name, strerror(errno));
        return;
    }

    if (failure)
        add_missing(collector, name, failure);
    if (!failure || bytes)
        add(collector, name, bytes, size);
    if (bytes && command.copy)
        text_add_bytes(command.copy, bytes, size);
    if (bytes)
        munmap(bytes, size);
}

static void add_verb(Collector *collector, const char *name, const char *words, bool takes_config)
{
    const Bundle *bundle = collector->bundle;
    AUTO_STRV arguments = strv_split(words, " ");
    VEC_FOREACH(path, &bundle->search->paths)
        if (takes_config)
            strv_take(&arguments, xasprintf("--config=%s", *path));

    AUTO_FREE const char **argv = xcalloc(arguments.count + 2, sizeof(*argv));
    argv[0] = bundle->rocectl;
    memcpy(argv + 1, arguments.items, arguments.count * sizeof(*argv));
    /* Exit status 1 reports a finding, not a failure of the command. */
    add_output(collector, name, (Command){.argv = argv, .last_status = 1});
}

/* The files as they are, since they may be the fault. */
static void add_configuration(Collector *collector)
{
    const Strv *paths = &collector->bundle->search->paths;
    if (paths->count == 0)
        add_matching_files(collector, "{/etc,/run,/usr/lib}/roce/*.{yaml,yml}");
    VEC_FOREACH(path, paths) {
        AUTO_FREE char *full = realpath(*path, NULL);
        AUTO_STRV files = {0};
        if (!full) {
            add_missing(collector, *path, strerror(errno));
            continue;
        }
        strv_add(&files, full);
        sysroot_glob(full, &files, "/*.{yaml,yml}");
        VEC_FOREACH(file, &files)
            add_file(collector, *file);
    }
    add_matching_files(collector, LAST_GOOD_PATH);
    add_verb(collector, "configuration.yaml", "validate --print", true);
}

static void add_state(Collector *collector)
{
    add_verb(collector, "status.json", "status --json", true);
    add_verb(collector, "health.json", "health --json", true);
    add_verb(collector, "history.txt", "history --since=-7d", false);
    add_verb(collector, "doctor.json", "doctor --json", true);
    add_verb(collector, "list.json", "list --json", false);
    add_verb(collector, "show.json", "show --json", false);
    add_verb(collector, "counters.json", "counters --json", false);
    add_verb(collector, "gids.json", "gids --json", false);
}

static void add_host(Collector *collector)
{
    add_file(collector, "/proc/modules");
    add_matching_files(collector, "/proc/{version,cmdline,interrupts,meminfo,net/bonding/*}");
    add_matching_files(collector,
                       "/etc/{os-release,infiniband/openib.conf,modprobe.d/*{mlx,mlnx,ib_,rdma}*.conf}");

    /* By identifier, which also takes in what rocectl wrote by itself. */
    add_output(collector, "journal-roced.txt",
               (Command){.argv = ARGV("journalctl", "--no-pager", "--output=short-iso-precise", JOURNAL_LINES,
                                      "SYSLOG_IDENTIFIER=roced", "SYSLOG_IDENTIFIER=rocectl", "+",
                                      "UNIT=roced.service")});
    add_output(collector, "journal-kernel.txt",
               (Command){.argv = ARGV("journalctl", "--no-pager", "--output=short-iso-precise", JOURNAL_LINES,
                                      "--dmesg")});
    add_output(collector, "addresses.txt", (Command){.argv = ARGV("ip", "-details", "address", "show")});
}

static void add_named(Collector *collector, const char *folder, const char *subject, const char *file,
                      Command command)
{
    AUTO_FREE char *name = xasprintf("%s/%s/%s", folder, subject, file);
    add_output(collector, name, command);
}

static void add_reporter(Collector *collector, const char *address, json_object *reporter)
{
    /* Older iproute2 calls it "name". */
    const char *name = json_get_string(reporter, json_get(reporter, "reporter") ? "reporter" : "name");
    if (isempty(name) || strchr(name, '/'))
        return;

    AUTO_FREE char *handle = xasprintf("pci/%s", address);
    AUTO_FREE char *diagnosis = xasprintf("health-%s.json", name),
                   *dump = xasprintf("health-%s-dump.json", name);
    if (streq(name, "fw"))
        add_named(collector, "cards", address, diagnosis,
                  (Command){.argv = ARGV("devlink", "-jp", "health", "diagnose", handle, "reporter", name)});
    /* Asking for a dump that is not there makes one, which then takes the place of the next real error's. */
    if (collector->bundle->dumps && json_get(reporter, "last_dump_date"))
        add_named(
            collector, "cards", address, dump,
            (Command){.argv = ARGV("devlink", "-jp", "health", "dump", "show", handle, "reporter", name),
                      .timeout = DUMP_TIMEOUT});
}

static void add_health(Collector *collector, const Strv *addresses)
{
    AUTO_TEXT output = {0};
    add_output(collector, "devlink-info.json", (Command){.argv = ARGV("devlink", "-jp", "dev", "info")});
    add_output(collector, "devlink-health.json",
               (Command){.argv = ARGV("devlink", "-jp", "health", "show"), .copy = &output});

    AUTO_JSON *health = json_tokener_parse(text_string(&output));
    VEC_FOREACH(address, addresses) {
        AUTO_FREE char *handle = xasprintf("pci/%s", *address);
        json_object *reporters = json_get(json_get(health, "health"), handle);
        JSON_FOREACH(reporter, reporters)
            add_reporter(collector, *address, reporter);
    }
}

/* Only OFED's driver has this. It stores what to capture: 3 is registers and rings. */
static void add_driver_dump(Collector *collector, const Port *port)
{
    AUTO_FREE char *name = xasprintf("ports/%s/ethtool-dump.bin", port->name);
    AUTO_CLOSE int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    AUTO_FREE char *failure =
        port->ofed ? run_command(&(Command){.argv = ARGV("ethtool", "-W", port->name, "3")}, sink)
                   : xstrdup("only OFED's driver makes this dump");
    if (failure)
        add_missing(collector, name, failure);
    else
        add_output(collector, name,
                   (Command){.argv = ARGV("ethtool", "-w", port->name, "data", "/dev/stdout"),
                             .timeout = DUMP_TIMEOUT});
}

static void add_card_dumps(Collector *collector, const Port *port)
{
    AUTO_FREE char *mft = program_find("mstdump"), *open_build = program_find("mstregdump");
    /* Never with -full, which reads addresses that are not safe to read. */
    add_named(collector, "cards", port->pci, "registers.txt",
              (Command){.argv = ARGV(mft && !open_build ? "mstdump" : "mstregdump", port->pci),
                        .timeout = DUMP_TIMEOUT});

    /* A PF's GVMI is its function number. mlx_fs_dump -f draws the result. */
    const char *function = strrchr(port->pci, '.') + 1;
    add_named(collector, "cards", port->pci, "steering.txt",
              (Command){.argv = ARGV("mlxdump", "-d", port->pci, "fsdump", "--type", "FT", "--no_zero",
                                     "--gvmi", function),
                        .timeout = DUMP_TIMEOUT});
}

static void add_ports(Collector *collector)
{
    const Bundle *bundle = collector->bundle;
    AUTO_STRV addresses = {0};
    for (size_t i = 0; i < bundle->n_ports; i++) {
        const Port *port = bundle->ports[i];
        bool dumps = bundle->dumps && !port->vf && quirks_for(port)->vendor_tools;
        if (port->link.ifindex > 0)
            add_named(collector, "ports", port->name, "ethtool-statistics.txt",
                      (Command){.argv = ARGV("ethtool", "-S", port->name)});
        if (dumps && port->link.ifindex > 0)
            add_driver_dump(collector, port);
        if (dumps && !strv_contains(&addresses, port->pci))
            add_card_dumps(collector, port);
        strv_add_unique(&addresses, port->pci);
    }
    add_health(collector, &addresses);
}

json_object *bundle_collect(const Bundle *bundle)
{
    json_object *manifest = json_new_object();
    json_set_string(manifest, "version", ROCED_VERSION);
    Collector collector = {.bundle = bundle};
    collector.files = json_set(manifest, "files", json_new_array());
    collector.missing = json_set(manifest, "missing", json_new_array());

    add_configuration(&collector);
    add_state(&collector);
    add_host(&collector);
    add_ports(&collector);

    AUTO_FREE char *text = xasprintf("%s\n", json_pretty(manifest));
    tarball_add(bundle->tarball, "manifest.json", text, strlen(text));
    return manifest;
}
