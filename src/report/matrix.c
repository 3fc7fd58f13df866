#include "report/matrix.h"

enum { MOST_UNFOLDED_ROWS = 40, FIRST_ROWS = 10, MOST_FAILED_ROWS = 20, MOST_WARNED_ROWS = 10 };

static const char no_value[] = "-";

static Cell cell_of(const char *text)
{
    Cell cell;
    snprintf(cell.text, sizeof cell.text, "%s", text);
    return cell;
}

static Cell check_cell(const Check *check)
{
    static const char *const words[] = {no_value, "ok", "skip", "warn", "FAIL"};
    return cell_of(check->status == STATUS_SKIPPED && check->partly_passed ? "part" : words[check->status]);
}

static Cell real_cell(Real value)
{
    return cell_of(value.known ? show_rounded(value.value).text : no_value);
}

static Cell count_cell(Count count, Label (*show)(uint64_t))
{
    return cell_of(count.known ? show(count.value).text : no_value);
}

static Cell step_cell(const EntryResult *result)
{
    Cell cell = count_cell(result->step, show_plain);
    if (result->step_is_named)
        snprintf(cell.text, sizeof cell.text, "(%s)", show_plain(result->step.value).text);
    return cell;
}

static Cell added_cell(const ColumnValue *value)
{
    if (value && value->text)
        return cell_of(value->text);
    return real_cell(value ? value->number : (Real){0});
}

Cell matrix_cell(const EntryResult *result, const MatrixColumn *column)
{
    switch (column->kind) {
    case COLUMN_STEP:
        return step_cell(result);
    case COLUMN_EPOCH:
        return real_cell(result->epoch);
    case COLUMN_ELEMENTS:
        return count_cell(result->elements, show_compact);
    case COLUMN_SIZE:
        return count_cell(result->bytes, show_bytes);
    case COLUMN_ADDED:
        return added_cell(result_value(result, column->added));
    default:
        return check_cell(&result->checks[column->check]);
    }
}

/* The manifest check takes room only when it has something to say, and it alone speaks under --manifest-only. */
static bool fills_check(const Report *report, const EntryResult *result, CheckId id)
{
    if (report->mode == MODE_MANIFEST_ONLY && id != CHECK_BASELINE)
        return id == CHECK_MANIFEST;
    return result->checks[id].status >= (id == CHECK_MANIFEST ? STATUS_WARN : STATUS_PASS);
}

static bool fills(const Report *report, const EntryResult *result, const MatrixColumn *column)
{
    const ColumnValue *value = column->added ? result_value(result, column->added) : NULL;
    switch (column->kind) {
    case COLUMN_STEP:
        return result->step.known;
    case COLUMN_EPOCH:
        return result->epoch.known;
    case COLUMN_ELEMENTS:
        return result->elements.known;
    case COLUMN_SIZE:
        return result->bytes.known;
    case COLUMN_ADDED:
        return value && (value->text || value->number.known);
    default:
        return fills_check(report, result, column->check);
    }
}

static void offer(Matrix *matrix, MatrixColumn column)
{
    matrix->columns[matrix->count++] = column;
}

static void drop_empty_columns(Matrix *matrix)
{
    bool is_filled[COUNT_OF(matrix->columns)] = {false};
    EACH (const EntryResult, result, &matrix->report->results)
        for (size_t i = 0; i < matrix->count; i++)
            is_filled[i] = is_filled[i] || fills(matrix->report, result, &matrix->columns[i]);
    size_t kept = 0;
    for (size_t i = 0; i < matrix->count; i++)
        if (is_filled[i])
            matrix->columns[kept++] = matrix->columns[i];
    matrix->count = kept;
}

static void offer_added(Matrix *matrix, bool is_text)
{
    for (size_t i = 0; i < matrix->report->column_count; i++) {
        const Column *added = &matrix->report->columns[i];
        if (added->is_text == is_text)
            offer(matrix, (MatrixColumn){added->title, added->title, COLUMN_ADDED, !is_text, .added = added});
    }
}

static void choose_columns(Matrix *matrix)
{
    static const char *const short_titles[CHECK_COUNT] = {"man.", "file", "dig.", "cfg.", "cont.", "wts.", "base"};
    offer(matrix, (MatrixColumn){"step", "step", COLUMN_STEP, .is_number = true});
    offer(matrix, (MatrixColumn){"epoch", "epoch", COLUMN_EPOCH, .is_number = true});
    offer_added(matrix, false);
    offer(matrix, (MatrixColumn){"elements", "elems", COLUMN_ELEMENTS, .is_number = true});
    offer(matrix, (MatrixColumn){"size", "size", COLUMN_SIZE, .is_number = true});
    offer_added(matrix, true);
    for (CheckId id = 0; id < CHECK_COUNT; id++)
        offer(matrix, (MatrixColumn){check_name(id), short_titles[id], COLUMN_CHECK, .check = id});
}

static void choose_rows(Matrix *matrix)
{
    size_t failed = 0;
    size_t warned = 0;
    matrix->first_rows = FIRST_ROWS;
    EACH (const EntryResult, result, &matrix->report->results) {
        if (result->verdict == VERDICT_FAIL && ++failed <= MOST_FAILED_ROWS)
            matrix->last_failed = result;
        else if (result->verdict != VERDICT_FAIL && result_has_warning(result) && ++warned <= MOST_WARNED_ROWS)
            matrix->last_warned = result;
        if (matrix_shows(matrix, result))
            continue;
        matrix->rows_folded++;
        matrix->failures_folded += result->verdict == VERDICT_FAIL;
    }
}

Matrix matrix_of(const Report *report, bool shows_all)
{
    Matrix matrix = {.report = report, .name_title = report->has_scales ? "scale" : "entry", .first_rows = SIZE_MAX};
    choose_columns(&matrix);
    drop_empty_columns(&matrix);
    if (!shows_all && report->results.count > MOST_UNFOLDED_ROWS)
        choose_rows(&matrix);
    EACH (const EntryResult, result, &report->results)
        if (result->step_is_named && matrix_shows(&matrix, result))
            matrix.footnote = "A step in brackets is given only by the name.";
    return matrix;
}

bool matrix_shows(const Matrix *matrix, const EntryResult *result)
{
    if ((size_t)(result - matrix->report->results.items) < matrix->first_rows)
        return true;
    if (result->verdict == VERDICT_FAIL)
        return matrix->last_failed && result <= matrix->last_failed;
    return matrix->last_warned && result <= matrix->last_warned && result_has_warning(result);
}

void put_folded_rows(FILE *out, const Matrix *matrix)
{
    fprintf(out, "%s more entr%s, %s failed (-v shows all)", show_grouped(matrix->rows_folded).text,
            matrix->rows_folded == 1 ? "y" : "ies",
            matrix->failures_folded ? show_grouped(matrix->failures_folded).text : "none");
}
