#include <time.h>

#include "roced/base/log.h"
#include "roced/base/moment.h"
#include "roced/cli/counter-snapshot.h"
#include "roced/cli/counter-view.h"
#include "roced/cli/port-qos.h"
#include "roced/cli/select.h"

/* Totals cannot show whether a port is paused right now, so they come with one short measurement. */
#define GLANCE (250 * USEC_PER_MSEC)
#define INTERVAL_MIN (100 * USEC_PER_MSEC)

typedef struct Watched {
    Port *port;
    uint8_t pfc;
    usec_t read_at;
    Counters totals;
    usec_t span; /* since the reading before */
    Counters moved;
    Symptoms symptoms;
    const char *remark; /* why what moved since a snapshot is not the whole story, or NULL */
    uint64_t link_losses;
} Watched;

typedef struct Watch {
    Inventory inventory;
    VEC(Watched) ports;
    bool rates;
    json_object *snapshot; /* of --since */
    bool json;
    bool found_symptoms;
} Watch;

static void watch_done(Watch *watch)
{
    VEC_FOREACH(watched, &watch->ports)
        symptoms_done(&watched->symptoms);
    VEC_FREE(&watch->ports);
    json_object_put(watch->snapshot);
    inventory_done(&watch->inventory);
}

static int take_reading(Watch *watch, Watched *watched)
{
    Port *port = watched->port;
    Counters totals = {0};
    int r = 0;

    if (port->presence == PORT_PRESENT) {
        watched->pfc = port_read_pfc(port);
        r = port_read_counters(port, &totals);
    }
    usec_t now = now_monotonic();
    watched->moved = counters_since(&watched->totals, &totals);
    watched->span = now - watched->read_at;
    watched->totals = totals;
    watched->read_at = now;

    symptoms_done(&watched->symptoms);
    symptoms_from_rates(&watched->moved, watched->span, &watched->symptoms);
    symptoms_from_counts(watch->rates ? &watched->moved : &totals, watched->pfc, port->link.bond_member,
                         &watched->symptoms);
    return r < 0 ? log_warning_errno(r, "%s: cannot read the counters", port->name) : 0;
}

static int take_readings(Watch *watch)
{
    int result = 0;

    VEC_FOREACH(watched, &watch->ports) {
        int r = take_reading(watch, watched);
        result = result ?: r;
    }
    return result;
}

static int compare_with_snapshot(const Watch *watch, Watched *watched)
{
    const Port *port = watched->port;
    json_object *before = snapshot_find_port(watch->snapshot, port);
    int r = port_read_counters(port, &watched->totals);
    Counters earlier = counters_from_json(json_get(before, "counters"));

    watched->pfc = port_read_pfc(watched->port);
    watched->span = snapshot_age(watch->snapshot);
    watched->moved = counters_since(&earlier, &watched->totals);
    if (!before)
        watched->remark = "it is not in the file";
    else if (json_get_number(before, "ifindex") != (uint64_t)port->link.ifindex)
        watched->remark = "its driver has restarted since, and some counters with it";
    else if (port->link.carrier_losses > json_get_number(before, "carrier_losses"))
        watched->link_losses = port->link.carrier_losses - json_get_number(before, "carrier_losses");

    symptoms_from_rates(&watched->moved, watched->span, &watched->symptoms);
    /* After a restart, the counters that are compared with each other began at different times. */
    symptoms_from_counts(&watched->moved, watched->remark ? 0 : watched->pfc, port->link.bond_member,
                         &watched->symptoms);
    return r < 0 ? log_warning_errno(r, "%s: cannot read the counters", port->name) : 0;
}

static const Counters *shown(const Watch *watch, const Watched *watched)
{
    return watch->rates || watch->snapshot ? &watched->moved : &watched->totals;
}

static void print_as_json(Watch *watch)
{
    AUTO_JSON *root = json_new_object();
    snapshot_stamp(root);
    if (watch->snapshot) {
        json_set_string(root, "since", json_get_string(watch->snapshot, "time"));
        AUTO_STRV gone = snapshot_gone_ports(watch->snapshot, &watch->inventory);
        json_set(root, "gone", json_new_strv(&gone));
    }
    json_object *ports = json_set(root, "ports", json_new_array());

    VEC_FOREACH(watched, &watch->ports) {
        json_object *object = json_push(ports, json_new_object());
        json_set_string(object, "name", watched->port->name);
        json_set_string(object, "id", watched->port->id);
        json_set_number(object, "ifindex", (uint64_t)watched->port->link.ifindex);
        json_set(object, "pfc", priorities_to_json(watched->pfc));
        if (watch->rates || watch->snapshot)
            json_set_number(object, "span_usec", watched->span);
        if (watch->snapshot)
            json_set_string(object, "remark", watched->remark);
        if (!watch->rates)
            json_set_number(object, "carrier_losses",
                            watch->snapshot ? watched->link_losses : watched->port->link.carrier_losses);
        json_set(object, "counters", counters_to_json(shown(watch, watched)));
        json_set(object, "symptoms", symptoms_to_json(&watched->symptoms));
    }
    if (watch->rates)
        puts(json_compact(root));
    else
        print_json(root);
}

static void print_heading(const Port *port)
{
    AUTO_FREE char *name = printable(port->name);
    AUTO_FREE char *device = port->rdma.count > 0 ? printable(port->rdma.items[0].device) : NULL;

    printf("%s%s%s", colour_on(COLOUR_BOLD), name, colour_off());
    if (device)
        printf(" (%s)", device);
    puts(port->presence == PORT_PRESENT ? "" : " is gone");
}

static void print_as_text(Watch *watch)
{
    if (watch->rates) {
        char clock[32] = "";
        time_t now = time(NULL);
        struct tm local;
        (void)strftime(clock, sizeof(clock), "%T", localtime_r(&now, &local));
        bool redraw = isatty(STDOUT_FILENO) && !streq_ptr(getenv("TERM"), "dumb");
        printf("%s%s\n", redraw ? "\033[H\033[J" : "\n", clock);
    }
    VEC_FOREACH(watched, &watch->ports) {
        if (watched > watch->ports.items)
            putchar('\n');
        print_heading(watched->port);
        if (watched->remark)
            printf("Not all of it can be told: %s.\n", watched->remark);
        if (watched->link_losses > 0)
            printf("Its link went down %u time%s.\n", (unsigned)watched->link_losses,
                   watched->link_losses == 1 ? "" : "s");
        if (watched->port->presence == PORT_PRESENT)
            print_counters(shown(watch, watched), watched->pfc, watch->rates ? watched->span : 0,
                           &watched->symptoms);
    }
}

static void pause_for(usec_t duration)
{
    struct timespec left = {(time_t)(duration / USEC_PER_SEC), (long)(duration % USEC_PER_SEC * 1000)};

    (void)TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}

/* rounds is 0 for no end. */
static int watch_rounds(Watch *watch, usec_t interval, uint64_t rounds)
{
    int r = take_readings(watch);

    for (uint64_t round = 0; rounds == 0 || round < rounds; round++) {
        pause_for(interval);
        /* A port may be renamed, or come back from a driver restart. */
        if (watch->rates)
            (void)inventory_scan(&watch->inventory);
        r = take_readings(watch);
        if (watch->json)
            print_as_json(watch);
        else
            print_as_text(watch);
        VEC_FOREACH(watched, &watch->ports)
            watch->found_symptoms |= watched->symptoms.count > 0;
        if (fflush(stdout) != 0 || ferror(stdout))
            break;
    }
    if (r < 0)
        return EXIT_TROUBLE;
    return watch->found_symptoms ? EXIT_DIFFERS : EXIT_FINE;
}

static int show_since(Watch *watch)
{
    AUTO_STRV gone = snapshot_gone_ports(watch->snapshot, &watch->inventory);
    int status = gone.count > 0 ? EXIT_DIFFERS : EXIT_FINE;
    VEC_FOREACH(watched, &watch->ports) {
        int r = compare_with_snapshot(watch, watched);
        status = MAX(status, r < 0 ? EXIT_TROUBLE : watched->symptoms.count > 0 ? EXIT_DIFFERS : EXIT_FINE);
    }

    if (watch->json) {
        print_as_json(watch);
        return status;
    }
    usec_t age = snapshot_age(watch->snapshot), now = now_realtime();
    AUTO_FREE char *start = moment_format(now - age, now);
    printf("In the %.0f s since %s:\n\n", (double)age / USEC_PER_SEC, start);
    VEC_FOREACH(name, &gone)
        printf("%s! %s is gone%s\n\n", colour_on(COLOUR_BAD), *name, colour_off());
    print_as_text(watch);
    return status;
}

static int run(const Invocation *invocation)
{
    CLEANUP(watch_done) Watch watch = {.json = invocation->json};
    AUTO_PORT_LIST ports = {0};
    usec_t interval = USEC_PER_SEC;
    uint64_t rounds = 0;

    if (option_duration(invocation, "interval", &interval) < 0 ||
        option_in_range(invocation, "count", 1, UINT32_MAX, &rounds) < 0)
        return EXIT_USAGE;
    if (interval < INTERVAL_MIN || interval > USEC_PER_HOUR) {
        log_error("--interval must be from 100ms to 1h.");
        return EXIT_USAGE;
    }
    watch.rates = option_given(invocation, "watch") || option_given(invocation, "interval") || rounds > 0;

    const char *since = option_value(invocation, "since");
    if (since && watch.rates) {
        log_error("--since compares with one earlier reading, so it cannot watch.");
        return EXIT_USAGE;
    }
    if (since && snapshot_read(since, &watch.snapshot) < 0)
        return EXIT_USAGE;

    int status = cli_select_ports(&invocation->arguments, &watch.inventory, &ports);
    if (status != EXIT_FINE)
        return status;
    VEC_FOREACH(port, &ports)
        VEC_PUSH(&watch.ports, (Watched){.port = *port});
    if (since)
        return show_since(&watch);
    if (ports.count == 0) {
        log_warning("This host has no RDMA port.");
        if (watch.json)
            print_as_json(&watch);
        return EXIT_FINE;
    }
    return watch.rates ? watch_rounds(&watch, interval, rounds) : watch_rounds(&watch, GLANCE, 1);
}

const Verb verb_counters = {
    .name = "counters",
    .arguments = "[PORT...]",
    .summary = "Show traffic, pauses, drops and congestion by priority",
    .description =
        "Exits with 1 on a pause storm, on drops on a lossless priority, and on RDMA traffic on a\n"
        "lossy one.",
    .section = SECTION_NETWORK,
    .options =
        (const Option[]){
            {"watch", NULL, "Show live rates instead of totals", 'w'},
            {"interval", "TIME", "Watch with this much time between readings (1s)"},
            {"since", "FILE", "Show what has moved since \"rocectl counters --json > FILE\""},
            {"count", "N", "Watch, and stop after this many readings"},
            {0},
        },
    .takes_json = true,
    .run = run,
};
