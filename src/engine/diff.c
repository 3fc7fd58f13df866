/* diff: probe both sides without hashing them, pair their models, and compare those. */
#include "diff/diff.h"

#include <math.h>

#include "base/path.h"
#include "engine/command_network.h"
#include "engine/models.h"
#include "observe/choice.h"
#include "store/remote.h"

enum { MOST_LISTED = 5 };

typedef struct {
    const char *path;
    Plan plan;
    NamedModels models;
} Operand;

/* The entries by their checkpoints' paths, if the folder has a manifest that can be loaded. */
static Map names_in_manifest(ckptcheck_result *result, Operand *operand)
{
    Arena *arena = &result->arena;
    FoundManifest found = choose_manifest(&operand->plan.tree, operand->plan.release->root, false);
    const Manifest *manifest = found.manifest;
    if (found.path && fault_is_of_reading(&found.fault))
        refuse_for(result, found.path, &found.fault);
    Map names = {0};
    for (size_t i = 0; manifest && i < manifest->entries.count; i++) {
        const Entry *entry = manifest->entries.items[i];
        /* An entry that is named after its file says nothing new. */
        if (entry->files.count && !text_is(entry->name, entry->files.items[0].path))
            map_put(arena, &names, entry->files.items[0].path, entry);
    }
    return names;
}

static bool names_every_model(const Map *names, const Operand *operand)
{
    EACH (const NamedModel, named, &operand->models)
        if (!map_get(names, named->model->lead->path))
            return false;
    return true;
}

/* The files say which models there are, since a manifest may leave one out. Two that agree with them give the names. */
static void take_manifests_names(ckptcheck_result *result, Operand operands[2])
{
    Map names[2];
    for (size_t side = 0; side < 2; side++) {
        names[side] = names_in_manifest(result, &operands[side]);
        if (!names_every_model(&names[side], &operands[side]))
            return;
    }
    for (size_t side = 0; side < 2; side++)
        EACH (NamedModel, named, &operands[side].models)
            named->name = ((const Entry *)map_get(&names[side], named->model->lead->path))->name;
}

static int compare_pairs(const void *a, const void *b)
{
    return text_compare_natural(((const ModelPair *)a)->name, ((const ModelPair *)b)->name);
}

/* Returns how many names both sides have. */
static size_t pair_by_name(Arena *arena, const Operand operands[2], ModelPairs *pairs)
{
    Map of_b = {0};
    Map paired = {0};
    EACH (const NamedModel, named, &operands[1].models)
        map_put(arena, &of_b, named->name, named->model);
    EACH (const NamedModel, named, &operands[0].models) {
        const Model *other = map_get(&of_b, named->name);
        PUSH(arena, pairs, (ModelPair){named->name, {named->model, other}});
        if (other)
            map_add(arena, &paired, named->name);
    }
    EACH (const NamedModel, named, &operands[1].models)
        if (!map_get(&paired, named->name))
            PUSH(arena, pairs, (ModelPair){named->name, {NULL, named->model}});
    SORT(pairs, compare_pairs);
    return paired.count;
}

static bool pair_models(ckptcheck_result *result, Operand operands[2], ModelPairs *pairs)
{
    Arena *arena = &result->arena;
    const NamedModels *a = &operands[0].models;
    const NamedModels *b = &operands[1].models;
    if (a->count == 1 && b->count == 1)
        return PUSH(arena, pairs, (ModelPair){NULL, {a->items[0].model, b->items[0].model}});
    take_manifests_names(result, operands);
    if (result->error)
        return false;
    if (pair_by_name(arena, operands, pairs))
        return true;
    refuse(result, "no entry has the same name on both sides, so name two models: %s has %s; %s has %s",
           operands[0].path, list_models(arena, a), operands[1].path, list_models(arena, b));
    return false;
}

/* Further models of an entry, such as an export beside the weights. */
static void note_other_models(Arena *arena, const Operand *operand, Diff *diff)
{
    Map compared = {0};
    EACH (const NamedModel, named, &operand->models)
        EACH (const Part, part, &named->model->parts)
            map_add(arena, &compared, part->path);
    Strings others = {0};
    const Models *models = &operand->plan.release->models;
    for (size_t i = 0; i < models->count; i++)
        if (map_add(arena, &compared, models->items[i]->lead->path))
            PUSH(arena, &others, models->items[i]->lead->path);
    if (others.count)
        PUSH(arena, &diff->not_compared,
             text_format(arena, "%s further model%s in %s: %s", show_grouped(others.count).text, plural(others.count),
                         operand->path, text_list(arena, &others, MOST_LISTED)));
}

static void note_other_tensors(Arena *arena, Diff *diff)
{
    size_t a = 0;
    size_t b = 0;
    EACH (const EntryDiff, entry, &diff->entries) {
        a += entry->a.other_tensors;
        b += entry->b.other_tensors;
    }
    if (a || b)
        PUSH(arena, &diff->not_compared,
             text_format(arena,
                         "tensors beside the weights, such as an optimizer's or a second model's: %s in A, %s in B",
                         show_grouped(a).text, show_grouped(b).text));
}

/* The report holds only the verdict, and the files that no saved report may replace. */
static void publish(ckptcheck_result *result, const Operand operands[2], const Diff *diff)
{
    Arena *arena = &result->arena;
    Report *report = arena_copy(arena, &(Report){.passed = diff->is_same}, 1, sizeof *report);
    for (size_t side = 0; report && side < 2; side++) {
        const Jobs *jobs = &operands[side].plan.jobs;
        for (size_t i = 0; i < jobs->count; i++)
            PUSH(arena, &report->inputs, (FileId){jobs->items[i]->file.device, jobs->items[i]->file.inode});
    }
    EACH (const EntryDiff, entry, &diff->entries) {
        EACH (const TensorDiff, tensor, &entry->tensors) {
            const Difference *difference = tensor_difference(tensor);
            PUSH(arena, &result->tensor_diffs,
                 (ckptcheck_tensor_diff){entry->name, tensor->name, diff_status_name(tensor->status),
                                         difference ? difference->largest : NAN});
        }
    }
    result->report = report;
    result->diff = diff;
}

static void compare(ckptcheck_result *result, Operand operands[2], const Options *options)
{
    Arena *arena = &result->arena;
    ModelPairs pairs = {0};
    for (size_t side = 0; side < 2; side++)
        if (!find_models(result, &operands[side].plan, options, operands[side].path, &operands[side].models))
            return;
    Diff *diff = NEW(arena, Diff);
    if (!diff || !pair_models(result, operands, &pairs))
        return;
    *diff = (Diff){.a_path = operands[0].path, .b_path = operands[1].path, .accepts_casts = options->accept_casts};
    note_other_models(arena, &operands[0], diff);
    note_other_models(arena, &operands[1], diff);
    const char *why = diff_models((Plan *[]){&operands[0].plan, &operands[1].plan}, &pairs, diff);
    if (why) {
        refuse(result, "%s", why);
        return;
    }
    note_other_tensors(arena, diff);
    publish(result, operands, diff);
}

/* A manifest stands for its folder. */
static const char *operand_path(Arena *arena, Network *network, const char *path)
{
    if (is_url(path)) {
        const RemotePlace *place = remote_open(network, path);
        path = place ? place->url : "";
    }
    if (!word_in(path_basename(path), "manifest.json SHA256SUMS"))
        return text_clone(arena, path);
    return *path_dirname(arena, path) ? path_dirname(arena, path) : ".";
}

ckptcheck_result *ckptcheck_diff(const char *a, const char *b, const ckptcheck_options *options)
{
    ckptcheck_result *result = result_new();
    if (!result)
        return NULL;
    Options given = options_copy(&result->arena, options, "diff");
    if (options_are_cancelled(&given))
        arena_fail(&result->arena, "cancelled");
    Network network;
    command_network_open(&network, options, &given);
    Options quick = options_for_reading(&given);
    quick.mode = MODE_QUICK;
    quick.accept_casts = given.accept_casts;
    quick.exclude = given.exclude;
    Operand operands[2] = {{.path = operand_path(&result->arena, &network, a ? a : ".")},
                           {.path = operand_path(&result->arena, &network, b ? b : ".")}};
    if (!result->arena.failed && !network.has_trouble)
        compare(result, operands, &quick);
    plan_close(&operands[0].plan);
    plan_close(&operands[1].plan);
    command_network_close(result, &given);
    result_settle(result);
    return result;
}

const ckptcheck_tensor_diff *ckptcheck_result_tensor_diff(const ckptcheck_result *result, size_t index)
{
    return result && index < result->tensor_diffs.count ? &result->tensor_diffs.items[index] : NULL;
}
