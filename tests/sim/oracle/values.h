/* The keys that the oracle knows, and their values on a device. */
#pragma once

#include "world/world.h"

/* From KEY_PAUSE on, in the order of the parts. */
typedef enum Key {
    KEY_DCBX,
    KEY_TRUST,
    KEY_DSCP_MAP,
    KEY_PRIO_TC,
    KEY_TSA,
    KEY_SHARE,
    KEY_PFC,
    KEY_PRIO_BUFFER,
    KEY_BUFFER_SIZE,
    KEY_PAUSE,
    KEY_MTU,
    KEY_ECN_NP,
    KEY_ECN_RP,
    KEY_CNP_DSCP,
    KEY_CNP_PRIORITY,
    KEY_FORCE_TOS,
    KEY_TOS,
    KEY_ROCE_VERSION,
    KEY_READ_REQUEST,
    KEY_COUNT,
} Key;

typedef uint32_t Keys;

#define ALL_KEYS (BIT(KEY_COUNT) - 1)
#define DCB_KEYS (BIT(KEY_PAUSE) - 1)
#define ETS_KEYS (BIT(KEY_PRIO_TC) | BIT(KEY_TSA) | BIT(KEY_SHARE))
#define BUFFER_KEYS (BIT(KEY_PRIO_BUFFER) | BIT(KEY_BUFFER_SIZE))
#define TOS_KEYS (BIT(KEY_FORCE_TOS) | BIT(KEY_TOS))
/* Those that decide whether traffic is protected. */
#define PATH_KEYS (DCB_KEYS | BIT(KEY_PAUSE) | TOS_KEYS)
#define SLOW_KEYS BIT(KEY_READ_REQUEST)

#define FOR_KEYS(key, keys)                                                                             \
    for (Keys key##_left = (keys), key = 0; key##_left != 0 && (key = __builtin_ctz(key##_left), true); \
         key##_left &= key##_left - 1)

#define UNMAPPED 15

/* One number, eight of them, or four bits for each DSCP. */
typedef struct Val {
    uint32_t n[8];
} Val;

typedef struct Spelling {
    char text[400];
} Spelling;

extern const char *const val_key_names[KEY_COUNT];

/* KEY_COUNT if there is none. */
Key val_key_called(const char *name);
Keys val_keys_of_part(Part part);
Part val_part_of_key(Key key);
/* What the driver has, and what is there to read just now. */
Keys val_supported_keys(const Nic *nic);
Keys val_reachable_keys(const Nic *nic);
/* The port whose state has the key: for a bond's RDMA device, the first leg. */
Nic *val_holder(const Nic *nic, Key key);

/* As the kernel shows it. */
Val val_in(const Held *held, Key key);
Val val_of(const Nic *nic, Key key);
/* Whether the hardware's trust is not the one that the kernel shows. */
bool val_trust_is_hollow(const Held *held);
Keys val_changes(const Held *before, const Held *now);
bool val_equal(const Val *a, const Val *b);
/* Of a DSCP map, only the entries that it wants count. */
bool val_satisfies(Key key, const Val *have, const Val *want);

unsigned val_priority(const Val *map, unsigned dscp);
void val_set_priority(Val *map, unsigned dscp, unsigned priority);
Val val_default_map(void);

/* As the configuration and the journal spell it. A DSCP map is read over what ret has. */
bool val_parse(Key key, const char *text, Val *ret);
Spelling val_spell(Key key, const Val *value);
