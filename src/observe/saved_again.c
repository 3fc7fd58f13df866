#include "observe/saved_again.h"

#include "observe/weights_digest.h"

/* The answer only explains a finding, which is not worth a second download of more than this. */
enum { MOST_BYTES_FETCHED_AGAIN = 16 << 20 };

static const File *file_at(const Plan *plan, const char *path)
{
    const Job *job = map_get(&plan->jobs_by_path, path);
    return job && job->file.presence == PRESENCE_READ ? &job->file : NULL;
}

static bool has_other_weight_files(const Plan *plan, const Entry *recorded, const Model *model)
{
    if (!text_is(recorded->files.items[0].path, model->lead->path))
        return true;
    EACH (const FileClaim, claim, &recorded->files) {
        const File *file = file_at(plan, claim->path);
        const Digest *found = file ? file_digest(file, claim->digest.algorithm) : NULL;
        if (found && found->known && claim->digest.known && !digest_equal(found, &claim->digest) &&
            model_has_weights_in(model, file))
            return true;
    }
    return false;
}

/* The digest says nothing of a second model in the same file, such as an average of the weights. */
static bool has_further_weights(const Model *model)
{
    EACH (const Part, part, &model->parts) {
        const Inventory *inventory = part->file && role_holds_weights(part->role) ? part->file->inventory : NULL;
        for (size_t i = 0; inventory && i < inventory->other_tensors.count; i++)
            if (inventory->other_tensors.items[i]->kind == TENSOR_WEIGHT)
                return true;
    }
    return false;
}

static bool is_costly_to_read_again(const Plan *plan, const Model *model)
{
    uint64_t bytes = 0;
    EACH (const Part, part, &model->parts)
        if (part->file && (role_holds_weights(part->role) || part->role == ROLE_DATA))
            bytes = saturating_add(bytes, part->file->found.bytes);
    return plan->tree.store->is_remote && bytes > MOST_BYTES_FETCHED_AGAIN;
}

/* `model` is the one that the entry was about, or NULL. */
static void consider(const Plan *plan, const Entry *recorded, const Model *model, ModelList *wanted)
{
    if (!recorded || !model || !recorded->weights_sha256.known || !recorded->files.count)
        return;
    model = model_outermost(model);
    if (has_other_weight_files(plan, recorded, model) && !has_further_weights(model) &&
        !is_costly_to_read_again(plan, model))
        PUSH(plan->arena, wanted, model);
}

void observe_saved_again(Plan *plan, const Manifest *const *baselines, size_t baseline_count)
{
    if (plan->options->mode == MODE_QUICK)
        return;
    ModelList wanted = {0};
    EACH (const BoundEntry, bound, &plan->release->entries) {
        consider(plan, bound->entry, bound->model, &wanted);
        for (size_t i = 0; i < baseline_count; i++)
            consider(plan, map_get(&baselines[i]->by_name, bound->entry->name), bound->model, &wanted);
    }
    /* A manifest that lists single files has other names than the baseline. */
    for (size_t i = 0; i < baseline_count; i++) {
        for (size_t at = 0; at < baselines[i]->entries.count; at++) {
            const Entry *entry = baselines[i]->entries.items[at];
            const File *lead = entry->files.count ? file_at(plan, entry->files.items[0].path) : NULL;
            consider(plan, entry, lead ? lead->model : NULL, &wanted);
        }
    }
    observe_weights_digests(plan, &wanted, false);
}
