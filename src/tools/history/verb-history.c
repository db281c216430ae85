#include "roced/base/log.h"
#include "roced/base/moment.h"
#include "roced/cli/verb.h"
#include "roced/device/inventory.h"
#include "roced/report/stamp.h"
#include "roced/tools/history/timeline.h"

typedef struct Query {
    const char *directory;
    usec_t since, until;
    Strv ports;
} Query;

static void query_done(Query *query)
{
    strv_done(&query->ports);
}

static int option_moment(const Invocation *invocation, const char *name, usec_t *value)
{
    const char *given = option_value(invocation, name);
    if (!given || moment_parse(given, now_realtime(), value) >= 0)
        return 0;
    log_error(
        "--%s takes a time such as \"02:10\", \"2026-12-25 02:10\", \"yesterday\" or \"-2h\", not \"%s\".",
        name, given);
    return -EINVAL;
}

/* The journal knows a port by its interface's name, also one that no port has now. Returns a name that no
 * port has, or NULL. */
static const char *find_ports(const Strv *names, Query *query)
{
    AUTO_INVENTORY inventory = {0};
    const char *unknown = NULL;
    if (names->count > 0 && !query->directory)
        (void)inventory_scan(&inventory);

    VEC_FOREACH(name, names) {
        size_t before = query->ports.count;
        VEC_FOREACH(port, &inventory.ports)
            if (port_is_called(*port, *name))
                strv_take(&query->ports, printable((*port)->name));
        if (query->ports.count == before && !query->directory)
            unknown = *name;
        strv_take(&query->ports, printable(*name));
    }
    return unknown;
}

static int open_journal(const Query *query, sd_journal **ret)
{
    int r = entries_open(query->directory, query->since, ret);
    if (r == -EACCES)
        log_error("You may not read the journal. Run this as root, or join the group systemd-journal.");
    else if (r == -ENOENT)
        log_error("There is no journal %s%s.",
                  query->directory ? "in " : "here; in a pod, the events are in its log",
                  strempty(query->directory));
    else if (r < 0)
        log_error_errno(r, "Cannot open the journal");
    return r;
}

/* There may be far more events than would fit in memory as objects, so each is printed as it is read. */
static void begin_json(void)
{
    AUTO_JSON *stamp = json_new_object();
    stamp_description(stamp);
    const char *text = json_compact(stamp);
    printf("%.*s,\"events\":[", (int)strlen(text) - 1, text);
}

static int run(const Invocation *invocation)
{
    CLEANUP(query_done)
    Query query = {.directory = option_value(invocation, "directory"), .until = USEC_NEVER};
    if (option_moment(invocation, "since", &query.since) < 0 ||
        option_moment(invocation, "until", &query.until) < 0)
        return EXIT_USAGE;
    if (query.since > query.until) {
        log_error("--since is later than --until. A time without a date is today's.");
        return EXIT_USAGE;
    }
    const char *unknown = find_ports(&invocation->arguments, &query);

    CLEANUP(sd_journal_closep) sd_journal *journal = NULL;
    CLEANUP(timeline_done) Timeline timeline = {.unfolded = option_given(invocation, "all")};
    if (open_journal(&query, &journal) < 0)
        return EXIT_TROUBLE;
    if (invocation->json)
        begin_json();

    size_t count = 0;
    int r = 0;
    for (;;) {
        CLEANUP(journal_entry_done) JournalEntry entry = {0};
        r = entries_next(journal, &entry);
        if (r <= 0 || entry.time > query.until)
            break;

        const char *port = entry.fields[FIELD_PORT];
        if (entry.time < query.since || (port && query.ports.count > 0 && !strv_contains(&query.ports, port)))
            continue;
        if (streq_ptr(port, unknown))
            unknown = NULL;
        if (invocation->json) {
            AUTO_JSON *object = entry_to_json(&entry);
            printf("%s\n%s", count > 0 ? "," : "", json_compact(object));
        } else {
            timeline_add(&timeline, &entry);
        }
        count++;
    }

    if (invocation->json)
        puts("\n]}");
    else if (count == 0)
        printf("The journal has no events of roced%s.\n",
               query.since > 0 || query.until != USEC_NEVER ? " from that time" : "");
    timeline_print(&timeline);
    if (unknown)
        log_warning("No port is called %s, now or in these events.", unknown);
    if (r < 0)
        log_error_errno(r, "Cannot read the rest of the journal");
    return r < 0 ? EXIT_TROUBLE : unknown ? EXIT_USAGE : EXIT_FINE;
}

static const Option options[] = {
    {"since", "TIME", "Begin at this time, written as for journalctl"},
    {"until", "TIME", "End at this time"},
    {"all", NULL, "Give each event a line of its own"},
    {"directory", "DIR", "Read the journal files there, such as another host's"},
    {0},
};

const Verb verb_history = {
    .name = "history",
    .arguments = "[PORT...]",
    .summary = "Tell what happened to the ports, and who did it",
    .section = SECTION_OPERATE,
    .options = options,
    .takes_json = true,
    .needs_no_config = true,
    .run = run,
};
