/* The base of a store whose files come as one flat list of paths, as an object store's do. Folders are implied. */
#ifndef CKPTCHECK_STORE_CATALOG_H
#define CKPTCHECK_STORE_CATALOG_H

#include "model/revision.h"
#include "store/store.h"

typedef struct {
    const char *path; /* beneath the root */
    uint64_t size;
    const Digest *advertised; /* or NULL */
    void *own;                /* the store's */
} CatalogFile;

typedef VEC(CatalogFile) CatalogFiles;

/* The first member of such a store. */
typedef struct Catalog {
    Store store;
    CatalogFiles files;
    bool is_for_models;  /* as against a dataset, or a bucket that may hold anything */
    Revisions revisions; /* where it holds several, each in a folder of its name */
} Catalog;

/* Whether a tree can hold that path: it has no empty name, `.` or `..`, and is neither too long nor too deep. */
bool catalog_accepts_path(const char *path);

/* Call it once all files are in. Returns NULL, or a path that is listed twice, or as both a file and a folder. */
const char *catalog_sort(Catalog *catalog);

/* NULL if there is none. */
const CatalogFile *catalog_find(const Catalog *catalog, const char *path);

/* Operations of a StoreType. The second serves for `measure` and `open`; the third for files that cannot change. */
int catalog_list(StoreSession *session, const Node *folder, ListVisitor visit, void *context);
int catalog_open(StoreSession *session, StoreFile *file);
int catalog_compare(StoreSession *session, StoreFile *file, FileChange *change);

const CatalogFile *catalog_file_of(const StoreFile *file);

/* A node's path beneath the root. */
const char *node_path(Arena *arena, const Node *node);

#endif
