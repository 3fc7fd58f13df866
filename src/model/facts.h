/* What the files hold, and which claim each of them answers for. */
#ifndef CKPTCHECK_MODEL_FACTS_H
#define CKPTCHECK_MODEL_FACTS_H

#include "base/fault.h"
#include "model/claims.h"
#include "model/pieces.h"
#include "model/vocabulary.h"

typedef enum {
    PRESENCE_UNOPENED,
    PRESENCE_READ,
    PRESENCE_MISSING,
    PRESENCE_DANGLING,
    PRESENCE_UNSAFE,
    PRESENCE_OUTSIDE,
    PRESENCE_UNREADABLE,
    PRESENCE_CHANGED,
    PRESENCE_AMBIGUOUS,  /* several files could be the one meant */
    PRESENCE_ABOVE_ROOT, /* listed from a folder above the one that the user named */
} Presence;

typedef enum { CONTENT_OTHER, CONTENT_EMPTY, CONTENT_POINTER, CONTENT_WEB_PAGE } ContentKind;

/* The size and digest of some version of a file. */
typedef struct {
    uint64_t bytes;
    Digest sha256;
} Identity;

typedef enum { LINE_ENDS_UNTOUCHED, LINE_ENDS_LF, LINE_ENDS_CRLF } LineEnds;

typedef struct Folder Folder;
typedef struct Model Model;
typedef struct Signature Signature;
typedef VEC(Model *) Models;

typedef struct {
    const char *path; /* beneath the root, as spelt on disk */
    NameClass name;
    Role role;                /* as it was asked for; where claims differ, a model's */
    const FileClaim *listing; /* the first claim on it, and whose that is; NULL for a file that none lists */
    const Entry *lister;
    const Folder *folder;
    Model *model; /* the smallest that it is a part of, or NULL */

    Presence presence;
    const char *detail; /* the system's reason, a link's target, or the candidates */
    uint64_t device, inode;
    Identity found;
    const Digest *other_digests; /* by DigestAlgorithm, if a claim asked for any but SHA-256 */
    const Digest *listed_digest; /* the server's word, for a file that was not hashed; or NULL */
    ContentKind content;
    const Identity *pointee;   /* what a Git LFS pointer points at */
    LineEnds line_ends;        /* what a file that is not as declared was converted to */
    bool line_ends_are_proven; /* by the declared digest */
    const PieceFacts *pieces;  /* NULL if there is nothing to say of them */
    Inventory *inventory;      /* NULL if of no known format, or not probed */
    const Doc *config;
    const Vocabulary *vocabulary; /* of a tokenizer's file */
    const char *wrapping;
    const Secret *secret; /* the first access token in a text file */
    const Fault *damage;  /* why the inventory or the config is incomplete */
} File;

/* One claim bound to its file. */
typedef struct {
    const FileClaim *claim;
    const char *path; /* beneath the root; NULL while the claim names no file and none has been found */
    const File *file; /* NULL if the entry was not looked for */
    NameClass name;
    Role role;
    bool respelled;
    const File *named_by;       /* the index or ONNX model that names it */
    const Reference *reference; /* and how */
    const FileClaim *listing;   /* the manifest's own claim on the file, if it has one */
    bool is_borrowed;           /* named here, but listed by another entry, which reports on it */
} Binding;

typedef enum { SKIP_NONE, SKIP_NOT_SELECTED, SKIP_ABSENT } Skip;

/* An entry with its files. */
typedef struct {
    const Entry *entry;
    VEC(Binding) files;
    bool is_absent; /* it has files, and not one of them is there */
    Skip skip;
    const Binding *checkpoint, *config; /* the first of each, or NULL */
    const Model *model;                 /* the checkpoint's; NULL if that is missing or was not looked for */
    Models models;                      /* all that this entry answers for */
} BoundEntry;

/* A path beneath the root that no entry lists. */
typedef struct {
    const char *path;
    NameClass name;
    const char *unlistable; /* for a folder, why what it holds is not known */
} Stray;

typedef struct {
    const char *root;
    bool root_was_inferred;
    bool is_remote;
    bool lacks_listing; /* its folders show only the files that were asked for by name */
    VEC(BoundEntry) entries;
    VEC(const File *) files; /* every file looked for, once */
    VEC(Stray) strays;
    Models models;
    bool is_assembled;
    bool has_files_elsewhere; /* some listed file is there, in whichever batch or shard */
    Signature *signature;     /* NULL if there is none, and none is required */
} Release;

/* By its role, or where that says nothing by its content. */
static inline bool file_could_be_model(const File *file)
{
    return role_holds_weights(file->role) ||
           (file->role == ROLE_OTHER && file->inventory && !file->inventory->may_be_no_model);
}

/* How much the file can say about its model: the rank of its format, if its weights were found. */
static inline unsigned file_rank(const File *file)
{
    return file->inventory && file->inventory->weights_at ? file->inventory->format->rank : 0;
}

/* What a file stands for: the file that it points at, if pointers are accepted. */
static inline const Identity *file_identity(const File *file, bool accept_pointers)
{
    return accept_pointers && file->pointee ? file->pointee : &file->found;
}

/* Unknown if it was not computed. */
static inline const Digest *file_digest(const File *file, DigestAlgorithm algorithm)
{
    static const Digest unknown;
    if (algorithm == DIGEST_SHA256)
        return &file->found.sha256;
    return file->other_digests ? &file->other_digests[algorithm] : &unknown;
}

/* Tells pointers, web pages and empty files by their first bytes. Fills `pointee` for a pointer. */
ContentKind content_kind(const uint8_t *head, size_t length, Identity *pointee);

#endif
