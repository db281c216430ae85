/* A group is one kernel object: its keys, and how it is read, compared and written. */
#pragma once

#include "roced/settings/setting.h"
#include "roced/settings/target.h"

typedef enum Scope {
    SCOPE_NETDEV,
    SCOPE_RDMA, /* the legs of a bond may share it */
    SCOPE_PCI,
    SCOPE_HOST,
    SCOPE_AGENT, /* steers the agent; no device has it */
} Scope;

/* How a group is written. The kernel tells of a write by its way, not by its key. */
typedef enum Way {
    WAY_UNHEARD, /* nothing tells of such a write */
    WAY_MTU,
    WAY_DCB,
    WAY_PAUSE,
    WAY_PRIV_FLAGS,
    WAY_FILE, /* those of files() */
} Way;

struct Group {
    const Key *keys; /* ends with a NULL name */
    Scope scope;
    Way way;
    /* Runs a vendor tool or needs CAP_SYS_ADMIN. The daemon leaves it to a worker process, on arrival,
     * reload and request. */
    bool slow;
    /* With dcbx: firmware the switch decides it, so it is only compared. */
    bool switch_decides;
    /* A daemon that is known to rewrite it. */
    const char *rival;
    /* Its interruptions take the link down. The others rebuild queues. */
    bool drops_link;
    /* Its write() sends only the settings that are due. Else one that is withheld holds up the others. */
    bool writes_partly;
    /* It reaches an RDMA device in another network namespace too. */
    bool crosses_namespaces;
    /* A key of another group that its writes can change. */
    const char *displaces;

    /* Why this kind of port never has the key, or NULL. Reads nothing. Optional. */
    const char *(*lacks)(const Port *port, const Key *key);
    /* Why a profile's value for it is skipped on this port, though a written one counts; or NULL. Reads
     * nothing. Optional. */
    const char *(*not_implied)(const Port *port, const Key *key);
    /* Outside SCOPE_RDMA: whether this driver keeps it on the RDMA device, which a bond's legs share. */
    bool (*on_rdma_device)(const Target *target, const Setting *setting);
    /* Fills ret with the actual value. -ENOENT: should be there and is not yet. -EOPNOTSUPP: the device
     * lacks it. Another error: cannot be read. May add the cause with setting_explain(). */
    int (*read)(Target *target, Setting *setting, Value *ret);
    /* Whether have stands for want. May explain a difference. Optional: the default is value_equal(). */
    bool (*matches)(Target *target, Setting *setting);
    /* After each read: may overrule a match by what its memo says, and updates the memo. Optional. */
    void (*review)(Target *target, Setting *setting);
    /* The key that has to be written first, for this one to take the value; or NULL. Pure. Optional. */
    const char *(*follows)(const Value *value);
    /* The key of a later group that writing the declared value resets, or NULL. Pure. Optional. */
    const char *(*resets)(const Port *port, const Setting *setting);
    /* Why it is only compared on this port, or NULL. Optional. */
    const char *(*read_only)(Target *target, const Setting *setting);
    /* Whether writing it would interrupt traffic. Optional. */
    bool (*interrupts)(Target *target, const Setting *setting);

    /* What else a write of it would cost or change, or NULL. Optional. */
    const char *(*side_effect)(Target *target, const Setting *setting);
    /* At most one of these; with neither, the group is only compared. Both may explain a failure. */
    int (*write)(Target *target);                       /* all of its settings that are due, at once */
    int (*write_one)(Target *target, Setting *setting); /* called for each that is due */

    /* The members of a family that this port has, for showing everything. Optional. */
    void (*members)(Target *target, Strv *ret);
    /* The files whose change is worth a look at once. Optional. */
    void (*files)(Target *target, const Setting *setting, Strv *ret);
};

/* In the order of writes; ends with NULL. */
extern const Group *const groups[];

/* group is a pointer to each entry of groups[] in turn. */
#define GROUP_FOREACH(group) for (const Group *const *group = groups; *group; group++)
#define KEY_FOREACH(key, group) for (const Key *key = (group)->keys; key->name; key++)

size_t group_position(const Group *group);
bool group_is_on_path(const Group *group);
/* Whether a port needs it to be lossless, unlike tuning and checks. */
bool group_is_essential(const Group *group);
/* By full name: "pfc", "priv-flags.dropless_rq". ret_group may be NULL. */
const Key *key_find(const char *name, const Group **ret_group);

/* Why the setting does not apply to the port, which is NULL for the host; or NULL. Reads nothing. */
const char *setting_lack(const Port *port, const Setting *setting);
/* Reads one setting and fills in have, known, disruptive, remedy, detail and status. A difference is
 * STATUS_DRIFTED. Returns the error of the read. */
int setting_check(Target *target, Setting *setting);
/* The same for a key that is not declared, and so is compared with nothing. */
int setting_read(Target *target, Setting *setting);
/* Whether a write to it would interrupt traffic. It must have been read. */
bool setting_interrupts(Target *target, const Setting *setting);
/* Whether such an interruption takes the link down. */
bool setting_drops_link(const Target *target, const Setting *setting);
/* Why the setting is only compared on this target, or NULL. */
const char *setting_read_only(Target *target, const Setting *setting);
/* Reads one key by name, declared or not. -EOPNOTSUPP if the port lacks it. */
int target_read(Target *target, const char *name, Value *ret);
/* Every value that the port has and that a configuration could write, in have. */
void target_read_all(Target *target, Settings *ret);

/* A value's text for a sentence. That is the text itself, but where YAML's spelling would mislead. */
const char *key_in_words(const char *name, const char *text);
