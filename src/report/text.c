/* The report for a terminal: the matrix, then the findings, then one closing line. */
#include "report/folding.h"
#include "report/matrix.h"
#include "report/releases.h"
#include "report/terminal.h"

enum { NARROWEST_NAME = 5, MOST_LISTED = 20, MOST_DISTINCT_VALUES = 4 };

typedef struct {
    size_t name, gap, rest;
    size_t columns[MOST_MATRIX_COLUMNS];
} Widths;

static const Ink status_inks[] = {INK_DIM, INK_GREEN, INK_DIM, INK_YELLOW, INK_RED};

static size_t width_of(const char *text)
{
    return visible_width(text, strlen(text));
}

static Widths measure(const Matrix *matrix)
{
    Widths widths = {.name = NARROWEST_NAME, .gap = 2};
    size_t total = 0;
    for (size_t i = 0; i < matrix->count; i++)
        widths.columns[i] = width_of(matrix->columns[i].title);
    EACH (const EntryResult, result, &matrix->report->results) {
        const char *name = result->name;
        if (!matrix_shows(matrix, result))
            continue;
        widths.name = (size_t)max_u64(widths.name, width_of(name));
        for (size_t i = 0; i < matrix->count; i++)
            widths.columns[i] =
                (size_t)max_u64(widths.columns[i], width_of(matrix_cell(result, &matrix->columns[i]).text));
    }
    for (size_t i = 0; i < matrix->count; i++)
        total += widths.columns[i];
    if (widths.name + total + 2 * matrix->count > TERMINAL_WIDTH)
        widths.gap = 1;
    total += widths.gap * matrix->count;
    widths.rest = total;
    return widths;
}

static void drop_text_columns(Matrix *matrix)
{
    size_t kept = 0;
    for (size_t i = 0; i < matrix->count; i++)
        if (matrix->columns[i].kind == COLUMN_CHECK || matrix->columns[i].is_number)
            matrix->columns[kept++] = matrix->columns[i];
    matrix->count = kept;
}

/* First the gaps narrow, then columns of text go, then titles shorten; a name that still does not fit takes a line. */
static Widths fit_to_terminal(Matrix *matrix)
{
    Widths widths = measure(matrix);
    if (widths.name + widths.rest <= TERMINAL_WIDTH)
        return widths;
    drop_text_columns(matrix);
    widths = measure(matrix);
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
    if (result) {
        put_first_column(out, result->name, widths->name);
    } else {
        put_inked(out, style, INK_BOLD, matrix->name_title);
        fprintf(out, "%*s", (int)(widths->name - strlen(matrix->name_title)), "");
    }
    size_t owed = 0;
    for (size_t i = 0; i < matrix->count; i++) {
        const MatrixColumn *column = &matrix->columns[i];
        Cell cell = result ? matrix_cell(result, column) : (Cell){{0}};
        const char *text = result ? cell.text : column->title;
        size_t padding = widths->columns[i] - width_of(text);
        Ink ink = result ? INK_PLAIN : INK_BOLD;
        if (result && column->kind == COLUMN_CHECK)
            ink = status_inks[result->checks[column->check].status];
        fprintf(out, "%*s", (int)(owed + widths->gap + (column->is_number ? padding : 0)), "");
        put_inked_text(out, style, ink, text);
        owed = column->is_number ? 0 : padding;
    }
    putc('\n', out);
}

/* A column that the terminal has no room for: "architecture: BertModel, GPT2Model". */
static void put_distinct_values(FILE *out, const Report *report, const Column *column)
{
    const char *values[MOST_DISTINCT_VALUES + 1];
    Strings seen = {.items = values};
    EACH (const EntryResult, result, &report->results) {
        const ColumnValue *value = result_value(result, column);
        if (value && value->text && seen.count < COUNT_OF(values) && !strings_contain(&seen, value->text))
            values[seen.count++] = value->text;
    }
    char line[500];
    size_t length = (size_t)snprintf(line, sizeof line, "%.40s:", column->title);
    for (size_t i = 0; i < seen.count; i++)
        length += (size_t)snprintf(line + length, sizeof line - length, "%s %.70s", i ? "," : "",
                                   i < MOST_DISTINCT_VALUES ? values[i] : "and others (-v shows all)");
    if (seen.count)
        put_wrapped(out, line, 0, 2);
}

static void put_matrix(FILE *out, const Report *report, Style style)
{
    if (!report->results.count)
        return;
    Matrix matrix = matrix_of(report, style.verbose);
    size_t column_count = matrix.count;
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
    if (matrix.footnote)
        put_wrapped(out, matrix.footnote, 0, 0);
    for (size_t i = 0; matrix.count < column_count && i < report->column_count; i++)
        if (report->columns[i].is_text)
            put_distinct_values(out, report, &report->columns[i]);
    putc('\n', out);
}

enum { MOST_REVISIONS_SHOWN = 8 };

static void put_heading(FILE *out, const Report *report, Style style)
{
    char rest[4200];
    const char *path = report->manifest_path;
    snprintf(rest, sizeof rest, "(%s manifest, root %.4096s)", report->lacks_manifest ? "no" : report->dialect,
             report->root);
    size_t width = width_of(path);
    bool fits = width + 1 + width_of(rest) <= TERMINAL_WIDTH;
    put_escaped(out, ESCAPE_TERMINAL, path);
    putc(fits ? ' ' : '\n', out);
    put_wrapped(out, rest, fits ? width + 1 : 0, 1);
    for (size_t i = 0;
         i < report->revisions.count && (style.verbose || report->revisions.count <= MOST_REVISIONS_SHOWN); i++) {
        snprintf(rest, sizeof rest, "%.300s is commit %s", report->revisions.items[i].name,
                 report->revisions.items[i].commit);
        put_wrapped(out, rest, 0, 2);
    }
    putc('\n', out);
}

static void put_details(FILE *out, const EntryResult *result)
{
    put_wrapped(out, result->name, 0, 2);
    EACH (const ColumnValue, value, &result->values) {
        if (!value->text)
            continue;
        char line[200];
        snprintf(line, sizeof line, "%.40s: %.150s", value->column->title, value->text);
        fputs("  ", out);
        put_wrapped(out, line, 2, 4);
    }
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
    EACH (const EntryResult, result, &report->results) {
        EACH (const FileResult, file, &result->files) {
            bool is_worth_showing = !result_expected_digest(file)->known && !report->lacks_manifest;
            if (!file->sha256 || !(is_worth_showing || style.verbose))
                continue;
            if (!count++)
                put_inked(out, style, INK_BOLD,
                          style.verbose ? "SHA-256 as computed\n" : "SHA-256 as computed, where none is declared\n");
            if (count > MOST_LISTED && !style.verbose)
                continue;
            fputs("  ", out);
            put_first_column(out, file->path, TERMINAL_WIDTH - DIGEST_DIGITS - 4);
            fprintf(out, "  %s\n", show_digest(file->sha256).text);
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
    put_heading(out, report, style);
    put_matrix(out, report, style);
    for (size_t i = 0; style.verbose && i < report->results.count; i++) {
        put_details(out, &report->results.items[i]);
        putc('\n', out);
    }
    if (each_series_line(report, style, NULL, NULL)) {
        put_inked(out, style, INK_BOLD, "Series\n");
        each_series_line(report, style, put_item, out);
        putc('\n', out);
    }
    put_computed_digests(out, report, style);
    if (each_gap_line(report, style, NULL, NULL)) {
        put_inked(out, style, INK_BOLD, "Not checked\n");
        each_gap_line(report, style, put_item, out);
        putc('\n', out);
    }
    size_t new_count = 0;
    EACH (const EntryResult, result, &report->results) {
        if (result->is_new && !new_count++)
            put_inked(out, style, INK_BOLD, "New since the baseline\n");
        if (result->is_new && (new_count <= MOST_LISTED || style.verbose))
            put_item(out, result->name);
    }
    if (new_count > MOST_LISTED && !style.verbose)
        fprintf(out, "  ... %s more (-v shows all)\n", show_grouped(new_count - MOST_LISTED).text);
    fputs(new_count ? "\n" : "", out);
}

static void put_findings(FILE *out, const Report *report, Style style)
{
    Folding folding = folding_of(report, style);
    const char *help = NULL; /* of the finding above, which need not be repeated */
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (!folding_next(&folding, finding) || (style.quiet && !finding_fails(finding, report->strict)))
            continue;
        Finding shown = *finding;
        if (help && shown.hint && text_is(help, shown.hint) && !style.verbose)
            shown.hint = NULL;
        help = finding->allowed ? NULL : finding->hint;
        put_finding(out, style, &shown);
        putc('\n', out);
        if (!folding_ends(&folding))
            continue;
        put_inked(out, style, severity_ink(finding->severity), "... ");
        put_wrapped(out, describe_fold(&folding).text, 4, 4);
        putc('\n', out);
    }
}

static void put_left_out(FILE *out, const Report *report, Style style)
{
    enum { MOST_SHOWN = 12 };
    const Strings *paths = &report->left_out;
    size_t shown = style.verbose || paths->count <= MOST_SHOWN + 1 ? paths->count : MOST_SHOWN;
    if (!shown)
        return;
    put_inked(out, style, INK_BOLD, "Left out");
    fputs(" (--include GLOB seals more)\n", out);
    for (size_t i = 0; i < shown; i++)
        put_item(out, paths->items[i]);
    if (shown < paths->count)
        fprintf(out, "  and %s more (-v shows all)\n", show_grouped(paths->count - shown).text);
    putc('\n', out);
}

static void put_creation(FILE *out, const Report *report, Style style)
{
    if (!report->written) {
        fputs(report->is_signing ? "No signature was written.\n" : "No manifest was written.\n", out);
        return;
    }
    put_left_out(out, report, style);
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
    if (report->is_draft || report->is_signing)
        put_creation(out, report, style);
    put_inked(out, style, report->passed ? INK_GREEN : INK_RED, report->passed ? "PASS" : "FAIL");
    fputs(": ", out);
    put_conclusion(out, report);
    putc('\n', out);
}

/* ---- Registries ---- */

static Widths measure_releases(const Registry *registry, const ReleaseTable *table)
{
    Widths widths = {.name = strlen("release"), .gap = 2};
    for (size_t i = 0; i < table->count; i++) {
        widths.columns[i] = strlen(table->columns[i].title);
        EACH (const ReleaseResult, release, &registry->releases)
            widths.columns[i] =
                (size_t)max_u64(widths.columns[i], strlen(release_cell(release, &table->columns[i]).text));
        widths.rest += widths.gap + widths.columns[i];
    }
    /* A name that does not fit takes a line of its own. */
    EACH (const ReleaseResult, release, &registry->releases)
        if (width_of(release->name) + widths.rest <= TERMINAL_WIDTH)
            widths.name = (size_t)max_u64(widths.name, width_of(release->name));
    return widths;
}

/* `release` is NULL for the heading. */
static void put_release_row(FILE *out, Style style, const ReleaseTable *table, const Widths *widths,
                            const ReleaseResult *release)
{
    size_t owed = release ? 0 : widths->name - strlen("release");
    if (release)
        put_first_column(out, release->name, widths->name);
    else
        put_inked(out, style, INK_BOLD, "release");
    for (size_t i = 0; i < table->count; i++) {
        const ReleaseColumn *column = &table->columns[i];
        ReleaseCell cell = release ? release_cell(release, column) : (ReleaseCell){0};
        const char *text = release ? cell.text : column->title;
        size_t padding = widths->columns[i] - strlen(text);
        Ink ink = cell.status ? status_inks[cell.status] : INK_PLAIN;
        fprintf(out, "%*s", (int)(owed + widths->gap + (column->is_number ? padding : 0)), "");
        put_inked(out, style, release ? ink : INK_BOLD, text);
        owed = column->is_number ? 0 : padding;
    }
    putc('\n', out);
}

static void put_registry_overview(FILE *out, const Registry *registry, Style style)
{
    ReleaseTable table = release_table(registry);
    Widths widths = measure_releases(registry, &table);
    fputs("Releases in ", out);
    put_wrapped(out, registry->title, strlen("Releases in "), 2);
    putc('\n', out);
    put_release_row(out, style, &table, &widths, NULL);
    EACH (const ReleaseResult, release, &registry->releases)
        put_release_row(out, style, &table, &widths, release);
    putc('\n', out);
    if (each_registry_gap_line(registry, style, NULL, NULL)) {
        put_inked(out, style, INK_BOLD, "Not checked\n");
        each_registry_gap_line(registry, style, put_item, out);
        putc('\n', out);
    }
}

static void put_section_title(FILE *out, Style style, const char *title)
{
    put_inked(out, style, INK_BOLD, "== ");
    put_inked_text(out, style, INK_BOLD, title);
    fputs("\n\n", out);
}

static void put_release(FILE *out, const ReleaseResult *release, Style style)
{
    put_section_title(out, style, release->name);
    if (style.verbose && !release->error)
        put_overview(out, release->report, style);
    put_findings(out, release->report, style);
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    if (style.quiet && registry->passed)
        return;
    if (!style.quiet)
        put_registry_overview(out, registry, style);
    ReleaseDetails details = release_details(registry, style.verbose);
    EACH (const ReleaseResult, release, &registry->releases)
        if (is_in_detail(&details, release) && !(style.quiet && release->report->passed))
            put_release(out, release, style);
    size_t left_out = style.quiet ? details.failures_left_out : details.left_out;
    if (left_out) {
        put_releases_left_out(out, left_out);
        fputs("\n\n", out);
    }
    if (style.quiet ? !registry->outside->passed : registry->outside->findings.count > 0) {
        put_section_title(out, style, OUTSIDE_TITLE);
        put_findings(out, registry->outside, style);
    }
    put_inked(out, style, registry->passed ? INK_GREEN : INK_RED, registry->passed ? "PASS" : "FAIL");
    fprintf(out, ": %s\n", registry_conclusion(registry).text);
}

const ReportFormat report_text = {"text", write_text, write_registry, write_inspection_text};
