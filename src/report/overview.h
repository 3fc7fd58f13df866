/* What the reports for people have in common: the matrix of entries, what was not checked, and the closing line. */
#ifndef CKPTCHECK_REPORT_OVERVIEW_H
#define CKPTCHECK_REPORT_OVERVIEW_H

#include "report/escape.h"
#include "report/report.h"

typedef enum {
    COLUMN_STEP,
    COLUMN_EPOCH,
    COLUMN_REWARD,
    COLUMN_ELO,
    COLUMN_ELEMENTS,
    COLUMN_SIZE,
    VALUE_COLUMNS
} ValueColumn;

typedef struct {
    const char *title, *short_title;
    bool is_check;
    int id; /* a CheckId or a ValueColumn */
} Column;

/* Only the columns that some entry fills. */
typedef struct {
    const Report *report;
    const char *name_title;
    Column columns[VALUE_COLUMNS + CHECK_COUNT];
    size_t count;
    bool is_folded;
    size_t rows_folded;
} Matrix;

Matrix matrix_of(const Report *report, bool shows_all);
Label matrix_cell(const EntryResult *result, const Column *column);

/* A long matrix keeps its first rows, and every row that failed. */
bool matrix_shows(const Matrix *matrix, const EntryResult *result);

/* "9,990 more entries, none of which failed" */
void put_folded_rows(FILE *out, const Matrix *matrix);

/* Gives a line of unescaped text for each thing that was not checked, and returns how many. The writer may be NULL. */
typedef void (*LineWriter)(void *context, const char *line);
size_t each_gap_line(const Report *report, LineWriter write_line, void *context);

/* Counts findings by rule, to fold the repeats of those that do not fail the run. */
typedef struct {
    size_t seen[RULE_COUNT];
} Folding;

bool folding_shows(Folding *folding, const Report *report, const Finding *finding);
size_t folding_hidden(const Folding *folding, RuleId rule);

/* What follows PASS or FAIL. It holds no text from any file. */
void put_conclusion(FILE *out, const Report *report);

/* A finding as plain lines, joined by `line_break`. */
void put_finding_details(FILE *out, Escape escape, const Finding *finding, const char *line_break);

void put_location(FILE *out, Escape escape, const Finding *finding);

/* Returns how many entries the baseline lacks; writes the first few names unless `out` is NULL. */
size_t put_new_entries(FILE *out, Escape escape, const Report *report, size_t most);

#endif
