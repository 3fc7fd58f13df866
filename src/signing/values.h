/* The values of a bundle and its payload. Those that build one return NULL when the arena has failed. */
#ifndef CKPTCHECK_SIGNING_VALUES_H
#define CKPTCHECK_SIGNING_VALUES_H

#include "model/doc.h"

#define ITEMS(...) (const DocItem[]){__VA_ARGS__}, sizeof((const DocItem[]){__VA_ARGS__}) / sizeof(DocItem)

static inline const Doc *text_value(Arena *arena, const char *text)
{
    return doc_scalar(arena, DOC_TEXT, text, 0);
}

static inline const Doc *map_value(Arena *arena, const DocItem *items, size_t count)
{
    return arena->failed ? NULL : doc_container(arena, DOC_MAP, items, count, 0);
}

static inline const Doc *list_value(Arena *arena, const DocItem *items, size_t count)
{
    return arena->failed ? NULL : doc_container(arena, DOC_LIST, items, count, 0);
}

/* Text, and not a number that reads like it; or NULL. */
static inline const char *exact_text(const Doc *map, const char *key)
{
    return doc_is(doc_get(map, key), DOC_TEXT) ? doc_get(map, key)->text : NULL;
}

#endif
