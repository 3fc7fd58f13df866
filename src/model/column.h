/* Values that a dialect or a check adds to an entry's row. The reports show them without knowing what they mean. */
#ifndef CKPTCHECK_MODEL_COLUMN_H
#define CKPTCHECK_MODEL_COLUMN_H

#include "base/arena.h"
#include "base/number.h"

typedef struct {
    const char *key;   /* of the entry's field in the JSON report */
    const char *title; /* in a table */
    bool is_text;
    bool is_plotted; /* against the step, in the HTML report */
} Column;

/* One that is unknown, or NULL, is null in the JSON report. */
typedef struct {
    const Column *column;
    Real number;
    const char *text;
} ColumnValue;

typedef VEC(ColumnValue) ColumnValues;

#endif
