/* Whether a netlink socket has anything to read. */
#include <netlink/socket.h>

#include "system/system.h"

WRAP(bool, netlink_listener_is_idle, struct nl_sock *socket)
{
    return !fake_is_readable(fake_descriptor(nl_socket_get_fd(socket)));
}
