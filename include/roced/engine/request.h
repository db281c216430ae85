/* Someone has asked for a subject to converge now, despite policy and back-offs. It is a licence for each
 * setting that was declared then, for one try, and for no longer than the caller waits. */
#pragma once

#include <sys/types.h>

#include "roced/base/clock.h"
#include "roced/settings/setting.h"

#define REQUEST_LIFETIME (5 * USEC_PER_MINUTE)

typedef struct Request {
    Strv keys;    /* those that it has yet to deal with */
    Strv repeats; /* those of them that have had their try, and wait only for a repeat of the write */
    bool safe;    /* it allows no interruption */
    uid_t caller;
    usec_t made_at;
} Request;

void request_begin(Request *request, const Settings *settings, bool safe, uid_t caller, usec_t now);
/* It has dealt with this key. */
void request_settle(Request *request, const char *name);
void request_await_repeat(Request *request, const char *name);
/* The key's value differs again, which a request that has had its try leaves to the policy. */
void request_note_difference(Request *request, const char *name);
void request_end(Request *request);

usec_t request_expiry(const Request *request);
bool request_is_open(const Request *request, usec_t now);
bool request_covers(const Request *request, const char *name, usec_t now);
/* Until when it waits for a file or an RDMA device that is late. */
usec_t request_patience(const Request *request);
