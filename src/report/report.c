#include "report/report.h"

extern const ReportFormat report_github, report_html, report_json, report_junit, report_markdown, report_sarif,
    report_text;

static const ReportFormat *const formats[] = {&report_text,   &report_json, &report_junit, &report_markdown,
                                              &report_github, &report_html, &report_sarif};

const ReportFormat *report_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}
