/* The inside of a configuration: rules, and the lines that they were given. */
#pragma once

#include "roced/config/config.h"
#include "roced/config/tree.h"

/* One key as it was written. */
typedef struct Entry {
    const Key *key;
    char *name; /* in full; a family's bare name stands for all its members, and is always null */
    bool null;
    Value value;
    uint64_t dscps; /* the DSCPs that a map names */
    Place place;
    unsigned layer; /* counts the files and their documents; the higher wins */
    const Rule *rule;
} Entry;

typedef VEC(Entry) Entries;
typedef VEC(const Entry *) EntryList;

static inline void entry_list_done(EntryList *list)
{
    VEC_FREE(list);
}
#define AUTO_ENTRY_LIST CLEANUP(entry_list_done) EntryList

struct Rule {
    char *name; /* NULL for what holds the host.* and daemon.* keys */
    Place place;
    char *source;
    Entries entries; /* once merged: one for each name, in entry_compare() order */
    bool removed;    /* by null */
    bool incomplete; /* a line of it was refused, so it cannot be judged as a whole */
};

struct Config {
    Strv files;          /* the places point here */
    VEC(Rule *) rules;   /* once merged: by name */
    void *rules_by_name; /* a tsearch() tree, until they are merged */
    Rule global;
    unsigned layers;
    NodeBudget nodes;
    uint64_t fingerprint; /* of the files */
    struct {
        uint64_t stamp; /* of their sizes and times, when they were last read to compare them */
        bool differs;
    } compared;
    char hash[17];
};

/* Makes the rule if it is new. */
NEVER_NULL Rule *config_get_rule(Config *config, const char *name, Place place);
void config_drop_index(Config *config);
/* Adds one document as a new layer. */
void config_add_document(Config *config, const Node *root, Reporter *reporter);
/* Leaves the winning entries of each rule. */
void config_merge(Config *config, Reporter *reporter);

/* Takes over entry's name and value. */
void rule_add(Rule *rule, Entry entry);
void rule_remove(Rule *rule, const char *name);
void rule_clear(Rule *rule);
void rule_free(Rule *rule);
/* NULL if it is absent or null. */
const Entry *rule_find(const Rule *rule, const char *name);

/* By key, then by name. */
int entry_compare(const Entry *a, const Entry *b);
bool entry_clears_family(const Entry *entry);
bool entries_agree(const Entry *a, const Entry *b);
