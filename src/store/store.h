/*
 * Where a release's bytes come from. Nothing in observe/ reaches a file except through a store. A kind of store
 * supplies the operations of StoreType; store/read.h builds batched and sequential reading on its `read`.
 */
#ifndef CKPTCHECK_STORE_STORE_H
#define CKPTCHECK_STORE_STORE_H

#include <limits.h>
#include <stdatomic.h>

#include "base/number.h"
#include "model/digest.h"
#include "store/node.h"

typedef struct Store Store;

/* What one thread keeps between calls, such as open folders. Start with the store and an arena that outlives it. */
typedef struct {
    Store *store;
    Arena *arena;
    void *state;
} StoreSession;

/* A file that has been measured, and perhaps opened. */
typedef struct {
    Store *store;
    const Node *node;
    uint64_t size;
    const Digest *advertised; /* the store's word, which is no check of the bytes; or NULL */
    uint64_t device, inode;   /* 0 where the store has no such thing */
    bool is_open;
    /* The store's own. */
    int handle;
    void *own;
    uint64_t written, touched, links;
} StoreFile;

/* What has happened to an open file. The first four leave its size and its name as they were. */
typedef enum {
    CHANGE_NONE,
    CHANGE_DRIFTED, /* its times moved, but not to the present as a write would move them */
    CHANGE_TOUCHED, /* its change time moved */
    CHANGE_WRITTEN, /* its modification time moved */
    CHANGE_GREW,
    CHANGE_SHRANK,
    CHANGE_REPLACED,
} FileChange;

/* Operations return 0, an errno or one of these. */
enum {
    STORE_SHRANK = -1,   /* the file ends before the range */
    STORE_REPLACED = -2, /* what was listed as a file is gone, or is something else */
};

/* A read that goes before a file is measured, so that one look at its times serves for before and after. */
typedef struct {
    uint8_t *buffer;
    size_t room;
    bool is_whole; /* the buffer has all of the file, which has not changed since before the store was opened */
} Glance;

typedef void (*ListVisitor)(void *context, const char *name, NodeKind kind);

/* Any thread may call these with a session of its own, and several may read one file at once. */
typedef struct {
    int (*list)(StoreSession *session, const Node *folder, ListVisitor visit, void *context);

    /* Both fill a file whose `store` and `node` are set. */
    int (*measure)(StoreSession *session, StoreFile *file);
    int (*open)(StoreSession *session, StoreFile *file);

    int (*read)(const StoreFile *file, ByteRange range, uint8_t *buffer);

    /* Compares the file with how it was when it was opened, or last compared. */
    int (*compare)(StoreSession *session, StoreFile *file, FileChange *change);

    /* Only a store that lists links has these two. A real path is absolute, with no link, `.` or `..` in it. */
    int (*read_link)(StoreSession *session, const Node *link, char target[PATH_MAX]);
    int (*real_path)(const char *path, char real[PATH_MAX]);

    /* Shows a range without copying it, or returns NULL. `unmap` says whether what it showed was the file's. */
    const uint8_t *(*map)(const StoreFile *file, ByteRange range);
    int (*unmap)(const StoreFile *file, const uint8_t *data);

    /* Each of these may be NULL, as may the pairs above. */
    int (*open_and_read)(StoreSession *session, StoreFile *file, Glance *glance);
    void (*expect_reading_in_order)(const StoreFile *file);
    void (*expect_paths)(Store *store, const char *const *paths, size_t count); /* while no other thread uses it */
    void (*close_file)(StoreFile *file);
    void (*end_session)(StoreSession *session);
    void (*close)(Store *store);
} StoreType;

struct Store {
    const StoreType *type;
    const char *real_root;
    size_t spare_handles;                          /* how many more files and folders may be open at once */
    size_t largest_read;                           /* of a pass over a file; 0 leaves it to the reader */
    atomic_uint wait;                              /* for a read, in microseconds; see store/latency.h */
    atomic_bool is_near;                           /* a server that has answered at once */
    atomic_uint_least64_t trial_wait, trial_bytes; /* of reads in order, while it is slow */
    atomic_bool lags;                              /* so these were too */
    bool is_remote;
    bool lacks_listing;            /* `list` gives nothing; `measure` says whether a file is there */
    const struct Catalog *catalog; /* its files, if their advertised digests can stand in for a manifest */
};

int store_list(StoreSession *session, const Node *folder, ListVisitor visit, void *context);
int store_measure(StoreSession *session, const Node *node, StoreFile *file);
int store_open(StoreSession *session, const Node *node, StoreFile *file);
int store_open_and_read(StoreSession *session, const Node *node, StoreFile *file, Glance *glance);
int store_compare(StoreSession *session, StoreFile *file, FileChange *change);

/* Makes the next comparison one with how the file was when it was open before. */
static inline void store_recall(StoreFile *file, const StoreFile *earlier)
{
    file->size = earlier->size;
    file->written = earlier->written;
    file->touched = earlier->touched;
    file->links = earlier->links;
}

/* These do nothing to what is not open. A session may be used again after it has ended. */
void store_close_file(StoreFile *file);
void store_end_session(StoreSession *session);
void store_close(Store *store);

/* How many of the workers can have the handles that they need, and how many files may wait open beside theirs. */
size_t store_workers_allowed(const Store *store, size_t workers);
size_t store_handles_left(const Store *store, size_t workers);

/*
 * An error that comes of our own limits says nothing about the release. This fails the arena with the reason for such a
 * one, which ends the run with no verdict.
 */
void store_fail_if_own_trouble(Arena *arena, int error);

#endif
