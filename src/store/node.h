/* A name in a store. A store reads only a node's name and parent; observe/tree.c keeps the rest. */
#ifndef CKPTCHECK_STORE_NODE_H
#define CKPTCHECK_STORE_NODE_H

#include "base/map.h"

typedef enum { NODE_FILE, NODE_FOLDER, NODE_LINK, NODE_SPECIAL } NodeKind;

typedef struct Node {
    const char *name;      /* without a parent: "" for the root, or the real path of a folder outside it */
    struct Node *parent;   /* NULL for the root, and for a folder outside it that a permitted link leads to */
    struct Node *children; /* sorted by name */
    size_t count, last_found;
    Map *by_folded_name;
    struct Node *first_asked,
        *next_asked; /* where the store has no listing: the children that were asked for and found */
    NodeKind kind;
    int error; /* why a folder could not be listed */
    bool is_listed, children_were_offered;
    bool is_unexamined; /* it may hold listed files that cannot be told from strays, as under --only */
    bool is_claimed;    /* it lies on the way to a file that the manifest lists */
} Node;

#endif
