#include "layout/assembler.h"

#include <stdarg.h>

#include "base/path.h"
#include "names/classify.h"
#include "names/stem.h"

const Doc *folder_document(const Folder *folder, const char *name)
{
    const FolderItem *item = folder_item(folder, name);
    return item && item->file ? item->file->config : NULL;
}

bool folder_has_weights(const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        bool is_model = item->file ? file_could_be_model(item->file) : classify(item->name).role == ROLE_CHECKPOINT;
        if (is_model)
            return true;
    }
    return false;
}

static void take(Assembler *assembler, Model *model, const char *path, Role role, File *file)
{
    if (file && !file->model)
        file->model = model;
    PUSH(assembler->arena, &model->parts, (Part){path, role, file && file->presence == PRESENCE_READ ? file : NULL});
}

Model *model_start(Assembler *assembler, File *lead, Role role)
{
    Model *model = NEW(assembler->arena, Model);
    Part *first = NEW(assembler->arena, Part);
    if (!model || !first || !PUSH(assembler->arena, &assembler->plan->release->models, model))
        return NULL;
    *model = (Model){.layout = assembler->layout, .lead = lead, .beside = lead->folder, .parts = {first, 0, 1}};
    model->folder = lead->folder ? lead->folder->path : "";
    take(assembler, model, lead->path, role, lead);
    return model;
}

bool model_add_part(Assembler *assembler, Model *model, const char *path, Role role)
{
    if (text_is(path, model->lead->path))
        return true;
    Lookup lookup = tree_resolve(&assembler->plan->tree, path, false);
    Job *job = map_get(&assembler->plan->jobs_by_path, lookup.path);
    take(assembler, model, lookup.path, role, job ? &job->file : NULL);
    return (job && job->file.listing) || (lookup.presence != PRESENCE_MISSING && lookup.presence != PRESENCE_DANGLING);
}

bool is_listed_at_or_beneath(const Assembler *assembler, const char *path)
{
    const Jobs *jobs = &assembler->plan->jobs;
    for (size_t i = 0; i < jobs->count; i++) {
        const File *file = &jobs->items[i]->file;
        if (file->listing && (text_is(file->path, path) || path_beneath(file->path, path)))
            return true;
    }
    return false;
}

Flaw *model_add_flaw(Assembler *assembler, Model *model, RuleId rule, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Flaw flaw = {.rule = rule, .path = path, .message = text_vformat(assembler->arena, format, arguments)};
    va_end(arguments);
    return PUSH(assembler->arena, &model->flaws, flaw) ? LAST(&model->flaws) : NULL;
}

static void add_weights(Arena *arena, Model *model, const Inventory *inventory)
{
    if (!model->tensors.count) {
        /* Most models are one file, whose list will do. It has no room left, so the next tensor copies it. */
        model->tensors = inventory->tensors;
        model->tensors.capacity = model->tensors.count;
    } else {
        for (size_t i = 0; i < inventory->tensors.count; i++)
            PUSH(arena, &model->tensors, inventory->tensors.items[i]);
    }
    uint64_t tied = inventory->tied_elements.known ? inventory->tied_elements.value : inventory->elements;
    model->elements.value = saturating_add(model->elements.value, inventory->elements);
    model->tied_elements.value = saturating_add(model->tied_elements.value, tied);
    model->elements.known &= inventory_is_countable(inventory);
}

static void gather_weights(Arena *arena, Model *model)
{
    model->tensors = (Tensors){0};
    model->elements = model->tied_elements = count_of(0);
    model->has_every_part = true;
    EACH (const Flaw, flaw, &model->flaws)
        model->has_every_part &= flaw->is_only_implied;
    EACH (const Part, part, &model->parts) {
        if (!role_holds_weights(part->role))
            continue;
        if (part->file && part->file->inventory && !part->file->damage)
            add_weights(arena, model, part->file->inventory);
        else
            model->has_every_part = false;
    }
    if (!model->has_every_part || !model->elements.known)
        model->elements = model->tied_elements = (Count){0};
}

/* Under --quick, the digest that is declared is all there is to go by. */
static const Digest *digest_of(const File *file)
{
    const Digest *found = &file_identity(file, true)->sha256;
    return found->known || !file->listing ? found : &file->listing->digest;
}

/* An index is left out: it is equal from step to step. */
static Digest identity_of(const Model *model)
{
    Digest sum = {0};
    EACH (const Part, part, &model->parts) {
        if (!role_holds_weights(part->role) && part->role != ROLE_DATA)
            continue;
        if (!part->file || !digest_of(part->file)->known)
            return (Digest){0};
        if (!format_has(part->file->name.format, FORMAT_NAMES_SHARDS))
            add_to_identity(&sum, digest_of(part->file));
    }
    return sum;
}

/* A folder's documents speak of the model that its loader would pick, not of any file that lies there. */
static void find_documents(Arena *arena, Model *model)
{
    bool is_adapter = name_has(model->lead->name, NAME_ADAPTER);
    const File *config = model_document(model, is_adapter ? "adapter_config.json" : "config.json");
    const File *state = model_document(model, "trainer_state.json");
    if ((config || state) && (model->fills_folder || has_usual_stem(arena, model->lead->path))) {
        model->config = config;
        model->state = state;
    }
}

void model_finish(Assembler *assembler, Model *model)
{
    gather_weights(assembler->arena, model);
    model->identity = identity_of(model);
    find_documents(assembler->arena, model);
}
