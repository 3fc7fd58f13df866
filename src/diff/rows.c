/* Tensors whose names differ only in their numbers, and that differ alike, make one row: layers.{0-31}.mlp.weight. */
#include <math.h>

#include "diff/diff.h"

enum { MOST_RANGES = 6, LONGEST_NUMBER = 9, MOST_NAMED = 2, MOST_ROWS_SEARCHED = 20 };

/* In the order of the rows. */
typedef enum { ROW_REMOVED, ROW_ADDED, ROW_RESHAPED, ROW_PREFIX, ROW_RENAMED, ROW_CHANGED, ROW_CAST } RowKind;

typedef struct {
    RowKind kind;
    VEC(const TensorDiff *) members;
    uint64_t elements;
    Difference total;
    bool is_measured;
} RowGroup;

static RowKind kind_of(const TensorDiff *tensor)
{
    static const RowKind kinds[] = {[DIFF_CAST] = ROW_CAST,
                                    [DIFF_CHANGED] = ROW_CHANGED,
                                    [DIFF_RESHAPED] = ROW_RESHAPED,
                                    [DIFF_ADDED] = ROW_ADDED,
                                    [DIFF_REMOVED] = ROW_REMOVED};
    if (tensor->renamed)
        return tensor->is_by_prefix ? ROW_PREFIX : ROW_RENAMED;
    return kinds[tensor->status];
}

/* The length of the index at `at`, as in layers.12.mlp or dense_3/kernel; fc1 is a name, and has none. */
static size_t index_length(const char *name, const char *at)
{
    size_t length = strspn(at, "0123456789");
    bool stands_alone = (at == name || strchr("./_", at[-1])) && strchr("./_:", at[length]);
    return stands_alone && length <= LONGEST_NUMBER && (length == 1 || *at != '0') ? length : 0;
}

static const char *pattern_of(Arena *arena, const char *name)
{
    char *pattern = arena_alloc(arena, strlen(name) + 1, 1);
    size_t used = 0;
    for (const char *at = name; pattern && *at;) {
        size_t length = index_length(name, at);
        pattern[used++] = (char)(length ? '0' : *at);
        at += length ? length : 1;
    }
    return pattern ? pattern : "";
}

static const char *type_and_shape(Arena *arena, const Tensor *tensor)
{
    return tensor ? text_format(arena, "%s %s", tensor->dtype->name, shape_describe(arena, tensor)) : "";
}

/* Equal for the tensors of one row. */
static const char *key_of(Arena *arena, const TensorDiff *tensor, RowKind kind)
{
    if (kind == ROW_PREFIX)
        return is_renamed_only(tensor) ? "prefix" : "prefix and values";
    if (kind == ROW_CAST)
        return text_format(arena, "cast %s %s", tensor->a->dtype->name, tensor->b->dtype->name);
    const char *pattern = pattern_of(arena, tensor->name);
    if (kind == ROW_RENAMED)
        return text_format(arena, "%d %s\n%s", kind, pattern, pattern_of(arena, tensor->renamed->name));
    if (kind == ROW_CHANGED)
        return text_format(arena, "%d %s\n%s %s", kind, pattern, tensor->a->dtype->name, tensor->b->dtype->name);
    return text_format(arena, "%d %s\n%s\n%s", kind, pattern, type_and_shape(arena, tensor->a),
                       type_and_shape(arena, tensor->b));
}

static int compare_numbers(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* 7, or {0-3,7} */
static const char *show_numbers(Arena *arena, uint64_t *numbers, size_t count)
{
    vec_sort(numbers, count, sizeof *numbers, compare_numbers);
    if (numbers[0] == numbers[count - 1])
        return text_clone(arena, show_plain(numbers[0]).text);
    const char *text = "";
    for (size_t first = 0, last = 0, ranges = 0; first < count; first = ++last) {
        if (ranges++ == MOST_RANGES)
            return text_format(arena, "{%s,...,%s}", text, show_plain(numbers[count - 1]).text);
        while (last + 1 < count && numbers[last + 1] <= numbers[last] + 1)
            last++;
        text = text_format(arena, "%s%s%s", text, first ? "," : "", show_plain(numbers[first]).text);
        if (numbers[last] > numbers[first])
            text = text_format(arena, "%s-%s", text, show_plain(numbers[last]).text);
    }
    return text_format(arena, "{%s}", text);
}

/* The names have one pattern, so their indices are read in step. */
static const char *fold_names(Arena *arena, const RowGroup *group, bool takes_new_names)
{
    size_t count = group->members.count;
    const char **cursors = NEW_ARRAY(arena, const char *, count);
    uint64_t *numbers = NEW_ARRAY(arena, uint64_t, count);
    if (!cursors || !numbers)
        return "";
    for (size_t i = 0; i < count; i++)
        cursors[i] = takes_new_names ? group->members.items[i]->renamed->name : group->members.items[i]->name;
    const char *name = cursors[0];
    if (count == 1)
        return *name ? name : "(the array)";
    VEC(char) folded = {0};
    while (*cursors[0] && !arena->failed) {
        bool is_index = index_length(name, cursors[0]) > 0;
        if (!is_index)
            PUSH(arena, &folded, *cursors[0]);
        for (size_t i = 0; i < count; i++)
            if (!is_index || !parse_digits(&cursors[i], &numbers[i]))
                cursors[i]++;
        for (const char *text = is_index ? show_numbers(arena, numbers, count) : ""; *text; text++)
            PUSH(arena, &folded, *text);
    }
    return folded.count ? text_copy(arena, folded.items, folded.count) : "";
}

static const char *list_names(Arena *arena, const RowGroup *group)
{
    Strings names = {0};
    for (size_t i = 0; i < group->members.count; i++)
        PUSH(arena, &names, *group->members.items[i]->name ? group->members.items[i]->name : "(the array)");
    return text_list(arena, &names, MOST_NAMED);
}

static const char *describe_change(Arena *arena, const RowGroup *group)
{
    const Difference *total = &group->total;
    if (!group->is_measured)
        return "the values are not compared, since they are not plain numbers";
    if (!total->differing)
        return "every value is equal";
    const char *text = "all values differ";
    if (total->differing < group->elements)
        text = text_format(arena, "%s of %s values differ%s", show_grouped(total->differing).text,
                           show_grouped(group->elements).text, total->differing == 1 ? "s" : "");
    Real relative = difference_relative(total);
    if (total->largest > 0)
        text = text_format(arena, "%s, by at most %s", text, show_figure(total->largest).text);
    if (relative.known && relative.value > 0)
        text = text_format(arena, "%s (relative %s)", text, show_figure(relative.value).text);
    if (total->non_finite)
        text = text_format(arena, "%s; %s NaN or Inf on one side", text, show_grouped(total->non_finite).text);
    return text;
}

/* Some formats write a tied weight under each of its names, and others once. */
static const char *describe_lone(Arena *arena, const EntryDiff *entry, const RowGroup *group)
{
    const TensorDiff *lone = group->members.items[0];
    const Tensor *tensor = lone->a ? lone->a : lone->b;
    bool is_searched = group->members.count == 1 && tensor->rank >= 2 && entry->rows.count < MOST_ROWS_SEARCHED;
    for (size_t i = 0; is_searched && i < entry->tensors.count; i++) {
        const TensorDiff *other = &entry->tensors.items[i];
        if (other->a && other->b && digest_equal((lone->a ? other->a : other->b)->sha256, tensor->sha256))
            return text_format(arena, "%s; a copy of %s, as a tied weight is", type_and_shape(arena, tensor),
                               other->name);
    }
    return type_and_shape(arena, tensor);
}

static DiffRow describe_group(Arena *arena, const EntryDiff *entry, const RowGroup *group)
{
    const TensorDiff *first = group->members.items[0];
    switch (group->kind) {
    case ROW_REMOVED:
    case ROW_ADDED:
        return (DiffRow){diff_status_name(first->status), fold_names(arena, group, false),
                         describe_lone(arena, entry, group)};
    case ROW_RESHAPED:
        return (DiffRow){
            "reshaped", fold_names(arena, group, false),
            text_format(arena, "%s to %s", type_and_shape(arena, first->a), type_and_shape(arena, first->b))};
    case ROW_PREFIX:
        return (DiffRow){"renamed", text_format(arena, "%s* to %s*", entry->old_prefix, entry->new_prefix),
                         is_renamed_only(first) ? "the values are the same" : "the values or types differ too"};
    case ROW_RENAMED:
        return (DiffRow){
            "renamed", text_format(arena, "%s to %s", fold_names(arena, group, false), fold_names(arena, group, true)),
            "the values are the same"};
    default:
        break;
    }
    DiffRow row = {diff_status_name(first->status),
                   group->kind == ROW_CAST ? list_names(arena, group) : fold_names(arena, group, false),
                   describe_change(arena, group)};
    if (first->a->dtype != first->b->dtype)
        row.detail = text_format(arena, "%s to %s; %s", first->a->dtype->name, first->b->dtype->name, row.detail);
    return row;
}

static void add_member(Arena *arena, RowGroup *group, const TensorDiff *tensor)
{
    PUSH(arena, &group->members, tensor);
    if (!tensor->difference)
        return;
    group->is_measured = true;
    group->elements = saturating_add(group->elements, tensor->a->elements);
    difference_join(&group->total, tensor->difference);
}

static double weight_of(const RowGroup *group)
{
    Real relative = difference_relative(&group->total);
    return group->total.non_finite || !relative.known ? INFINITY : relative.value;
}

/* What changed most comes first, since only the first rows are shown. */
static int compare_groups(const void *a, const void *b)
{
    const RowGroup *x = *(RowGroup *const *)a;
    const RowGroup *y = *(RowGroup *const *)b;
    if (x->kind != y->kind)
        return x->kind < y->kind ? -1 : 1;
    if (weight_of(x) != weight_of(y))
        return weight_of(x) > weight_of(y) ? -1 : 1;
    return x->members.items[0] < y->members.items[0] ? -1 : x != y;
}

void diff_make_rows(Arena *arena, EntryDiff *entry)
{
    Arena scratch = {0};
    Map by_key = {0};
    VEC(RowGroup *) groups = {0};
    EACH (const TensorDiff, tensor, &entry->tensors) {
        if (tensor->status == DIFF_SAME || (tensor->status == DIFF_ADDED && tensor->renamed))
            continue;
        const char *key = key_of(&scratch, tensor, kind_of(tensor));
        RowGroup *group = map_get(&by_key, key);
        if (!group) {
            group = arena_copy(&scratch, &(RowGroup){.kind = kind_of(tensor)}, 1, sizeof *group);
            if (!group || !PUSH(&scratch, &groups, group))
                break;
            map_put(&scratch, &by_key, key, group);
        }
        add_member(&scratch, group, tensor);
    }
    if (!scratch.failed)
        SORT(&groups, compare_groups);
    for (size_t i = 0; !scratch.failed && i < groups.count; i++) {
        DiffRow row = describe_group(&scratch, entry, groups.items[i]);
        size_t count = groups.items[i]->members.count;
        row.names = text_clone(arena, row.names);
        row.detail = count > 1 ? text_format(arena, "%s tensors: %s", show_grouped(count).text, row.detail)
                               : text_clone(arena, row.detail);
        PUSH(arena, &entry->rows, row);
    }
    arena_discard(&scratch, arena);
}
