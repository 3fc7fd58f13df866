#include "check/check.h"

#include "check/across.h"
#include "check/describe.h"
#include "check/policy.h"
#include "check/signature.h"

static void (*const file_checks[])(Checker *, const Binding *) = {check_integrity, check_format, check_imports,
                                                                  check_secrets, check_tokenizer_file};
static void (*const model_checks[])(Checker *, const Model *) = {
    check_parts,   check_conflicts,        check_architecture, check_remote_code, check_config_missing,
    check_adapter, check_diffusers_config, check_gguf_header,  check_tokenizer};
static void (*const entry_checks[])(Checker *) = {check_references, check_config,     check_mlagents,    check_claims,
                                                  check_weights,    check_given_keys, show_model_columns};

/* Every check that the entry's files would have had shows as skipped. */
static void skip_files(Checker *checker, const char *why)
{
    EACH (const Binding, binding, &checker->bound->files) {
        check_skipped(checker, CHECK_FILES, why);
        check_skipped(checker, CHECK_DIGEST, why);
        if (binding->role == ROLE_CONFIG)
            check_skipped(checker, CHECK_CONFIG, why);
        if (role_holds_weights(binding->role)) {
            check_skipped(checker, CHECK_CONTENTS, why);
            check_skipped(checker, CHECK_WEIGHTS, why);
        }
    }
}

static void check_entry(Checker *checker)
{
    const BoundEntry *bound = checker->bound;
    if (bound->skip == SKIP_NOT_SELECTED) {
        check_skipped(checker, CHECK_MANIFEST, "left out by --only");
        skip_files(checker, "left out by --only");
        return;
    }
    check_fields(checker);
    if (bound->skip || checker->options->mode == MODE_MANIFEST_ONLY) {
        skip_files(checker, bound->skip ? "absent, and left out by --ignore-missing" : "left out by --manifest-only");
        return;
    }
    EACH (const Binding, binding, &bound->files) {
        checker->muted = binding->is_borrowed;
        for (size_t i = 0; i < COUNT_OF(file_checks); i++)
            file_checks[i](checker, binding);
        if (binding->path && *trust_of(checker, binding) == TRUST_NONE)
            map_put(checker->arena, &checker->distrusted, binding->path, checker->entry);
    }
    checker->muted = false;
    for (size_t at = 0; at < bound->models.count; at++)
        for (size_t i = 0; i < COUNT_OF(model_checks); i++)
            model_checks[i](checker, bound->models.items[at]);
    for (size_t i = 0; i < COUNT_OF(entry_checks); i++)
        entry_checks[i](checker);
}

static void check_entries(Checker *checker)
{
    Arena *kept = checker->recorder->kept;
    Report *report = checker->recorder->report;
    RESERVE(kept, &report->results, checker->release->entries.count);
    EACH (const BoundEntry, bound, &checker->release->entries) {
        if (!PUSH(kept, &report->results, (EntryResult){0}))
            return;
        describe_entry(kept, report, LAST(&report->results), bound);
        if (kept->failed || checker->arena->failed)
            return;
        checker->result = LAST(&report->results);
        checker->bound = bound;
        checker->entry = bound->entry;
        check_entry(checker);
        record_identity(checker);
        drop_borrowed_files(checker->result, bound);
    }
    checker->result = NULL;
    checker->bound = NULL;
    checker->entry = NULL;
    check_manifest(checker);
    check_manifest_secrets(checker);
    EACH (UnlistedPath, unlisted, &report->unlisted)
        unlisted->is_explained = map_get(&checker->explained_strays, unlisted->path) != NULL;
}

Report *check_release(Arena *arena, const Options *options, const Manifest *manifest, const Manifests *baselines,
                      const Release *release, bool is_draft)
{
    Report *report = arena_copy(arena, &(Report){.mode = options->mode, .is_draft = is_draft}, 1, sizeof *report);
    if (!report)
        return NULL;
    describe_release(arena, report, manifest, release);
    for (size_t i = 0; baselines && i < baselines->count; i++)
        describe_baseline(arena, report, baselines->items[i]);

    Arena scratch = {0};
    Recorder recorder = {.arena = &scratch, .kept = arena, .options = options, .report = report};
    check_entries(&(Checker){.arena = &scratch,
                             .options = options,
                             .manifest = manifest,
                             .release = release,
                             .recorder = &recorder,
                             .is_draft = is_draft});
    check_signature(&recorder, release->signature);
    check_across(&recorder);
    report_keep_strings(arena, report);
    arena_discard(&scratch, arena);
    policy_apply(arena, options, report);
    return arena->failed ? NULL : report;
}
