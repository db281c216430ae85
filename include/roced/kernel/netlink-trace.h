/* Netlink messages in words, for the debug log. */
#pragma once

#include "roced/base/text.h"

struct nlmsghdr;

void netlink_trace_request(Text *text, struct nlmsghdr *request);
void netlink_trace_reply(Text *text, struct nlmsghdr *reply);
