#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/report/stamp.h"
#include "roced/tools/neighbors/capture.h"
#include "roced/tools/neighbors/compare.h"

/* Switches commonly send every 30 s. */
#define DEFAULT_TIMEOUT (35 * USEC_PER_SEC)

/* From best to worst. */
typedef enum Verdict {
    VERDICT_AGREES,
    VERDICT_UNKNOWN,
    VERDICT_MISMATCH,
} Verdict;

static const char *const verdict_names[] = {"agrees", "unknown", "mismatch"};

typedef VEC(LldpCapture) LldpCaptures;

static void captures_done(LldpCaptures *captures)
{
    VEC_FOREACH(capture, captures)
        lldp_capture_done(capture);
    VEC_FREE(captures);
}

/* A neighbor that has said nothing of PFC may still be lossy, whatever else agrees. */
static Verdict verdict_of(const Comparison *comparison)
{
    if (comparison->mismatches.count > 0)
        return VERDICT_MISMATCH;
    return strv_contains(&comparison->agreed, "pfc") ? VERDICT_AGREES : VERDICT_UNKNOWN;
}

static json_object *eight_to_json(const uint8_t *values, const char *(*name_of)(uint8_t))
{
    json_object *array = json_new_array();

    for (unsigned i = 0; i < PRIORITIES; i++)
        json_push(array, name_of ? json_new_string(name_of(values[i])) : json_object_new_int(values[i]));
    return array;
}

static json_object *ets_to_json(const EtsTables *ets)
{
    json_object *object = json_new_object();

    json_set(object, "prio-tc", eight_to_json(ets->prio_tc, NULL));
    json_set(object, "tsa", eight_to_json(ets->tsa, tsa_name));
    json_set(object, "share", eight_to_json(ets->share, NULL));
    return object;
}

static void dcbx_to_json(const Dcbx *dcbx, json_object *object)
{
    json_set_string(object, "dcbx", dialect_name(dcbx->dialect));
    json_set(object, "pfc", dcbx->has_pfc ? priorities_to_json(dcbx->pfc) : NULL);
    json_set(object, "pfc_willing", dcbx->has_pfc ? json_object_new_boolean(dcbx->pfc_willing) : NULL);
    json_set(object, "pfc_capability", dcbx->has_pfc ? json_object_new_int(dcbx->pfc_capability) : NULL);
    json_set(object, "ets", dcbx->has_ets ? ets_to_json(&dcbx->ets) : NULL);
    json_set(object, "ets_willing", dcbx->has_ets ? json_object_new_boolean(dcbx->ets_willing) : NULL);
    json_set(object, "ets_recommendation",
             dcbx->has_recommendation ? ets_to_json(&dcbx->recommendation) : NULL);

    json_object *apps = json_set(object, "apps", json_new_array());
    for (size_t i = 0; i < dcbx->apps.count; i++) {
        json_object *app = json_push(apps, json_new_object());
        json_set_string(app, "selector", app_selector_name(dcbx->apps.items[i].selector));
        json_set_number(app, "protocol", dcbx->apps.items[i].protocol);
        json_set_number(app, "priority", dcbx->apps.items[i].priority);
    }
}

static json_object *neighbor_to_json(const Port *port, const Neighbor *neighbor, Comparison *comparison)
{
    json_object *object = json_new_object();

    json_set_string(object, "port", port ? port->name : NULL);
    json_set_string(object, "system", neighbor->system);
    json_set_string(object, "chassis", neighbor->chassis);
    json_set_string(object, "port_id", neighbor->port_id);
    json_set_string(object, "port_description", neighbor->port_description);
    json_set_number(object, "ttl", neighbor->ttl);
    dcbx_to_json(&neighbor->dcbx, object);
    json_set(object, "max_frame", neighbor->max_frame ? json_object_new_uint64(neighbor->max_frame) : NULL);
    json_set_string(object, "state", verdict_names[verdict_of(comparison)]);
    json_set(object, "agreed", json_new_strv(&comparison->agreed));

    json_object *mismatches = json_set(object, "mismatches", json_new_array());
    VEC_FOREACH(mismatch, &comparison->mismatches) {
        json_object *item = json_push(mismatches, json_new_object());
        json_set_string(item, "topic", mismatch->topic);
        json_set_string(item, "message", mismatch->message);
    }
    return object;
}

static void print_ets(const char *label, const EtsTables *ets, bool willing)
{
    AUTO_FREE char *classes = eight_format(ets->prio_tc, NULL);
    AUTO_FREE char *shares = eight_format(ets->share, NULL);
    AUTO_FREE char *algorithms = eight_format(ets->tsa, tsa_name);

    printf("  %-12sprio-tc %s, share %s%s\n", label, classes, shares, willing ? " (willing)" : "");
    printf("  %-12stsa %s\n", "", algorithms);
}

static void print_dcbx(const Dcbx *dcbx)
{
    static const char *const dialects[] = {"none", "CIN, which is not decoded", "CEE", "IEEE"};
    AUTO_FREE char *pfc = priorities_format(dcbx->pfc);

    printf("  %-12s%s\n", "DCBX", dialects[dcbx->dialect]);
    if (dcbx->has_pfc)
        printf("  %-12s%s%s\n", "PFC", pfc, dcbx->pfc_willing ? " (willing)" : "");
    if (dcbx->has_ets)
        print_ets("ETS", &dcbx->ets, dcbx->ets_willing);
    if (dcbx->has_recommendation)
        print_ets("Recommends", &dcbx->recommendation, false);

    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        AUTO_TEXT apps = {0};
        for (size_t i = 0; i < dcbx->apps.count; i++) {
            const LldpApp *app = &dcbx->apps.items[i];
            if (app->priority != priority)
                continue;
            text_separate(&apps, ", ");
            text_addf(&apps, app->selector == APP_ETHERTYPE ? "%s 0x%04x" : "%s %u",
                      app_selector_name(app->selector), app->protocol);
        }
        if (apps.length > 0)
            printf("  Priority %u  %s\n", priority, text_string(&apps));
    }
}

static void print_topics(Colour colour, const char *label, const Strv *topics)
{
    AUTO_FREE char *list = strv_join(topics, ", ");

    if (topics->count > 0)
        printf("  %s%-12s%s%s\n", colour_on(colour), label, colour_off(), list);
}

static void print_neighbor(const Port *port, const Neighbor *neighbor, Comparison *comparison)
{
    AUTO_FREE char *name = port ? printable(port->name) : NULL;

    printf("%s%s%s%s%s, port %s", colour_on(COLOUR_BOLD), strempty(name), name ? ": " : "",
           isempty(neighbor->system) ? neighbor->chassis : neighbor->system, colour_off(), neighbor->port_id);
    if (!isempty(neighbor->port_description))
        printf(" (%s)", neighbor->port_description);
    putchar('\n');

    print_dcbx(&neighbor->dcbx);
    if (neighbor->max_frame > 0)
        printf("  %-12s%u\n", "Frame size", neighbor->max_frame);
    print_topics(COLOUR_GOOD, "Agrees", &comparison->agreed);
    print_topics(COLOUR_WARN, "Unknown", &comparison->unknown);
    VEC_FOREACH(mismatch, &comparison->mismatches)
        printf("  %s%-12s%s%s: %s\n", colour_on(COLOUR_BAD), "Mismatch", colour_off(), mismatch->topic,
               mismatch->message);
}

static const char *explain_silence(const LldpCapture *capture, bool from_file)
{
    if (capture->frames > 0)
        return "LLDP was seen, but from no neighbor that is still there";
    if (from_file)
        return "the file has no LLDP from a neighbor";
    if (!capture->port->link.carrier)
        return "the link is down";
    return "no LLDP was heard; the switch may send none, or the NIC's firmware may keep it to itself";
}

static void warn_of_damage(LldpCapture *capture)
{
    const char *place = capture->port ? capture->port->name : "The file";

    if (capture->bad_frames > 0)
        log_warning("%s: ignored %u of %u LLDP frames, which are cut short or malformed.", place,
                    capture->bad_frames, capture->frames);
    if (capture->overflowed)
        log_warning("%s: showing only the first %d neighbors.", place, NEIGHBORS_MAX);
    VEC_FOREACH(neighbor, &capture->neighbors)
        if (neighbor->bad_tlvs > 0)
            log_warning("%s: ignored TLVs of a wrong length from %s (%u).", place, neighbor->chassis,
                        neighbor->bad_tlvs);
}

/* Prints, or adds to root if there is one. */
static Verdict report(LldpCapture *capture, bool from_file, json_object *root)
{
    Port *port = capture->port;
    const char *silence = capture->neighbors.count == 0 ? explain_silence(capture, from_file) : NULL;
    Verdict worst = silence ? VERDICT_UNKNOWN : VERDICT_AGREES;
    PortQos host = port ? port_read_qos(port) : (PortQos){0};

    warn_of_damage(capture);
    VEC_FOREACH(neighbor, &capture->neighbors) {
        AUTO_COMPARISON comparison = port ? neighbor_compare(neighbor, &host) : (Comparison){0};
        worst = MAX(worst, verdict_of(&comparison));
        if (root)
            json_push(json_get(root, "neighbors"), neighbor_to_json(port, neighbor, &comparison));
        else
            print_neighbor(port, neighbor, &comparison);
    }

    if (root && port) {
        json_object *object = json_push(json_get(root, "ports"), json_new_object());
        json_set_string(object, "name", port->name);
        json_set_string(object, "state", verdict_names[worst]);
        json_set_string(object, "detail", strempty(silence));
    } else if (!root && silence) {
        AUTO_FREE char *name = port ? printable(port->name) : NULL;
        printf("%s%s%sunknown%s: %s\n", strempty(name), name ? ": " : "", colour_on(COLOUR_WARN),
               colour_off(), silence);
    }
    return worst;
}

static int find_ports(const Strv *names, Inventory *inventory, LldpCaptures *captures)
{
    AUTO_PORT_LIST ports = {0};

    int status = cli_select_ports(names, inventory, &ports);
    if (status != EXIT_FINE)
        return status;
    VEC_FOREACH(entry, &ports) {
        Port *port = *entry;
        bool has_ethernet = !port->infiniband && port->link.ifindex > 0;
        /* The switch's frames go to the PF. */
        if (has_ethernet && (!port->vf || names->count > 0)) {
            VEC_PUSH(captures, (LldpCapture){.port = port});
        } else if (names->count > 0) {
            log_error("%s has no Ethernet interface, so it hears no LLDP. For InfiniBand see rocectl fabric.",
                      port->name);
            return EXIT_USAGE;
        }
    }
    if (captures->count > 0)
        return EXIT_FINE;
    log_error("This host has no RoCE port to listen on. Name a port, or give a capture with --pcap.");
    return EXIT_TROUBLE;
}

static int hear_file(const char *path, LldpCaptures *captures)
{
    AUTO_FREE char *error = NULL;

    if (captures->count > 1) {
        log_error("A capture is compared with one port. Name only that.");
        return EXIT_USAGE;
    }
    if (captures->count == 0)
        VEC_PUSH(captures, (LldpCapture){0});

    int r = lldp_read_file(path, captures->items, &error);
    /* A capture that was stopped in the middle of a frame is still good up to there. */
    if (r == -EBADMSG && captures->items[0].neighbors.count > 0) {
        log_warning("%s is damaged, so only its beginning was read: %s", path, error);
    } else if (r < 0) {
        log_error("Cannot read %s: %s", path, error);
        return EXIT_TROUBLE;
    }
    return EXIT_FINE;
}

static int hear_wire(LldpCaptures *captures, usec_t timeout)
{
    AUTO_FREE char *duration = duration_format(timeout);

    if (isatty(STDERR_FILENO))
        log_info("Listening for LLDP, for up to %s...", duration);
    int r = lldp_listen(captures->items, captures->count, timeout);
    if (r == -EPERM)
        log_error("Listening for LLDP takes root (CAP_NET_RAW). Reading a capture with --pcap does not.");
    else if (r < 0)
        (void)log_error_errno(r, "Cannot listen for LLDP");
    return r < 0 ? EXIT_TROUBLE : EXIT_FINE;
}

static int run(const Invocation *invocation)
{
    const char *path = option_value(invocation, "pcap");
    AUTO_INVENTORY inventory = {0};
    CLEANUP(captures_done) LldpCaptures captures = {0};
    usec_t timeout = DEFAULT_TIMEOUT;
    int status = EXIT_FINE;

    if (option_duration(invocation, "timeout", &timeout) < 0)
        return EXIT_USAGE;
    if (!path || invocation->arguments.count > 0)
        status = find_ports(&invocation->arguments, &inventory, &captures);
    if (status == EXIT_FINE)
        status = path ? hear_file(path, &captures) : hear_wire(&captures, timeout);
    if (status != EXIT_FINE)
        return status;

    AUTO_JSON *root = invocation->json ? json_new_object() : NULL;
    Verdict worst = VERDICT_AGREES;
    if (root) {
        json_set(root, "neighbors", json_new_array());
        json_set(root, "ports", json_new_array());
    }
    VEC_FOREACH(capture, &captures) {
        Verdict verdict = report(capture, path != NULL, root);
        worst = MAX(worst, verdict);
    }
    if (root) {
        stamp_description(root);
        print_json(root);
    }

    Verdict tolerated = option_given(invocation, "strict") ? VERDICT_AGREES : VERDICT_UNKNOWN;
    return worst > tolerated ? EXIT_DIFFERS : EXIT_FINE;
}

const Verb verb_neighbors = {
    .name = "neighbors",
    .arguments = "[PORT...]",
    .summary = "Compare what the switch announces with this host",
    .description =
        "Listens for LLDP and sends nothing. Exits with 1 on a mismatch in PFC, ETS, DSCP or frame\n"
        "size. A port that hears nothing is \"unknown\", which is no mismatch.",
    .section = SECTION_NETWORK,
    .options =
        (const Option[]){
            {"timeout", "TIME", "Listen for this long at most (35s)", 't'},
            {"pcap", "FILE", "Read a capture instead, and compare it with PORT if one is named"},
            {"strict", NULL, "Exit with 1 on \"unknown\" too"},
            {0},
        },
    .takes_json = true,
    .run = run,
};
