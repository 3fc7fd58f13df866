#include "observe/weights_digest.h"

#include "base/limit.h"
#include "digest/sha256.h"

enum { FREE_READS = 256 };

typedef struct {
    Model *model;
    const Measurement *measurements;
    const char *why_unreadable;
} DigestRequest;

static const char *why_part_is_unreadable(Arena *arena, const Part *part)
{
    const File *file = part->file;
    if (file && file->presence == PRESENCE_OUTSIDE)
        return text_format(arena, "%s is behind a link that leaves the folder; pass --follow-symlinks", part->path);
    if (!file || file->presence != PRESENCE_READ)
        return text_format(arena, "%s is missing, or was not read", part->path);
    if (file->content == CONTENT_POINTER)
        return text_format(arena, "%s is a Git LFS pointer", part->path);
    if (file->damage)
        return text_format(arena, "%s cannot be read: %s", part->path, file->damage->text);
    if (part->role == ROLE_DATA)
        return NULL;
    if (!file->inventory)
        return text_format(arena, "%s is of no known format", part->path);
    if (file->inventory->unchecked)
        return text_format(arena, "in %s, %s", part->path, file->inventory->unchecked);
    return NULL;
}

static const char *why_tensor_is_unreadable(Arena *arena, const Tensor *tensor)
{
    if (tensor->has_no_data)
        return text_format(arena, "the tensor %s has no data", tensor->name);
    if (tensor->dtype->encoding == ENCODING_UNKNOWN)
        return text_format(arena, "the tensor %s is of a type that is not known", tensor->name);
    if (tensor->elements && !tensor->placement)
        return text_format(arena, "the tensor %s is not stored as a plain array", tensor->name);
    return NULL;
}

const char *why_weights_are_unreadable(Arena *arena, const Model *model)
{
    const char *why = NULL;
    EACH (const Part, part, &model->parts)
        if (!why && (role_holds_weights(part->role) || part->role == ROLE_DATA))
            why = why_part_is_unreadable(arena, part);
    if (why)
        return why;
    if (!model->has_every_part)
        return model->flaws.count ? model->flaws.items[0].message : "not all of its weights were found";
    if (model->is_cut_by_rank)
        return "its tensors are spread over ranks";
    if (!model->tensors.count)
        return "no weights were found in it";
    Arena scratch = {0};
    Map names = {0};
    for (size_t i = 0; !why && !scratch.failed && i < model->tensors.count; i++) {
        const Tensor *tensor = model->tensors.items[i];
        why = map_add(&scratch, &names, tensor->name) ? why_tensor_is_unreadable(arena, tensor)
                                                      : text_format(arena, "two tensors are called %s", tensor->name);
    }
    arena_discard(&scratch, arena);
    return why;
}

uint64_t weights_work_allowed(const Model *model)
{
    uint64_t bytes = 0;
    EACH (const Part, part, &model->parts)
        bytes = saturating_add(bytes, part->file ? part->file->found.bytes : 0);
    return saturating_add(limit_value(LIMIT_WEIGHTS_WORK), saturating_mul(bytes, FREE_READS));
}

const char *why_measurement_failed(Arena *arena, const Measurement *measurement)
{
    if (!measurement->fault)
        return NULL;
    /* Which tensor meets the limit depends on the threads. */
    if (measurement->fault->kind == FAULT_LIMIT)
        return measurement->fault->text;
    return text_format(arena, "%s cannot be read: %s", measurement->faulty_path, measurement->fault->text);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(Tensor *const *)a)->name, (*(Tensor *const *)b)->name);
}

Tensors tensors_by_name(Arena *arena, const Tensors *tensors)
{
    Tensor **items = arena_copy(arena, tensors->items, tensors->count, sizeof *items);
    Tensors sorted = {items, items ? tensors->count : 0, items ? tensors->count : 0};
    SORT(&sorted, compare_names);
    return sorted;
}

static void feed_text(Sha256 *hash, const char *text, char ending)
{
    sha256_feed(hash, (const uint8_t *)text, strlen(text));
    sha256_feed(hash, (const uint8_t *)&ending, 1);
}

Digest weights_digest_of(const Tensors *sorted)
{
    Sha256 hash;
    sha256_start(&hash);
    for (size_t i = 0; i < sorted->count; i++) {
        const Tensor *tensor = sorted->items[i];
        if (!tensor->sha256 || !tensor->sha256->known)
            return (Digest){0};
        feed_text(&hash, tensor->name, '\0');
        feed_text(&hash, tensor->dtype->name, '\0');
        for (size_t axis = 0; axis + 1 < tensor->rank; axis++)
            feed_text(&hash, show_plain(tensor->shape[axis]).text, ',');
        feed_text(&hash, tensor->rank ? show_plain(tensor->shape[tensor->rank - 1]).text : "", '\0');
        feed_text(&hash, show_digest(tensor->sha256).text, '\n');
    }
    return sha256_finish(&hash);
}

static bool can_be_read(const Plan *plan, const Tensor *tensor)
{
    const Job *job = tensor->placement ? map_get(&plan->jobs_by_path, tensor->placement->path) : NULL;
    return !tensor->elements || (job && job->file.presence == PRESENCE_READ && !job->file.damage);
}

/* Returns one measurement for each tensor. One that cannot be read, or is another model's too, stays empty. */
static Measurement *request_tensors(const Plan *plan, Arena *scratch, const Model *model, Measurements *all)
{
    Measurement *own = NEW_ARRAY(scratch, Measurement, model->tensors.count);
    ReadWork *work = NEW(scratch, ReadWork);
    if (!own || !work)
        return NULL;
    work->allowed = weights_work_allowed(model);
    static const Digest requested;
    for (size_t i = 0; i < model->tensors.count; i++) {
        Tensor *tensor = model->tensors.items[i];
        if (tensor->sha256 || !can_be_read(plan, tensor))
            continue;
        tensor->sha256 = &requested;
        own[i] = (Measurement){.tensors = {tensor}, .work = work};
        PUSH(scratch, all, &own[i]);
    }
    return own;
}

/* A file that fails its second read is reported like one that failed its first. */
static void record_fault(Plan *plan, const Measurement *measurement)
{
    Job *job = map_get(&plan->jobs_by_path, measurement->faulty_path);
    if (!job || !fault_is_of_reading(measurement->fault))
        return;
    job->file.presence = measurement->fault->kind == FAULT_IO ? PRESENCE_UNREADABLE : PRESENCE_CHANGED;
    job->file.detail = measurement->fault->text;
    job->file.found = (Identity){0};
}

static void conclude(Plan *plan, Arena *scratch, const DigestRequest *request)
{
    Model *model = request->model;
    const char *why = request->why_unreadable;
    for (size_t i = 0; request->measurements && i < model->tensors.count; i++) {
        const Measurement *measurement = &request->measurements[i];
        if (!measurement->fault)
            continue;
        record_fault(plan, measurement);
        model->tensors.items[i]->statistics = NULL;
        why = why ? why : why_measurement_failed(plan->arena, measurement);
    }
    if (why) {
        model->why_no_weights_sha256 = why;
        return;
    }
    Tensors sorted = tensors_by_name(scratch, &model->tensors);
    model->weights_sha256 = weights_digest_of(&sorted);
    if (model->weights_sha256.known)
        model->why_no_weights_sha256 = NULL;
}

/* The same model, as the plan holds it: open to change. */
static Model *owned(const Model *model)
{
    Model *own = model->lead->model;
    while (own && own != model)
        own = own->whole;
    return own;
}

void observe_weights_digests(Plan *plan, const ModelList *wanted, bool with_statistics)
{
    Arena scratch = {0};
    Measurements all = {0};
    VEC(DigestRequest) requests = {0};
    for (size_t i = 0; i < wanted->count; i++) {
        Model *model = owned(wanted->items[i]);
        if (!model || model->why_no_weights_sha256)
            continue;
        const char *why = why_weights_are_unreadable(plan->arena, model);
        /* Until it is concluded, this also marks a model that is wanted twice. */
        model->why_no_weights_sha256 = "not all of its tensors could be read";
        Measurement *measurements = !why || with_statistics ? request_tensors(plan, &scratch, model, &all) : NULL;
        PUSH(&scratch, &requests, (DigestRequest){model, measurements, why});
    }
    if (!scratch.failed)
        measure_tensors((Plan *[]){plan, NULL}, &all, with_statistics);
    EACH (const DigestRequest, each, &requests)
        if (!scratch.failed && !plan->arena->failed)
            conclude(plan, &scratch, each);
    arena_discard(&scratch, plan->arena);
}
