/* Markdown for a job summary or a model card. */
#include "report/folding.h"
#include "report/matrix.h"
#include "report/overview.h"

/* A job summary is refused past 1 MiB. */
enum { MOST_NEW = 300, MOST_FINDINGS = 200, MOST_DIGESTS = 200 };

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

static void put_findings(FILE *out, const Report *report, Style style)
{
    Folding folding = folding_of(report, style);
    fputs("\n### Findings\n\n", out);
    for (size_t i = 0, shown = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (!folding_next(&folding, finding))
            continue;
        if (shown++ == MOST_FINDINGS && !style.verbose) {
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
            if (!file->sha256.known || file->pointee)
                continue;
            if (!count++)
                fputs("\n### Files as read\n\n| file | bytes | SHA-256 |\n|---|--:|---|\n", out);
            if (count > MOST_DIGESTS && !style.verbose)
                continue;
            fputs("| ", out);
            put_text(out, file->path);
            fprintf(out, " | %s | `%s` |\n", show_grouped(file->bytes.value).text, show_digest(&file->sha256).text);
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
    if (report->findings.count)
        put_findings(out, report, style);
    if (each_gap_line(report, style, NULL, NULL)) {
        fputs("\n### Not checked\n\n", out);
        each_gap_line(report, style, put_item, out);
    }
    put_digests(out, report, style);
}

const ReportFormat report_markdown = {"markdown", write_markdown, NULL};
