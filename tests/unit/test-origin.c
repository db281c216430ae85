/* Which interface, GID and MTU a port's RDMA traffic starts with. */
#include <arpa/inet.h>

#include "roced/device/inventory.h"
#include "roced/settings/origin.h"
#include "support/host-tree.h"

typedef struct Entry {
    const char *address, *netdev;
    GidPlace place;
} Entry;

/* Each entry is RoCE v2 in a /24, at the index of its position. named may be NULL. */
static Origin origin_of(const Port *port, const char *named, const Entry *entries)
{
    AUTO_GID_TABLE table = {.length = 16};
    AUTO_STRV names = strv_split(strempty(named), " ");

    for (const Entry *entry = entries; entry->address; entry++) {
        Gid gid = {.index = (unsigned)(entry - entries),
                   .roce_version = 2,
                   .place = entry->place,
                   .subnet_length = 120};
        AUTO_FREE char *address =
            xasprintf("%s%s", strchr(entry->address, ':') ? "" : "::ffff:", entry->address);
        assert_int_equal(inet_pton(AF_INET6, address, &gid.address), 1);
        STRING_COPY(gid.netdev, entry->netdev);
        VEC_PUSH(&table.entries, gid);
    }
    return origin_from_table(port, &names, &(GidFilter){0}, &table);
}
#define ENTRIES(...) ((const Entry[]){{"fe80::1", "p0"}, __VA_ARGS__, {0}})

static void test_choice_and_steering(UNUSED void **state)
{
    const struct {
        const char *named;
        const Entry *entries;
        unsigned index;
        Steering steering;
    } cases[] = {
        {NULL, ENTRIES({"10.0.0.1", "p0"}, {"10.0.1.1", "rail"}), 1, STEER_NOTHING},
        {"rail", ENTRIES({"10.0.0.1", "p0", GID_ASIDE}, {"10.0.1.1", "rail"}), 2, STEER_BY_SUBNET},
        {"rail", ENTRIES({"10.0.1.1", "rail"}, {"10.0.0.1", "p0", GID_ASIDE}), 1, STEER_BY_SUBNET},
        {"br0", ENTRIES({"10.0.1.1", "br0.5", GID_ABOVE}, {"fd00::1", "br0"}), 2, STEER_NOTHING},
        {"br0", ENTRIES({"fe80::2", "br0"}, {"10.0.1.1", "br0.5", GID_ABOVE}), 2, STEER_NOTHING},
        {NULL, ENTRIES({"10.0.0.1", "p0", GID_FOREIGN}, {"10.0.0.50", "net1"}), 2, STEER_BY_INDEX},
        {NULL, ENTRIES({"10.0.0.1", "p0"}, {"10.0.0.50", "net1", GID_FOREIGN}), 1, STEER_NOTHING},
        {NULL, ENTRIES({"169.254.0.1", "p0"}, {"10.0.0.1", "p0"}), 2, STEER_BY_SUBNET},
    };
    const Port port = {.link = {.name = "p0", .carrier = true}};

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        Origin origin = origin_of(&port, cases[i].named, cases[i].entries);
        assert_int_equal(origin.state, ORIGIN_READY);
        assert_int_equal(origin.gid.index, cases[i].index);
        assert_int_equal(origin.steering, cases[i].steering);
    }
}

static void test_states(UNUSED void **state)
{
    Port port = {.link = {.name = "p0", .carrier = true}};

    assert_int_equal(origin_of(&port, NULL, ENTRIES({"169.254.0.1", "p0"})).state, ORIGIN_LINK_LOCAL);
    Origin lender = origin_of(&port, NULL, ENTRIES({"10.0.0.50", "net1", GID_FOREIGN}));
    assert_true(lender.state == ORIGIN_NO_ADDRESS && lender.lent);

    port.link.standby = true;
    assert_int_equal(origin_of(&port, NULL, ENTRIES({"fe80::2", "bond0"})).state, ORIGIN_STANDBY);
    assert_int_equal(origin_of(&port, NULL, ENTRIES({"10.0.0.1", "bond0"})).state, ORIGIN_READY);
    port.link.carrier = false;
    assert_int_equal(origin_of(&port, NULL, ENTRIES({"10.0.0.1", "p0"})).state, ORIGIN_DOWN);
}

static void add_interface(const char *root, const char *name, const char *type, const char *mtu,
                          const char *lower)
{
    tree_write(root, mtu, "sys/class/net/%s/mtu", name);
    tree_write(root, type, "sys/class/net/%s/uevent", name);
    if (lower)
        tree_link(root, name, "sys/class/net/%s/upper_%s", lower, name);
}

static void test_stack(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    Stack stack;
    add_interface(root, "p0", "", "9000", NULL);
    add_interface(root, "a", "DEVTYPE=vlan\n", "1500", "p0");
    add_interface(root, "br0", "DEVTYPE=bridge\n", "4200", "p0");
    add_interface(root, "br0.5", "DEVTYPE=vlan\n", "4200", "br0");

    assert_true(stack_read(root, "br0", "p0", &stack) && !stack.tagged);
    assert_true(stack_read(root, "br0.5", "p0", &stack) && stack.tagged);
    assert_int_equal(stack.mtu, 4200);
    assert_string_equal(stack.narrowest, "br0");
    assert_false(stack_read(root, "br0", "a", &stack));
}

static void test_what_a_port_carries(UNUSED void **state)
{
    Link uppers[] = {
        {.ifindex = 10, .kind = LINK_BOND},   {.ifindex = 11, .kind = LINK_VLAN, .lower = 10, .master = 12},
        {.ifindex = 12, .kind = LINK_BRIDGE}, {.ifindex = 13, .kind = LINK_MACVLAN, .lower = 12},
        {.ifindex = 14, .kind = LINK_BRIDGE},
    };
    const Inventory inventory = {.uppers = {uppers, ELEMENTSOF(uppers)}};
    const Port leg = {.link = {.ifindex = 2, .master = 10, .bond_member = true}};
    const Port bridged = {.link = {.ifindex = 3, .master = 14}};

    for (int ifindex = 10; ifindex <= 14; ifindex++) {
        assert_int_equal(inventory_port_carries(&inventory, &leg, ifindex), ifindex != 14);
        assert_int_equal(inventory_port_carries(&inventory, &bridged, ifindex), ifindex == 14);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_choice_and_steering),
        cmocka_unit_test(test_states),
        cmocka_unit_test(test_stack),
        cmocka_unit_test(test_what_a_port_carries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
