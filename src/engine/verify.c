/* verify: load the claims, observe the facts, check one against the other. */
#include "engine/verify.h"

#include "base/path.h"
#include "check/across.h"
#include "engine/batches.h"
#include "engine/manifests.h"
#include "engine/selection.h"
#include "engine/shard_record.h"
#include "engine/signature.h"
#include "engine/unsealed.h"
#include "names/classify.h"
#include "observe/discover.h"
#include "observe/listed_manifest.h"
#include "observe/plan.h"
#include "observe/uploaded_seals.h"
#include "store/remote.h"

/* Whether the files that were uploaded can stand in for a manifest of the upload. */
static bool may_check_upload(const Options *options)
{
    return options->root && is_url(options->root) && (options->mode == MODE_FULL || options->mode == MODE_QUICK);
}

/* Each would otherwise be ignored, and the run would pass without what it asks for. */
bool accept_verify_options(ckptcheck_result *result, const Options *options)
{
    bool is_about_manifest = options->mode == MODE_MANIFEST_ONLY || options->mode == MODE_LFS_POINTERS ||
                             options->complete || options->ignore_missing || options->root || options->blob ||
                             options->shard.count;
    if (options->no_manifest && is_about_manifest && !may_check_upload(options))
        refuse(result,
               "--no-manifest cannot be combined with an option that is about a manifest: --complete, "
               "--ignore-missing, --lfs-pointers, --manifest-only, --blob, --shard, or a --root that is no URL");
    else if (options->complete && options->mode == MODE_MANIFEST_ONLY)
        refuse(result, "--complete and --manifest-only cannot be combined");
    else if (options->complete && options->only.count)
        refuse(result, "--complete and --only cannot be combined");
    else if (options->complete && options->revisions.count)
        refuse(result, "--complete and --revisions cannot be combined: verify each revision by itself, as "
                       "hf://OWNER/NAME@REVISION");
    else if (options->revisions.count && requires_signature(options))
        refuse(result, "--revisions cannot be combined with --public-key or --ca, since each revision has a signature "
                       "of its own: verify each by itself, as hf://OWNER/NAME@REVISION");
    return !result->error;
}

static bool accept_blob(ckptcheck_result *result, const Options *options, const Manifest *manifest)
{
    if (options->blob && !manifest->traits.has_blob)
        refuse(result, "--blob is for a tensor table, and %s is a %s manifest", manifest->path, manifest->dialect);
    return !result->error;
}

/* The user named a folder that has no manifest, the signature itself, or a model that is one file and is signed. */
static bool signature_may_serve(const Options *options, const FoundManifest *found)
{
    if (found->named_folder || !found->path)
        return found->is_absent;
    NameClass name = classify(found->path);
    bool may_be_signed = (requires_signature(options) || options->signature) && !name_has(name, NAME_TEXT_ENDING);
    return name_has(name, NAME_SIGNATURE) || (!found->manifest && may_be_signed);
}

static bool is_shard_index(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (claim->is_manifest)
                return true;
    return false;
}

/* An index has no digests, and is checked as a file under any manifest, so a signature that can be read is better. */
static const Manifest *prefer_signature(Plan *plan, Arena *arena, const Options *options, const FoundManifest *index,
                                        Fault *fault)
{
    const Signature *signature = plan->release->signature;
    if (!signature || (signature->state != SIGNATURE_VALID && signature->state != SIGNATURE_UNCHECKED))
        return index->manifest;
    Fault unusable = {0};
    const Manifest *listed = open_by_signature(plan, arena, options, index->named_folder, NULL, &unusable);
    if (listed && !unusable.kind)
        return listed;
    plan_close(plan);
    if (plan_open(plan, arena, options, index->named_folder, fault) &&
        plan_open_for(plan, arena, options, index->manifest, index->named_folder, fault))
        open_signature(plan, fault);
    return index->manifest;
}

static const Manifest *open_without_manifest(ckptcheck_result *result, Arena *arena, Plan *plan, const char *path,
                                             const Options *options)
{
    Fault fault = {0};
    plan_close(plan);
    const Manifest *manifest = options->root ? open_copy(plan, arena, options, path, &fault)
                                             : open_unsealed(plan, arena, options, path, &fault);
    if (manifest)
        open_signature(plan, &fault);
    refuse_for(result, NULL, &fault);
    if (manifest && !manifest->entries.count)
        refuse(result, "no checkpoint was found in %s", manifest->path);
    return manifest && !result->error && accept_blob(result, options, manifest) ? manifest : NULL;
}

static const Manifest *open_sealed(ckptcheck_result *result, Arena *arena, Plan *plan, const char *path,
                                   const Options *options)
{
    FoundManifest found = manifest_find(plan, arena, options, path);
    const Manifest *manifest = found.manifest;
    Fault fault = {0};
    if (signature_may_serve(options, &found)) {
        const char *folder = found.named_folder ? found.named_folder : path_dirname(arena, found.path);
        manifest = open_by_signature(plan, arena, options, *folder ? folder : ".",
                                     found.named_folder ? NULL : path_basename(found.path), &fault);
    } else if (manifest && plan_open_for(plan, arena, options, manifest, found.named_folder, &fault)) {
        if (open_signature(plan, &fault) && found.named_folder && is_shard_index(manifest))
            manifest = prefer_signature(plan, arena, options, &found, &fault);
    }
    /* An upload of another step would agree with the index too. */
    bool has_only_index = manifest && !fault.kind && found.named_folder && is_shard_index(manifest);
    if (has_only_index && may_check_upload(options) && !is_url(path))
        return open_without_manifest(result, arena, plan, path, options);
    if (manifest && manifest == found.manifest && !fault.kind && may_check_upload(options) && !is_url(path))
        compare_uploaded_seals(plan, found.named_folder, found.manifest);
    refuse_for(result, NULL, &fault);
    if (!manifest && !fault.kind)
        refuse_manifest(result, &found);
    return manifest && !fault.kind && !arena->failed && accept_blob(result, options, manifest) ? manifest : NULL;
}

static bool accept_shard(ckptcheck_result *result, const Options *options, const Signature *signature)
{
    if (options->shard.count && (requires_signature(options) || (signature && signature->list)))
        refuse(result, "--shard cannot be combined with a signature, which covers all the files at once; verify that "
                       "in a run of its own");
    return !result->error;
}

static bool finds_files_by_listing(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (claim->locate == LOCATE_IN_FOLDER || (claim->locate == LOCATE_BLOB && !*claim->path))
                return true;
    return false;
}

/* Each would otherwise pass without having looked, or call a file missing that is there. */
static bool accept_store(ckptcheck_result *result, const Plan *plan, const Manifest *manifest)
{
    const Options *options = plan->options;
    const Signature *signature = plan->release->signature;
    const char *need = NULL;
    if (options->complete)
        need = "--complete";
    else if (requires_signature(options) && !(signature && signature->is_of_one_file))
        need = "a signature, which must cover every file,";
    else if (options->mode != MODE_MANIFEST_ONLY && finds_files_by_listing(manifest))
        need = "a manifest that does not name each of its files";
    if (need && plan->release->lacks_listing)
        refuse(result, "%s needs a listing of %s, and HTTP has none: download the release, or use hf:// or s3://", need,
               plan->release->root);
    else if (options->blob && plan->tree.store->is_remote)
        refuse(result, "--blob is for a release on this machine: download it first");
    return !result->error;
}

/* A copy of a repository could lack these, or have them altered, and still agree with the manifest. */
static void note_only_listed(Arena *kept, const Plan *plan, const char *path, const Manifest *manifest, Report *report)
{
    enum { MOST_NAMED = 8 };
    const RemotePlace *place = plan->options->root && is_url(path) ? remote_open(plan->options->network, path) : NULL;
    if (!place || place->file || !place->store->catalog)
        return;
    Strings paths = catalog_files_left_out(plan->arena, place->store->catalog, manifest);
    if (paths.count)
        PUSH(kept, &report->not_checked,
             (NotChecked){text_clone(kept, text_list(plan->arena, &paths, MOST_NAMED)),
                          "in the repository, and not named by its manifest"});
}

static Report *run_stages(ckptcheck_result *result, Arena *arena, Plan *plan, const char *path, const Options *options)
{
    Manifests baselines = {0};
    if (!load_baselines(result, arena, options, &baselines))
        return NULL;
    if (options->revisions.count) {
        const RemotePlace *place = remote_open_revisions(options->network, path, &options->revisions);
        if (!place)
            return NULL;
        path = place->url;
    }
    const Manifest *manifest = options->no_manifest ? open_without_manifest(result, arena, plan, path, options)
                                                    : open_sealed(result, arena, plan, path, options);
    plan->skips = manifest ? select_entries(result, arena, options, manifest) : NULL;
    if (!plan->skips || !accept_shard(result, options, plan->release->signature) ||
        !accept_store(result, plan, manifest))
        return NULL;
    plan->algorithms = algorithms_in(&baselines);
    Report *report = check_in_batches(&result->arena, plan, manifest, &baselines);
    if (report)
        note_only_listed(&result->arena, plan, path, manifest, report);
    if (report && options->shard.count)
        record_shard(&result->arena, report, options, manifest, &baselines);
    return report;
}

/* Claims and facts live only as long as the run; the result keeps the report alone. */
Report *verify_entries(ckptcheck_result *result, const char *path, const Options *options)
{
    Arena arena = {0};
    Plan plan = {0};
    Report *report = run_stages(result, &arena, &plan, path, options);
    plan_close(&plan);
    arena_discard(&arena, &result->arena);
    return result->arena.failed ? NULL : report;
}

void verify_conclude(ckptcheck_result *result, const Options *options, Report *report)
{
    conclude_report(&result->arena, options, report);
    report->is_draft = false;
    report->lacks_manifest = options->no_manifest && !options->root;
    result->report = report;
}
