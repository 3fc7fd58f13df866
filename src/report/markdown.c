/* Markdown for a job summary or a model card. */
#include "report/overview.h"

/* A job summary is refused past 1 MiB. */
enum { MOST_ROWS = 300, MOST_FINDINGS = 200, MOST_DIGESTS = 200 };

static void put_text(FILE *out, const char *text)
{
    put_escaped(out, ESCAPE_MARKDOWN, text);
}

static void put_matrix(FILE *out, const Report *report, Style style)
{
    Matrix matrix = matrix_of(report, style.verbose);
    fprintf(out, "\n| %s |", matrix.name_title);
    for (size_t i = 0; i < matrix.count; i++)
        fprintf(out, " %s |", matrix.columns[i].title);
    fputs("\n|---|", out);
    for (size_t i = 0; i < matrix.count; i++)
        fputs(matrix.columns[i].is_check ? "---|" : "--:|", out);
    size_t rows = 0;
    EACH (const EntryResult, result, &report->results) {
        if (!matrix_shows(&matrix, result) || (++rows > MOST_ROWS && !style.verbose))
            continue;
        fputs("\n| ", out);
        put_text(out, result->bound->entry->name);
        for (size_t i = 0; i < matrix.count; i++) {
            const Column *column = &matrix.columns[i];
            const char *mark = column->is_check && result->checks[column->id].status >= STATUS_WARN ? "**" : "";
            fprintf(out, " | %s%s%s", mark, matrix_cell(result, column).text, mark);
        }
        fputs(" |", out);
    }
    putc('\n', out);
    if (rows > MOST_ROWS && !style.verbose)
        fprintf(out, "\n%s more failed entries are left out.\n", show_grouped(rows - MOST_ROWS).text);
    if (matrix.rows_folded) {
        putc('\n', out);
        put_folded_rows(out, &matrix);
        fputs(".\n", out);
    }
}

static void put_findings(FILE *out, const Report *report, Style style)
{
    Folding folding = {0};
    size_t shown = 0;
    fputs("\n### Findings\n\n", out);
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (!style.verbose && (shown == MOST_FINDINGS || !folding_shows(&folding, report, finding)))
            continue;
        shown++;
        fprintf(out, "- **%s** `%s`%s: ", severity_name(finding->severity), rule_info(finding->rule)->id,
                finding->allowed ? " (allowed)" : "");
        put_finding_details(out, ESCAPE_MARKDOWN, finding, "\n  - ");
        if (finding->file && finding->line) {
            fputs("\n  - at: ", out);
            put_location(out, ESCAPE_MARKDOWN, finding);
        }
        putc('\n', out);
    }
    if (shown < report->findings.count)
        fprintf(out, "- %s more, which -v and the JSON report show\n",
                show_grouped(report->findings.count - shown).text);
}

static void put_gap(void *out, const char *line)
{
    fputs("- ", out);
    put_text(out, line);
    putc('\n', out);
}

static void put_digests(FILE *out, const Report *report, Style style)
{
    size_t count = 0;
    EACH (const BoundEntry, bound, &report->release->entries) {
        EACH (const Binding, binding, &bound->files) {
            if (!binding->file || !binding->file->found.sha256.known || binding->file->pointee || binding->is_borrowed)
                continue;
            if (!count++)
                fputs("\n### Files as read\n\n| file | bytes | SHA-256 |\n|---|--:|---|\n", out);
            if (count > MOST_DIGESTS && !style.verbose)
                continue;
            fputs("| ", out);
            put_text(out, binding->path);
            fprintf(out, " | %s | `%s` |\n", show_grouped(binding->file->found.bytes).text,
                    show_digest(&binding->file->found.sha256).text);
        }
    }
    if (count > MOST_DIGESTS && !style.verbose)
        fprintf(out, "\n%s more files are left out.\n", show_grouped(count - MOST_DIGESTS).text);
}

static void write_markdown(FILE *out, const Report *report, Style style)
{
    fprintf(out, "## Checkpoint integrity: %s\n\nManifest ", report->passed ? "PASS" : "FAIL");
    put_text(out, report->manifest->path);
    fprintf(out, " (%s): ", report->manifest->dialect);
    put_conclusion(out, report);
    fputs(".\n", out);
    if (report->results.count)
        put_matrix(out, report, style);
    if (put_new_entries(NULL, ESCAPE_MARKDOWN, report, 0)) {
        fputs("\nNew since the baseline: ", out);
        put_new_entries(out, ESCAPE_MARKDOWN, report, MOST_ROWS);
        fputs(".\n", out);
    }
    if (report->findings.count)
        put_findings(out, report, style);
    if (each_gap_line(report, NULL, NULL)) {
        fputs("\n### Not checked\n\n", out);
        each_gap_line(report, put_gap, out);
    }
    put_digests(out, report, style);
}

const ReportFormat report_markdown = {"markdown", write_markdown, NULL};
