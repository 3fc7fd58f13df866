/*
 * The folders beneath the root, each listed once. Paths and links are resolved here, in memory, and files are then
 * opened without following links: nothing swapped in during a run can lead outside.
 */
#ifndef CKPTCHECK_OBSERVE_TREE_H
#define CKPTCHECK_OBSERVE_TREE_H

#include "base/limit.h"
#include "model/facts.h"
#include "model/options.h"
#include "observe/list_ahead.h"
#include "observe/list_folder.h"
#include "store/store.h"

/* Must not move once open. */
typedef struct {
    Arena *arena;
    Arena *facts; /* for what is found in files, which may be freed sooner */
    const Options *options;
    Store *store;
    StoreSession session; /* of the thread that resolves paths */
    size_t workers;
    Node root;
    ListAhead *ahead; /* or NULL */
    const char *real_root;
    const char *repository; /* of the Hugging Face cache that holds the root, or NULL */
    Map asked;   /* where the store has no listing: by path, the node, or the root for one that is not there */
    Map outside; /* folders, by real path */
} Tree;

typedef struct {
    Presence presence; /* PRESENCE_UNOPENED if the path leads to a node */
    Node *node;
    const char *path; /* as spelt on disk */
    const char *detail;
    bool respelled;
} Lookup;

/* Opens the store that a location names. Returns 0 or an errno. Close the tree either way. */
int tree_open(Tree *tree, Arena *arena, const Options *options, const char *location);

/* The same over a store that is open, and which the tree then owns. */
void tree_open_store(Tree *tree, Arena *arena, const Options *options, Store *store);
void tree_close(Tree *tree);

/* Resolves a normalised path. With `claim`, marks every node on the way. */
Lookup tree_resolve(Tree *tree, const char *path, bool claim);

/* Resolves a path from the current folder, wherever it leads. */
Lookup tree_resolve_named(Tree *tree, const char *path);

/* Lists a folder, unless that is done, together with its neighbours: a release tends to have many alike. */
void tree_list(Tree *tree, Node *folder);

/* Has the other workers list the root's folders, if they are many, while this thread parses and binds. */
void tree_start_listing(Tree *tree);

/* Before anything else that needs the workers. What is left unlisted is listed when it is asked for. */
void tree_stop_listing(Tree *tree);

/* Returns 0, or an error of the store. */
int tree_measure(Tree *tree, const Node *file, uint64_t *size);

/* The whole of a file, or NULL with a fault. */
const uint8_t *tree_read_file(Tree *tree, const Node *file, Limit limit, size_t *length, Fault *fault);

#endif
