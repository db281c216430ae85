/* YAML text as a tree of bounded size, with aliases and merge keys resolved. */
#pragma once

#include "roced/config/diagnostic.h"

#define TREE_DEPTH_MAX 32
#define TREE_NODES_MAX 100000

typedef enum NodeKind {
    NODE_SCALAR,
    NODE_SEQUENCE,
    NODE_MAPPING,
} NodeKind;

typedef struct Node Node;

typedef struct Pair {
    const Node *key; /* a scalar */
    const Node *value;
} Pair;

struct Node {
    NodeKind kind;
    Place place;
    char *text; /* a scalar's, without the white space around it */
    bool plain; /* the scalar has no quotes */
    VEC(const Node *) items;
    VEC(Pair) pairs; /* no two have the same key */

    size_t weight;   /* what it counts against the budget */
    unsigned height; /* the levels of nesting inside it */
};

typedef struct Tree {
    VEC(const Node *) documents;
    VEC(Node *) nodes;
} Tree;

void tree_done(Tree *tree);
#define AUTO_TREE CLEANUP(tree_done) Tree

/* The running count of nodes over all files. */
typedef struct NodeBudget {
    size_t limit;
    size_t used;
} NodeBudget;

/* Returns false if there is no tree to read; lesser errors are only reported. The places point to file. */
bool tree_parse(const char *file, const char *text, size_t size, NodeBudget *budget, Reporter *reporter,
                Tree *ret);

/* Returns false past the limit, and reports the step that passes it. */
bool tree_count_nodes(NodeBudget *budget, size_t count, Reporter *reporter, Place place);

/* Nothing at all was written. */
bool node_is_blank(const Node *node);
/* null or ~, without quotes. */
bool node_is_null(const Node *node);
/* "a list", for a message. */
const char *node_kind_name(const Node *node);
