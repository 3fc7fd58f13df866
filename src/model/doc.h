/* The one document tree: a manifest, a config file and a config embedded in a pickle all become this. */
#ifndef CKPTCHECK_MODEL_DOC_H
#define CKPTCHECK_MODEL_DOC_H

#include "base/arena.h"
#include "base/number.h"
#include "base/secret.h"

typedef enum {
    DOC_NULL,
    DOC_BOOL,
    DOC_NUMBER,
    DOC_TEXT,
    DOC_LIST,
    DOC_MAP,
    DOC_STREAM, /* several YAML documents; only at the root */
    DOC_OPAQUE, /* an object that has no plain value */
} DocKind;

typedef struct Doc Doc;

typedef struct {
    const char *key; /* NULL outside a map */
    const Doc *value;
} DocItem;

typedef VEC(DocItem) DocItems;

/* Readers bound the depth and the expanded size of a tree, so a walk may simply recurse. */
struct Doc {
    DocKind kind;
    uint32_t line;
    const char *text; /* a scalar as written, so that no digit is lost; "" otherwise */
    const DocItem *items;
    size_t count;
    const DocItem *by_key; /* a large map's items again, sorted */
    const Secret *secret;  /* the first access token that was hidden in it, at any depth */
};

static inline const DocItem *doc_begin(const Doc *doc)
{
    return doc && doc->count ? doc->items : NULL;
}

static inline const DocItem *doc_end(const Doc *doc)
{
    return doc && doc->count ? doc->items + doc->count : NULL;
}

/* `doc` may be NULL. */
#define EACH_ITEM(item, doc) \
    for (const DocItem *item = doc_begin(doc), *item##_end = doc_end(doc); item && item != item##_end; item++)

/* The constructors return NULL when the arena has failed. `text` and keys are borrowed; `items` is copied. */
Doc *doc_scalar(Arena *arena, DocKind kind, const char *text, uint32_t line);
Doc *doc_container(Arena *arena, DocKind kind, const DocItem *items, size_t count, uint32_t line);
Doc *doc_from_real(Arena *arena, double value);
Doc *doc_from_count(Arena *arena, uint64_t value);

/* A copy that shares nothing with the original, and has no `secret`. */
const Doc *doc_clone(Arena *arena, const Doc *doc);

/* The later of two items of a map that have one key, or NULL. */
const DocItem *doc_duplicate(const Doc *map);

/* Every query below takes NULL as an absent value. */
static inline bool doc_is(const Doc *doc, DocKind kind)
{
    return doc && doc->kind == kind;
}

static inline bool doc_is_absent(const Doc *doc)
{
    return !doc || doc->kind == DOC_NULL;
}

const Doc *doc_get(const Doc *map, const char *key);

/* Follows "a.b.0.c" through maps and lists. A key may itself hold dots. */
const Doc *doc_at(const Doc *doc, const char *dotted_path);

/* The documents of a stream, or the document itself. */
size_t doc_stream_count(const Doc *doc);
const Doc *doc_stream_at(const Doc *doc, size_t index);

/* The spelling of text or of a number, which is how YAML may have typed a name or a digest; otherwise NULL. */
const char *doc_text(const Doc *doc);

/* A number, or text that reads as one. */
Real doc_real(const Doc *doc);
Count doc_count(const Doc *doc);

/* Whether a plain YAML scalar reads as a number to PyYAML or OmegaConf. */
bool doc_spells_number(const char *text);

/* A value as a message would quote it. */
const char *doc_describe(Arena *arena, const Doc *doc);

#endif
