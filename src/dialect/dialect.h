/* Manifest dialects. The first to recognise a document loads it into claims. */
#ifndef CKPTCHECK_DIALECT_DIALECT_H
#define CKPTCHECK_DIALECT_DIALECT_H

#include "model/claims.h"
#include "syntax/text_file.h"

enum { SCALES_FORMAT_VERSION = 1 };

/* Returns NULL for a manifest that cannot be used at all. Faults in single fields become defects. */
Manifest *manifest_load(Arena *arena, const char *path, const uint8_t *bytes, size_t length, Fault *fault);

/* ---- For the dialects ---- */

typedef struct {
    Arena *arena;
    Manifest *manifest;
    const TextFile *file;
    const Doc *doc;
    Fault *fault;
    size_t digests_used;
} Loader;

typedef struct {
    const char *name;
    DialectTraits traits;
    bool (*bid_on_text)(const char *path, const TextFile *file); /* for a dialect that is neither JSON nor YAML */
    bool (*bid)(const Doc *doc);
    bool (*load)(Loader *loader);
} Dialect;

/* The entry of that name, added if it is new. NULL on a fault. */
Entry *loader_entry(Loader *loader, const char *name, uint32_t line);

/* Adds a file to an entry, unless the entry has just made the same claim. */
void loader_claim(Loader *loader, Entry *entry, FileClaim claim);

/* A `manifest-invalid` defect of the entry, or of the whole manifest for NULL. */
void loader_invalid(Loader *loader, Entry *entry, uint32_t line, const char *format, ...) PRINTF_LIKE(4, 5);

/* The field readers record a defect for a value that cannot be right, and take an absent or null one as unknown. */
Count read_count(Loader *loader, Entry *entry, const Doc *record, const char *key);
void read_bytes(Loader *loader, Entry *entry, const Doc *record, const char *key, FileClaim *claim);
void read_digest(Loader *loader, Entry *entry, const Doc *value, const char *what, FileClaim *claim);

/* A claim on the path that `value` gives, with either kind of slash. Its `path` is NULL if there is none. */
FileClaim read_path(Loader *loader, Entry *entry, const Doc *value, const char *what);

/* Whether a required key has a value. Suggests the key that may be a misspelling of it. */
bool require_key(Loader *loader, Entry *entry, const Doc *record, const char *key);

/* By step, with entries that have none last, then by name. */
int compare_entries_by_step(const void *a, const void *b);

#endif
