/* A removed and an added tensor are one if a prefix moved on many names, or else if their elements are equal. */
#include "diff/diff.h"

/* Each try looks at every name, and the first few removed tensors may be ones that are really gone. */
enum { MOST_PREFIX_TRIES = 8 };

typedef VEC(TensorDiff *) TensorDiffs;

typedef struct {
    const char *old_prefix, *new_prefix;
    size_t matches;
} Shift;

typedef struct {
    Arena *scratch;
    TensorDiffs removed, added;
    Map added_by_name;
} Renames;

/* The length of the longest ending that both names have, in whole parts. */
static size_t common_ending(const char *a, const char *b)
{
    size_t i = strlen(a);
    size_t j = strlen(b);
    size_t longest = 0;
    for (size_t length = 1; length <= i && length <= j && a[i - length] == b[j - length]; length++) {
        bool starts_a_part =
            (length == i || strchr("./", a[i - length - 1])) && (length == j || strchr("./", b[j - length - 1]));
        longest = starts_a_part ? length : longest;
    }
    return longest;
}

static TensorDiff *shifted(Renames *renames, const TensorDiff *removed, const Shift *shift)
{
    if (!starts_with(removed->name, shift->old_prefix))
        return NULL;
    const char *name =
        text_format(renames->scratch, "%s%s", shift->new_prefix, removed->name + strlen(shift->old_prefix));
    TensorDiff *added = map_get(&renames->added_by_name, name);
    return added && tensors_have_one_shape(removed->a, added->b) ? added : NULL;
}

static Shift suggest_shift(Renames *renames, const TensorDiff *removed)
{
    const char *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < renames->added.count; i++) {
        size_t length = common_ending(removed->name, renames->added.items[i]->name);
        if (length > longest) {
            longest = length;
            best = renames->added.items[i]->name;
        }
    }
    if (!best)
        return (Shift){0};
    Shift shift = {text_copy(renames->scratch, removed->name, strlen(removed->name) - longest),
                   text_copy(renames->scratch, best, strlen(best) - longest), 0};
    for (size_t i = 0; i < renames->removed.count; i++)
        shift.matches += shifted(renames, renames->removed.items[i], &shift) != NULL;
    return shift;
}

static void link_renamed(TensorDiff *removed, TensorDiff *added, bool is_by_prefix)
{
    removed->renamed = added;
    added->renamed = removed;
    removed->is_by_prefix = added->is_by_prefix = is_by_prefix;
}

static void find_shift(Arena *arena, Renames *renames, EntryDiff *entry)
{
    Shift best = {0};
    size_t tries = (size_t)min_u64(renames->removed.count, MOST_PREFIX_TRIES);
    size_t possible = (size_t)min_u64(renames->removed.count, renames->added.count);
    for (size_t i = 0; i < tries && 2 * best.matches <= possible; i++) {
        Shift shift = suggest_shift(renames, renames->removed.items[i * renames->removed.count / tries]);
        best = shift.matches > best.matches ? shift : best;
    }
    if (best.matches < 2 || 2 * best.matches < possible)
        return;
    entry->old_prefix = text_clone(arena, best.old_prefix);
    entry->new_prefix = text_clone(arena, best.new_prefix);
    for (size_t i = 0; i < renames->removed.count; i++) {
        TensorDiff *added = shifted(renames, renames->removed.items[i], &best);
        if (added)
            link_renamed(renames->removed.items[i], added, true);
    }
}

static const char *content_key(Arena *arena, const Tensor *tensor)
{
    return text_format(arena, "%s %s %s", show_digest(tensor->sha256).text, tensor->dtype->name,
                       shape_describe(arena, tensor));
}

/* Equal tensors, such as norms that are all ones, pair off in the order of their names. */
static void find_equal(Renames *renames)
{
    Map waiting = {0};
    for (size_t i = renames->added.count; i--;) {
        TensorDiff *added = renames->added.items[i];
        if (added->renamed || !added->b->elements)
            continue;
        const char *key = content_key(renames->scratch, added->b);
        TensorDiffs *equal = map_get(&waiting, key);
        if (!equal)
            equal = NEW(renames->scratch, TensorDiffs);
        if (equal && PUSH(renames->scratch, equal, added))
            map_put(renames->scratch, &waiting, key, equal);
    }
    for (size_t i = 0; waiting.count && i < renames->removed.count; i++) {
        TensorDiff *removed = renames->removed.items[i];
        TensorDiffs *equal = removed->renamed ? NULL : map_get(&waiting, content_key(renames->scratch, removed->a));
        if (equal && equal->count)
            link_renamed(removed, equal->items[--equal->count], false);
    }
}

void diff_find_renames(Arena *arena, EntryDiff *entry)
{
    Arena scratch = {0};
    Renames renames = {.scratch = &scratch};
    EACH (TensorDiff, tensor, &entry->tensors) {
        if (tensor->status == DIFF_REMOVED)
            PUSH(&scratch, &renames.removed, tensor);
        if (tensor->status == DIFF_ADDED && PUSH(&scratch, &renames.added, tensor))
            map_put(&scratch, &renames.added_by_name, tensor->name, tensor);
    }
    if (renames.removed.count && renames.added.count) {
        find_shift(arena, &renames, entry);
        find_equal(&renames);
    }
    arena_discard(&scratch, arena);
}
