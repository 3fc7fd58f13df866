/* The table of entries by checks, for every report that people read. */
#ifndef CKPTCHECK_REPORT_MATRIX_H
#define CKPTCHECK_REPORT_MATRIX_H

#include "report/report.h"

typedef enum { COLUMN_STEP, COLUMN_EPOCH, COLUMN_ELEMENTS, COLUMN_SIZE, COLUMN_ADDED, COLUMN_CHECK } ColumnKind;

enum { MOST_MATRIX_COLUMNS = COLUMN_ADDED + MOST_COLUMNS + CHECK_COUNT };

/* Titles and cells are untrusted text. */
typedef struct {
    const char *title, *short_title;
    ColumnKind kind;
    bool is_number;
    const Column *added;
    CheckId check;
} MatrixColumn;

typedef struct {
    char text[80];
} Cell;

/* Only the columns that some entry fills. */
typedef struct {
    const Report *report;
    const char *name_title;
    MatrixColumn columns[MOST_MATRIX_COLUMNS];
    size_t count;
    size_t first_rows;                            /* so many are shown whatever they hold, */
    const EntryResult *last_failed, *last_warned; /* and past them those of each kind up to these */
    size_t rows_folded, failures_folded;
    const char *footnote; /* or NULL */
} Matrix;

Matrix matrix_of(const Report *report, bool shows_all);
Cell matrix_cell(const EntryResult *result, const MatrixColumn *column);

/* A long matrix keeps its first rows, and the first that failed or have a warning. */
bool matrix_shows(const Matrix *matrix, const EntryResult *result);

/* "9,990 more entries, none failed" */
void put_folded_rows(FILE *out, const Matrix *matrix);

#endif
