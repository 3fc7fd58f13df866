/* inspect: observe one file, or a folder with one model, under a manifest that claims nothing. */
#include "base/path.h"
#include "check/check.h"
#include "engine/models.h"
#include "engine/unsealed.h"
#include "layout/layout.h"
#include "observe/location.h"
#include "observe/weights_digest.h"
#include "store/remote.h"

/* What the weights hold, what a pickle names, a hidden token, and a part that is absent beside it, are no failure. */
static bool stops_inspection(const Finding *finding)
{
    if (finding->rule == RULE_FORMAT_UNRECOGNISED)
        return true;
    return finding->severity == SEVERITY_ERROR && finding->check != CHECK_WEIGHTS &&
           finding->rule != RULE_PICKLE_DANGEROUS_IMPORT && finding->rule != RULE_SECRET_EXPOSED &&
           finding->rule != RULE_PART_MISSING;
}

static Inspection *describe(Arena *arena, Inspection known, const BoundEntry *bound, const Report *report)
{
    Inspection *inspection = arena_copy(arena, &known, 1, sizeof known);
    if (!inspection)
        return NULL;
    if (known.is_folder)
        inspection->tensors = known.model->tensors;
    Map seen = {0};
    EACH (const Binding, binding, &bound->files) {
        const Inventory *inventory = binding->file->inventory;
        for (size_t i = 0; inventory && !known.is_folder && !binding->file->damage && i < inventory->tensors.count; i++)
            PUSH(arena, &inspection->tensors, inventory->tensors.items[i]);
        for (size_t i = 0; inventory && i < inventory->imports.count; i++)
            if (map_add(arena, &seen, inventory->imports.items[i].name))
                PUSH(arena, &inspection->imports, inventory->imports.items[i]);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = report->findings.items[i];
        if (!stops_inspection(finding))
            continue;
        /* The usual remedies speak of a manifest. */
        finding->hint = finding->hint == rule_info(finding->rule)->remedy ? NULL : finding->hint;
        finding->severity = SEVERITY_ERROR;
        PUSH(arena, &inspection->findings, finding);
    }
    return inspection;
}

/* The manifest has one entry. */
static void observe_and_describe(ckptcheck_result *result, Plan *plan, const Manifest *manifest, Inspection known)
{
    Arena *arena = &result->arena;
    plan_observe(plan, manifest);
    layout_release(plan);
    if (arena->failed)
        return;
    const BoundEntry *bound = plan->release->entries.items;
    known.file = bound->files.items[0].file;
    known.model = bound->model && known.is_folder ? model_outermost(bound->model) : bound->model;
    if (known.model)
        observe_weights_digests(plan, &(ModelList){&known.model, 1, 1}, true);
    if (known.file->presence != PRESENCE_READ || (known.is_folder && !known.model)) {
        refuse(result, "cannot read %s: %s", known.path, known.file->detail ? known.file->detail : "it is not there");
        return;
    }
    result->report = check_release(arena, plan->options, manifest, NULL, plan->release, false);
    if (result->report)
        result->inspection = describe(arena, known, bound, result->report);
}

static void inspect_file(ckptcheck_result *result, Plan *plan, const char *path)
{
    Arena *arena = &result->arena;
    const Job *job = plan_request_named(plan, path, ROLE_CHECKPOINT);
    Manifest *manifest = NEW(arena, Manifest);
    Entry *entry = NEW(arena, Entry);
    if (!job || !manifest || !entry)
        return;
    /* As if a digest vouched for it, so that unknown content is called unrecognised whatever its name. */
    FileClaim claim = {.path = job->file.path, .role = ROLE_CHECKPOINT, .digest_is_malformed = true};
    entry->name = claim.path;
    if (PUSH(arena, &entry->files, claim) && PUSH(arena, &manifest->entries, entry))
        observe_and_describe(result, plan, manifest, (Inspection){.path = path});
}

/* A quick look comes first, so that a whole release is refused before it is hashed. */
static bool holds_one_model(ckptcheck_result *result, Options options, const char *path)
{
    Plan plan = {0};
    NamedModels models = {0};
    options.mode = MODE_QUICK;
    bool is_found = find_models(result, &plan, &options, path, &models);
    plan_close(&plan);
    if (is_found && models.count > 1)
        refuse(result, "the folder %s holds %s models (%s); name one of them, or use 'ckptcheck verify'", path,
               show_grouped(models.count).text, list_models(&result->arena, &models));
    return is_found && models.count == 1;
}

static void inspect_folder(ckptcheck_result *result, Plan *plan, const Options *options, const char *path, Fault *fault)
{
    if (!holds_one_model(result, *options, path))
        return;
    const Manifest *manifest = open_unsealed(plan, &result->arena, options, path, fault);
    if (manifest && manifest->entries.count == 1)
        observe_and_describe(result, plan, manifest, (Inspection){.path = path, .is_folder = true});
    else if (manifest)
        refuse(result, "the folder %s changed while it was being read", path);
}

static void inspect(ckptcheck_result *result, const char *path, const Options *given)
{
    const Options options = options_for_reading(given);
    Location location;
    int error = location_look(&result->arena, &options, path, &location);
    if (error) {
        refuse(result, "cannot open %s: %s", path, show_errno(error).text);
        return;
    }
    path = is_url(path) ? location.path : path;
    Plan plan = {0};
    Fault fault = {0};
    const char *folder = path_dirname(&result->arena, path);
    if (location.kind == NODE_FOLDER)
        inspect_folder(result, &plan, &options, path, &fault);
    else if (location.kind != NODE_FILE)
        refuse(result, "cannot inspect %s: it is not a regular file", path);
    else if (plan_open(&plan, &result->arena, &options, *folder ? folder : ".", &fault))
        inspect_file(result, &plan, path);
    refuse_for(result, NULL, &fault);
    plan_close(&plan);
}

ckptcheck_result *ckptcheck_inspect(const char *file, const ckptcheck_options *options)
{
    return run_command("inspect", inspect, file, options);
}
