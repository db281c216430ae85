#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/listing.h"
#include "roced/cli/output.h"
#include "roced/report/stamp.h"

static void add_port_row(Table *table, const Listing *listing)
{
    const Port *port = listing->port;
    AUTO_TEXT rdma_ports = {0};
    VEC_FOREACH(rdma, &port->rdma) {
        text_separate(&rdma_ports, ",");
        text_addf(&rdma_ports, "%s:%u", rdma->device, rdma->number);
    }
    AUTO_FREE char *rate = listing->rate ? xasprintf("%gGbit", (double)listing->rate / 1e6) : NULL;
    AUTO_FREE char *pcie = listing->has_pcie ? pcie_mode_format(listing->pcie.current) : NULL;
    AUTO_FREE char *node = listing->numa_node >= 0 ? xasprintf("%d", listing->numa_node) : NULL;
    bool reduced = listing->has_pcie && pcie_link_verdict(&listing->pcie) != PCIE_FULL;

    Row *row = table_row(table);
    row_set(row, 0, COLOUR_NONE, "%s", port->name);
    row_set(row, 1, COLOUR_NONE, "%s", text_string(&rdma_ports));
    row_set(row, 2, COLOUR_NONE, "%s", port->pci);
    row_set(row, 3, COLOUR_NONE, "%s%s", port->infiniband ? "infiniband" : "ethernet", port->vf ? " vf" : "");
    row_set(row, 4, listing->state == PORT_STATE_ACTIVE ? COLOUR_GOOD : COLOUR_WARN, "%s",
            listing->state ? port_state_name(listing->state) : "");
    row_set(row, 5, COLOUR_NONE, "%s", strempty(rate));
    row_set(row, 6, reduced ? COLOUR_WARN : COLOUR_NONE, "%s%s", strempty(pcie), reduced ? " (reduced)" : "");
    row_set(row, 7, COLOUR_NONE, "%s", strempty(node));
}

static void add_card_row(Table *table, const Listing *listing)
{
    Row *row = table_row(table);
    row_set(row, 0, COLOUR_NONE, "%s", listing->port->name);
    row_set(row, 1, COLOUR_NONE, "%s", listing->vpd.part);
    row_set(row, 2, COLOUR_NONE, "%s", listing->vpd.serial);
    row_set(row, 3, COLOUR_NONE, "%s", listing->board.psid);
    row_set(row, 4, COLOUR_NONE, "%s", listing->board.firmware);
    row_set(row, 5, COLOUR_NONE, "%s (%s%s%s)", listing->port->driver, listing->stack.name,
            listing->stack.version[0] ? " " : "", listing->stack.version);
    row_set(row, 6, COLOUR_NONE, "%s", listing->model);
}

static void print_tables(const Listing *listings, size_t count)
{
    if (count == 0) {
        puts("This host has no RDMA ports. \"rocectl doctor\" may say why.");
        return;
    }

    AUTO_TABLE *ports = table_new("PORT", "RDMA", "PCI", "LINK", "STATE", ">RATE", "PCIE", ">NUMA", NULL);
    AUTO_TABLE *cards = table_new("PORT", "PART", "SERIAL", "PSID", "FIRMWARE", "DRIVER", "MODEL", NULL);
    for (size_t i = 0; i < count; i++) {
        add_port_row(ports, &listings[i]);
        add_card_row(cards, &listings[i]);
    }
    table_print(ports);
    putchar('\n');
    table_print(cards);
    if (geteuid() != 0)
        puts("\nOnly root can read part and serial numbers.");
}

static void print_as_json(const Listing *listings, size_t count)
{
    AUTO_JSON *result = json_new_object();
    json_object *ports = json_set(result, "ports", json_new_array());
    for (size_t i = 0; i < count; i++)
        json_push(ports, listing_to_json(&listings[i]));
    stamp_description(result);
    print_json(result);
}

typedef struct Pairing {
    const RdmaPort *rdma;
    const Listing *listing;
} Pairing;

/* In the order of ls, as the script has it. Of a bond's legs, the one that owns the device comes first. */
static int compare_pairings(const void *a, const void *b)
{
    const Pairing *one = a, *other = b;
    return strcmp(one->rdma->device, other->rdma->device)
               ?: (int)one->rdma->number - (int)other->rdma->number
               ?: strcmp(one->listing->port->pci, other->listing->port->pci);
}

static void print_ibdev2netdev(const Listing *listings, size_t count, bool verbose)
{
    VEC(Pairing) pairings = {0};
    for (size_t i = 0; i < count; i++)
        VEC_FOREACH(rdma, &listings[i].port->rdma)
            if (listings[i].port->link.ifindex > 0)
                VEC_PUSH(&pairings, (Pairing){rdma, &listings[i]});
    if (pairings.count > 1)
        qsort(pairings.items, pairings.count, sizeof(Pairing), compare_pairings);

    const RdmaPort *last = NULL;
    VEC_FOREACH(pairing, &pairings) {
        if (last && streq(last->device, pairing->rdma->device) && last->number == pairing->rdma->number)
            continue;
        last = pairing->rdma;
        AUTO_FREE char *line = listing_ibdev2netdev(HOST_ROOT, pairing->listing, last, verbose);
        puts(line);
    }
    VEC_FREE(&pairings);
}

static int run(const Invocation *invocation)
{
    bool ibdev2netdev = option_given(invocation, "ibdev2netdev"),
         verbose = option_given(invocation, "verbose");
    if ((ibdev2netdev && invocation->json) || (verbose && !ibdev2netdev)) {
        log_error(ibdev2netdev ? "Choose one of --ibdev2netdev and --json." : "-v goes with --ibdev2netdev.");
        return EXIT_USAGE;
    }

    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};
    int status = cli_select_ports(&invocation->arguments, &inventory, &ports);
    if (status != EXIT_FINE)
        return status;

    AUTO_FREE Listing *listings = xcalloc(ports.count + 1, sizeof(*listings));
    for (size_t i = 0; i < ports.count; i++)
        listing_read(HOST_ROOT, ports.items[i], &listings[i]);

    if (ibdev2netdev)
        print_ibdev2netdev(listings, ports.count, verbose);
    else if (invocation->json)
        print_as_json(listings, ports.count);
    else
        print_tables(listings, ports.count);
    return EXIT_FINE;
}

const Verb verb_list = {
    .name = "list",
    .arguments = "[PORT...]",
    .summary = "List the RDMA ports and their cards",
    .section = SECTION_HOST,
    .options =
        (const Option[]){
            {"ibdev2netdev", NULL, "Print the lines of OFED's ibdev2netdev"},
            {"verbose", NULL, "With --ibdev2netdev: add the card and its firmware", 'v'},
            {0},
        },
    .takes_json = true,
    .run = run,
};
