/* GitHub workflow commands, which show as annotations on the manifest's lines. */
#include "report/folding.h"
#include "report/releases.h"

static void put_annotation(FILE *out, const Report *report, const Finding *finding)
{
    const char *level = finding->severity == SEVERITY_WARNING ? "warning" : "notice";
    fprintf(out, "::%s ", finding_fails(finding, report->strict) ? "error" : level);
    if (finding->file) {
        fputs("file=", out);
        put_escaped(out, ESCAPE_COMMAND_PROPERTY, finding->file);
        fprintf(out, ",line=%u,", finding->line ? finding->line : 1);
    }
    fprintf(out, "title=%s::", rule_info(finding->rule)->id);
    put_finding_details(out, ESCAPE_COMMAND_TEXT, finding, "%0A");
    putc('\n', out);
}

static void put_gap(void *out, const char *line)
{
    fputs("Not checked: ", out);
    put_escaped(out, ESCAPE_TERMINAL, line);
    putc('\n', out);
}

/* GitHub shows ten annotations of each level, and the log has the rest. */
static void put_annotations(FILE *out, const Report *report, Style style)
{
    Folding folding = folding_of(report, style);
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (!folding_next(&folding, finding))
            continue;
        put_annotation(out, report, finding);
        if (folding_ends(&folding)) {
            put_escaped(out, ESCAPE_TERMINAL, describe_fold(&folding).text);
            putc('\n', out);
        }
    }
}

static void write_github(FILE *out, const Report *report, Style style)
{
    put_annotations(out, report, style);
    each_gap_line(report, style, put_gap, out);
    if (put_new_entries(NULL, ESCAPE_TERMINAL, report, 0)) {
        fputs("New since the baseline: ", out);
        put_new_entries(out, ESCAPE_TERMINAL, report, 20);
        putc('\n', out);
    }
    fputs(report->passed ? "PASS: " : "FAIL: ", out);
    put_conclusion(out, report);
    putc('\n', out);
}

static void put_release(FILE *out, const ReleaseResult *release, Style style)
{
    put_annotations(out, release->report, style);
    fputs(release->report->passed ? "pass " : "FAIL ", out);
    put_escaped(out, ESCAPE_TERMINAL, release->name);
    fputs(": ", out);
    put_release_conclusion(out, release);
    putc('\n', out);
    if (style.verbose)
        each_gap_line(release->report, style, put_gap, out);
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    EACH (const ReleaseResult, release, &registry->releases)
        put_release(out, release, style);
    put_annotations(out, registry->outside, style);
    each_registry_gap_line(registry, style, put_gap, out);
    fprintf(out, "%s: %s\n", registry->passed ? "PASS" : "FAIL", registry_conclusion(registry).text);
}

const ReportFormat report_github = {"github", write_github, write_registry, NULL};
