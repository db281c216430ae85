#include "roced/base/log.h"
#include "roced/cli/ibverbs.h"
#include "roced/cli/output.h"
#include "roced/cli/select.h"
#include "roced/report/stamp.h"
#include "roced/settings/origin.h"

typedef struct Listing {
    RdmaPort rdma;
    GidFilter filter;
    Strv named;   /* the interfaces on it that are meant */
    bool standby; /* it serves only a bond's standby leg */
    GidTable table;
    const Gid *best; /* NULL if the filter leaves none */
} Listing;

typedef VEC(Listing) Listings;

static void listings_done(Listings *listings)
{
    VEC_FOREACH(listing, listings) {
        gid_table_done(&listing->table);
        strv_done(&listing->named);
    }
    VEC_FREE(listings);
}

static Listing *list_once(Listings *listings, const RdmaPort *rdma, GidFilter filter)
{
    VEC_FOREACH(listing, listings)
        if (streq(listing->rdma.device, rdma->device) && listing->rdma.number == rdma->number)
            return listing;
    return VEC_PUSH(listings, (Listing){.rdma = *rdma, .filter = filter});
}

static bool is_upper(const Inventory *inventory, const char *name)
{
    VEC_FOREACH(port, &inventory->ports)
        if (strv_contains(&(*port)->upper_names, name))
            return true;
    return false;
}

static void find_standby_devices(const Inventory *inventory, Listings *listings)
{
    VEC_FOREACH(listing, listings) {
        size_t legs = 0, standby = 0;
        VEC_FOREACH(port, &inventory->ports)
            VEC_FOREACH(rdma, &(*port)->rdma)
                if (streq(rdma->device, listing->rdma.device) && rdma->number == listing->rdma.number) {
                    legs++;
                    standby += (*port)->link.standby;
                }
        listing->standby = legs > 0 && standby == legs;
    }
}

/* Soft-RoCE may sit on an interface that is no port, so RDMA devices are looked for first. */
static bool list_by_device(const Inventory *inventory, const char *name, GidFilter filter, Listings *listings)
{
    int ifindex = name ? (int)if_nametoindex(name) : 0;
    bool found = false;

    for (size_t i = 0; i < inventory->rdma.count; i++) {
        const RdmaPort *rdma = &inventory->rdma.items[i];
        AUTO_FREE char *with_port = xasprintf("%s:%u", rdma->device, rdma->number);
        if (!name || streq(name, rdma->device) || streq(name, with_port) ||
            (ifindex > 0 && ifindex == rdma_read_ifindex(rdma))) {
            list_once(listings, rdma, filter);
            found = true;
        }
    }
    return found;
}

static int find_listings(const Strv *names, GidFilter filter, Listings *listings)
{
    AUTO_INVENTORY inventory = {0};
    AUTO_STRV others = {0};

    int r = inventory_scan(&inventory);
    if (r < 0) {
        (void)log_error_errno(r, "Cannot list the ports");
        return EXIT_TROUBLE;
    }
    if (names->count == 0)
        (void)list_by_device(&inventory, NULL, filter, listings);
    for (size_t i = 0; i < names->count; i++)
        if (is_upper(&inventory, names->items[i]) ||
            !list_by_device(&inventory, names->items[i], filter, listings))
            strv_add(&others, names->items[i]);

    AUTO_PORT_LIST ports = {0};
    int status = others.count > 0 ? cli_select_ports(&others, &inventory, &ports) : EXIT_FINE;
    if (status != EXIT_FINE)
        return status;
    VEC_FOREACH(port, &ports) {
        if ((*port)->rdma.count == 0) {
            log_error("%s has no RDMA device, so it has no GIDs.", (*port)->name);
            return EXIT_DIFFERS;
        }
        VEC_FOREACH(rdma, &(*port)->rdma) {
            Listing *listing = list_once(listings, rdma, filter);
            strv_done(&listing->named);
            listing->named = port_named_uppers(*port, names);
        }
    }
    find_standby_devices(&inventory, listings);
    return EXIT_FINE;
}

static int read_listing(Listing *listing)
{
    int r = verbs_read_gids(&listing->rdma, &listing->table);
    if (r == -ELIBACC)
        log_warning("%s: read from sysfs, since %s.", listing->rdma.device, verbs_unavailable());
    else if (r < 0)
        (void)log_warning_errno(r,
                                "%s: read from sysfs, since libibverbs cannot open it (is its provider "
                                "installed, and /dev/infiniband there?)",
                                listing->rdma.device);
    if (r < 0)
        r = gid_table_read(RDMA_CLASS_DIR, &listing->rdma, &listing->table);
    if (r >= 0)
        r = gid_table_place(&listing->table, &listing->named);
    if (r < 0)
        return log_error_errno(r, "%s: cannot read the GID table", listing->rdma.device);
    listing->best = gid_choose(&listing->table, &listing->filter);
    return 0;
}

/* In full, as sysfs spells it. */
static char *format_gid(const Gid *gid)
{
    AUTO_TEXT text = {0};

    for (size_t i = 0; i < sizeof(gid->address.s6_addr); i += 2) {
        text_separate(&text, ":");
        text_addf(&text, "%02x%02x", gid->address.s6_addr[i], gid->address.s6_addr[i + 1]);
    }
    return text_take(&text);
}

static const char *version_name(const Gid *gid)
{
    static const char *const names[] = {"ib", "v1", "v2"};

    return names[gid->roce_version];
}

static json_object *gid_to_json(const Listing *listing, const Gid *gid)
{
    json_object *object = json_new_object();
    AUTO_FREE char *full = format_gid(gid);
    AUTO_FREE char *address = gid->roce_version ? gid_format_address(gid) : NULL;

    json_set_string(object, "device", listing->rdma.device);
    json_set_number(object, "port", listing->rdma.number);
    json_set_number(object, "index", gid->index);
    json_set_string(object, "gid", full);
    json_set_string(object, "address", address);
    json_set_string(object, "version", version_name(gid));
    json_set_string(object, "netdev", isempty(gid->netdev) ? NULL : gid->netdev);
    json_set_bool(object, "best", gid == listing->best);
    return object;
}

static void print_as_json(Listings *listings, const Gid *selected)
{
    AUTO_JSON *root = json_new_object();

    if (selected)
        json_set_number(root, "index", selected->index);
    json_object *array = json_set(root, "gids", json_new_array());
    VEC_FOREACH(listing, listings)
        VEC_FOREACH(gid, &listing->table.entries)
            if (!selected || gid == listing->best)
                json_push(array, gid_to_json(listing, gid));
    stamp_description(root);
    print_json(root);
}

static void print_as_table(Listings *listings)
{
    AUTO_TABLE *table =
        table_new("DEVICE", ">PORT", ">INDEX", "GID", "IPV4", "VERSION", "NETDEV", "BEST", NULL);

    VEC_FOREACH(listing, listings) {
        if (listing->table.entries.count == 0)
            log_warning("%s: the GID table of port %u is empty; is its interface up?", listing->rdma.device,
                        listing->rdma.number);
        VEC_FOREACH(gid, &listing->table.entries) {
            AUTO_FREE char *full = format_gid(gid);
            AUTO_FREE char *ipv4 = gid_is_ipv4(gid) ? gid_format_address(gid) : NULL;
            Row *row = table_row(table);
            size_t column = 0;

            row_set(row, column++, COLOUR_NONE, "%s", listing->rdma.device);
            row_set(row, column++, COLOUR_NONE, "%u", listing->rdma.number);
            row_set(row, column++, gid == listing->best ? COLOUR_GOOD : COLOUR_NONE, "%u", gid->index);
            row_set(row, column++, COLOUR_NONE, "%s", full);
            row_set(row, column++, COLOUR_NONE, "%s", strempty(ipv4));
            row_set(row, column++, COLOUR_NONE, "%s", version_name(gid));
            row_set(row, column++, COLOUR_NONE, "%s", gid->netdev);
            row_set(row, column, COLOUR_GOOD, "%s", gid == listing->best ? "*" : "");
        }
    }
    table_print(table);
}

/* The index that is best on every port which has a match. A port that was named must have one. */
static const Gid *select_one(Listings *listings, bool named)
{
    const Listing *chosen = NULL;
    bool lacking = false;

    VEC_FOREACH(listing, listings) {
        lacking |= !listing->best && !listing->standby;
        if (!listing->best || (listing->standby && listings->count > 1 && gid_is_link_local(listing->best)))
            continue;
        if (chosen && chosen->best->index != listing->best->index) {
            log_error("No one index is right: it is %u on %s but %u on %s. Name a port.", chosen->best->index,
                      chosen->rdma.device, listing->best->index, listing->rdma.device);
            return NULL;
        }
        chosen = chosen ?: listing;
    }
    if (chosen && !(named && lacking))
        return chosen->best;

    VEC_FOREACH(listing, listings)
        if (!listing->best) {
            AUTO_FREE char *why = gid_explain_none(&listing->table, &listing->filter);
            log_error("No such GID on %s port %u: %s", listing->rdma.device, listing->rdma.number, why);
        }
    return NULL;
}

static int run(const Invocation *invocation)
{
    CLEANUP(listings_done) Listings listings = {0};
    const Gid *selected = NULL;
    bool selecting = option_given(invocation, "select");
    GidFilter filter;

    if (option_gid_filter(invocation, &filter) < 0)
        return EXIT_USAGE;
    int status = find_listings(&invocation->arguments, filter, &listings);
    if (status != EXIT_FINE)
        return status;
    VEC_FOREACH(listing, &listings)
        if (read_listing(listing) < 0)
            return EXIT_TROUBLE;

    if (listings.count == 0)
        log_warning("This host has no RDMA device, so it has no GIDs.");
    if (selecting && !(selected = select_one(&listings, invocation->arguments.count > 0)))
        return EXIT_DIFFERS;
    if (selected && selected->roce_version != 0 && gid_is_link_local(selected))
        log_warning("Index %u is link-local, so it reaches nothing beyond a router.", selected->index);

    if (invocation->json)
        print_as_json(&listings, selected);
    else if (selected)
        printf("%u\n", selected->index);
    else if (listings.count > 0)
        print_as_table(&listings);
    return EXIT_FINE;
}

const Verb verb_gids = {
    .name = "gids",
    .arguments = "[PORT...]",
    .summary = "List the GID tables, or print the index to use",
    .description = "With --select, prints only the best index; if there is none, says why and exits with 1.\n"
                   "Example: ib_write_bw -x \"$(rocectl gids ens1f0 --select v2,ipv4)\"",
    .section = SECTION_NETWORK,
    .options = (const Option[]){{"select", "WHAT", OPTION_SELECT_HELP, 's', OPTION_SELECT_CHOICES}, {0}},
    .takes_json = true,
    .run = run,
};
