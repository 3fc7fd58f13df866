/* Manifest dialects. The first to recognise a document loads it into claims. */
#ifndef CKPTCHECK_DIALECT_DIALECT_H
#define CKPTCHECK_DIALECT_DIALECT_H

#include "dialect/spelling.h"
#include "model/claims.h"
#include "syntax/text_file.h"

enum { SCALES_FORMAT_VERSION = 1 };

/* Returns NULL for a manifest that cannot be used at all. Faults in single fields become defects. */
Manifest *manifest_load(Arena *arena, const char *path, const uint8_t *bytes, size_t length, Fault *fault);

/* Broken ones count. */
bool manifest_has_digests(const Manifest *manifest);

/* How surely a name is that of its folder's manifest, surest first. */
typedef enum {
    RANK_USUAL,
    RANK_COMMON,
    RANK_RUN,
    RANK_INDEX,
    /* From here on, a name is only a hint: its file has to hold digests, and may be about something else. */
    RANK_SHA256_LIST,
    RANK_SHA512_LIST,
    RANK_LIST,
    RANK_DOCUMENT,
    RANK_TABLE,
    RANK_SIGNED_LIST,
    RANK_SHA1_LIST,
    RANK_MD5_LIST,
    RANK_SIDECAR, /* beside the file that it is about; all of a folder's make one manifest */
    RANK_POSSIBLE,
    RANK_UNREAD, /* of a kind that is only named, to say why it cannot be used */
    RANK_NONE,
} ManifestRank;

/* ---- For the dialects ---- */

typedef struct {
    const char *globs; /* in lower case, between single spaces; each may have one `*`, but not in its extension */
    ManifestRank rank;
} ManifestName;

typedef struct {
    Arena *arena;
    Manifest *manifest;
    const TextFile *file;
    Arena documents; /* holds `doc` and `accounted` */
    const Doc *doc;
    Fault *fault;
    VEC(const Doc *) accounted; /* the digests that are not left over */
    size_t weaker_digests;      /* of files that have a stronger one */
    size_t uncomputed_digests;
    const HashKind *uncomputed; /* the algorithm of the first of those */
} Loader;

typedef struct {
    const char *name;
    DialectTraits traits;
    const ManifestName *found_as; /* ends with one that has no globs; may be NULL */
    /* For a form that is not text, such as lines that end in NUL: the same as text, or NULL for any other file. */
    const char *(*as_text)(Arena *arena, const uint8_t *bytes, size_t length);
    bool (*bid_on_text)(const char *path, const TextFile *file); /* for a dialect that is neither JSON nor YAML */
    bool (*bid)(const Doc *doc);
    bool (*load)(Loader *loader);
    bool copies_what_it_keeps; /* no claim points into the document, which is most of the memory and can then go */
} Dialect;

/* NULL past the last. */
const Dialect *dialect_at(size_t index);

/* Makes room for about that many, before the first is added. */
void loader_expect_entries(Loader *loader, size_t count);

/* The entry of that name, added if it is new. NULL on a fault. */
Entry *loader_entry(Loader *loader, const char *name, uint32_t line);

/* Adds a file to an entry, or adds to the entry's last claim if that is about the same file and does not disagree. */
void loader_claim(Loader *loader, Entry *entry, FileClaim claim);

/* Keeps a digest that is no file's from being reported as left over. */
void loader_account_for(Loader *loader, const Doc *value);

/* Something that the manifest holds and nothing checks. */
void loader_leave_unchecked(Loader *loader, const char *what, const char *why, uint32_t line);

/* Refuses a file that is sound, but vouches for nothing. Returns false. */
bool loader_lacks_digests(Loader *loader, const char *why);

/* A `manifest-invalid` defect of the entry, or of the whole manifest for NULL. */
void loader_invalid(Loader *loader, Entry *entry, uint32_t line, const char *format, ...) PRINTF_LIKE(4, 5);

/* The field readers record a defect for a value that cannot be right, and take an absent or null one as unknown. */
Count read_count(Loader *loader, Entry *entry, const Doc *record, const char *key);
void read_bytes(Loader *loader, Entry *entry, const Doc *record, const char *key, FileClaim *claim);
void read_digest(Loader *loader, Entry *entry, const Doc *value, const char *what, FileClaim *claim);

/* As read_digest, which is for SHA-256. */
void read_digest_of(Loader *loader, Entry *entry, const Doc *value, const HashKind *hash, const char *what,
                    FileClaim *claim);

/* A manifest's path, normalised. One that is a URL leads to no file, and loses what no report may show. */
const char *claimed_path(Arena *arena, const char *text, bool windows);

/* A claim on the path that `value` gives, with either kind of slash. Its `path` is NULL if there is none. */
FileClaim read_path(Loader *loader, Entry *entry, const Doc *value, const char *what);

/* Whether a required key has a value. Suggests the key that may be a misspelling of it. */
bool require_key(Loader *loader, Entry *entry, const Doc *record, const char *key);

/* Gives each entry that has none the step that its model's path states. */
void note_steps_in_paths(Arena *arena, const Manifest *manifest);

/* By step, with entries that have none last, then by name. */
int compare_entries_by_step(const void *a, const void *b);

#endif
