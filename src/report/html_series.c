#include "report/html_series.h"

#include <math.h>

#include "report/escape.h"

enum { MOST_ROWS = 60, MOST_PLAIN_CELLS = 400, MOST_MARKED_CELLS = 1000, LONGEST_LABEL = 34 };
enum { WIDTH = 940, HEADER = 22, ROW = 24, CELL_HEIGHT = 20, WIDEST_CELL = 54, NARROWEST_MARK = 5, LETTER = 7 };

/* In rising precedence. */
typedef enum { STEP_ABSENT, STEP_PASS, STEP_SKIPPED, STEP_MISSING, STEP_WARN, STEP_STALE, STEP_FAIL } StepState;

static const struct {
    const char *class_name, *mark, *words;
} looks[] = {
    {"", "", ""},
    {"pass", "", "passed"},
    {"skipped", "?", "not checked"},
    {"gap", "", "missing"},
    {"warn", "!", "a warning"},
    {"stale", "=", "repeats earlier weights"},
    {"fail", "&times;", "failed"},
};

/* A series, and how far its members and its missing steps have been drawn. */
typedef struct {
    const Series *series;
    size_t member, missing;
} GridRow;

typedef struct {
    GridRow rows[MOST_ROWS];
    size_t count, left_out;
    size_t columns, marks;
    double left, pitch;
} Grid;

static StepState state_of(const EntryResult *result)
{
    if (result->verdict == VERDICT_FAIL)
        return STEP_FAIL;
    if (result->is_stale)
        return STEP_STALE;
    if (result_has_warning(result))
        return STEP_WARN;
    return result->verdict == VERDICT_PASS ? STEP_PASS : STEP_SKIPPED;
}

/* The lowest step that some row has yet to draw. */
static Count next_step(const Grid *grid)
{
    Count next = {false, UINT64_MAX};
    for (const GridRow *row = grid->rows; row < grid->rows + grid->count; row++) {
        if (row->member < row->series->members.count)
            next = count_of(min_u64(next.value, row->series->members.items[row->member].step));
        if (row->missing < row->series->missing.count)
            next = count_of(min_u64(next.value, row->series->missing.items[row->missing]));
    }
    return next;
}

/* Moves the row past the step, and returns the worst of what it has there. */
static StepState pass_step(GridRow *row, uint64_t step)
{
    const Series *series = row->series;
    StepState state = STEP_ABSENT;
    for (; row->missing < series->missing.count && series->missing.items[row->missing] == step; row->missing++)
        state = STEP_MISSING;
    for (; row->member < series->members.count && series->members.items[row->member].step == step; row->member++)
        state = (StepState)max_u64(state, state_of(series->members.items[row->member].result));
    return state;
}

static Grid lay_out(const Report *report)
{
    Grid grid = {0};
    size_t longest = 0;
    for (size_t i = 0; i < report->series.count; i++) {
        const Series *series = report->series.items[i];
        if (!series_is_shown(series))
            continue;
        grid.left_out += grid.count == MOST_ROWS;
        if (grid.count < MOST_ROWS)
            grid.rows[grid.count++].series = series;
        longest = (size_t)max_u64(longest, strlen(series->name));
    }
    Grid counted = grid;
    for (Count step; (step = next_step(&counted)).known; grid.columns++)
        for (size_t i = 0; i < counted.count; i++)
            pass_step(&counted.rows[i], step.value);
    grid.left = (double)(LETTER * (min_u64(longest, LONGEST_LABEL) + 2));
    grid.pitch = fmin(WIDEST_CELL, (WIDTH - NARROWEST_MARK - grid.left) / (double)max_u64(grid.columns, 1));
    return grid;
}

static void put_label(FILE *out, const Grid *grid, size_t row)
{
    const char *name = grid->rows[row].series->name;
    size_t cut = strlen(name) - (size_t)min_u64(strlen(name), LONGEST_LABEL);
    while ((name[cut] & 0xc0) == 0x80)
        cut++;
    fprintf(out, "<text class=name x=%ld y=%zu text-anchor=end>%s", lround(grid->left) - LETTER,
            HEADER + row * ROW + 14, cut ? "&hellip;" : "");
    put_escaped(out, ESCAPE_MARKUP, name + cut);
    fputs("</text>\n", out);
    /* Where the steps are too many to draw, a bar stands for those that passed. */
    if (grid->columns > MOST_PLAIN_CELLS)
        fprintf(out, "<rect class=\"cell pass\" x=%ld y=%zu width=%ld height=%d />\n", lround(grid->left),
                HEADER + row * ROW, lround(grid->pitch * (double)grid->columns), CELL_HEIGHT);
}

static void put_cell(FILE *out, const Grid *grid, size_t row, double x, uint64_t step, StepState state)
{
    long width = lround(x + grid->pitch) - lround(x) - (grid->pitch > 8 ? 3 : grid->pitch > 3);
    if (state > STEP_SKIPPED || width < 1)
        width = (long)fmax((double)width, state > STEP_SKIPPED ? NARROWEST_MARK : 1);
    fprintf(out, "<rect class=\"cell %s\" x=%ld y=%zu width=%ld height=%d rx=2><title>", looks[state].class_name,
            lround(x), HEADER + row * ROW, width, CELL_HEIGHT);
    put_escaped(out, ESCAPE_MARKUP, grid->rows[row].series->name);
    fprintf(out, ", step %s: %s</title></rect>", show_grouped(step).text, looks[state].words);
    if (*looks[state].mark && width > LETTER)
        fprintf(out, "<text class=\"mark %s\" x=%ld y=%zu text-anchor=middle>%s</text>", looks[state].class_name,
                lround(x) + width / 2, HEADER + row * ROW + 15, looks[state].mark);
    putc('\n', out);
}

/* Plain cells come in a pass before the others, which may be wider than their columns. */
static void put_cells(FILE *out, Grid grid, bool draws_plain)
{
    double free_from = 0;
    size_t column = 0;
    for (Count step; (step = next_step(&grid)).known; column++) {
        double x = grid.left + grid.pitch * (double)column;
        Label label = show_grouped(step.value);
        double half = (double)(strlen(label.text) * (LETTER - 1) + 6) / 2;
        double middle = x + grid.pitch / 2 - 1;
        if (draws_plain && middle - half >= free_from && middle + half <= WIDTH) {
            fprintf(out, "<text x=%ld y=%d text-anchor=middle>%s</text>\n", lround(middle), HEADER - 8, label.text);
            free_from = middle + half + (grid.pitch < 2 * half ? 2 * LETTER : 0);
        }
        for (size_t row = 0; row < grid.count; row++) {
            StepState state = pass_step(&grid.rows[row], step.value);
            bool is_plain = state == STEP_PASS || (state == STEP_SKIPPED && grid.columns <= MOST_PLAIN_CELLS);
            if (state == STEP_ABSENT || is_plain != draws_plain)
                continue;
            if (is_plain ? grid.columns <= MOST_PLAIN_CELLS : grid.marks++ < MOST_MARKED_CELLS)
                put_cell(out, &grid, row, x, step.value, state);
        }
    }
}

void put_html_series(FILE *out, const Report *report)
{
    Grid grid = lay_out(report);
    if (!grid.count)
        return;
    fprintf(out,
            "<h2>Series</h2>\n<div class=card><svg class=series viewBox=\"0 0 %d %zu\" role=img "
            "aria-label=\"Each series by step\">\n",
            WIDTH, HEADER + grid.count * ROW);
    for (size_t row = 0; row < grid.count; row++)
        put_label(out, &grid, row);
    put_cells(out, grid, true);
    put_cells(out, grid, false);
    fputs("</svg>\n<p class=legend>", out);
    for (StepState state = STEP_PASS; state <= STEP_FAIL; state++)
        fprintf(out, "<small><i class=\"%s\">%s</i> %s</small>", looks[state].class_name, looks[state].mark,
                looks[state].words);
    if (grid.left_out)
        fprintf(out, "<small>%s more series are left out</small>", show_grouped(grid.left_out).text);
    fputs("</p></div>\n", out);
}
