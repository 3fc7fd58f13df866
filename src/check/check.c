#include "check/check.h"

#include "check/across.h"
#include "check/describe.h"
#include "check/signature.h"
#include "check/waived.h"

static void (*const file_checks[])(Checker *, const Binding *) = {check_integrity, check_format, check_imports,
                                                                  check_secrets, check_tokenizer_file};
static void (*const model_checks[])(Checker *, const Model *) = {
    check_parts,   check_conflicts,        check_architecture, check_remote_code, check_config_missing,
    check_adapter, check_diffusers_config, check_gguf_header,  check_tokenizer,   check_tokenizer_missing};
static void (*const entry_checks[])(Checker *) = {check_references, check_config,     check_mlagents,     check_claims,
                                                  check_weights,    check_given_keys, show_model_columns, check_waived};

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

/* A file of the whole release is checked if it is there, even when the one entry that lists it is skipped. */
static void check_common_files(Checker *checker)
{
    bool was_verified = checker->result->is_verified;
    EACH (const Binding, binding, &checker->bound->files) {
        if (!binding->claim->is_common || !binding->file || binding->file->presence == PRESENCE_MISSING)
            continue;
        for (size_t i = 0; i < COUNT_OF(file_checks); i++)
            file_checks[i](checker, binding);
    }
    checker->result->is_verified = was_verified;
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
        check_common_files(checker);
        if (!bound->skip)
            check_waived(checker);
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

static void check_entries(Checker *checker, const size_t *positions)
{
    Arena *kept = checker->recorder->kept;
    Report *report = checker->recorder->report;
    EACH (const BoundEntry, bound, &checker->release->entries) {
        if (!PUSH(kept, &report->results, (EntryResult){0}))
            return;
        describe_entry(kept, report, LAST(&report->results), bound);
        if (kept->failed || checker->arena->failed)
            return;
        checker->result = LAST(&report->results);
        size_t index = (size_t)(bound - checker->release->entries.items);
        checker->result->position = (uint32_t)(positions ? positions[index] : index);
        checker->bound = bound;
        checker->entry = bound->entry;
        check_entry(checker);
        record_identity(checker);
        drop_borrowed_files(checker->result, bound);
    }
    checker->result = NULL;
    checker->bound = NULL;
    checker->entry = NULL;
}

/* Of several shards, the first speaks for the release. */
static void check_whole(Checker *checker)
{
    if (checker->options->shard.number > 1)
        return;
    check_manifest(checker);
    check_manifest_secrets(checker);
    check_no_weights(checker);
    check_signature(checker->recorder, checker->release->signature);
}

bool check_start(Checking *checking, const Manifests *baselines, size_t entries)
{
    Arena *kept = checking->kept;
    Report *report = checking->report = NEW(kept, Report);
    if (!report)
        return false;
    report->mode = checking->options->mode;
    report->is_draft = checking->is_draft;
    describe_manifest(kept, report, checking->manifest);
    for (size_t i = 0; baselines && i < baselines->count; i++)
        describe_baseline(kept, report, baselines->items[i]);
    RESERVE(kept, &report->results, entries);
    arena_expect(kept, entries * (sizeof(FileResult) + sizeof(Digest)));
    return !kept->failed;
}

void check_batch(Checking *checking, const Release *release, const size_t *positions, bool is_last)
{
    Arena *kept = checking->kept;
    Report *report = checking->report;
    size_t first = report->results.count;
    Arena scratch = {0};
    Recorder recorder = {.arena = &scratch, .kept = kept, .options = checking->options, .report = report};
    Checker checker = {.arena = &scratch,
                       .options = checking->options,
                       .manifest = checking->manifest,
                       .release = release,
                       .recorder = &recorder,
                       .is_draft = checking->is_draft};
    describe_inputs(kept, report, release);
    check_entries(&checker, positions);
    if (checking->options->shard.count || !is_last || report->contradicted_configs.count)
        keep_offered_models(&recorder, &checker.offered_models);
    EACH (const Stray, stray, &release->strays)
        if (map_get(&checker.explained_strays, stray->path))
            map_add(&checking->arena, &checking->explained_strays, text_clone(&checking->arena, stray->path));
    report_keep_results(kept, report, first);
    /* Only now is every file known that an index or a model names. */
    if (is_last && !scratch.failed) {
        describe_unlisted(kept, report, release, &checking->explained_strays);
        check_whole(&checker);
        report_keep_release(kept, report);
    }
    arena_discard(&scratch, kept);
}

Report *check_release(Arena *arena, const Options *options, const Manifest *manifest, const Manifests *baselines,
                      const Release *release, bool is_draft)
{
    Checking checking = {.kept = arena, .options = options, .manifest = manifest, .is_draft = is_draft};
    if (check_start(&checking, baselines, release->entries.count))
        check_batch(&checking, release, NULL, true);
    arena_discard(&checking.arena, arena);
    if (!arena->failed)
        conclude_report(arena, options, checking.report);
    return arena->failed ? NULL : checking.report;
}
