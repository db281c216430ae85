/* A request with a second one behind it. That only takes down what ice has opened, and this ice opens
 * nothing. */
#include <netlink/msg.h>

#include "system/system.h"

typedef void (*Handler)(struct nlmsghdr *message, void *userdata);

int netlink_call(struct nl_msg *request, Handler handler, void *userdata);

WRAP(int, netlink_call_with_sequel, struct nl_msg *request, IGNORED struct nl_msg *sequel, Handler handler,
     void *userdata)
{
    return netlink_call(request, handler, userdata);
}
