#include "check/check.h"

static void (*const file_checks[])(Checker *, const Binding *) = {check_integrity, check_format, check_imports};
static void (*const entry_checks[])(Checker *) = {check_references, check_config, check_mlagents, check_claims,
                                                  check_weights};
static void (*const release_checks[])(Checker *) = {check_manifest, check_expectations, check_duplicates,
                                                    check_baseline, check_unlisted,     check_undeclared};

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
    }
    checker->muted = false;
    for (size_t i = 0; i < COUNT_OF(entry_checks); i++)
        entry_checks[i](checker);
}

/* The report shows what is declared; the checks fill in what is only found. */
static EntryResult start_result(Arena *arena, const BoundEntry *bound)
{
    const Entry *entry = bound->entry;
    EntryResult result = {
        .bound = bound,
        .trust = NEW_ARRAY(arena, Trust, bound->files.count),
        .scale = entry->stated[TOPIC_SCALE],
        .step = doc_count(entry->stated[TOPIC_STEP]),
        .epoch = doc_real(entry->stated[TOPIC_EPOCH]),
        .elements = entry->elements,
    };
    EACH (const Binding, binding, &bound->files) {
        Count bytes = binding->claim->bytes;
        if (binding->file && binding->file->presence == PRESENCE_READ &&
            (!bytes.known || binding->claim->bytes_are_vague))
            bytes = count_of(file_identity(binding->file, true)->bytes);
        result.bytes = (Count){result.bytes.known || bytes.known, saturating_add(result.bytes.value, bytes.value)};
    }
    return result;
}

static void summarise(Report *report)
{
    Summary *summary = &report->summary;
    EACH (const EntryResult, result, &report->results) {
        summary->entries[result->verdict]++;
        EACH (const Binding, binding, &result->bound->files) {
            summary->files += !binding->is_borrowed;
            summary->digests_declared += binding->claim->sha256.known;
        }
    }
    for (size_t i = 0; i < report->release->files.count; i++)
        if (report->release->files.items[i]->found.sha256.known)
            summary->bytes_hashed += report->release->files.items[i]->found.bytes;
}

static void conclude(Checker *checker)
{
    Report *report = checker->report;
    bool has_failure = false;
    bool has_pass = false;
    for (size_t i = 0; i < report->findings.count; i++)
        has_failure |= finding_fails(report->findings.items[i], report->strict);
    EACH (const EntryResult, result, &report->results)
        has_pass |= result->verdict == VERDICT_PASS;
    if (!has_failure && !has_pass)
        flag(checker, (Site){0}, RULE_NOTHING_VERIFIED, "nothing was verified: %s",
             report->results.count ? "no listed file was checked against a size, a digest or a format"
                                   : "the manifest lists no files");
    report->passed = has_pass && !has_failure;

    Findings sorted = {0};
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        for (size_t i = 0; i < report->findings.count; i++)
            if (report->findings.items[i]->severity == (Severity)severity &&
                PUSH(checker->arena, &sorted, report->findings.items[i]))
                report->summary.findings[severity]++;
    report->findings = sorted;
    summarise(report);
}

Report *check_release(Arena *arena, const Options *options, const Manifest *manifest, const Manifest *baseline,
                      const Release *release, bool is_draft)
{
    Report *report = NEW(arena, Report);
    EntryResult *results = NEW_ARRAY(arena, EntryResult, release->entries.count);
    if (!report || !results)
        return NULL;
    *report = (Report){.mode = options->mode,
                       .strict = options->strict,
                       .manifest = manifest,
                       .baseline = baseline,
                       .release = release,
                       .is_draft = is_draft};
    report->results.items = results;
    Checker checker = {.arena = arena,
                       .options = options,
                       .manifest = manifest,
                       .release = release,
                       .report = report,
                       .is_draft = is_draft};

    EACH (const BoundEntry, bound, &release->entries) {
        EntryResult *result = &results[report->results.count++];
        *result = start_result(arena, bound);
        if (arena->failed)
            return NULL;
        focus_on(&checker, result);
        check_entry(&checker);
    }
    for (size_t i = 0; i < COUNT_OF(release_checks); i++) {
        focus_on(&checker, NULL);
        release_checks[i](&checker);
    }
    focus_on(&checker, NULL);
    conclude(&checker);
    return arena->failed ? NULL : report;
}
