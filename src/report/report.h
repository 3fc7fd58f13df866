/* Report formats. Each streams to its output and allocates nothing; the caller checks the stream afterwards. */
#ifndef CKPTCHECK_REPORT_REPORT_H
#define CKPTCHECK_REPORT_REPORT_H

#include <stdio.h>

#include "model/diff.h"
#include "model/inspection.h"
#include "model/registry.h"

typedef struct {
    bool color, quiet, verbose;
} Style;

typedef struct {
    const char *name;
    void (*write)(FILE *out, const Report *report, Style style);
    void (*write_registry)(FILE *out, const Registry *registry, Style style);
    void (*write_inspection)(FILE *out, const Inspection *inspection, Style style); /* NULL if it has none */
} ReportFormat;

/* NULL past the last. */
const ReportFormat *report_format_at(size_t index);

/* One rule, or the list of them for NULL. */
void write_explanation(FILE *out, const Rule *rule, Style style);

void write_inspection_text(FILE *out, const Inspection *inspection, Style style);
void write_inspection_json(FILE *out, const Inspection *inspection, Style style);

typedef void (*DiffWriter)(FILE *out, const Diff *diff, Style style);

/* NULL for a format that has no diff. */
DiffWriter diff_writer(const char *format);

#endif
