/* What the product takes for Linux, systemd and udev. */
#pragma once

#include <sys/types.h>

#include "sim.h"

/* The product's calls of NAME come here. CMakeLists.txt collects the names for the linker. */
#define WRAP(type, name, ...)        \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

/* What the monotonic clock shows at boot. The product takes 0 for "never". */
#define UPTIME_AT_BOOT (5 * SECOND)
#define EPOCH (UINT64_C(1800000000) * SECOND)

/* A negative errno, as the C library reports it. */
static inline int fake_result(int r)
{
    if (r >= 0)
        return r;
    errno = -r;
    return -1;
}

/* vfs.c */

typedef struct Node Node;

/* A file whose content is the kernel's. A directory's store() makes the child of that name. */
typedef struct Attribute {
    int (*show)(const Node *node, char *buffer, size_t size);
    int (*store)(Node *node, const char *text);
} Attribute;

struct Node {
    char name[64];
    mode_t mode;
    uid_t uid;
    ino_t inode;
    Time written_at; /* since the epoch */
    Node *parent, *children, *sibling;
    char *data; /* a file's content, or a link's target */
    size_t size;
    const Attribute *attribute;
    void *subject;
    unsigned index;
    bool removed, watched, read_only;
    Node *older; /* each node lasts until the case ends, since it may be open */
};

void vfs_reset(void);
/* start may be NULL for the root. */
int vfs_resolve(Node *start, const char *path, bool follow, Node **ret);
/* The directory that holds the last component, which ret_name points to. */
int vfs_resolve_parent(Node *start, const char *path, Node **ret, const char **ret_name);
Node *vfs_child(const Node *directory, const char *name);
Node *vfs_add(Node *directory, const char *name, mode_t mode);
void vfs_remove(Node *node);
void vfs_move(Node *node, Node *directory, const char *name);
void vfs_write(Node *node, size_t offset, const void *data, size_t size);
void vfs_path(const Node *node, char *buffer, size_t size);

/* These take a path from the root, and make the directories on its way. */
FORMAT(2) Node *vfs_make(mode_t mode, const char *path, ...);
FORMAT(2) Node *vfs_put(const char *text, const char *path, ...);
FORMAT(2) Node *vfs_link(const char *target, const char *path, ...);
FORMAT(1) Node *vfs_find(const char *path, ...);

/* descriptors.c */

typedef struct Packet {
    struct Packet *next;
    size_t size;
    _Alignas(8) char data[];
} Packet;

typedef enum Channel {
    CHANNEL_NONE,
    CHANNEL_FILE,
    CHANNEL_SOCKET,
    CHANNEL_ROUTE,
    CHANNEL_ETHTOOL,
    CHANNEL_UDEV,
    CHANNEL_INOTIFY,
    CHANNEL_BUS,
} Channel;

typedef struct Descriptor {
    Channel channel;
    Task *owner;
    Node *node;
    size_t offset;
    int flags, lock;
    Packet *queue;
    bool overflowed, hung_up;
    bool deaf; /* shut down for reading */
    struct Descriptor *peer;
} Descriptor;

/* So many of the next broadcasts are lost, as in a full socket buffer. */
extern unsigned fake_losses;

int fake_open(Channel channel, Descriptor **ret);
/* NULL if it is not open. */
Descriptor *fake_descriptor(int fd);
void fake_close(Descriptor *descriptor);
void fake_close_all(const Task *owner);
void fake_send(Descriptor *to, const void *data, size_t size);
void fake_broadcast(Channel channel, const void *data, size_t size);
/* The caller frees it. NULL if none waits. */
Packet *fake_receive(Descriptor *descriptor);
bool fake_is_readable(const Descriptor *descriptor);

/* files.c */

/* Tells inotify's listeners. */
void fake_file_modified(const Node *node);

/* event-loop.c */

void fake_signal(int signal);
/* Whether the daemon waits, with nothing to read. */
bool fake_daemon_is_idle(void);
/* As SIGSTOP and a later SIGCONT would, between two dispatches. */
void fake_freeze(Time duration);

/* bus.c */

#define EVERY_PORT (-1)

typedef struct Call {
    const char *method;
    int port;
    uid_t uid;
    bool safe;
    Time duration;
} Call;

typedef struct Answer {
    bool given, refused;
    char *text;
    struct json_object *parsed;
} Answer;

/* To the latest call. */
extern Answer fake_answer;
/* NULL if it has none. Most answers are never looked at, so it is parsed only here. */
struct json_object *fake_answer_json(void);

void fake_call(const Call *call);
void fake_bus_reset(void);

/* statistics.c */

void fake_statistics_reset(void);
/* how is a value, or a rate such as "100/s". Returns whether it is either. */
bool fake_statistic_set(unsigned port, const char *name, const char *how);
int fake_statistics_answer(unsigned port, void *request);

/* udev.c */

/* old_name is for "move". */
void fake_uevent(const char *action, const char *subsystem, const char *name, const char *old_name,
                 int ifindex);

/* journal.c */

const char *fake_entry_field(const char *entry, const char *name);
/* The entries since fake_journal_clear() that have all of these NAME=VALUE fields. */
unsigned fake_journal_count(char *const *fields, size_t count);
void fake_journal_clear(void);

/* paths.c */

extern unsigned fake_saves; /* of a subject's state */

/* services.c: what systemd does for the units. */

extern Task fake_daemon, fake_worker;
extern char fake_hostname[64];

void fake_start_daemon(void);
void fake_stop_daemon(bool restart);
/* Kills every process and starts none. Returns whether the daemon was enabled. */
bool fake_power_off(void);
/* The worker's standard input. */
Descriptor *fake_worker_input(void);

/* product.c */

int product_main(int argc, char **argv);
/* What "rocectl diff --json" would print, or NULL if the files are refused. */
struct json_object *product_diff(void);
