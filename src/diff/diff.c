#include "diff/diff.h"

#include "base/path.h"
#include "model/element.h"
#include "observe/weights_digest.h"

/* What is needed of an entry until its tensors have been read. */
typedef struct {
    Tensors sorted[2];
    Measurement *measurements; /* two for each of its tensors: the second only where each side is read by itself */
} Pending;

static void pair_tensors(Arena *arena, EntryDiff *entry, const Tensors sorted[2])
{
    size_t i = 0;
    size_t j = 0;
    RESERVE(arena, &entry->tensors, (size_t)max_u64(sorted[0].count, sorted[1].count));
    while ((i < sorted[0].count || j < sorted[1].count) && !arena->failed) {
        Tensor *a = i < sorted[0].count ? sorted[0].items[i] : NULL;
        Tensor *b = j < sorted[1].count ? sorted[1].items[j] : NULL;
        int order = a && b ? strcmp(a->name, b->name) : 0;
        if (a && order <= 0)
            i++;
        else
            a = NULL;
        if (b && order >= 0)
            j++;
        else
            b = NULL;
        PUSH(arena, &entry->tensors, (TensorDiff){.name = a ? a->name : b ? b->name : "", .a = a, .b = b});
    }
}

static bool are_compared_as_numbers(const TensorDiff *tensor)
{
    return tensor->a && tensor->b && tensors_have_one_shape(tensor->a, tensor->b) &&
           elements_are_numbers(tensor->a->dtype) && elements_are_numbers(tensor->b->dtype);
}

static void request(Arena *scratch, const ModelPair *pair, const EntryDiff *entry, Pending *pending, Measurements *all)
{
    ReadWork *work = NEW(scratch, ReadWork);
    Measurement *next = NEW_ARRAY(scratch, Measurement, 2 * entry->tensors.count);
    if (!work || !next)
        return;
    work->allowed = saturating_add(weights_work_allowed(pair->models[0]), weights_work_allowed(pair->models[1]));
    pending->measurements = next;
    EACH (const TensorDiff, tensor, &entry->tensors) {
        bool is_together = are_compared_as_numbers(tensor);
        next[0] = (Measurement){.tensors = {tensor->a, is_together ? tensor->b : NULL}, .work = work};
        next[1] = (Measurement){.tensors = {NULL, tensor->b}, .work = work};
        if (tensor->a)
            PUSH(scratch, all, &next[0]);
        if (tensor->b && !is_together)
            PUSH(scratch, all, &next[1]);
        next += 2;
    }
}

static DiffStatus status_of(const TensorDiff *tensor)
{
    if (!tensor->a || !tensor->b)
        return tensor->a ? DIFF_REMOVED : DIFF_ADDED;
    if (!tensors_have_one_shape(tensor->a, tensor->b))
        return DIFF_RESHAPED;
    if (tensor->a->dtype == tensor->b->dtype)
        return digest_equal(tensor->a->sha256, tensor->b->sha256) ? DIFF_SAME : DIFF_CHANGED;
    const Difference *difference = tensor->difference;
    return difference && !(difference->a_is_no_cast && difference->b_is_no_cast) ? DIFF_CAST : DIFF_CHANGED;
}

static const Doc *embedded_config(const Model *model)
{
    return model->lead->inventory ? model->lead->inventory->config : NULL;
}

static const Doc *config_of(const Model *model)
{
    return model->config ? model->config->config : embedded_config(model);
}

/* An index's metadata is about its shards, whose own is what a single file would have. */
static const Doc *metadata_of(const Model *model)
{
    EACH (const Part, part, &model->parts)
        if (part->file && part->file->inventory && part->file->inventory->tensors.count)
            return part->file->inventory->metadata;
    return NULL;
}

static void compare_documents(Arena *arena, EntryDiff *entry, const Model *a, const Model *b)
{
    diff_documents(arena, entry, "metadata", metadata_of(a), metadata_of(b));
    /* A bare file beside a whole model would otherwise list all of the config as added. */
    if (config_of(a) && config_of(b))
        diff_documents(arena, entry, "config", config_of(a), config_of(b));
    if (a->config && b->config && embedded_config(a) && embedded_config(b))
        diff_documents(arena, entry, "embedded config", embedded_config(a), embedded_config(b));
    if (a->state && b->state)
        diff_documents(arena, entry, "trainer state", a->state->config, b->state->config);
}

static const char *conclude(Arena *arena, const ModelPair *pair, EntryDiff *entry, const Pending *pending)
{
    for (size_t i = 0; i < 2 * entry->tensors.count; i++)
        if (pending->measurements[i].fault)
            return why_measurement_failed(arena, &pending->measurements[i]);
    for (size_t i = 0; i < entry->tensors.count; i++) {
        TensorDiff *tensor = &entry->tensors.items[i];
        tensor->difference = pending->measurements[2 * i].difference;
        tensor->status = status_of(tensor);
        if (tensor->status > entry->status)
            entry->status = tensor->status == DIFF_CAST ? DIFF_CAST : DIFF_CHANGED;
    }
    entry->a.weights_sha256 = weights_digest_of(&pending->sorted[0]);
    entry->b.weights_sha256 = weights_digest_of(&pending->sorted[1]);
    diff_find_renames(arena, entry);
    diff_make_rows(arena, entry);
    compare_documents(arena, entry, pair->models[0], pair->models[1]);
    return NULL;
}

static DiffSide describe_side(const Plan *plan, const Model *model)
{
    if (!model)
        return (DiffSide){0};
    DiffSide side = {.path = path_join(plan->arena, plan->release->root, model->lead->path),
                     .format = model->lead->inventory ? model->lead->inventory->format_name : model->layout,
                     .tensors = model->tensors.count};
    EACH (const Part, part, &model->parts)
        if (role_holds_weights(part->role) && part->file && part->file->inventory)
            side.other_tensors += part->file->inventory->other_tensors.count;
    return side;
}

static const char *start_entry(Plan *const plans[2], Arena *scratch, const ModelPair *pair, EntryDiff *entry,
                               Pending *pending)
{
    Arena *arena = plans[0]->arena;
    *entry = (EntryDiff){.name = pair->name,
                         .a = describe_side(plans[0], pair->models[0]),
                         .b = describe_side(plans[1], pair->models[1])};
    if (!pair->models[0] || !pair->models[1]) {
        entry->status = pair->models[0] ? DIFF_REMOVED : DIFF_ADDED;
        return NULL;
    }
    for (size_t side = 0; side < 2; side++) {
        const char *why = why_weights_are_unreadable(arena, pair->models[side]);
        const Model *rival = why ? NULL : diff_find_rival(arena, pair->models[side]);
        if (rival)
            why = text_format(arena, "a loader may take %s instead; name one of the two, or pass --exclude",
                              rival->lead->path);
        if (why)
            return text_format(arena, "cannot compare %s: %s", side ? entry->b.path : entry->a.path, why);
        pending->sorted[side] = tensors_by_name(scratch, &pair->models[side]->tensors);
    }
    pair_tensors(arena, entry, pending->sorted);
    return NULL;
}

static const char *compare(Plan *const plans[2], Arena *scratch, const ModelPairs *pairs, Diff *diff)
{
    Arena *arena = plans[0]->arena;
    Measurements all = {0};
    Pending *pending = NEW_ARRAY(scratch, Pending, pairs->count);
    EntryDiff *entries = NEW_ARRAY(arena, EntryDiff, pairs->count);
    const char *why = NULL;
    for (size_t i = 0; pending && entries && !why && i < pairs->count; i++) {
        why = start_entry(plans, scratch, &pairs->items[i], &entries[i], &pending[i]);
        if (entries[i].tensors.count)
            request(scratch, &pairs->items[i], &entries[i], &pending[i], &all);
    }
    if (why || !pending || !entries || scratch->failed)
        return why;
    measure_tensors(plans, &all, false);

    diff->is_same = true;
    for (size_t i = 0; !why && !arena->failed && i < pairs->count; i++) {
        if (pending[i].measurements)
            why = conclude(arena, &pairs->items[i], &entries[i], &pending[i]);
        entries[i].summary = diff_summarise_entry(arena, &entries[i]);
        diff->is_same &= entries[i].status <= (diff->accepts_casts ? DIFF_CAST : DIFF_SAME);
        PUSH(arena, &diff->entries, entries[i]);
    }
    if (!why && !arena->failed)
        diff->summary = diff_summarise(arena, diff);
    return why;
}

const char *diff_models(Plan *const plans[2], const ModelPairs *pairs, Diff *diff)
{
    Arena scratch = {0};
    const char *why = compare(plans, &scratch, pairs, diff);
    arena_discard(&scratch, plans[0]->arena);
    return why;
}
