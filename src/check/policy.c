#include "check/policy.h"

bool policy_waives(const Options *options, RuleId rule, const char *path, const char *entry)
{
    return options_allow(options, rule, path, entry);
}

/* Returns whether the finding is reported at all. --allow outranks --deny. */
static bool settle_severity(const Options *options, Finding *finding)
{
    RuleId rule = finding->stands_for_strays ? RULE_FILE_UNLISTED : finding->rule;
    finding->severity = options->denied[rule] ? SEVERITY_ERROR : finding->natural;
    if (finding->stands_for_strays) {
        if (!finding_fails(finding, options->strict))
            return false;
        finding->severity = SEVERITY_ERROR;
    }
    finding->allowed =
        finding->severity != SEVERITY_NOTE && policy_waives(options, finding->rule, finding->path, finding->entry);
    if (finding->allowed)
        finding->severity = SEVERITY_NOTE;
    return true;
}

/* Returns whether any of them fails the run. */
static bool settle_findings(const Options *options, Findings *findings)
{
    bool has_failure = false;
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        Finding *finding = findings->items[i];
        if (!settle_severity(options, finding))
            continue;
        findings->items[kept++] = finding;
        has_failure |= finding_fails(finding, options->strict);
    }
    findings->count = kept;
    return has_failure;
}

static void mark_cell(EntryResult *result, const Finding *finding)
{
    Check *check = &result->checks[finding->check];
    Status status = finding->severity == SEVERITY_ERROR ? STATUS_FAIL : STATUS_WARN;
    if ((finding->severity != SEVERITY_NOTE || finding->allowed) && status > check->status) {
        check->status = status;
        check->detail = finding->message;
    }
}

static void judge_entry(const Options *options, EntryResult *result, Summary *summary)
{
    result->verdict = result->is_verified ? VERDICT_PASS : VERDICT_SKIPPED;
    if (settle_findings(options, &result->findings))
        result->verdict = VERDICT_FAIL;
    for (size_t i = 0; i < result->findings.count; i++)
        mark_cell(result, result->findings.items[i]);

    summary->entries[result->verdict]++;
    summary->files += result->files.count;
    EACH (const FileResult, file, &result->files) {
        summary->digests_declared += result_expected_digest(file)->known;
        summary->digests_matched += file->digest_matches;
        summary->digests_listed += file->digest_is_listed;
    }
}

static void add_nothing_verified(Arena *arena, Report *report)
{
    const Finding finding = {
        .rule = RULE_NOTHING_VERIFIED,
        .natural = SEVERITY_ERROR,
        .severity = SEVERITY_ERROR,
        .file = report->is_draft ? NULL : report->manifest_path,
        .message = report->results.count
                       ? "nothing was verified: no listed file was checked against a size, a digest or a format"
                       : "nothing was verified: the manifest lists no files",
        .hint = report->lacks_manifest ? "seal the folder with 'ckptcheck create', so that digests can be checked"
                                       : rule_info(RULE_NOTHING_VERIFIED)->remedy,
    };
    report_add_finding(arena, report, NULL, &finding);
}

static void gather(Arena *arena, Report *report, const Findings *findings, Severity severity)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i]->severity == severity && PUSH(arena, &report->findings, findings->items[i]))
            report->summary.findings[severity]++;
}

void policy_apply(Arena *arena, const Options *options, Report *report)
{
    Summary *summary = &report->summary;
    size_t entry_findings = 0;
    EACH (EntryResult, result, &report->results) {
        judge_entry(options, result, summary);
        entry_findings += result->findings.count;
    }
    bool has_failure = settle_findings(options, &report->release_findings) || summary->entries[VERDICT_FAIL];
    /* A shard may have nothing to check; the merge sees whether any had. */
    bool has_verified = summary->entries[VERDICT_PASS] || report->shard || report->is_outside_releases;
    if (!has_failure && !has_verified)
        add_nothing_verified(arena, report);
    report->passed = !has_failure && has_verified;
    report->strict = options->strict;

    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        for (size_t i = 0; entry_findings && i < report->results.count; i++)
            gather(arena, report, &report->results.items[i].findings, (Severity)severity);
        gather(arena, report, &report->release_findings, (Severity)severity);
    }
}
