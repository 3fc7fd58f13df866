#include "report/overview.h"

enum { MOST_UNFOLDED_ROWS = 40, ROWS_BEFORE_FOLD = 10, MOST_REPEATS = 10, MOST_GAPS = 8 };

static Label label_of(const char *text)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%s", text);
    return label;
}

static Label check_cell(const Check *check)
{
    static const char *const words[] = {"-", "ok", "skip", "warn", "FAIL"};
    return label_of(check->status == STATUS_SKIPPED && check->partly_passed ? "part" : words[check->status]);
}

static Label real_cell(Real value)
{
    return value.known ? show_rounded(value.value) : label_of("-");
}

static Label count_cell(Count count, Label (*show)(uint64_t))
{
    return count.known ? show(count.value) : label_of("-");
}

static Real real_value(const EntryResult *result, int column)
{
    const Training *training = result->bound->entry->training;
    if (column == COLUMN_EPOCH)
        return result->epoch;
    return !training ? (Real){0} : column == COLUMN_REWARD ? training->reward : training->elo;
}

Label matrix_cell(const EntryResult *result, const Column *column)
{
    if (column->is_check)
        return check_cell(&result->checks[column->id]);
    switch (column->id) {
    case COLUMN_STEP:
        return count_cell(result->step, show_plain);
    case COLUMN_ELEMENTS:
        return count_cell(result->elements, show_compact);
    case COLUMN_SIZE:
        return count_cell(result->bytes, show_bytes);
    default:
        return real_cell(real_value(result, column->id));
    }
}

/* The manifest check takes room only when it has something to say, and it alone speaks under --manifest-only. */
static bool fills(const Report *report, const EntryResult *result, const Column *column)
{
    if (column->is_check && report->mode == MODE_MANIFEST_ONLY && column->id != CHECK_BASELINE)
        return column->id == CHECK_MANIFEST;
    if (column->is_check)
        return result->checks[column->id].status >= (column->id == CHECK_MANIFEST ? STATUS_WARN : STATUS_PASS);
    switch (column->id) {
    case COLUMN_STEP:
        return result->step.known;
    case COLUMN_ELEMENTS:
        return result->elements.known;
    case COLUMN_SIZE:
        return result->bytes.known;
    default:
        return real_value(result, column->id).known;
    }
}

Matrix matrix_of(const Report *report, bool shows_all)
{
    static const Column columns[] = {
        {"step", "step", false, COLUMN_STEP},          {"epoch", "epoch", false, COLUMN_EPOCH},
        {"reward", "reward", false, COLUMN_REWARD},    {"Elo", "Elo", false, COLUMN_ELO},
        {"elements", "elems", false, COLUMN_ELEMENTS}, {"size", "size", false, COLUMN_SIZE},
        {"manifest", "man.", true, CHECK_MANIFEST},    {"files", "file", true, CHECK_FILES},
        {"digest", "dig.", true, CHECK_DIGEST},        {"config", "cfg.", true, CHECK_CONFIG},
        {"contents", "cont.", true, CHECK_CONTENTS},   {"weights", "wts.", true, CHECK_WEIGHTS},
        {"baseline", "base", true, CHECK_BASELINE},
    };
    Matrix matrix = {.report = report, .name_title = report->manifest->scales.count ? "scale" : "entry"};
    bool is_filled[COUNT_OF(columns)] = {0};
    matrix.is_folded = !shows_all && report->results.count > MOST_UNFOLDED_ROWS;
    EACH (const EntryResult, result, &report->results) {
        matrix.rows_folded += !matrix_shows(&matrix, result);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            is_filled[i] = is_filled[i] || fills(report, result, &columns[i]);
    }
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (is_filled[i])
            matrix.columns[matrix.count++] = columns[i];
    return matrix;
}

bool matrix_shows(const Matrix *matrix, const EntryResult *result)
{
    return !matrix->is_folded || result->verdict == VERDICT_FAIL ||
           result - matrix->report->results.items < ROWS_BEFORE_FOLD;
}

void put_folded_rows(FILE *out, const Matrix *matrix)
{
    fprintf(out, "%s more entr%s, none failed (-v shows all)", show_grouped(matrix->rows_folded).text,
            matrix->rows_folded == 1 ? "y" : "ies");
}

/* Checks that were skipped for one reason. */
typedef struct {
    const char *why;
    unsigned checks; /* a bit for each CheckId */
    size_t entries;
    const EntryResult *first, *last;
} Gap;

static size_t find_gaps(const Report *report, Gap gaps[MOST_GAPS], bool *has_more)
{
    size_t count = 0;
    EACH (const EntryResult, result, &report->results) {
        for (unsigned id = 0; id < CHECK_COUNT; id++) {
            const Check *check = &result->checks[id];
            if (check->status != STATUS_SKIPPED)
                continue;
            Gap *gap = gaps;
            while (gap < gaps + count && !text_is(gap->why, check->detail))
                gap++;
            *has_more |= gap == gaps + MOST_GAPS;
            if (gap == gaps + MOST_GAPS)
                continue;
            if (gap == gaps + count)
                gaps[count++] = (Gap){.why = check->detail, .first = result};
            gap->checks |= 1U << id;
            gap->entries += gap->last != result;
            gap->last = result;
        }
    }
    return count;
}

static void describe_gap(const Gap *gap, char *line, size_t size)
{
    char checks[80] = "";
    for (unsigned id = 0; id < CHECK_COUNT; id++)
        if (gap->checks >> id & 1)
            snprintf(checks + strlen(checks), sizeof checks - strlen(checks), "%s%s", *checks ? ", " : "",
                     check_name((CheckId)id));
    if (gap->entries == 1)
        snprintf(line, size, "%s of %.200s: %.400s", checks, gap->first->bound->entry->name, gap->why);
    else
        snprintf(line, size, "%s of %s entries: %.400s", checks, show_grouped(gap->entries).text, gap->why);
}

size_t each_gap_line(const Report *report, LineWriter write_line, void *context)
{
    Gap gaps[MOST_GAPS];
    char line[800];
    bool has_more = false;
    size_t count = find_gaps(report, gaps, &has_more);
    for (size_t i = 0; write_line && i < count; i++) {
        describe_gap(&gaps[i], line, sizeof line);
        write_line(context, line);
    }
    if (write_line && has_more)
        write_line(context, "more, which the JSON report lists entry by entry");
    for (size_t i = 0; write_line && i < report->manifest->unchecked.count; i++) {
        const Unchecked *unchecked = &report->manifest->unchecked.items[i];
        snprintf(line, sizeof line, "%s: %s", unchecked->what, unchecked->why);
        write_line(context, line);
    }
    return count + report->manifest->unchecked.count;
}

bool folding_shows(Folding *folding, const Report *report, const Finding *finding)
{
    return finding_fails(finding, report->strict) || ++folding->seen[finding->rule] <= MOST_REPEATS;
}

size_t folding_hidden(const Folding *folding, RuleId rule)
{
    return folding->seen[rule] > MOST_REPEATS ? folding->seen[rule] - MOST_REPEATS : 0;
}

static void put_digest_coverage(FILE *out, const Report *report)
{
    const Summary *summary = &report->summary;
    if (report->mode == MODE_MANIFEST_ONLY)
        fputs("no file opened (--manifest-only)", out);
    else if (report->mode == MODE_QUICK)
        fputs("digests not checked (--quick)", out);
    else if (!summary->digests_declared)
        fprintf(out, "%s file%s, no digest declared", show_grouped(summary->files).text, plural(summary->files));
    else
        fprintf(out, "%s of %s digests match", show_grouped(summary->digests_matched).text,
                show_grouped(summary->digests_declared).text);
    if (report->mode == MODE_LFS_POINTERS)
        fputs(" (--lfs-pointers)", out);
    else if (report->mode == MODE_FULL && report->passed)
        fprintf(out, "; %s hashed", show_bytes(summary->bytes_hashed).text);
}

void put_conclusion(FILE *out, const Report *report)
{
    const Summary *summary = &report->summary;
    size_t errors = summary->findings[SEVERITY_ERROR];
    size_t warnings = summary->findings[SEVERITY_WARNING];
    if (errors)
        fprintf(out, "%s error%s%s", show_grouped(errors).text, plural(errors), warnings ? ", " : "; ");
    if (warnings)
        fprintf(out, "%s warning%s%s; ", show_grouped(warnings).text, plural(warnings),
                report->strict ? " (--strict)" : "");
    fprintf(out, "%s of %s entries passed", show_grouped(summary->entries[VERDICT_PASS]).text,
            show_grouped(report->results.count).text);
    if (summary->entries[VERDICT_SKIPPED])
        fprintf(out, ", %s not checked", show_grouped(summary->entries[VERDICT_SKIPPED]).text);
    fputs("; ", out);
    put_digest_coverage(out, report);
}

void put_finding_details(FILE *out, Escape escape, const Finding *finding, const char *line_break)
{
    const char *const details[][2] = {
        {"expected", finding->expected}, {"found", finding->found}, {"help", finding->hint}};
    put_escaped(out, escape, finding->message);
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (!details[i][1])
            continue;
        fprintf(out, "%s%s: ", line_break, details[i][0]);
        put_escaped(out, escape, details[i][1]);
    }
}

void put_location(FILE *out, Escape escape, const Finding *finding)
{
    put_escaped(out, escape, finding->file);
    if (finding->line)
        fprintf(out, ":%u", finding->line);
}

size_t put_new_entries(FILE *out, Escape escape, const Report *report, size_t most)
{
    size_t count = 0;
    EACH (const EntryResult, result, &report->results) {
        if (!result->is_new || ++count > most || !out)
            continue;
        fputs(count > 1 ? ", " : "", out);
        put_escaped(out, escape, result->bound->entry->name);
    }
    if (out && count > most)
        fprintf(out, " and %s more", show_grouped(count - most).text);
    return count;
}
