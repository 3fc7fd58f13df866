/* Which models make an entry: those of a folder, or each one where several lie side by side. */
#include "engine/grouping.h"

#include "base/path.h"
#include "names/classify.h"
#include "names/scale.h"
#include "names/stem.h"
#include "names/step.h"

static void note_path(void *context, const char *path, const Node *node)
{
    Grouping *grouping = context;
    Plan *plan = grouping->plan;
    if (node->kind == NODE_FOLDER) {
        fail(grouping->fault, FAULT_IO, "cannot list the folder %.250s: %s",
             path_join(grouping->arena, plan->release->root, path),
             node->error ? show_errno(node->error).text : "past the nesting depth limit");
        return;
    }
    bool is_manifest = text_is(path, "manifest.json") || (plan->manifest_path && text_is(path, plan->manifest_path));
    if (!is_manifest && text_is_nocase(path, "manifest.json") && !plan->options->manifest_output)
        fail(grouping->fault, FAULT_MALFORMED,
             "%s is here, and verify could not choose between it and manifest.json; rename it to that, or move it away",
             path);
    /* A model card is edited after the release, and a hidden file is rarely meant for it. */
    bool is_left_out = *node->name == '.' || name_has(classify(path), NAME_PARTIAL_DOWNLOAD) ||
                       starts_with_word_nocase(path, "readme license licence");
    if (!is_manifest && (!is_left_out || (*node->name != '.' && name_has(classify(path), NAME_MODEL_ENDING))))
        PUSH(grouping->arena, &grouping->paths, path);
}

/* A link to a folder elsewhere may hold a model that the walk cannot see, so it is taken for one, and refused. */
static bool could_be_model(Grouping *grouping, const char *path)
{
    Tree *tree = &grouping->plan->tree;
    Lookup lookup = tree_resolve(tree, path, false);
    if (!lookup.node || lookup.node->kind != NODE_FOLDER)
        return name_has(classify(path), NAME_MODEL_ENDING)
                   ? classify(path).role != ROLE_COMPANION
                   : lookup.presence == PRESENCE_OUTSIDE && !*path_extension(path);
    map_add(grouping->arena, &grouping->taken, path);
    return false;
}

static void add_model(Grouping *grouping, Job *job)
{
    const char *path = path_dirname(grouping->arena, job->file.path);
    ModelGroup *folder = map_get(&grouping->folders_by_path, path);
    if (!folder) {
        folder = arena_copy(grouping->arena, &(ModelGroup){.path = path}, 1, sizeof *folder);
        if (!folder || !PUSH(grouping->arena, &grouping->folders, folder))
            return;
        map_put(grouping->arena, &grouping->folders_by_path, path, folder);
    }
    PUSH(grouping->arena, &folder->models, job);
}

static void find_models(Grouping *grouping)
{
    Plan *plan = grouping->plan;
    Jobs candidates = {0};
    for (size_t i = 0; i < grouping->paths.count; i++) {
        const char *path = grouping->paths.items[i];
        Job *job = could_be_model(grouping, path) ? plan_request(plan, path, classify(path).role, false) : NULL;
        if (job)
            PUSH(grouping->arena, &candidates, job);
    }
    plan_read(plan);
    for (size_t i = 0; i < candidates.count; i++) {
        const File *file = &candidates.items[i]->file;
        for (size_t at = 0; file->inventory && !file->damage && at < file->inventory->references.count; at++) {
            const char *named = plan_reference_path(plan, file, &file->inventory->references.items[at]);
            if (!text_is(named, file->path))
                map_add(grouping->arena, &grouping->taken, tree_resolve(&plan->tree, named, false).path);
        }
    }
    for (size_t i = 0; i < candidates.count; i++) {
        const File *file = &candidates.items[i]->file;
        bool is_model = file->inventory || !name_has(file->name, NAME_MODEL_ENDING) ||
                        (file->name.role == ROLE_CHECKPOINT && !format_has(file->name.format, FORMAT_NAMES_SHARDS));
        if (is_model && map_add(grouping->arena, &grouping->taken, file->path))
            add_model(grouping, candidates.items[i]);
    }
}

/* ML-Agents writes BEHAVIOUR/BEHAVIOUR-STEP. */
static Count step_in_stem(const ModelGroup *folder, const char *stem)
{
    const char *behaviour = path_basename(folder->path);
    const char *digits = *behaviour && starts_with(stem, behaviour) ? stem + strlen(behaviour) : "";
    bool is_mlagents = *digits == '-' && strspn(digits + 1, "0123456789") == strlen(digits + 1);
    return is_mlagents ? trailing_number(stem) : step_in_name(stem);
}

static bool is_one_entry(Grouping *grouping, const ModelGroup *folder)
{
    const char *first_stem = NULL;
    bool has_usual_name = false;
    bool has_several = false;
    for (size_t i = 0; i < folder->models.count; i++) {
        const char *path = folder->models.items[i]->file.path;
        const char *stem = model_stem(grouping->arena, path);
        if (step_in_stem(folder, stem).known && !step_in_name(folder->path).known)
            return false;
        bool is_usual = name_has(classify(path), NAME_USUAL_MODEL);
        has_usual_name |= is_usual;
        /* Arrays and plain pickles beside a model are its statistics and the like. */
        if (word_in_nocase(path_extension(path), "npy npz pkl pickle joblib") && folder->models.count > 1 && !is_usual)
            continue;
        stem = is_usual ? "" : stem;
        has_several |= first_stem && !text_is(first_stem, stem);
        first_stem = stem;
    }
    bool is_named = step_in_name(folder->path).known || scale_rank(path_basename(folder->path)).known;
    return (first_stem && !has_several) || (*folder->path && (has_usual_name || is_named));
}

/* Of a step's files, the one that can say most about itself. */
static uint64_t precedence(const Job *job)
{
    const File *file = &job->file;
    uint64_t rank = file->inventory && file->inventory->weights_at ? file->inventory->format->rank : 0;
    bool is_usual = name_has(file->name, NAME_USUAL_MODEL);
    return (uint64_t)is_usual << 63 | rank << 56 | min_u64(file->found.bytes, (UINT64_C(1) << 56) - 1);
}

void add_member(Grouping *grouping, Draft *draft, Job *job, Role role)
{
    if (job)
        PUSH(grouping->arena, &draft->others, (Member){job, role, NULL});
}

const char *series_number(Arena *arena, const char *stem)
{
    Count number = step_in_name(stem).known ? step_in_name(stem) : trailing_number(stem);
    return number.known ? text_clone(arena, show_plain(number.value).text) : "";
}

static void add_to_draft(Grouping *grouping, ModelGroup *folder, const char *stem, Job *model)
{
    Draft *draft = map_get(&folder->drafts_by_stem, stem);
    if (draft) {
        bool takes_over = precedence(model) > precedence(draft->model);
        add_member(grouping, draft, takes_over ? draft->model : model, ROLE_CHECKPOINT);
        draft->model = takes_over ? model : draft->model;
        return;
    }
    draft =
        arena_copy(grouping->arena, &(Draft){.folder = folder->path, .stem = stem, .model = model}, 1, sizeof *draft);
    if (!draft || !PUSH(grouping->arena, &folder->drafts, draft) || !PUSH(grouping->arena, grouping->drafts, draft))
        return;
    map_put(grouping->arena, &folder->drafts_by_stem, stem, draft);
    const char *number = series_number(grouping->arena, stem);
    if (*number)
        map_put(grouping->arena, &folder->drafts_by_number, number, draft);
}

/* `checkpoint.pt` among step files is the latest of them again, and belongs to that step. */
static Draft *draft_of_same_step(Grouping *grouping, const ModelGroup *folder, const File *file)
{
    Statements steps = {0};
    if (file->inventory && !file->damage)
        inventory_statements(grouping->arena, file->inventory, TOPIC_STEP, &(Map){0}, &steps);
    for (size_t i = 0; steps.count && i < folder->drafts.count; i++)
        if (count_is(step_in_stem(folder, folder->drafts.items[i]->stem), doc_count(steps.items[0].value).value))
            return folder->drafts.items[i];
    return NULL;
}

static void draft_folder(Grouping *grouping, ModelGroup *folder)
{
    bool is_one = is_one_entry(grouping, folder);
    Jobs latest = {0};
    for (size_t i = 0; i < folder->models.count; i++) {
        Job *model = folder->models.items[i];
        const char *stem = is_one ? "" : model_stem(grouping->arena, model->file.path);
        if (text_is(stem, "checkpoint"))
            PUSH(grouping->arena, &latest, model);
        else
            add_to_draft(grouping, folder, stem, model);
    }
    for (size_t i = 0; i < latest.count; i++) {
        Draft *same_step = draft_of_same_step(grouping, folder, &latest.items[i]->file);
        if (same_step)
            add_member(grouping, same_step, latest.items[i], ROLE_CHECKPOINT);
        else
            add_to_draft(grouping, folder, "checkpoint", latest.items[i]);
    }
}

static const char *last_scale_in(Arena *arena, const char *path)
{
    for (; strlen(path) > 1; path = path_dirname(arena, path))
        if (scale_rank(path_basename(path)).known)
            return path_basename(path);
    return NULL;
}

static void name_draft(Grouping *grouping, const ModelGroup *folder, Draft *draft)
{
    Arena *arena = grouping->arena;
    const char *stem = model_stem(arena, draft->model->file.path);
    if (*draft->stem || !*folder->path)
        draft->name = path_join(arena, folder->path, stem);
    else
        draft->name = folder->path;
    if (!*folder->path && folder->drafts.count == 1 && grouping->folders.count > 1 && !*draft->stem &&
        !scale_rank(stem).known)
        draft->name = "final";
    if (!map_add(arena, &grouping->names, draft->name))
        draft->name = draft->model->file.path;

    /* A release that is one model goes by the name of its own folder. */
    const char *own_name =
        grouping->drafts->count == 1 && !*folder->path ? path_basename(grouping->plan->tree.real_root) : "";
    const char *whole_name = path_join(arena, own_name, path_join(arena, folder->path, stem));
    draft->named_step = step_in_stem(folder, stem).known ? step_in_stem(folder, stem) : step_in_name(whole_name);
    draft->named_scale = last_scale_in(arena, whole_name);
}

bool draft_entries(Plan *plan, Drafts *drafts, Fault *fault)
{
    Grouping grouping = {.plan = plan, .arena = plan->arena, .fault = fault, .drafts = drafts};
    plan_walk(plan, REACH_RELEASE, note_path, &grouping);
    if (fault->kind)
        return false;
    find_models(&grouping);
    for (size_t i = 0; i < grouping.folders.count; i++)
        draft_folder(&grouping, grouping.folders.items[i]);
    /* Folders take their names before the models at the top do. */
    for (int is_top = 0; is_top < 2; is_top++) {
        for (size_t i = 0; i < drafts->count; i++) {
            const ModelGroup *folder = map_get(&grouping.folders_by_path, drafts->items[i]->folder);
            if (folder && text_is(folder->path, "") == is_top)
                name_draft(&grouping, folder, drafts->items[i]);
        }
    }
    return gather_members(&grouping);
}
