/*
 * create: observe a folder, draft a manifest from the facts, and check the same facts against that very text. What it
 * writes has therefore already passed `verify`.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/io.h"
#include "base/path.h"
#include "check/check.h"
#include "dialect/dialect.h"
#include "engine/documents.h"
#include "engine/engine.h"
#include "engine/manifests.h"
#include "engine/unsealed.h"
#include "layout/layout.h"
#include "observe/discover.h"
#include "observe/weights_digest.h"
#include "store/local_path.h"
#include "store/remote.h"

typedef struct {
    ckptcheck_result *result;
    Arena *arena;
    const Options *options;
    const char *output;
    const Doc *old;
    const Manifest *published; /* its claims, if it can be loaded */
    const Doc *new;
    Manifests baselines;
} Creation;

static void refuse_to_replace(const Creation *creation)
{
    refuse(creation->result,
           "%s exists; pass --force to replace it, which keeps the keys that ckptcheck does not write",
           creation->output);
}

/* What cannot be read cannot be kept, so it is not replaced either. */
static bool read_old(Creation *creation, const char *path)
{
    Fault fault = {0};
    ManifestFile file;
    TextFile text;
    if (manifest_fetch_regular(creation->arena, path, &file, &fault) &&
        text_file_read(creation->arena, path, file.bytes, file.length, &text, &fault))
        creation->old = text_file_parse(creation->arena, &text, true, &fault);
    if (creation->old && scales_can_replace(creation->arena, path, creation->old, &fault))
        creation->published = manifest_load(creation->arena, path, file.bytes, file.length, &(Fault){0});
    refuse_for(creation->result, path, &fault);
    if (fault.kind)
        refuse(creation->result, "%s; its keys could not be kept, so mend it or move it away first",
               creation->result->error);
    return creation->old && !fault.kind;
}

static bool load_old(Creation *creation)
{
    LocalStatus status;
    int error = local_look(creation->output, KEEP_LINK, &status);
    if (error && error != ENOENT)
        refuse(creation->result, "cannot write %s: %s", creation->output, show_errno(error).text);
    if (error)
        return error == ENOENT;
    if (!creation->options->force || status.kind != NODE_FILE) {
        if (creation->options->force)
            refuse(creation->result, "%s is not a regular file, and will not be replaced", creation->output);
        else
            refuse_to_replace(creation);
        return false;
    }
    return !status.size || read_old(creation, creation->output);
}

/* With -o, the pointers still stand for what the folder's own manifest says. */
static bool load_published(Creation *creation, const char *path)
{
    LocalStatus status;
    if (creation->old || creation->options->mode != MODE_LFS_POINTERS || local_look(path, KEEP_LINK, &status) == ENOENT)
        return true;
    return text_is(path, creation->output) || read_old(creation, path);
}

static void seal(const Creation *creation, Report *report)
{
    report->has_replaced = creation->old != NULL;
    if (creation->old)
        report->changes = scales_changes(creation->arena, creation->old, creation->new);
    if (options_are_cancelled(creation->options))
        arena_fail(creation->arena, "cancelled");
    if (creation->arena->failed)
        return;
    int error = write_atomically(creation->output, creation->options->force, write_document, creation->new);
    if (error == EEXIST)
        refuse_to_replace(creation);
    else if (error)
        refuse(creation->result, "cannot write %s: %s", creation->output, show_errno(error).text);
    else
        report->written = creation->output;
}

static void digest_weights(Plan *plan, const Draft *draft)
{
    ModelList models = {0};
    for (size_t i = 0; i < draft->entries.count; i++)
        if (draft->entries.items[i]->sealed.model)
            PUSH(plan->arena, &models, draft->entries.items[i]->sealed.model);
    observe_weights_digests(plan, &models, false);
}

static void note_weights_without_digest(Arena *arena, const Draft *draft, Report *report)
{
    for (size_t i = 0; i < draft->entries.count; i++) {
        const SealedEntry *entry = &draft->entries.items[i]->sealed;
        if (entry->model && entry->model->why_no_weights_sha256)
            PUSH(arena, &report->not_checked,
                 (NotChecked){text_format(arena, "the weights_sha256 of %s, which is left out", entry->name),
                              entry->model->why_no_weights_sha256});
    }
}

/* The usual advice is to update the manifest, which is what this run cannot do without the weights. */
static void advise_on_kept_entries(const Report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = report->findings.items[i];
        if (finding->rule == RULE_SIZE_MISMATCH || finding->rule == RULE_DIGEST_MISMATCH)
            finding->hint = "restore it; or fetch the entry's files with 'git lfs pull', so that they can be checked "
                            "and sealed again";
        else if (finding->rule == RULE_FILE_MISSING)
            finding->hint = "restore it, or pass --exclude to take it out of the manifest";
    }
}

/* The text is loaded once more, since the findings may have taken it past a limit. */
static bool record_waived(Creation *creation, const Plan *plan, const Draft *draft, const Report *report, Fault *fault)
{
    if (!draft_record_waived(plan, report, draft))
        return true;
    creation->new = draft_document(creation->arena, draft, creation->old);
    return load_drafted(creation->arena, draft, creation->new, fault) != NULL;
}

static void draft_and_check(Creation *creation, Plan *plan, Fault *fault)
{
    Arena *arena = creation->arena;
    Draft draft = {0};
    plan->algorithms = algorithms_in(&creation->baselines);
    if (!plan_place_manifest(plan, creation->output, fault) ||
        !draft_release(plan, (DraftScope){.published = creation->published}, &draft, fault))
        return;
    digest_weights(plan, &draft);
    creation->new = draft_document(arena, &draft, creation->old);
    Manifest *manifest = load_drafted(arena, &draft, creation->new, fault);
    if (!manifest)
        return;
    manifest->path = creation->output;
    /* A token among the keys that are kept would be written hidden, and so changed without a word. */
    if (creation->published)
        manifest->secret = creation->published->secret;
    plan_observe(plan, manifest);
    layout_release(plan);
    Report *report = arena->failed
                         ? NULL
                         : check_release(arena, creation->options, manifest, &creation->baselines, plan->release, true);
    creation->result->report = report;
    if (!report)
        return;
    report->left_out = draft.left_out;
    if (draft.keeps_pointers)
        advise_on_kept_entries(report);
    if (!report->passed || !record_waived(creation, plan, &draft, report, fault))
        return;
    note_weights_without_digest(arena, &draft, report);
    /* The last allocation comes first, so that a manifest is never written by a run that then fails. */
    if (publish_findings(creation->result, &report->findings))
        seal(creation, report);
}

static void create(ckptcheck_result *result, const char *folder, const Options *options)
{
    if (options->mode == MODE_QUICK || options->mode == MODE_MANIFEST_ONLY || options->only.count ||
        options->ignore_missing || options->root) {
        refuse(result, "create checks every file in full, and takes no option that selects");
        return;
    }
    if (is_url(folder)) {
        refuse(result, "create needs a folder on this machine, not a URL");
        return;
    }
    Arena *arena = &result->arena;
    Creation creation = {.result = result, .arena = arena, .options = options};
    const char *root = path_normalise(arena, folder, false);
    const char *usual = path_join(arena, root, "manifest.json");
    creation.output = options->manifest_output ? options->manifest_output : usual;
    if (!load_baselines(result, arena, options, &creation.baselines))
        return;
    Options recording = *options;
    recording.records_pieces = true;
    Plan plan;
    Fault fault = {0};
    if (plan_open(&plan, arena, &recording, *root || !*folder ? root : ".", &fault) && load_old(&creation) &&
        load_published(&creation, usual))
        draft_and_check(&creation, &plan, &fault);
    refuse_for(result, NULL, &fault);
    plan_close(&plan);
}

ckptcheck_result *ckptcheck_create(const char *folder, const ckptcheck_options *options)
{
    return run_command("create", create, folder, options);
}
