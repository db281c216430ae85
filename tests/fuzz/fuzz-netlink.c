/* The input is the payload of a message whose header, as libnl has checked, gives its true length. */
#include "fuzz.h"
#include "roced/kernel/dcb.h"
#include "roced/kernel/ethtool.h"
#include "roced/kernel/link.h"
#include "roced/kernel/netlink.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE struct nlmsghdr *message = xcalloc(1, NLMSG_LENGTH(size));
    message->nlmsg_len = NLMSG_LENGTH(size);
    memcpy(NLMSG_DATA(message), data, size);

    char name[IF_NAMESIZE];
    DcbState dcb;
    if (dcb_parse(message, name, &dcb) >= 0)
        REQUIRE(memchr(name, 0, sizeof(name)) && dcb.n_apps <= DCB_APPS_MAX);

    CLEANUP(link_done) Link link = {0};
    if (link_parse(message, &link) >= 0)
        REQUIRE(memchr(link.name, 0, sizeof(link.name)) && memchr(link.mac, 0, sizeof(link.mac)) &&
                memchr(link.port_name, 0, sizeof(link.port_name)));

    (void)ethtool_notification_ifindex(message);
    return 0;
}
