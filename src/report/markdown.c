/* Markdown for a job summary or a model card. */
#include "report/folding.h"
#include "report/matrix.h"
#include "report/releases.h"

/* A job summary is refused past 1 MiB. */
enum { MOST_NEW = 300, MOST_FINDINGS = 200, MOST_DIGESTS = 200, MOST_RELEASES = 2000, MOST_FINDINGS_A_RELEASE = 12 };

static void put_text(FILE *out, const char *text)
{
    put_escaped(out, ESCAPE_MARKDOWN, text);
}

static void put_row(FILE *out, const Matrix *matrix, const EntryResult *result)
{
    fputs("| ", out);
    put_text(out, result->name);
    for (const MatrixColumn *column = matrix->columns; column < matrix->columns + matrix->count; column++) {
        const char *mark =
            column->kind == COLUMN_CHECK && result->checks[column->check].status >= STATUS_WARN ? "**" : "";
        fprintf(out, " | %s", mark);
        put_text(out, matrix_cell(result, column).text);
        fputs(mark, out);
    }
    fputs(" |\n", out);
}

static void put_matrix(FILE *out, const Report *report, Style style)
{
    Matrix matrix = matrix_of(report, style.verbose);
    fprintf(out, "\n| %s |", matrix.name_title);
    for (size_t i = 0; i < matrix.count; i++) {
        putc(' ', out);
        put_text(out, matrix.columns[i].title);
        fputs(" |", out);
    }
    fputs("\n|---|", out);
    for (size_t i = 0; i < matrix.count; i++)
        fputs(matrix.columns[i].is_number ? "--:|" : "---|", out);
    putc('\n', out);
    EACH (const EntryResult, result, &report->results)
        if (matrix_shows(&matrix, result))
            put_row(out, &matrix, result);
    if (matrix.footnote)
        fprintf(out, "\n%s\n", matrix.footnote);
    if (matrix.rows_folded) {
        putc('\n', out);
        put_folded_rows(out, &matrix);
        fputs(".\n", out);
    }
}

static void put_findings(FILE *out, const Report *report, Style style, size_t most)
{
    Folding folding = folding_of(report, style);
    for (size_t i = 0, shown = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (!folding_next(&folding, finding))
            continue;
        if (shown++ == most && !style.verbose) {
            fputs("- More, which -v and the JSON report show\n", out);
            return;
        }
        fprintf(out, "- **%s** `%s`%s: ", severity_name(finding->severity), rule_info(finding->rule)->id,
                finding->allowed ? " (allowed)" : "");
        put_finding_details(out, ESCAPE_MARKDOWN, finding, "\n  - ");
        if (finding->file && finding->line) {
            fputs("\n  - at: ", out);
            put_location(out, ESCAPE_MARKDOWN, finding);
        }
        if (folding_ends(&folding)) {
            fputs("\n- ", out);
            put_text(out, describe_fold(&folding).text);
        }
        putc('\n', out);
    }
}

static void put_item(void *out, const char *line)
{
    fputs("- ", out);
    put_text(out, line);
    putc('\n', out);
}

static void put_digests(FILE *out, const Report *report, Style style)
{
    size_t count = 0;
    EACH (const EntryResult, result, &report->results) {
        EACH (const FileResult, file, &result->files) {
            if (!file->sha256 || file->pointee)
                continue;
            if (!count++)
                fputs("\n### Files as read\n\n| file | bytes | SHA-256 |\n|---|--:|---|\n", out);
            if (count > MOST_DIGESTS && !style.verbose)
                continue;
            fputs("| ", out);
            put_text(out, file->path);
            fprintf(out, " | %s | `%s` |\n", show_grouped(file->bytes.value).text, show_digest(file->sha256).text);
        }
    }
    if (count > MOST_DIGESTS && !style.verbose)
        fprintf(out, "\n%s more files are left out.\n", show_grouped(count - MOST_DIGESTS).text);
}

static void write_markdown(FILE *out, const Report *report, Style style)
{
    fprintf(out, "## Checkpoint integrity: %s\n\nManifest ", report->passed ? "PASS" : "FAIL");
    put_text(out, report->manifest_path);
    fprintf(out, " (%s): ", report->lacks_manifest ? "no manifest" : report->dialect);
    put_conclusion(out, report);
    fputs(".\n", out);
    if (report->results.count)
        put_matrix(out, report, style);
    if (put_new_entries(NULL, ESCAPE_MARKDOWN, report, 0)) {
        fputs("\nNew since the baseline: ", out);
        put_new_entries(out, ESCAPE_MARKDOWN, report, MOST_NEW);
        fputs(".\n", out);
    }
    if (each_series_line(report, style, NULL, NULL)) {
        fputs("\n### Series\n\n", out);
        each_series_line(report, style, put_item, out);
    }
    if (report->findings.count) {
        fputs("\n### Findings\n\n", out);
        put_findings(out, report, style, MOST_FINDINGS);
    }
    if (each_gap_line(report, style, NULL, NULL)) {
        fputs("\n### Not checked\n\n", out);
        each_gap_line(report, style, put_item, out);
    }
    put_digests(out, report, style);
}

/* ---- Registries ---- */

static void put_release_row(FILE *out, const ReleaseTable *table, const ReleaseResult *release)
{
    fputs("| ", out);
    put_text(out, release->name);
    for (size_t i = 0; i < table->count; i++) {
        ReleaseCell cell = release_cell(release, &table->columns[i]);
        const char *mark = cell.status >= STATUS_WARN ? "**" : "";
        fprintf(out, " | %s%s%s", mark, cell.text, mark);
    }
    fputs(" |\n", out);
}

/* Where there is no room for all, those that failed keep their rows. */
static void put_release_table(FILE *out, const Registry *registry, Style style)
{
    ReleaseTable table = release_table(registry);
    fputs("\n| release |", out);
    for (size_t i = 0; i < table.count; i++)
        fprintf(out, " %s |", table.columns[i].title);
    fputs("\n|---|", out);
    for (size_t i = 0; i < table.count; i++)
        fputs(table.columns[i].is_number ? "--:|" : "---|", out);
    putc('\n', out);
    size_t most = style.verbose ? SIZE_MAX : MOST_RELEASES;
    size_t failed_rows = (size_t)min_u64(registry->releases.count - registry->releases_passed, most);
    size_t passed_rows = most - failed_rows;
    EACH (const ReleaseResult, release, &registry->releases) {
        size_t *rows_left = release->report->passed ? &passed_rows : &failed_rows;
        if (*rows_left) {
            put_release_row(out, &table, release);
            --*rows_left;
        }
    }
    if (registry->releases.count > most)
        fprintf(out, "\n%s more releases are left out (-v shows all).\n",
                show_grouped(registry->releases.count - most).text);
}

static void put_release(FILE *out, const ReleaseResult *release, Style style)
{
    const Report *report = release->report;
    fputs("\n### ", out);
    put_text(out, release->name);
    fprintf(out, "\n\n%s: ", report->passed ? "PASS" : "FAIL");
    put_release_conclusion(out, release);
    fputs(".\n", out);
    if (style.verbose && report->results.count)
        put_matrix(out, report, style);
    fputs(report->findings.count ? "\n" : "", out);
    put_findings(out, report, style, MOST_FINDINGS_A_RELEASE);
    if (style.verbose && each_gap_line(report, style, NULL, NULL)) {
        fputs("\nNot checked:\n\n", out);
        each_gap_line(report, style, put_item, out);
    }
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    fprintf(out, "## Checkpoint integrity: %s\n\nReleases in ", registry->passed ? "PASS" : "FAIL");
    put_text(out, registry->title);
    fprintf(out, ": %s.\n", registry_conclusion(registry).text);
    put_release_table(out, registry, style);
    ReleaseDetails details = release_details(registry, style.verbose);
    EACH (const ReleaseResult, release, &registry->releases)
        if (is_in_detail(&details, release))
            put_release(out, release, style);
    if (details.left_out) {
        putc('\n', out);
        put_releases_left_out(out, details.left_out);
        fputs(".\n", out);
    }
    if (registry->outside->findings.count) {
        fputs("\n### " OUTSIDE_TITLE "\n\n", out);
        put_findings(out, registry->outside, style, MOST_FINDINGS);
    }
    if (each_registry_gap_line(registry, style, NULL, NULL)) {
        fputs("\n### Not checked\n\n", out);
        each_registry_gap_line(registry, style, put_item, out);
    }
}

const ReportFormat report_markdown = {"markdown", write_markdown, write_registry, NULL};
