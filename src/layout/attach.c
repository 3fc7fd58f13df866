/* From models to the entries that answer for them. Where a manifest lists single files, one model spans many entries.
 */
#include "layout/assembler.h"
#include "layout/layout.h"

static const Binding *first_with_role(const BoundEntry *bound, Role role)
{
    EACH (const Binding, binding, &bound->files)
        if (binding->role == role)
            return binding;
    return NULL;
}

/* A manifest may call a file a shard although neither an index nor its name does. */
static void add_declared_shards(Assembler *assembler, const BoundEntry *bound, Model *model)
{
    size_t before = model->parts.count;
    EACH (const Binding, binding, &bound->files) {
        if (binding->role != ROLE_SHARD || binding->named_by || !binding->file || !binding->path ||
            binding->file->model == model)
            continue;
        Job *job = map_get(&assembler->plan->jobs_by_path, binding->path);
        if (job)
            job->file.model = model;
        model_add_part(assembler, model, binding->path, ROLE_SHARD);
    }
    if (model->parts.count > before)
        model_finish(assembler, model);
}

/* A file that no folder listing gave a model: it lies outside the root, or only this claim calls it one. */
static Model *own_model(Assembler *assembler, const Binding *checkpoint)
{
    if (!checkpoint || !checkpoint->file)
        return NULL;
    if (checkpoint->file->model || checkpoint->file->presence != PRESENCE_READ)
        return checkpoint->file->model;
    Job *job = map_get(&assembler->plan->jobs_by_path, checkpoint->file->path);
    Model *model = job ? model_start(assembler, &job->file, ROLE_CHECKPOINT) : NULL;
    if (model)
        model_finish(assembler, model);
    return model;
}

static void attach_own(Assembler *assembler, BoundEntry *bound)
{
    bound->checkpoint = first_with_role(bound, ROLE_CHECKPOINT);
    bound->config = first_with_role(bound, ROLE_CONFIG);
    Model *model = own_model(assembler, bound->checkpoint);
    bound->model = model;
    if (!model)
        return;
    add_declared_shards(assembler, bound, model);
    const File *declared = bound->config ? bound->config->file : NULL;
    if (!model->config && !model->whole && declared && declared->presence == PRESENCE_READ)
        model->config = declared;
}

static void report_on(Arena *arena, BoundEntry *bound, Model *model)
{
    model->is_reported = true;
    PUSH(arena, &bound->models, model);
}

static void attach_by_lead(Arena *arena, BoundEntry *bound)
{
    EACH (const Binding, binding, &bound->files) {
        Model *model = binding->file && !binding->is_borrowed ? binding->file->model : NULL;
        for (; model && model->lead == binding->file; model = model->whole)
            report_on(arena, bound, model);
    }
}

/* The manifest, or --only, leaves the lead out; the first entry with any part then answers for the model. */
static void attach_by_part(Arena *arena, BoundEntry *bound)
{
    EACH (const Binding, binding, &bound->files)
        for (Model *model = binding->file ? binding->file->model : NULL; model; model = model->whole)
            if (!model->is_reported)
                report_on(arena, bound, model);
}

void layout_release(Plan *plan)
{
    layout_assemble(plan);
    if (plan->arena->failed)
        return;
    Assembler assembler = {.arena = plan->arena, .plan = plan, .layout = "single file"};
    Release *release = plan->release;
    for (size_t i = 0; i < release->models.count; i++)
        release->models.items[i]->is_reported = false;
    EACH (BoundEntry, bound, &release->entries)
        attach_own(&assembler, bound);
    if (!release->models.count)
        return;
    EACH (BoundEntry, bound, &release->entries)
        if (!bound->skip)
            attach_by_lead(plan->arena, bound);
    EACH (BoundEntry, bound, &release->entries)
        if (!bound->skip)
            attach_by_part(plan->arena, bound);
}
