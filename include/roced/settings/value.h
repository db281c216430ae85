/* Keys, and the values that they take. */
#pragma once

#include "roced/base/json.h"

#define PRIORITIES 8
#define DSCPS 64
#define DSCP_UNMAPPED 0xff
/* The number behind a word such as "off" on a key that otherwise takes numbers. */
#define NUMBER_OFF UINT64_MAX

typedef enum ValueType {
    TYPE_SWITCH,     /* number: 0 or 1, spelled on and off */
    TYPE_BOOL,       /* number: 0 or 1, spelled true and false */
    TYPE_WORD,       /* number: that of one of the key's words */
    TYPE_NUMBER,     /* number: from min to max, or that of one of the key's words */
    TYPE_PRIORITIES, /* number: bit n is priority n */
    TYPE_EIGHT,      /* each[]: words if the key has any, else numbers from min to max */
    TYPE_DSCP_MAP,   /* map[]: a priority for each DSCP */
    TYPE_TEXT,       /* text */
    TYPE_LIST,       /* text: names, joined by single spaces */
} ValueType;

typedef enum Unit {
    UNIT_NONE,
    UNIT_KBIT,  /* a rate: 25Gbit, 500Mbit, 0 */
    UNIT_MSEC,  /* a duration: 100ms, 30s */
    UNIT_BYTES, /* a size: a number, or one with K, M, G */
} Unit;

typedef struct Value {
    union {
        uint8_t map[DSCPS];
        uint64_t each[PRIORITIES];
        uint64_t number;
    };
    /* For any type but text and lists: a state of the device that no configuration can spell, such as
     * pause on in one direction. It is printed instead of the value, and equals nothing. */
    char *text;
} Value;

typedef struct Word {
    const char *name;
    uint64_t number;
} Word;

/* A key's place on the path of RDMA traffic; see path.h. */
typedef enum PathRole {
    PATH_NONE,
    PATH_TRUST,
    PATH_DSCP_MAP,
    PATH_PAUSE,
    PATH_PFC,
    PATH_PRIO_BUFFER,
    PATH_BUFFER_SIZE,
    PATH_FORCED_TOS,
    PATH_TOS,
    PATH_ROLE_COUNT,
} PathRole;

typedef struct Key {
    const char *name; /* dotted; host keys begin with "host.", the daemon's with "daemon." */
    bool family;      /* the name is followed by ".NAME", which the user chooses */
    ValueType type;
    Unit unit;
    uint64_t min, max;
    const Word *words; /* ends with a NULL name */
    const char *help;
    /* The driver's default in a file's spelling, where it has a fixed one. */
    const char *factory;
    /* Further checks at load time, which may also bring the value into its canonical spelling. member is
     * the NAME of a family, else NULL. Returns NULL, or the cause as an allocated string. */
    char *(*check)(const char *member, Value *value);
    PathRole on_path;
    bool host_decides; /* an exception to its group's switch_decides */
    const void *data;  /* for the key's group */
} Key;

static inline bool key_marks_traffic(const Key *key)
{
    return key->on_path == PATH_FORCED_TOS || key->on_path == PATH_TOS;
}

void value_done(Value *value);
#define AUTO_VALUE CLEANUP(value_done) Value

Value value_copy(const Value *value);
/* Whether a write from one value to another, finished or cut short, can have left have. */
bool value_is_on_the_way(const Key *key, const Value *have, const Value *from, const Value *to);
/* Exact. What a device may round or restate is its group's business. */
bool value_equal(const Key *key, const Value *a, const Value *b);
/* One line, as in a file: "[3]", "dscp", "{26: 3}". Text is not quoted. */
NEVER_NULL char *value_format(const Key *key, const Value *value);
/* Spelled as in a file, but lists are always arrays. */
json_object *value_to_json(const Key *key, const Value *value);
/* value_format() for what value_to_json() made. */
NEVER_NULL char *value_json_format(json_object *value);

/* A lossless form for the programs' own files and messages. */
json_object *value_pack(const Key *key, const Value *value);
int value_unpack(const Key *key, json_object *packed, Value *ret);

/* DSCP / 8. */
Value dscp_map_default(void);
bool dscp_map_is_empty(const Value *map);
const char *word_name(const Word *words, uint64_t number);
