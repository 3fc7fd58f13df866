/* The outcome in one line, fit for a release note. */
#include "diff/diff.h"

enum { MOST_NAMED = 3 };

typedef struct {
    size_t by_status[DIFF_STATUSES]; /* without those that were renamed */
    size_t renamed, renamed_and_changed;
    Difference changes;
    uint64_t overflows;     /* in casts */
    const TensorDiff *cast; /* one of them, if all are between the same types */
} Counts;

static Counts count_tensors(const EntryDiff *entry)
{
    Counts counts = {0};
    EACH (const TensorDiff, tensor, &entry->tensors) {
        if (!tensor->renamed)
            counts.by_status[tensor->status]++;
        else if (tensor->a && is_renamed_only(tensor))
            counts.renamed++;
        else if (tensor->a)
            counts.renamed_and_changed++;
        if (tensor->status == DIFF_CHANGED && tensor->difference)
            difference_join(&counts.changes, tensor->difference);
        if (tensor->status != DIFF_CAST || !tensor->a || !tensor->b || !tensor->difference)
            continue;
        counts.overflows = saturating_add(counts.overflows, tensor->difference->non_finite);
        if (counts.by_status[DIFF_CAST] == 1)
            counts.cast = tensor;
        else if (counts.cast &&
                 (counts.cast->a->dtype != tensor->a->dtype || counts.cast->b->dtype != tensor->b->dtype))
            counts.cast = NULL;
    }
    return counts;
}

/* The first clause names the noun: "2 tensors changed, 1 added". */
static const char *add_clause(Arena *arena, const char *text, size_t count, const char *what)
{
    if (!count)
        return text;
    if (!*text)
        return text_format(arena, "%s tensor%s %s", show_grouped(count).text, plural(count), what);
    return text_format(arena, "%s, %s %s", text, show_grouped(count).text, what);
}

static const char *changed_clause(Arena *arena, const Difference *changes)
{
    if (changes->non_finite)
        return "changed (with NaN or Inf)";
    if (changes->largest > 0)
        return text_format(arena, "changed (by at most %s)", show_figure(changes->largest).text);
    return "changed";
}

const char *diff_summarise_entry(Arena *arena, const EntryDiff *entry)
{
    if (entry->status == DIFF_ADDED || entry->status == DIFF_REMOVED) {
        size_t tensors = entry->a.tensors + entry->b.tensors;
        return add_clause(arena, "", tensors, diff_status_name(entry->status));
    }
    Counts counts = count_tensors(entry);
    const char *cast =
        counts.cast ? text_format(arena, "cast from %s to %s", counts.cast->a->dtype->name, counts.cast->b->dtype->name)
                    : "cast";
    if (counts.overflows)
        cast = text_format(arena, "%s (%s value%s overflowed to Inf)", cast, show_grouped(counts.overflows).text,
                           plural(counts.overflows));
    const char *text = add_clause(arena, "", counts.by_status[DIFF_CHANGED], changed_clause(arena, &counts.changes));
    text = add_clause(arena, text, counts.by_status[DIFF_RESHAPED], "reshaped");
    text = add_clause(arena, text, counts.by_status[DIFF_ADDED], "added");
    text = add_clause(arena, text, counts.by_status[DIFF_REMOVED], "removed");
    text = add_clause(arena, text, counts.renamed_and_changed, "renamed and changed");
    text = add_clause(arena, text, counts.renamed, "renamed");
    text = add_clause(arena, text, counts.by_status[DIFF_CAST], cast);
    return add_clause(arena, text, counts.by_status[DIFF_SAME], "unchanged");
}

static const char *summarise_entries(Arena *arena, const Diff *diff)
{
    static const DiffStatus order[] = {DIFF_CHANGED, DIFF_ADDED, DIFF_REMOVED, DIFF_CAST, DIFF_SAME};
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        Strings names = {0};
        EACH (const EntryDiff, entry, &diff->entries)
            if (entry->status == order[i])
                PUSH(arena, &names, entry->name);
        if (!names.count)
            continue;
        const char *noun = names.count == 1 ? " entry" : " entries";
        text = text_format(arena, "%s%s%s%s %s", text, *text ? ", " : "", show_grouped(names.count).text,
                           *text ? "" : noun, order[i] == DIFF_SAME ? "unchanged" : diff_status_name(order[i]));
        if (order[i] != DIFF_SAME)
            text = text_format(arena, "%s (%s)", text, text_list(arena, &names, MOST_NAMED));
    }
    return text;
}

const char *diff_summarise(Arena *arena, const Diff *diff)
{
    DiffStatus worst = DIFF_SAME;
    bool has_overflows = false;
    bool has_others = diff->not_compared.count > 0;
    EACH (const EntryDiff, entry, &diff->entries) {
        worst = entry->status > worst ? entry->status : worst;
        has_overflows |= count_tensors(entry).overflows > 0;
        has_others |= entry->a.other_tensors || entry->b.other_tensors;
    }
    const char *verdict = "The weights differ";
    if (worst == DIFF_SAME)
        verdict = "The weights are the same";
    else if (worst == DIFF_CAST)
        verdict = has_overflows ? "The weights differ in precision and range" : "The weights differ only in precision";
    const EntryDiff *first = diff->entries.items;
    return text_format(arena, "%s: %s.%s%s", verdict, first->name ? summarise_entries(arena, diff) : first->summary,
                       first->name && has_overflows ? " A cast overflowed to Inf." : "",
                       has_others ? " Other tensors or models beside them were not compared." : "");
}
