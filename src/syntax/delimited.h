/* Rows of cells, as in CSV (RFC 4180) and TSV. */
#ifndef CKPTCHECK_SYNTAX_DELIMITED_H
#define CKPTCHECK_SYNTAX_DELIMITED_H

#include "base/fault.h"

/* Set the first two; the text has LF line ends. */
typedef struct {
    const char *text;
    char delimiter;
    uint32_t lines_read;
    uint64_t cells_read;
} RowReader;

typedef struct {
    Strings cells; /* without the blanks around them, and without the empty ones at the end */
    uint32_t line;
} DelimitedRow;

/* Skips empty rows. Returns false at the end of the text, on a fault, and when the arena has failed. */
bool read_row(Arena *arena, RowReader *reader, DelimitedRow *row, Fault *fault);

#endif
