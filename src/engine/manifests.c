#include "engine/manifests.h"

#include "names/classify.h"
#include "observe/plan.h"

void refuse_manifest(ckptcheck_result *result, const FoundManifest *found)
{
    refuse_for(result, found->path, &found->fault);
    if (found->path) {
        result->unusable_manifest = text_clone(&result->arena, found->path);
        result->unusable_line = found->fault.line;
    }
    NameClass name = classify(found->path ? found->path : "");
    if (result->error && name_has(name, NAME_MODEL_ENDING) && !name_has(name, NAME_CONFIG_ENDING))
        refuse(result,
               "%s; it is named like a checkpoint, not a manifest: name its folder, pass --no-manifest, or use "
               "'ckptcheck inspect'",
               result->error);
}

static const Defect *first_defect(const Manifest *manifest)
{
    if (manifest->defects.count)
        return manifest->defects.items;
    for (size_t i = 0; i < manifest->entries.count; i++)
        if (manifest->entries.items[i]->defects.count)
            return manifest->entries.items[i]->defects.items;
    return NULL;
}

/* A baseline that is empty, or has a broken digest, would quietly protect nothing. */
static const Manifest *load_baseline(ckptcheck_result *result, Arena *arena, const Options *options, const char *path)
{
    Plan plan = {0};
    const Options claims_alone = {.mode = MODE_MANIFEST_ONLY,
                                  .follow_symlinks = options->follow_symlinks,
                                  .jobs = 1,
                                  .cancelled = options->cancelled,
                                  .network = options->network};
    FoundManifest found = manifest_find(&plan, arena, &claims_alone, path);
    const Manifest *baseline = found.manifest;
    plan_close(&plan);
    if (!baseline)
        refuse_manifest(result, &found);
    const Defect *defect = baseline ? first_defect(baseline) : NULL;
    if (defect)
        refuse(result, "%s:%u: %s", baseline->path, defect->line, defect->message);
    else if (baseline && !baseline->entries.count)
        refuse(result, "%s lists no entry, so it would protect nothing", baseline->path);
    if (!result->error)
        return baseline;
    refuse(result, "the baseline cannot be used: %s", result->error);
    return NULL;
}

bool load_baselines(ckptcheck_result *result, Arena *arena, const Options *options, Manifests *baselines)
{
    for (size_t i = 0; i < options->baselines.count; i++) {
        const Manifest *baseline = load_baseline(result, arena, options, options->baselines.items[i]);
        if (!baseline || !PUSH(arena, baselines, baseline))
            return false;
    }
    return true;
}

unsigned algorithms_in(const Manifests *baselines)
{
    unsigned algorithms = 0;
    for (size_t i = 0; i < baselines->count; i++)
        for (size_t at = 0; at < baselines->items[i]->entries.count; at++)
            EACH (const FileClaim, claim, &baselines->items[i]->entries.items[at]->files)
                algorithms |= 1U << claim->digest.algorithm;
    return algorithms;
}
