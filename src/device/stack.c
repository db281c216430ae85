#include "roced/device/stack.h"

#define NETDEV_PATH "%s/sys/class/net/%s"
/* The kernel's own limit. */
#define NESTING_MAX 8

static void add_interface(const char *root, const char *name, Stack *stack)
{
    uint64_t mtu = 0;
    if (attr_read_number(AT_FDCWD, &mtu, NETDEV_PATH "/mtu", root, name) >= 0 &&
        (stack->mtu == 0 || mtu < stack->mtu)) {
        stack->mtu = (unsigned)mtu;
        STRING_COPY(stack->narrowest, name);
    }

    AUTO_STRV properties = {0};
    (void)lines_read(&properties, NETDEV_PATH "/uevent", root, name);
    stack->tagged |= strv_contains(&properties, "DEVTYPE=vlan");
}

/* Upwards, since a bridge may have thousands of interfaces below it. */
static bool climb(const char *root, const char *from, const char *to, unsigned depth, Stack *stack)
{
    add_interface(root, from, stack);
    if (streq(from, to))
        return true;

    AUTO_STRV entries = {0};
    if (depth < NESTING_MAX)
        (void)dir_list(AT_FDCWD, &entries, NETDEV_PATH, root, from);
    VEC_FOREACH(entry, &entries) {
        const char *upper = startswith(*entry, "upper_");
        Stack branch = *stack;
        if (upper && climb(root, upper, to, depth + 1, &branch)) {
            *stack = branch;
            return true;
        }
    }
    return false;
}

bool stack_read(const char *root, const char *upper, const char *lower, Stack *ret)
{
    Stack stack = {0};
    if (isempty(upper) || isempty(lower) || !climb(root, lower, upper, 0, &stack))
        return false;
    *ret = stack;
    return true;
}
