/* One link test between a caller and a listener. The caller says, and the listener answers:
 *
 *   hello (the test, its end)  ->  hello (its end)
 *   start (a size)             ->  ready, once its program waits      } for each size
 *   stop                       ->  stopped, once its program is gone  }
 *   bye (its counters)         ->  bye (its counters)
 *
 * Either may say "error" instead, and hang up. After a failure channel.error has the cause. */
#pragma once

#include "roced/tools/test/program.h"

#define TEST_TCP_PORT 18514
/* The programs use the two after it. */
#define TEST_TCP_PORT_MAX (UINT16_MAX - 2)

typedef struct Session {
    /* Set by the owner. */
    unsigned tcp_port;
    usec_t timeout; /* for an answer, and for a run beyond its duration */
    TestSpec spec;  /* the listener learns it */

    Channel channel;
    LocalEnd local;
    TestEnd peer;
    unsigned runs;
} Session;

/* Hangs up. No program is left running by then. */
void session_done(Session *session);
#define AUTO_SESSION CLEANUP(session_done) Session

int session_call(Session *session, const char *host, const EndChoices *choices);
int session_measure(Session *session, uint64_t size, Measurement *ret);
/* Fills in both ends' counters. */
int session_finish(Session *session);

/* A whole test, on a channel that was accepted. */
int session_serve(Session *session, const EndChoices *choices);
