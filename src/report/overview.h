/* What the reports for people have in common: what was not checked, a finding's details, and the closing line. */
#ifndef CKPTCHECK_REPORT_OVERVIEW_H
#define CKPTCHECK_REPORT_OVERVIEW_H

#include "report/escape.h"
#include "report/report.h"

/* Gives a line of unescaped text for each thing that was not checked, and returns how many. The writer may be NULL. */
typedef void (*LineWriter)(void *context, const char *line);
size_t each_gap_line(const Report *report, Style style, LineWriter write_line, void *context);

/* The same for each series: "14m/step*: 7 steps, from 0 to 10,000; 1 missing". */
size_t each_series_line(const Report *report, Style style, LineWriter write_line, void *context);

/* What follows PASS or FAIL. It holds no text from any file. */
void put_conclusion(FILE *out, const Report *report);

/* A finding as plain lines, joined by `line_break`. */
void put_finding_details(FILE *out, Escape escape, const Finding *finding, const char *line_break);

void put_location(FILE *out, Escape escape, const Finding *finding);

/* Returns how many entries the baseline lacks; writes the first few names unless `out` is NULL. */
size_t put_new_entries(FILE *out, Escape escape, const Report *report, size_t most);

#endif
