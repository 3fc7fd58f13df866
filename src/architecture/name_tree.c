#include "architecture/name_tree.h"

#include "base/map.h"
#include "base/text.h"

/* What lies deeper stays one part. No architecture comes near it, and it bounds the walks over the tree. */
enum { MOST_PARTS = 24 };

typedef struct {
    Arena *arena;
    Map modules;                /* by path */
    NameNode *last[MOST_PARTS]; /* the modules of the last name, which the next one mostly shares */
} NameTreeBuilder;

static NameNode *add_child(Arena *arena, NameNode *parent, const char *name, size_t start, size_t end)
{
    NameNode *node = NEW(arena, NameNode);
    if (!node)
        return NULL;
    *node =
        (NameNode){.path = name, .start = (uint32_t)start, .end = (uint32_t)end, .next_sibling = parent->first_child};
    parent->first_child = node;
    return node;
}

static NameNode *find_module(NameTreeBuilder *builder, size_t level, NameNode *parent, const char *name, size_t start,
                             size_t end)
{
    NameNode *node = builder->last[level];
    if (node && node->end == end && memcmp(node->path, name, end) == 0)
        return node;
    node = map_get_bytes(&builder->modules, name, end);
    if (!node && (node = add_child(builder->arena, parent, name, start, end)))
        map_put_bytes(builder->arena, &builder->modules, name, end, node);
    builder->last[level] = node;
    return node;
}

static bool add_tensor(NameTreeBuilder *builder, NameNode *node, const Tensor *tensor)
{
    const char *name = tensor->name;
    size_t start = 0, end = span_until(name, '.');
    for (size_t level = 0; name[end] && level < MOST_PARTS; level++) {
        node->tensors++;
        node = find_module(builder, level, node, name, start, end);
        if (!node)
            return false;
        start = end + 1;
        end = start + span_until(name + start, '.');
    }
    node->tensors++;
    node = add_child(builder->arena, node, name, start, end + strlen(name + end));
    if (!node)
        return false;
    node->tensor = tensor;
    node->tensors = 1;
    return true;
}

const NameNode *name_tree_build(Arena *arena, const Tensors *tensors)
{
    NameTreeBuilder builder = {.arena = arena};
    NameNode *root = NEW(arena, NameNode);
    if (!root)
        return NULL;
    root->path = "";
    map_reserve(arena, &builder.modules, tensors->count * 3 / 2);
    /* Backwards, so that children end up in the order of the file. */
    for (size_t i = tensors->count; i--;)
        if (!add_tensor(&builder, root, tensors->items[i]))
            return NULL;
    return arena->failed ? NULL : root;
}

bool name_is_in(const NameNode *node, const char *words)
{
    size_t length = node->end - node->start;
    for (;;) {
        size_t word_length = span_until(words, ' ');
        if (word_length == length && memcmp(words, node->path + node->start, length) == 0)
            return true;
        if (!words[word_length])
            return false;
        words += word_length + 1;
    }
}

const NameNode *name_child(const NameNode *node, const char *word)
{
    EACH_CHILD(child, node)
    if (name_is_in(child, word))
        return child;
    return NULL;
}

Count name_index(const NameNode *node)
{
    const char *digits = node->path + node->start;
    bool is_padded = *digits == '0' && node->end - node->start > 1;
    uint64_t index;
    if (is_padded || !parse_digits(&digits, &index) || digits != node->path + node->end)
        return (Count){0};
    return count_of(index);
}

const char *name_path(Arena *arena, const NameNode *node)
{
    return text_copy(arena, node->path, node->end);
}

const Tensor *name_any_tensor(const NameNode *node)
{
    while (!node->tensor)
        node = node->first_child;
    return node->tensor;
}
