/* The connection between the two ends of a link test: lines of JSON over TCP. Whatever arrives on it may
 * come from anyone. */
#pragma once

#include <netdb.h>
#include <netinet/in.h>

#include "roced/base/clock.h"
#include "roced/base/json.h"

typedef struct Channel {
    int fd; /* 0 if it was never opened */
    Text unread;
    struct in6_addr local; /* IPv4 is mapped, as in a GID */
    char peer[NI_MAXHOST]; /* numeric */
    char *error;           /* the first thing that went wrong, for a person */
} Channel;

void channel_done(Channel *channel);

/* Keeps the message unless there is one already. Returns error. */
PRINTF_LIKE(3, 4) int channel_fail(Channel *channel, int error, const char *format, ...);

int channel_connect(Channel *channel, const char *host, unsigned port, usec_t timeout);
/* address is NULL for all of them. Returns the socket. */
int channel_listen(const char *address, unsigned port);
/* -ETIMEDOUT if nobody came. */
int channel_accept(Channel *channel, int listen_fd, usec_t timeout);
bool channel_is_ipv6(const Channel *channel);

/* {"say": word}, to be filled in further. */
NEVER_NULL json_object *message_new(const char *word);
bool message_says(json_object *message, const char *word);

int channel_send(Channel *channel, json_object *message);
/* Tells the peer the channel's error. */
void channel_send_error(Channel *channel);
/* Whether a message, or the end of the connection, arrives within timeout. */
bool channel_has_input(Channel *channel, usec_t timeout);
/* The next message, which must say word unless that is NULL. The peer's error gives -EREMOTEIO. */
int channel_receive(Channel *channel, const char *word, usec_t timeout, json_object **ret);
