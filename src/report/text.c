/* The report for a terminal: the matrix, then the findings, then one closing line. */
#include "report/overview.h"
#include "report/terminal.h"

enum { NARROWEST_NAME = 5, MOST_LISTED = 20 };

typedef struct {
    size_t name, gap, rest;
    size_t columns[VALUE_COLUMNS + CHECK_COUNT];
} Widths;

static Widths measure(const Matrix *matrix)
{
    Widths widths = {.name = NARROWEST_NAME, .gap = 2};
    size_t total = 0;
    for (size_t i = 0; i < matrix->count; i++)
        widths.columns[i] = strlen(matrix->columns[i].title);
    EACH (const EntryResult, result, &matrix->report->results) {
        const char *name = result->bound->entry->name;
        if (!matrix_shows(matrix, result))
            continue;
        widths.name = (size_t)max_u64(widths.name, visible_width(name, strlen(name)));
        for (size_t i = 0; i < matrix->count; i++)
            widths.columns[i] =
                (size_t)max_u64(widths.columns[i], strlen(matrix_cell(result, &matrix->columns[i]).text));
    }
    for (size_t i = 0; i < matrix->count; i++)
        total += widths.columns[i];
    if (widths.name + total + 2 * matrix->count > TERMINAL_WIDTH)
        widths.gap = 1;
    total += widths.gap * matrix->count;
    widths.rest = total;
    return widths;
}

/* First the gaps narrow, then the titles; a name that still does not fit takes a line of its own. */
static Widths fit_to_terminal(Matrix *matrix)
{
    Widths widths = measure(matrix);
    if (widths.name + widths.rest <= TERMINAL_WIDTH)
        return widths;
    for (size_t i = 0; i < matrix->count; i++)
        matrix->columns[i].title = matrix->columns[i].short_title;
    widths = measure(matrix);
    size_t room = TERMINAL_WIDTH - (size_t)min_u64(widths.rest, TERMINAL_WIDTH - NARROWEST_NAME);
    widths.name = (size_t)min_u64(widths.name, room);
    return widths;
}

/* Numbers keep to the right and states to the left. `result` is NULL for the heading. */
static void put_row(FILE *out, Style style, const Matrix *matrix, const Widths *widths, const EntryResult *result)
{
    static const Ink inks[] = {INK_DIM, INK_GREEN, INK_DIM, INK_YELLOW, INK_RED};
    if (result) {
        put_first_column(out, result->bound->entry->name, widths->name);
    } else {
        put_inked(out, style, INK_BOLD, matrix->name_title);
        fprintf(out, "%*s", (int)(widths->name - strlen(matrix->name_title)), "");
    }
    size_t owed = 0;
    for (size_t i = 0; i < matrix->count; i++) {
        const Column *column = &matrix->columns[i];
        Label cell = result ? matrix_cell(result, column) : (Label){{0}};
        const char *text = result ? cell.text : column->title;
        size_t padding = widths->columns[i] - strlen(text);
        fprintf(out, "%*s", (int)(owed + widths->gap + (column->is_check ? 0 : padding)), "");
        put_inked(out, style,
                  !result            ? INK_BOLD
                  : column->is_check ? inks[result->checks[column->id].status]
                                     : INK_PLAIN,
                  text);
        owed = column->is_check ? padding : 0;
    }
    putc('\n', out);
}

static void put_matrix(FILE *out, const Report *report, Style style)
{
    if (!report->results.count)
        return;
    Matrix matrix = matrix_of(report, style.verbose);
    Widths widths = fit_to_terminal(&matrix);
    put_row(out, style, &matrix, &widths, NULL);
    EACH (const EntryResult, result, &report->results)
        if (matrix_shows(&matrix, result))
            put_row(out, style, &matrix, &widths, result);
    if (matrix.rows_folded) {
        fputs("... ", out);
        put_folded_rows(out, &matrix);
        putc('\n', out);
    }
    putc('\n', out);
}

static void put_heading(FILE *out, const Report *report)
{
    char rest[4200];
    const char *path = report->manifest->path;
    snprintf(rest, sizeof rest, "(%s manifest, root %.4096s)", report->manifest->dialect, report->release->root);
    size_t width = visible_width(path, strlen(path));
    bool fits = width + 1 + visible_width(rest, strlen(rest)) <= TERMINAL_WIDTH;
    put_escaped(out, ESCAPE_TERMINAL, path);
    putc(fits ? ' ' : '\n', out);
    put_wrapped(out, rest, fits ? width + 1 : 0, 1);
    putc('\n', out);
}

static void put_details(FILE *out, const EntryResult *result)
{
    put_wrapped(out, result->bound->entry->name, 0, 2);
    for (size_t id = 0; id < CHECK_COUNT; id++) {
        const Check *check = &result->checks[id];
        if (check->status == STATUS_NOT_APPLICABLE)
            continue;
        int column = fprintf(out, "  %-9s%-8s", check_name((CheckId)id), status_name(check->status));
        put_wrapped(out, check->detail, (size_t)column, (size_t)column);
    }
}

/* Where the manifest declares none, the digests are worth having. */
static void put_computed_digests(FILE *out, const Report *report, Style style)
{
    size_t count = 0;
    EACH (const BoundEntry, bound, &report->release->entries) {
        EACH (const Binding, binding, &bound->files) {
            if (!binding->file || !binding->file->found.sha256.known || binding->is_borrowed ||
                (binding->claim->sha256.known && !style.verbose))
                continue;
            if (!count++)
                put_inked(out, style, INK_BOLD,
                          style.verbose ? "SHA-256 as computed\n" : "SHA-256 as computed, where none is declared\n");
            if (count > MOST_LISTED && !style.verbose)
                continue;
            fputs("  ", out);
            put_first_column(out, binding->path, TERMINAL_WIDTH - DIGEST_DIGITS - 4);
            fprintf(out, "  %s\n", show_digest(&binding->file->found.sha256).text);
        }
    }
    if (count > MOST_LISTED && !style.verbose)
        fprintf(out, "  ... %s more (-v shows all)\n", show_grouped(count - MOST_LISTED).text);
    fputs(count ? "\n" : "", out);
}

static void put_item(void *out, const char *line)
{
    fputs("  ", out);
    put_wrapped(out, line, 2, 4);
}

static void put_overview(FILE *out, const Report *report, Style style)
{
    put_heading(out, report);
    put_matrix(out, report, style);
    for (size_t i = 0; style.verbose && i < report->results.count; i++) {
        put_details(out, &report->results.items[i]);
        putc('\n', out);
    }
    put_computed_digests(out, report, style);
    if (each_gap_line(report, NULL, NULL)) {
        put_inked(out, style, INK_BOLD, "Not checked\n");
        each_gap_line(report, put_item, out);
        putc('\n', out);
    }
    size_t new_count = 0;
    EACH (const EntryResult, result, &report->results) {
        if (result->is_new && !new_count++)
            put_inked(out, style, INK_BOLD, "New since the baseline\n");
        if (result->is_new && (new_count <= MOST_LISTED || style.verbose))
            put_item(out, result->bound->entry->name);
    }
    if (new_count > MOST_LISTED && !style.verbose)
        fprintf(out, "  ... %s more (-v shows all)\n", show_grouped(new_count - MOST_LISTED).text);
    fputs(new_count ? "\n" : "", out);
}

static void put_findings(FILE *out, const Report *report, Style style)
{
    Folding folding = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (style.quiet ? !finding_fails(finding, report->strict)
                        : !style.verbose && !folding_shows(&folding, report, finding))
            continue;
        put_finding(out, style, finding);
        putc('\n', out);
    }
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (folding_hidden(&folding, rule))
            fprintf(out, "... %s more of %s (-v shows all)\n\n", show_grouped(folding_hidden(&folding, rule)).text,
                    rule_info(rule)->id);
}

static void put_creation(FILE *out, const Report *report, Style style)
{
    if (!report->written) {
        fputs("No manifest was written.\n", out);
        return;
    }
    if (report->changes.count)
        put_inked(out, style, INK_BOLD, "Changes\n");
    else if (report->has_replaced)
        fputs("No entry has changed.\n", out);
    for (size_t i = 0; i < report->changes.count; i++)
        put_item(out, report->changes.items[i]);
    fputs(report->changes.count ? "\nWrote " : "Wrote ", out);
    put_wrapped(out, report->written, 0, 2);
}

static void write_text(FILE *out, const Report *report, Style style)
{
    if (style.quiet && report->passed)
        return;
    if (!style.quiet)
        put_overview(out, report, style);
    put_findings(out, report, style);
    if (report->is_draft)
        put_creation(out, report, style);
    put_inked(out, style, report->passed ? INK_GREEN : INK_RED, report->passed ? "PASS" : "FAIL");
    fputs(": ", out);
    put_conclusion(out, report);
    putc('\n', out);
}

const ReportFormat report_text = {"text", write_text, write_inspection_text};
