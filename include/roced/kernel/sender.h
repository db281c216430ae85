/* Which process caused a netlink notification.
 *
 * The message does not say. But a socket's BPF filter runs in the context of that process, so this one notes
 * what the process is, in a ring that is read later. It needs Linux 5.8 with BTF, and hooks nothing else. */
#pragma once

#include "roced/kernel/btf.h"

#define SENDER_CGROUP_LEVELS 8
#define SENDER_CGROUP_NAME 128
#define SENDER_MESSAGE_HEAD 192

typedef struct Sender {
    uint64_t pointer; /* the filter's own */
    uint32_t protocol, task_flags, pid, uid, login_uid, length;
    char comm[16];
    char cgroup[SENDER_CGROUP_LEVELS][SENDER_CGROUP_NAME]; /* its own, then those above it */
    _Alignas(8) char message[SENDER_MESSAGE_HEAD];         /* the first length bytes of it */
} Sender;

bool sender_is_kernel(const Sender *sender);
/* NULL if it is too deep or too long to have been noted. */
char *sender_cgroup(const Sender *sender);

/* These two need CAP_BPF and CAP_PERFMON, and return descriptors. */
int sender_ring_new(void);
int sender_filter_new(const Btf *btf, int ring_fd, int protocol);

/* The rest needs no privilege. */

/* The socket gets no more messages. */
int sender_filter_attach(int socket_fd, int filter_fd);

typedef struct SenderRing {
    void *consumer, *producer;
} SenderRing;

int sender_ring_map(int ring_fd, SenderRing *ret);
void sender_ring_unmap(SenderRing *ring);
/* -ENOBUFS: the ring was full, so some may have been lost. */
int sender_ring_drain(const SenderRing *ring, void (*handler)(const Sender *sender, void *userdata),
                      void *userdata);
