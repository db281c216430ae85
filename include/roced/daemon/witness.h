/* Who made a change. The means to learn it take privileges that the daemon lacks, so a short-lived helper
 * makes them and hands them over. Without them the daemon works the same, and names nobody. */
#pragma once

#include <systemd/sd-event.h>

#include "roced/base/clock.h"
#include "roced/host/actor.h"
#include "roced/kernel/sender.h"
#include "roced/settings/group.h"
#include "roced/settings/target.h"

struct Manager;
struct Subject;
struct nl_sock;

typedef struct Witness {
    sd_event_source *helper, *senders, *files; /* each owns its descriptor */
    SenderRing ring;
    struct nl_sock *route_socket, *ethtool_socket;
    bool marks_due;
} Witness;

/* Of all who wrote in one way, or to the files of one key: what they have in common. */
typedef struct Writer {
    Way way;
    const Key *key;
    Actor actor;
    usec_t heard_at;
} Writer;

typedef VEC(Writer) Writers;

typedef struct Mark {
    uint64_t file;
    const Key *key;
} Mark;

/* What has been heard of one subject. */
typedef struct Testimony {
    Writers pending; /* since it was last read */
    Writers current; /* behind what the present pass has read */
    VEC(Mark) marks;
    uint32_t mtu; /* as the notifications have it */
    uint64_t priv_flags;
    bool firmware_dcbx; /* as the present pass found it */
} Testimony;

void witness_start(struct Manager *manager);
void witness_done(Witness *witness);
void testimony_done(Testimony *testimony);

/* Follows the files that are watched, if those have changed. */
void witness_mark_files(struct Manager *manager);
void witness_before_writes(struct Manager *manager, struct Subject *subject, const Target *target);
/* After a further reading in the same pass. */
void witness_catch_up(struct Manager *manager, struct Subject *subject);
void witness_after_writes(struct Subject *subject);
/* During a pass: who wrote the key since the pass before, or NULL. */
const Actor *witness_writer_of(struct Subject *subject, const char *name);

/* witness-helper.c */

enum {
    WITNESS_RING,
    WITNESS_ROUTE_FILTER,
    WITNESS_ETHTOOL_FILTER,
    WITNESS_FILES,
    WITNESS_PARTS
};

/* The whole life of "roced --witness". */
int witness_serve(void);
/* A connection to a new helper. */
int witness_call(void);
/* Each part is a descriptor, or why the helper could not make it. */
int witness_receive(int fd, int ret_parts[WITNESS_PARTS]);
