/* Which of ethtool's notifications tell of a change. */
#include <linux/ethtool_netlink.h>
#include <netlink/genl/genl.h>

#include "roced/kernel/ethtool.h"
#include "roced/kernel/netlink.h"
#include "support/test.h"

static bool repeats(uint8_t command, uint32_t ifindex, uint32_t flags, uint64_t *last)
{
    AUTO_NLMSG *message = nlmsg_alloc();
    genlmsg_put(message, 0, NL_AUTO_SEQ, 20, 0, 0, command, ETHTOOL_GENL_VERSION);
    struct nlattr *nest = nla_nest_start(message, ETHTOOL_A_PRIVFLAGS_HEADER);
    nla_put_u32(message, ETHTOOL_A_HEADER_DEV_INDEX, ifindex);
    nla_nest_end(message, nest);
    nest = nla_nest_start(message, ETHTOOL_A_PRIVFLAGS_FLAGS);
    nla_put_u32(message, ETHTOOL_A_BITSET_VALUE, flags);
    nla_nest_end(message, nest);
    return ethtool_notification_repeats(nlmsg_hdr(message), last);
}

static void a_read_of_private_flags_is_no_change(UNUSED void **state)
{
    uint64_t last = 0;
    assert_false(repeats(ETHTOOL_MSG_PRIVFLAGS_NTF, 2, 0, &last));
    assert_true(repeats(ETHTOOL_MSG_PRIVFLAGS_NTF, 2, 0, &last));
    assert_false(repeats(ETHTOOL_MSG_PAUSE_NTF, 2, 0, &last));
    assert_true(repeats(ETHTOOL_MSG_PRIVFLAGS_NTF, 2, 0, &last));
    assert_false(repeats(ETHTOOL_MSG_PRIVFLAGS_NTF, 2, 4, &last));
    assert_false(repeats(ETHTOOL_MSG_PRIVFLAGS_NTF, 3, 4, &last));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_read_of_private_flags_is_no_change)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
