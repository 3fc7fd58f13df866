/* Two documents, value by value under dotted keys. */
#include "diff/diff.h"

typedef struct {
    Arena *arena;
    EntryDiff *entry;
    const char *section;
} DocumentPair;

/* 1e-05 and 0.00001 are one number, whichever library wrote it. */
static bool are_equal_scalars(const Doc *a, const Doc *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == DOC_NUMBER && doc_count(a).known && doc_count(b).known)
        return doc_count(a).value == doc_count(b).value;
    if (a->kind == DOC_NUMBER && doc_real(a).known && doc_real(b).known && doc_real(a).value == doc_real(b).value)
        return true;
    if (a->kind == DOC_BOOL)
        return word_in_nocase(a->text, "true yes on") == word_in_nocase(b->text, "true yes on");
    return a->kind == DOC_NULL || (text_is(a->text, b->text) && a->count == b->count);
}

static const char *describe(Arena *arena, const Doc *value)
{
    if (!value)
        return NULL;
    if (value->kind == DOC_LIST)
        return text_format(arena, "a list of %s", show_grouped(value->count).text);
    return doc_describe(arena, value);
}

static const char *key_within(Arena *arena, const char *key, const char *part)
{
    return *key ? text_format(arena, "%s.%s", key, part) : part;
}

static void compare_values(const DocumentPair *comparison, const char *key, const Doc *a, const Doc *b)
{
    Arena *arena = comparison->arena;
    if ((!a || a->kind == DOC_MAP) && (!b || b->kind == DOC_MAP)) {
        EACH_ITEM (item, a)
            compare_values(comparison, key_within(arena, key, item->key), item->value, doc_get(b, item->key));
        EACH_ITEM (item, b)
            if (!doc_get(a, item->key))
                compare_values(comparison, key_within(arena, key, item->key), NULL, item->value);
    } else if (a && b && a->kind == b->kind && a->count && a->count == b->count) {
        for (size_t i = 0; i < a->count; i++)
            compare_values(comparison, key_within(arena, key, text_clone(arena, show_plain(i).text)), a->items[i].value,
                           b->items[i].value);
    } else if (!a || !b || !are_equal_scalars(a, b)) {
        PUSH(arena, &comparison->entry->values,
             (ValueDiff){comparison->section, key, describe(arena, a), describe(arena, b)});
    }
}

void diff_documents(Arena *arena, EntryDiff *entry, const char *section, const Doc *a, const Doc *b)
{
    compare_values(&(DocumentPair){arena, entry, section}, "", a, b);
}
