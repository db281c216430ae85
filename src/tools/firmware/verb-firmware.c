#include "roced/base/log.h"
#include "roced/bus/client.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/report/stamp.h"
#include "roced/tools/firmware/plan.h"

typedef struct Session {
    const Invocation *invocation;
    Inventory inventory;
    PortList ports;
    FirmwarePlan plan;
    bool reset;
} Session;

static void session_done(Session *session)
{
    firmware_plan_done(&session->plan);
    port_list_done(&session->ports);
    inventory_done(&session->inventory);
}

static Colour status_colour(ItemStatus status)
{
    return status == ITEM_OK ? COLOUR_GOOD : status <= ITEM_DIFFERS ? COLOUR_WARN : COLOUR_BAD;
}

static void print_table(const FirmwarePlan *plan)
{
    AUTO_TABLE *table = table_new("PORT", "PARAMETER", "DECLARED", "CURRENT", "NEXT BOOT", "STATUS", NULL);
    AUTO_STRV notes = {0};
    VEC_FOREACH(item, &plan->items) {
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", item->port->name);
        row_set(row, 1, COLOUR_NONE, "%s", item->name);
        row_set(row, 2, COLOUR_NONE, "%s", item->want);
        row_set(row, 3, COLOUR_NONE, "%s", strempty(item->current));
        row_set(row, 4, COLOUR_NONE, "%s", strempty(item->next_boot));
        row_set(row, 5, status_colour(item->status), "%s%s", item->written ? "written, " : "",
                item->status == ITEM_RESET_PENDING ? "reset pending" : item_status_name(item->status));

        /* A tool's failure is the same for all of a port's parameters. */
        bool own = item->status == ITEM_UNSUPPORTED || item->status == ITEM_CONFLICT;
        AUTO_FREE char *note = xasprintf("%s%s%s: %s", item->port->name, own ? " " : "",
                                         own ? item->name : "", strempty(item->detail));
        if (item->detail)
            strv_add_unique(&notes, note);
    }
    table_print(table);
    VEC_FOREACH(note, &notes) {
        AUTO_FREE char *safe = printable(*note);
        printf("%s%s\n", note == notes.items ? "\n" : "", safe);
    }
}

static void print_result(const Session *session)
{
    const FirmwarePlan *plan = &session->plan;
    if (session->invocation->json) {
        AUTO_JSON *json = firmware_plan_to_json(plan, session->reset);
        stamp_description(json);
        print_json(json);
        return;
    }
    if (plan->items.count == 0) {
        puts("No firmware parameters are declared for these ports.");
        return;
    }

    print_table(plan);
    if (firmware_plan_count(plan, ITEM_DIFFERS) > 0)
        puts("\n\"rocectl firmware apply\" writes what differs.");
    else if (plan->needs_power_cycle)
        puts("\nThe new values take effect only after the host has been switched off and on.");
    else if (firmware_plan_count(plan, ITEM_RESET_PENDING) > 0 && session->reset)
        puts("\nThe reset did not load everything. Reboot or power-cycle the host.");
    else if (firmware_plan_count(plan, ITEM_RESET_PENDING) > 0)
        puts("\nThe new values take effect after \"rocectl firmware activate\" or a reboot.");
}

/* Prints the plan, and returns the exit status. Statuses up to goal are fine. */
static int finish(const Session *session, ItemStatus goal)
{
    print_result(session);
    int status = EXIT_FINE;
    VEC_FOREACH(item, &session->plan.items)
        if (item->status >= ITEM_FAILED)
            status = EXIT_TROUBLE;
        else if (item->status > goal)
            status = MAX(status, item->status == ITEM_CONFLICT ? EXIT_USAGE : EXIT_DIFFERS);
    return status;
}

/* EXIT_FINE if the user agrees. */
static int confirm(const Session *session, const char *question)
{
    if (option_given(session->invocation, "yes"))
        return EXIT_FINE;
    if (!session->invocation->json && session->plan.items.count > 0) {
        print_table(&session->plan);
        putchar('\n');
        (void)fflush(stdout);
    }
    if (cli_confirm("%s", question))
        return EXIT_FINE;
    return isatty(STDIN_FILENO) ? EXIT_DIFFERS : EXIT_USAGE;
}

/* It reads firmware only when asked, and would go on showing the old values. All ports, because those of
 * a card share most parameters. */
static void tell_daemon(void)
{
    (void)client_recheck(&(Strv){0});
}

static int run_diff(Session *session)
{
    return finish(session, ITEM_OK);
}

static int run_apply(Session *session)
{
    size_t count = firmware_plan_count(&session->plan, ITEM_DIFFERS);
    if (count > 0 && firmware_plan_count(&session->plan, ITEM_CONFLICT) > 0)
        log_error("Nothing is written while the configuration contradicts itself.");
    else if (count > 0) {
        AUTO_FREE char *question =
            xasprintf("Write the %s to flash?", count == 1 ? "value that differs" : "values that differ");
        int status = confirm(session, question);
        if (status != EXIT_FINE)
            return status;
        firmware_plan_apply(&session->plan);
        tell_daemon();
    }
    return finish(session, ITEM_RESET_PENDING);
}

static void add_card(PortList *cards, Port *port)
{
    VEC_FOREACH(card, cards)
        if (ports_share_card(*card, port))
            return;
    VEC_PUSH(cards, port);
}

/* One port for each card. */
static PortList cards_to_reset(const Session *session)
{
    PortList cards = {0};
    VEC_FOREACH(port, &session->ports) {
        bool due = option_given(session->invocation, "force") && !(*port)->vf;
        VEC_FOREACH(item, &session->plan.items)
            due |= item->port == *port && item->status == ITEM_RESET_PENDING;
        if (due)
            add_card(&cards, *port);
    }
    return cards;
}

static char *reset_question(const Session *session, const PortList *cards)
{
    AUTO_STRV names = {0};
    VEC_FOREACH(card, cards)
        VEC_FOREACH(port, &session->inventory.ports)
            if (!(*port)->vf && ports_share_card(*card, *port))
                strv_add(&names, (*port)->name);
    strv_sort(&names);
    AUTO_FREE char *list = strv_join(&names, ", ");
    return xasprintf("Reset %zu card%s? That takes down %s, with any VFs and all RDMA connections.",
                     cards->count, cards->count == 1 ? "" : "s", list);
}

static int run_activate(Session *session)
{
    AUTO_PORT_LIST cards = cards_to_reset(session);
    if (cards.count == 0) {
        log_info("No card waits for a reset.");
        return finish(session, ITEM_OK);
    }

    AUTO_FREE char *question = reset_question(session, &cards);
    int status = confirm(session, question);
    if (status != EXIT_FINE)
        return status;

    VEC_FOREACH(card, &cards) {
        AUTO_FREE char *error = NULL;
        log_info("Resetting the card at %s.", (*card)->pci);
        /* The next card would most likely fail alike, and might leave the host with no link at all. */
        if (firmware_activate(*card, &error) < 0) {
            log_error("%s: %s", (*card)->name, error);
            return EXIT_TROUBLE;
        }
    }
    session->reset = true;
    tell_daemon();
    firmware_plan_refresh(&session->plan);
    return finish(session, ITEM_OK);
}

typedef struct Action {
    const char *name;
    int (*run)(Session *session);
} Action;

/* Logs why there is none. */
static const Action *choose_action(const Invocation *invocation)
{
    static const Action actions[] = {{"diff", run_diff}, {"apply", run_apply}, {"activate", run_activate}};
    const Action *action = NULL;
    for (size_t i = 0; i < ELEMENTSOF(actions) && invocation->arguments.count > 0; i++)
        if (streq(invocation->arguments.items[0], actions[i].name))
            action = &actions[i];

    if (!action)
        log_error("Say what to do: rocectl firmware diff, apply or activate.");
    else if (option_given(invocation, "force") &&
             (action->run != run_activate || invocation->arguments.count < 2)) {
        log_error("--force is for activate, and needs the ports whose cards are to be reset.");
        return NULL;
    }
    return action;
}

static int run(const Invocation *invocation)
{
    const Action *action = choose_action(invocation);
    if (!action)
        return EXIT_USAGE;

    AUTO_CONFIG *config = NULL;
    CLEANUP(session_done) Session session = {.invocation = invocation};
    const Strv names = {.items = invocation->arguments.items + 1, .count = invocation->arguments.count - 1};
    Invocation files = {.search = invocation->search};
    files.search.root_only &= action->run != run_diff;
    int status = cli_load_config(&files, &config);
    if (status == EXIT_FINE)
        status = cli_select_ports(&names, &session.inventory, &session.ports);
    if (status != EXIT_FINE)
        return status;

    VEC_FOREACH(port, &session.ports)
        firmware_plan_add(&session.plan, config, *port);
    firmware_plan_refresh(&session.plan);
    return action->run(&session);
}

const Verb verb_firmware = {
    .name = "firmware",
    .arguments = "diff|apply|activate [PORT...]",
    .summary = "Compare, write and activate firmware parameters",
    .description = "diff compares the firmware.* keys with the cards. apply writes what differs to flash.\n"
                   "activate resets the cards that wait for it, which interrupts their traffic.\n"
                   "All need root, and mstflint or MFT.",
    .section = SECTION_HOST,
    .options =
        (const Option[]){
            {"yes", NULL, "Do not ask before writing or resetting", 'y'},
            {"force", NULL, "Reset the named ports' cards although nothing is pending"},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .obeys_config = true,
    .run = run,
};
