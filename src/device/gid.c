#include "roced/device/gid.h"

#include <arpa/inet.h>

#include "roced/base/file.h"
#include "roced/device/stack.h"

/* The first slots hold GIDs made from the MAC address, which need not be addresses of the interface. */
#define DEFAULT_GIDS 2
#define IPV4_OFFSET 12

enum {
    RANK_OWN_INTERFACE = 1 << 0,
    RANK_IPV4 = 1 << 1,
    RANK_V2 = 1 << 2,
    RANK_MEANT = 1 << 3,
    RANK_ROUTABLE = 1 << 4,
    RANK_TOP = (RANK_ROUTABLE << 1) - 1,
};

void gid_table_done(GidTable *table)
{
    VEC_FREE(&table->entries);
}

bool gid_address_is_empty(const struct in6_addr *address)
{
    /* InfiniBand shows the subnet prefix even where no GUID follows it. */
    static const struct in6_addr prefix_only = {.s6_addr = {0xfe, 0x80}};

    return IN6_IS_ADDR_UNSPECIFIED(address) || IN6_ARE_ADDR_EQUAL(address, &prefix_only);
}

bool gid_is_ipv4(const Gid *gid)
{
    return IN6_IS_ADDR_V4MAPPED(&gid->address);
}

bool gid_is_link_local(const Gid *gid)
{
    const uint8_t *ipv4 = gid->address.s6_addr + IPV4_OFFSET;

    return gid_is_ipv4(gid) ? ipv4[0] == 169 && ipv4[1] == 254 : IN6_IS_ADDR_LINKLOCAL(&gid->address);
}

static char *format_address(const struct in6_addr *address)
{
    char buffer[INET6_ADDRSTRLEN];

    if (IN6_IS_ADDR_V4MAPPED(address))
        return xstrdup(inet_ntop(AF_INET, address->s6_addr + IPV4_OFFSET, buffer, sizeof(buffer)));
    return xstrdup(inet_ntop(AF_INET6, address, buffer, sizeof(buffer)));
}

char *gid_format_address(const Gid *gid)
{
    return format_address(&gid->address);
}

char *gid_describe(const Gid *gid)
{
    AUTO_FREE char *address = gid_format_address(gid);

    if (gid->roce_version == 0)
        return xasprintf("%u (InfiniBand, %s)", gid->index, address);
    return xasprintf("%u (RoCE v%u, %s%s%s)", gid->index, gid->roce_version, address,
                     isempty(gid->netdev) ? "" : " on ", gid->netdev);
}

static bool in_prefix(const struct in6_addr *address, const struct in6_addr *prefix, unsigned length)
{
    unsigned bytes = length / 8;
    unsigned bits = length % 8;

    if (memcmp(address->s6_addr, prefix->s6_addr, bytes) != 0)
        return false;
    return bits == 0 || (address->s6_addr[bytes] ^ prefix->s6_addr[bytes]) >> (8 - bits) == 0;
}

bool gid_in_subnet(const Gid *gid, const struct in6_addr *address)
{
    return gid->subnet_length > 0 && in_prefix(address, &gid->address, gid->subnet_length);
}

char *gid_format_subnet(const Gid *gid)
{
    GidFilter subnet = {.prefix = gid->address, .prefix_length = gid->subnet_length ?: ADDRESS_BITS};

    for (unsigned bit = subnet.prefix_length; bit < ADDRESS_BITS; bit++)
        subnet.prefix.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
    return gid_filter_format_subnet(&subnet);
}

static bool accepts(const GidFilter *filter, const Gid *gid)
{
    if (gid->place == GID_FOREIGN && filter->prefix_length < ADDRESS_BITS)
        return false;
    if (gid->place == GID_ASIDE && isempty(filter->netdev))
        return false;
    if (filter->roce_version && filter->roce_version != gid->roce_version)
        return false;
    if (filter->family && (gid->roce_version == 0 || (filter->family == AF_INET) != gid_is_ipv4(gid)))
        return false;
    if (!isempty(filter->netdev) && !streq(filter->netdev, gid->netdev))
        return false;
    return in_prefix(&gid->address, &filter->prefix, filter->prefix_length);
}

static unsigned rank(const GidTable *table, const Gid *gid)
{
    /* The first slots are reserved for the port's own interface. */
    bool own = streq(gid->netdev, table->entries.items[0].netdev);

    return (gid_is_link_local(gid) ? 0 : RANK_ROUTABLE) | (gid->roce_version == 2 ? RANK_V2 : 0) |
           (gid_is_ipv4(gid) ? RANK_IPV4 : 0) | (own ? RANK_OWN_INTERFACE : 0) |
           (gid->place == GID_MEANT ? RANK_MEANT : 0);
}

const Gid *gid_choose(const GidTable *table, const GidFilter *filter)
{
    const Gid *best = NULL;

    for (size_t i = 0; i < table->entries.count; i++) {
        const Gid *gid = &table->entries.items[i];
        if (gid->index < table->length && accepts(filter, gid) &&
            (!best || rank(table, gid) > rank(table, best)))
            best = gid;
    }
    return best;
}

/* The table names an interface as its own namespace does, and every pod has an eth0. */
static bool is_here(Gid *gid, const Addresses *addresses)
{
    VEC_FOREACH(address, addresses)
        if (IN6_ARE_ADDR_EQUAL(&address->address, &gid->address) &&
            link_check_name(gid->netdev, address->ifindex) >= 0) {
            gid->subnet_length = address->prefix_length;
            return true;
        }
    return gid->index < DEFAULT_GIDS && gid_is_link_local(gid) && !isempty(gid->netdev) &&
           path_exists(AT_FDCWD, "/sys/class/net/%s", gid->netdev);
}

static GidPlace place_of(Gid *gid, const Addresses *addresses, const Strv *named)
{
    Stack stack;

    if (gid->roce_version == 0)
        return GID_MEANT;
    if (!is_here(gid, addresses))
        return GID_FOREIGN;
    if (!named || named->count == 0 || strv_contains(named, gid->netdev))
        return GID_MEANT;
    VEC_FOREACH(name, named)
        if (stack_read(HOST_ROOT, gid->netdev, *name, &stack))
            return GID_ABOVE;
    return GID_ASIDE;
}

int gid_table_place(GidTable *table, const Strv *named)
{
    AUTO_ADDRESSES addresses = {0};

    int r = address_dump(&addresses);
    if (r < 0)
        return r;
    VEC_FOREACH(gid, &table->entries)
        gid->place = place_of(gid, &addresses, named);
    return 0;
}

/* Returns 1 for a slot in use, 0 for a hole, -ENOENT past the table's end. */
static int read_slot(int port_fd, bool infiniband, unsigned index, Gid *ret)
{
    AUTO_FREE char *address = NULL;
    AUTO_FREE char *type = NULL;
    AUTO_FREE char *netdev = NULL;
    Gid gid = {.index = index};

    int r = attr_read(port_fd, &address, "gids/%u", index);
    /* Old kernels refuse to show a hole. */
    if (r == -EINVAL || r == -EAGAIN || r == -ENODATA)
        return 0;
    if (r < 0)
        return r;
    if (inet_pton(AF_INET6, address, &gid.address) != 1 || gid_address_is_empty(&gid.address))
        return 0;

    if (!infiniband) {
        /* These fail if the address went away since the read above. */
        if (attr_read(port_fd, &type, "gid_attrs/types/%u", index) < 0)
            return 0;
        gid.roce_version = streq(type, "RoCE v2") ? 2 : 1;
        if (attr_read(port_fd, &netdev, "gid_attrs/ndevs/%u", index) >= 0)
            STRING_COPY(gid.netdev, netdev);
    }
    *ret = gid;
    return 1;
}

/* Returns 1 while the table goes on. */
static int read_next_slot(int port_fd, const RdmaPort *port, GidTable *table)
{
    Gid gid;
    int r = read_slot(port_fd, port->infiniband, table->length, &gid);
    if (r == -ENOENT && table->length > 0)
        return 0;
    if (r < 0)
        return r == -ENODEV ? -ENOENT : r;
    table->length++;
    if (r > 0)
        VEC_PUSH(&table->entries, gid);
    return 1;
}

static int open_port(const char *class_dir, const RdmaPort *port)
{
    AUTO_FREE char *path = xasprintf("%s/%s/ports/%u", class_dir, port->device, port->number);
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int gid_table_read(const char *class_dir, const RdmaPort *port, GidTable *ret)
{
    AUTO_GID_TABLE table = {0};
    AUTO_CLOSE int port_fd = open_port(class_dir, port);

    int r = port_fd < 0 ? port_fd : 1;
    while (r > 0)
        r = read_next_slot(port_fd, port, &table);
    if (r < 0)
        return r;
    *ret = TAKE(table);
    return 0;
}

int port_read_gids(const Port *port, const Strv *named, const GidFilter *filter, GidTable *ret)
{
    if (port->rdma.count == 0)
        return -ENOENT;

    const RdmaPort *rdma = &port->rdma.items[0];
    AUTO_GID_TABLE table = {0};
    AUTO_ADDRESSES addresses = {0};
    AUTO_CLOSE int port_fd = open_port(RDMA_CLASS_DIR, rdma);
    int r = port_fd < 0 ? port_fd : address_dump(&addresses);

    /* A table has up to 1,024 slots. */
    for (size_t placed = 0; r >= 0 && (r = read_next_slot(port_fd, rdma, &table)) > 0;) {
        if (placed == table.entries.count)
            continue;
        Gid *gid = &table.entries.items[placed++];
        /* A VF in a container has all its addresses there. */
        gid->place = port->presence == PORT_AWAY ? GID_MEANT : place_of(gid, &addresses, named);
        if (accepts(filter, gid) && (rdma->infiniband || rank(&table, gid) == RANK_TOP))
            break;
    }
    if (r < 0)
        return r;
    *ret = TAKE(table);
    return 0;
}

/* An address, or address/length. */
static int parse_prefix(const char *word, GidFilter *ret)
{
    const char *slash = strchr(word, '/');
    AUTO_FREE char *address = xstrndup(word, slash ? (size_t)(slash - word) : strlen(word));
    GidFilter filter = {.family = AF_INET, .prefix.s6_addr = {[10] = 0xff, 0xff}};
    unsigned bits = IPV4_BITS;

    if (inet_pton(AF_INET, address, filter.prefix.s6_addr + IPV4_OFFSET) != 1) {
        if (inet_pton(AF_INET6, address, &filter.prefix) != 1)
            return -EINVAL;
        bits = ADDRESS_BITS;
    }

    uint64_t length = bits;
    if (slash && (parse_number(slash + 1, 10, &length) < 0 || length > bits))
        return -EINVAL;
    filter.prefix_length = ADDRESS_BITS - bits + (unsigned)length;
    if (!IN6_IS_ADDR_V4MAPPED(&filter.prefix))
        filter.family = AF_INET6;
    *ret = filter;
    return 0;
}

/* What one word asks for. */
static int parse_word(const char *word, GidFilter *ret)
{
    *ret = (GidFilter){0};
    if (strcasecmp(word, "v1") == 0)
        ret->roce_version = 1;
    else if (strcasecmp(word, "v2") == 0)
        ret->roce_version = 2;
    else if (strcasecmp(word, "ipv4") == 0)
        ret->family = AF_INET;
    else if (strcasecmp(word, "ipv6") == 0)
        ret->family = AF_INET6;
    else if (strpbrk(word, "/:") || word[strspn(word, "0123456789.")] == 0)
        return parse_prefix(word, ret);
    else if (strlen(word) < IF_NAMESIZE)
        STRING_COPY(ret->netdev, word);
    else
        return -EINVAL;
    return 0;
}

static bool contradicts(const GidFilter *a, const GidFilter *b)
{
    return (a->roce_version && b->roce_version && a->roce_version != b->roce_version) ||
           (a->family && b->family && a->family != b->family) || (a->prefix_length && b->prefix_length) ||
           (!isempty(a->netdev) && !isempty(b->netdev));
}

int gid_filter_parse(const char *string, GidFilter *ret, char **ret_error)
{
    static const char choices[] = "v1, v2, ipv4, ipv6, an address, a subnet or an interface";
    AUTO_STRV words = strv_split(string, ", ");
    GidFilter filter = {0};

    if (words.count == 0) {
        *ret_error = xasprintf("expected %s", choices);
        return -EINVAL;
    }
    VEC_FOREACH(word, &words) {
        GidFilter one;
        if (parse_word(*word, &one) < 0) {
            *ret_error = xasprintf("\"%s\" is none of %s", *word, choices);
            return -EINVAL;
        }
        if (contradicts(&filter, &one)) {
            *ret_error = xasprintf("\"%s\" contradicts what comes before it; all words must hold", *word);
            return -EINVAL;
        }
        filter.roce_version = one.roce_version ?: filter.roce_version;
        filter.family = one.family ?: filter.family;
        if (one.prefix_length) {
            filter.prefix = one.prefix;
            filter.prefix_length = one.prefix_length;
        }
        if (!isempty(one.netdev))
            STRING_COPY(filter.netdev, one.netdev);
    }
    *ret = filter;
    return 0;
}

char *gid_filter_format_subnet(const GidFilter *filter)
{
    AUTO_FREE char *prefix = format_address(&filter->prefix);
    unsigned hidden = IN6_IS_ADDR_V4MAPPED(&filter->prefix) ? ADDRESS_BITS - IPV4_BITS : 0;

    return xasprintf("%s/%u", prefix, filter->prefix_length - MIN(hidden, filter->prefix_length));
}

char *gid_explain_none(const GidTable *table, const GidFilter *filter)
{
    if (table->entries.count == 0)
        return xstrdup("its GID table is empty; is the interface up?");
    if (table->entries.items[0].roce_version == 0)
        return xstrdup("it is an InfiniBand port, whose GIDs have no RoCE version, IP address or interface");

    /* Narrow the filter step by step, to name the first condition that nothing meets. */
    GidFilter narrowed = {0};
    if (!gid_choose(table, &narrowed))
        return xstrdup("none of its GIDs belongs to that interface in this network namespace; is it up?");

    narrowed.roce_version = filter->roce_version;
    if (!gid_choose(table, &narrowed))
        return xasprintf("it has no RoCE v%u GID", filter->roce_version);

    STRING_COPY(narrowed.netdev, filter->netdev);
    if (!gid_choose(table, &narrowed))
        return xasprintf("none of its GIDs belongs to an interface named %s", filter->netdev);

    const char *subject = isempty(filter->netdev) ? "it" : filter->netdev;
    narrowed.family = filter->family;
    if (!gid_choose(table, &narrowed))
        return xasprintf("%s has no IPv%d address", subject, filter->family == AF_INET ? 4 : 6);

    AUTO_FREE char *subnet = gid_filter_format_subnet(filter);
    return xasprintf("%s has no address in %s", subject, subnet);
}
