#include "syntax/json_tree.h"

#include "base/limit.h"
#include "base/map.h"

enum { MOST_SHARED_KEYS = 256 };

typedef struct {
    JsonReader *reader;
    Arena *arena;
    Arena scratch;
    bool only_scalars;
    uint64_t values;
    DocItems open_items;   /* of every container being built, innermost last */
    const char *last_text; /* an index names one shard thousands of times in a row */
    Map keys;              /* the first few from the third level on, which records repeat */
} TreeBuilder;

const Doc *json_container(Arena *arena, DocKind kind, const DocItem *items, size_t count, uint32_t line, Fault *fault)
{
    const Doc *doc = doc_container(arena, kind, items, count, line);
    const DocItem *duplicate = doc_is(doc, DOC_MAP) ? doc_duplicate(doc) : NULL;
    if (!duplicate)
        return doc;
    fail_at(fault, duplicate->value->line, "duplicate key \"%.80s\"; readers disagree on which of the two counts",
            duplicate->key);
    return NULL;
}

static const Doc *build(TreeBuilder *builder, const JsonValue *value);

static const char *copy_key(TreeBuilder *builder, const JsonValue *container, const char *key)
{
    const char *copy = container->depth > 2 ? map_get(&builder->keys, key) : NULL;
    if (copy)
        return copy;
    copy = text_clone(builder->arena, key);
    if (container->depth > 2 && builder->keys.count < MOST_SHARED_KEYS)
        map_add(&builder->scratch, &builder->keys, copy);
    return copy;
}

static const Doc *build_container(TreeBuilder *builder, const JsonValue *container)
{
    DocItems *open = &builder->open_items;
    size_t first = open->count;
    for (JsonValue value; json_next(builder->reader, container, &value);) {
        if (builder->only_scalars && value.kind != DOC_NUMBER && value.kind != DOC_TEXT)
            continue;
        DocItem item = {.key = value.key ? copy_key(builder, container, value.key) : NULL};
        item.value = build(builder, &value);
        if (!item.value || !PUSH(&builder->scratch, open, item))
            return NULL;
    }
    size_t count = open->count - first;
    open->count = first;
    return json_container(builder->arena, container->kind, count ? open->items + first : NULL, count, container->line,
                          builder->reader->stream->fault);
}

static const Doc *build(TreeBuilder *builder, const JsonValue *value)
{
    if (!within_limit(builder->reader->stream->fault, LIMIT_VALUES, ++builder->values))
        return NULL;
    if (value->depth)
        return build_container(builder, value);
    if (!text_is(value->text, builder->last_text))
        builder->last_text = text_clone(builder->arena, value->text);
    return doc_scalar(builder->arena, value->kind, builder->last_text, value->line);
}

static const Doc *read_document(Arena *arena, Stream *stream, JsonRules rules, bool only_scalars)
{
    JsonReader reader;
    TreeBuilder builder = {.reader = &reader, .arena = arena, .only_scalars = only_scalars, .last_text = ""};
    JsonValue root;
    const Doc *doc = NULL;
    if (json_start(&reader, stream, stream_left(stream), rules, &root))
        doc = only_scalars && root.kind != DOC_MAP ? doc_container(arena, DOC_MAP, NULL, 0, 1) : build(&builder, &root);
    arena_discard(&builder.scratch, arena);
    return doc && json_finish(&reader) ? doc : NULL;
}

const Doc *json_read_value(Arena *arena, JsonReader *reader, const JsonValue *value)
{
    TreeBuilder builder = {.reader = reader, .arena = arena, .last_text = ""};
    const Doc *doc = build(&builder, value);
    arena_discard(&builder.scratch, arena);
    return reader->failed ? NULL : doc;
}

const Doc *json_read_tree(Arena *arena, Stream *stream, JsonRules rules)
{
    return read_document(arena, stream, rules, false);
}

const Doc *json_read_scalars(Arena *arena, Stream *stream)
{
    return read_document(arena, stream, JSON_PYTHON, true);
}
