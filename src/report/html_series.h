/* The series of a release as a grid of scales by steps, in inline SVG. */
#ifndef CKPTCHECK_REPORT_HTML_SERIES_H
#define CKPTCHECK_REPORT_HTML_SERIES_H

#include "report/report.h"

/* Writes nothing if no series has two steps. */
void put_html_series(FILE *out, const Report *report);

#endif
