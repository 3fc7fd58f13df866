/* The JSON report. docs/report.schema.json describes it; fields are only ever added. */
#include "report/json_findings.h"
#include "report/json_shard.h"
#include "report/report.h"

static void write_file(JsonWriter *writer, const FileResult *file)
{
    json_open_inline(writer, NULL, '{');
    json_string(writer, "path", file->path);
    json_string(writer, "role", role_name(file->role));
    json_count(writer, "expected_bytes", file->expected_bytes);
    json_count(writer, "bytes", file->bytes);
    json_digest(writer, "expected_sha256", result_expected_sha256(file));
    json_digest(writer, "sha256", result_digest(file, DIGEST_SHA256));
    json_string(writer, "format", file->format);
    if (file->digest_is_listed)
        json_bool(writer, "digest_listed", true);
    if (file->expected && file->expected->algorithm != DIGEST_SHA256) {
        json_open(writer, "other_digest", '{');
        json_string(writer, "algorithm", digest_algorithm_name(file->expected->algorithm));
        json_digest(writer, "expected", file->expected);
        json_digest(writer, "found", result_digest(file, file->expected->algorithm));
        json_close(writer, '}');
    }
    if (file->pointee) {
        json_open(writer, "lfs_pointer", '{');
        json_count(writer, "bytes", count_of(file->pointee_bytes));
        json_digest(writer, "sha256", file->pointee);
        json_close(writer, '}');
    }
    json_close(writer, '}');
}

static void write_entry(JsonWriter *writer, const Report *report, const EntryResult *result)
{
    json_open(writer, NULL, '{');
    json_string(writer, "name", result->name);
    json_string(writer, "verdict", verdict_name(result->verdict));
    json_string(writer, "scale", result->scale);
    json_count(writer, "step", result->step);
    if (result->step_is_named)
        json_bool(writer, "step_is_named", true);
    if (result->series && series_is_shown(result->series))
        json_string(writer, "series", result->series->name);
    json_real(writer, "epoch", result->epoch);
    json_count(writer, "elements", result->elements);
    EACH (const ColumnValue, value, &result->values) {
        if (value->column->is_text)
            json_string(writer, value->column->key, value->text);
        else
            json_real(writer, value->column->key, value->number);
    }
    json_open(writer, "files", '[');
    EACH (const FileResult, file, &result->files)
        write_file(writer, file);
    json_close(writer, ']');
    json_open(writer, "checks", '[');
    for (CheckId id = 0; id < CHECK_COUNT; id++) {
        if (result->checks[id].status == STATUS_NOT_APPLICABLE)
            continue;
        json_open_inline(writer, NULL, '{');
        json_string(writer, "check", check_name(id));
        json_string(writer, "status", status_name(result->checks[id].status));
        json_string(writer, "detail", result->checks[id].detail);
        json_close(writer, '}');
    }
    json_close(writer, ']');
    if (report->shard)
        json_entry_for_merge(writer, result);
    json_close(writer, '}');
}

static void write_counts(JsonWriter *writer, const Summary *summary, uint64_t bytes_hashed)
{
    const size_t *entries = summary->entries;
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        {"entries", entries[VERDICT_PASS] + entries[VERDICT_FAIL] + entries[VERDICT_SKIPPED]},
        {"entries_passed", entries[VERDICT_PASS]},
        {"entries_failed", entries[VERDICT_FAIL]},
        {"entries_skipped", entries[VERDICT_SKIPPED]},
        {"files", summary->files},
        {"digests_declared", summary->digests_declared},
        {"digests_matched", summary->digests_matched},
        {"bytes_hashed", bytes_hashed},
        {"errors", summary->findings[SEVERITY_ERROR]},
        {"warnings", summary->findings[SEVERITY_WARNING]},
        {"notes", summary->findings[SEVERITY_NOTE]},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_count(writer, counts[i].key, count_of(counts[i].value));
}

static void write_context(JsonWriter *writer, const Report *report)
{
    json_open(writer, "manifest", '{');
    json_string(writer, "path", report->manifest_path);
    json_string(writer, "dialect", report->dialect);
    json_string(writer, "root", report->root);
    if (report->revisions.count) {
        json_open(writer, "revisions", '{');
        EACH (const Revision, revision, &report->revisions)
            json_string(writer, revision->name, revision->commit);
        json_close(writer, '}');
    }
    json_close(writer, '}');
    if (report->baselines.count && !report->shard) {
        json_open(writer, "baseline", '{');
        json_string(writer, "path", LAST(&report->baselines)->path);
        if (report->baselines.count > 1) {
            json_open(writer, "paths", '[');
            EACH (const Baseline, baseline, &report->baselines)
                json_string(writer, NULL, baseline->path);
            json_close(writer, ']');
        }
        json_open(writer, "new", '[');
        EACH (const EntryResult, result, &report->results)
            if (result->is_new)
                json_string(writer, NULL, result->name);
        json_close(writer, ']');
        json_close(writer, '}');
    }
    if (report->signature.status) {
        json_open(writer, "signature", '{');
        json_string(writer, "status", status_name(report->signature.status));
        json_string(writer, "path", report->signature.path);
        json_string(writer, "signer", report->signature.signer);
        json_string(writer, "detail", report->signature.detail);
        json_close(writer, '}');
    }
    if (report->is_signing)
        json_string(writer, "written", report->written);
    if (report->is_draft) {
        json_string(writer, "written", report->written);
        json_strings(writer, "changes", &report->changes);
        json_strings(writer, "left_out", &report->left_out);
    }
}

static void write_opening(JsonWriter *writer, const Report *report, bool passed)
{
    json_count(writer, "schema_version", count_of(JSON_SCHEMA_VERSION));
    json_string(writer, "verdict", passed ? "pass" : "fail");
    json_string(writer, "mode", mode_name(report->mode));
    json_bool(writer, "strict", report->strict);
}

static void write_not_checked(JsonWriter *writer, const Report *report)
{
    json_open(writer, "not_checked", '[');
    EACH (const NotChecked, unchecked, &report->not_checked) {
        json_open_inline(writer, NULL, '{');
        json_string(writer, "what", unchecked->what);
        json_string(writer, "why", unchecked->why);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_fields(JsonWriter *writer, const Report *report)
{
    write_opening(writer, report, report->passed);
    json_open(writer, "summary", '{');
    write_counts(writer, &report->summary, report->bytes_hashed);
    json_close(writer, '}');
    write_context(writer, report);
    if (report->shard)
        json_shard(writer, report);
    json_open(writer, "entries", '[');
    EACH (const EntryResult, result, &report->results)
        write_entry(writer, report, result);
    json_close(writer, ']');
    json_findings(writer, &report->findings);
    write_not_checked(writer, report);
}

static void write_json(FILE *out, const Report *report, Style style)
{
    (void)style;
    JsonWriter *writer = &(JsonWriter){.out = out};
    json_open(writer, NULL, '{');
    write_fields(writer, report);
    json_close(writer, '}');
}

static void write_release(JsonWriter *writer, const ReleaseResult *release)
{
    json_open(writer, NULL, '{');
    json_open_inline(writer, "release", '{');
    json_string(writer, "name", release->name);
    json_string(writer, "path", release->path);
    json_string(writer, "error", release->error);
    if (release->is_new)
        json_bool(writer, "new", true);
    json_close(writer, '}');
    write_fields(writer, release->report);
    json_close(writer, '}');
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    (void)style;
    JsonWriter *writer = &(JsonWriter){.out = out};
    json_open(writer, NULL, '{');
    write_opening(writer, registry->outside, registry->passed);
    json_open(writer, "summary", '{');
    json_count(writer, "releases", count_of(registry->releases.count));
    json_count(writer, "releases_passed", count_of(registry->releases_passed));
    json_count(writer, "releases_failed", count_of(registry->releases.count - registry->releases_passed));
    json_count(writer, "releases_unverified", count_of(registry->releases_unverified));
    write_counts(writer, &registry->summary, registry->bytes_hashed);
    json_close(writer, '}');
    json_string(writer, "root", registry->outside->root);
    json_open(writer, "releases", '[');
    EACH (const ReleaseResult, release, &registry->releases)
        write_release(writer, release);
    json_close(writer, ']');
    json_findings(writer, &registry->outside->findings);
    write_not_checked(writer, registry->outside);
    json_close(writer, '}');
}

const ReportFormat report_json = {"json", write_json, write_registry, write_inspection_json};
