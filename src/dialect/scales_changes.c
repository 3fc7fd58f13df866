/* How a new manifest differs from the one that it replaces. */
#include "dialect/scales_writer.h"
#include "dialect/waived.h"

typedef struct {
    Arena *arena;
    Strings lines;
} Changes;

Map scales_files_by_path(Arena *arena, const Doc *record)
{
    Map files = {0};
    EACH_ITEM (item, doc_get(record, "files"))
        if (doc_text(doc_get(item->value, "path")))
            map_put(arena, &files, doc_get(item->value, "path")->text, item->value);
    return files;
}

static bool same_value(const Doc *a, const Doc *b)
{
    if (a == b || (doc_is_absent(a) && doc_is_absent(b)))
        return true;
    if (!a || !b || !doc_text(a) || !doc_text(b))
        return false;
    Digest a_digest = digest_parse(a->text);
    Digest b_digest = digest_parse(b->text);
    if (a_digest.known || b_digest.known)
        return digest_equal(&a_digest, &b_digest);
    return text_is(a->text, b->text) || statements_agree(TOPIC_STEP, a, b);
}

static const char *show_value(Arena *arena, const Doc *value)
{
    if (!value || value->kind == DOC_NULL)
        return "none";
    return digest_parse(doc_text(value)).known ? text_format(arena, "%.12s...", digest_skip_prefix(value->text))
                                               : doc_describe(arena, value);
}

static void compare_field(Changes *changes, const char *owner, const char *key, const Doc *old, const Doc *new)
{
    /* Pieces follow the digest, and say nothing more. */
    if (!word_in(key, "files pieces checkpoint_pieces config_pieces " WAIVED_KEY) && !same_value(old, new))
        PUSH(changes->arena, &changes->lines,
             text_format(changes->arena, "changed %s: %s from %s to %s", owner, key, show_value(changes->arena, old),
                         show_value(changes->arena, new)));
}

static void compare_fields(Changes *changes, const char *owner, const Doc *old, const Doc *new)
{
    EACH_ITEM (item, new)
        compare_field(changes, owner, item->key, doc_get(old, item->key), item->value);
    EACH_ITEM (item, doc_is(old, DOC_MAP) ? old : NULL)
        if (!doc_get(new, item->key))
            compare_field(changes, owner, item->key, item->value, NULL);
}

static void compare_files(Changes *changes, const char *name, const Doc *old, const Doc *new)
{
    Arena *arena = changes->arena;
    Map old_files = scales_files_by_path(arena, old);
    Map new_files = scales_files_by_path(arena, new);
    EACH_ITEM (item, doc_get(new, "files")) {
        const char *path = doc_get(item->value, "path")->text;
        if (map_get(&old_files, path))
            compare_fields(changes, path, map_get(&old_files, path), item->value);
        else
            PUSH(arena, &changes->lines, text_format(arena, "changed %s: added %s", name, path));
    }
    EACH_ITEM (item, doc_get(old, "files")) {
        const char *path = doc_text(doc_get(item->value, "path"));
        if (path && !map_get(&new_files, path))
            PUSH(arena, &changes->lines, text_format(arena, "changed %s: removed %s", name, path));
    }
}

static Strings describe_waived(Arena *arena, const Doc *record)
{
    Strings lines = {0};
    EACH_ITEM (item, doc_get(record, WAIVED_KEY)) {
        const char *rule = doc_text(doc_get(item->value, "rule"));
        const char *path = doc_text(doc_get(item->value, "path"));
        if (rule)
            PUSH(arena, &lines, text_format(arena, "%s%s%s", rule, path ? " in " : "", path ? path : ""));
    }
    return lines;
}

/* A line for each waived finding that `record` has and `other` lacks. */
static void list_waived(Changes *changes, const char *name, const char *verb, const Doc *record, const Doc *other)
{
    Arena *arena = changes->arena;
    Strings own = describe_waived(arena, record);
    Strings others = describe_waived(arena, other);
    Map seen = {0};
    for (size_t i = 0; i < others.count; i++)
        map_add(arena, &seen, others.items[i]);
    for (size_t i = 0; i < own.count; i++)
        if (map_add(arena, &seen, own.items[i]))
            PUSH(arena, &changes->lines, text_format(arena, "changed %s: %s the waived %s", name, verb, own.items[i]));
}

Strings scales_changes(Arena *arena, const Doc *old, const Doc *new)
{
    Changes changes = {.arena = arena};
    const Doc *old_models = doc_get(old, "models");
    const Doc *new_models = doc_get(new, "models");
    EACH_ITEM (item, new_models) {
        const Doc *before = doc_get(old_models, item->key);
        if (before) {
            compare_fields(&changes, item->key, before, item->value);
            compare_files(&changes, item->key, before, item->value);
            list_waived(&changes, item->key, "recorded", item->value, before);
            list_waived(&changes, item->key, "removed", before, item->value);
        } else {
            PUSH(arena, &changes.lines, text_format(arena, "added %s", item->key));
        }
    }
    EACH_ITEM (item, old_models)
        if (!doc_get(new_models, item->key))
            PUSH(arena, &changes.lines, text_format(arena, "removed %s", item->key));
    return changes.lines;
}
