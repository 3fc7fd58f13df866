/* One page that needs no script and no network, in light and dark. */
#include "report/folding.h"
#include "report/html_chart.h"
#include "report/html_series.h"
#include "report/matrix.h"
#include "report/releases.h"

enum { MOST_FILES = 500 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1c2230;--soft:#5b6475;--rule:#dde1e8;"
    "--pass:#17703a;--fail:#bb2230;--warn:#8a5a00;--note:#2b62c4}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1b2029;--ink:#e4e8ef;--soft:#9aa4b5;"
    "--rule:#303846;--pass:#58c681;--fail:#ff7d85;--warn:#e6b450;--note:#7aabff}}\n"
    "body{margin:0 auto;max-width:62rem;padding:1.5rem 1rem 3rem;background:var(--page);color:var(--ink);"
    "font:15px/1.5 system-ui,sans-serif}\n"
    "h1{margin:0;font-size:1.5rem;color:var(--tone)}h2{margin:1.8rem 0 .6rem;font-size:1.05rem}p{margin:.2rem 0}\n"
    "code{font:.86em ui-monospace,monospace}p,dd,li,td:first-child,.bars span{overflow-wrap:anywhere}\n"
    ".pass{--tone:var(--pass)}.fail,.error{--tone:var(--fail)}.warn,.warning{--tone:var(--warn)}"
    ".note{--tone:var(--note)}.skipped{--tone:var(--soft)}\n"
    ".card{margin:.6rem 0;padding:.7rem 1rem;background:var(--card);border:1px solid var(--rule);border-radius:8px;"
    "overflow-x:auto}\n"
    "header.card,article.card{border-left:5px solid var(--tone)}b{color:var(--tone)}small,dt,th{color:var(--soft)}\n"
    "table{width:100%;border-collapse:collapse}th{font-size:.85em;font-weight:600}\n"
    "th,td{padding:.35rem .6rem;text-align:left;white-space:nowrap;vertical-align:top}"
    "td{border-top:1px solid var(--rule)}td:first-child{min-width:7rem;white-space:normal}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums}\n"
    "dl{display:grid;grid-template-columns:5rem 1fr;gap:.1rem .6rem;margin:.4rem 0 0}dd{margin:0}"
    "ul{margin:0;padding-left:1.2rem}\n"
    ".bars{display:grid;grid-template-columns:fit-content(40%) 1fr max-content;gap:.35rem .8rem;align-items:center}\n"
    "svg{display:block;width:100%}svg text{fill:var(--soft);font-size:11px}rect,circle{fill:var(--note)}"
    "rect.fail,circle.fail,rect.skipped,circle.skipped{fill:var(--tone)}\n"
    ".grid{stroke:var(--rule)}.line{stroke:var(--note);stroke-width:2}.plot::first-letter{text-transform:uppercase}"
    "footer{margin-top:2rem}\n"
    ".stale{--tone:var(--note)}.gap{--tone:var(--fail)}.series{min-width:44rem}.series .name{fill:var(--ink);"
    "font-size:12px}\n"
    ".series .cell{fill:var(--tone)}.series .pass,.series .skipped{fill-opacity:.3}"
    ".series .gap{fill:var(--card);stroke:var(--tone);stroke-width:1.5;stroke-dasharray:3 2}\n"
    ".series .mark{fill:var(--card);font-size:14px;font-weight:700;pointer-events:none}"
    ".series .mark.skipped{fill:var(--ink)}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:.2rem 1.1rem;margin-top:.5rem}.legend i{display:inline-block;width:1.2em;"
    "height:1.2em;box-sizing:border-box;border-radius:2px;background:var(--tone);color:var(--card);"
    "font:700 1em/1.2 system-ui,sans-serif;text-align:center;vertical-align:text-bottom}\n"
    ".legend .pass,.legend .skipped{opacity:.4}.legend .gap{background:none;border:1.5px dashed var(--tone)}\n"
    "a{color:inherit}section{margin-top:2.2rem;border-top:2px solid var(--rule)}section>h2{margin:1rem 0 0;"
    "font-size:1.2rem;overflow-wrap:anywhere}\n"
    "</style>\n";

static const char foot[] = "<footer><small>Written by ckptcheck " CKPTCHECK_VERSION ".</small></footer>\n</html>\n";

static void put_element(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    put_escaped(out, ESCAPE_MARKUP, text);
    fputs(close, out);
}

static void put_header(FILE *out, const Report *report)
{
    fputs(head, out);
    put_element(out, report->passed ? "<title>PASS: " : "<title>FAIL: ", report->manifest_path, "</title>\n");
    fprintf(out, "<header class=\"card %s\"><h1>%s</h1>\n<p>", report->passed ? "pass" : "fail",
            report->passed ? "PASS: no fault in what was checked" : "FAIL: the release has a fault");
    put_conclusion(out, report);
    put_element(out, ".</p>\n<p><small><code>", report->manifest_path, "</code> &middot; ");
    fprintf(out, "%s manifest &middot; root ", report->lacks_manifest ? "no" : report->dialect);
    put_element(out, "<code>", report->root, "</code></small></p>\n");
    if (put_new_entries(NULL, ESCAPE_MARKUP, report, 0)) {
        fputs("<p>New since the baseline: ", out);
        put_new_entries(out, ESCAPE_MARKUP, report, 100);
        fputs(".</p>\n", out);
    }
    fputs("</header>\n", out);
}

static void put_row(FILE *out, const Matrix *matrix, const EntryResult *result)
{
    put_element(out, "\n<tr><td>", result->name, "");
    for (const MatrixColumn *column = matrix->columns; column < matrix->columns + matrix->count; column++) {
        Cell cell = matrix_cell(result, column);
        if (column->kind == COLUMN_CHECK) {
            const Check *check = &result->checks[column->check];
            put_element(out, "<td title=\"", check->detail ? check->detail : "does not apply", "\">");
            fprintf(out, "<b class=%s>%s</b>", status_name(check->status), cell.text);
        } else {
            put_element(out, column->is_number ? "<td class=number>" : "<td>", cell.text, "");
        }
    }
}

static void put_matrix(FILE *out, const Report *report, Style style)
{
    Matrix matrix = matrix_of(report, style.verbose);
    fprintf(out, "<div class=card><table>\n<tr><th>%s", matrix.name_title);
    for (size_t i = 0; i < matrix.count; i++)
        put_element(out, matrix.columns[i].is_number ? "<th class=number>" : "<th>", matrix.columns[i].title, "");
    EACH (const EntryResult, result, &report->results)
        if (matrix_shows(&matrix, result))
            put_row(out, &matrix, result);
    fputs("\n</table>\n<p><small>skip: not checked &middot; part: checked only in part &middot; -: does not "
          "apply</small></p>\n",
          out);
    if (matrix.footnote)
        fprintf(out, "<p><small>%s</small></p>\n", matrix.footnote);
    if (matrix.rows_folded) {
        fputs("<p><small>", out);
        put_folded_rows(out, &matrix);
        fputs("</small></p>\n", out);
    }
    fputs("</div>\n", out);
}

static void put_finding(FILE *out, const Finding *finding)
{
    const char *severity = severity_name(finding->severity);
    fprintf(out, "<article class=\"card %s\"><p><b>%s</b> <code>%s</code>%s</p>\n", severity, severity,
            rule_info(finding->rule)->id, finding->allowed ? " <small>allowed</small>" : "");
    put_element(out, "<p>", finding->message, "</p>\n<dl>");
    if (finding->expected)
        put_element(out, "<dt>expected<dd><code>", finding->expected, "</code>");
    if (finding->found)
        put_element(out, "<dt>found<dd><code>", finding->found, "</code>");
    if (finding->file && finding->line) {
        fputs("<dt>at<dd><code>", out);
        put_location(out, ESCAPE_MARKUP, finding);
        fputs("</code>", out);
    }
    put_element(out, "<dt>help<dd>", finding->hint, "</dl></article>\n");
}

static void put_findings(FILE *out, const Report *report, Style style)
{
    Folding folding = folding_of(report, style);
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        if (!folding_next(&folding, finding))
            continue;
        put_finding(out, finding);
        if (!folding_ends(&folding))
            continue;
        fprintf(out, "<article class=\"card %s\">", severity_name(finding->severity));
        put_element(out, "<p>", describe_fold(&folding).text, "</p></article>\n");
    }
}

static void put_gap(void *out, const char *line)
{
    put_element(out, "<li>", line, "\n");
}

static void put_gaps(FILE *out, const char *heading, const Report *report, Style style)
{
    if (!each_gap_line(report, style, NULL, NULL))
        return;
    fprintf(out, "%s\n<div class=card><ul>\n", heading);
    each_gap_line(report, style, put_gap, out);
    fputs("</ul></div>\n", out);
}

static void put_file(FILE *out, const FileResult *file)
{
    const Digest *declared = result_expected_digest(file);
    const Digest *computed = result_digest(file, declared->algorithm);
    const Digest *found = computed->known ? computed : NULL;
    bool matches = found && (digest_equal(declared, found) || (file->digest_matches && !file->pointee));
    put_element(out, "<tr><td>", file->path ? file->path : role_name(file->role), "");
    fprintf(out, "<td class=number>%s<td>", file->bytes.known ? show_grouped(file->bytes.value).text : "-");
    if (declared->algorithm != DIGEST_SHA256)
        fprintf(out, "<small>%s instead:</small> ", digest_algorithm_name(declared->algorithm));
    if (found)
        fprintf(out, "<code>%s</code> %s", show_digest(found).text,
                matches           ? "<b class=pass>matches</b>"
                : file->pointee   ? "<small>of the pointer</small>"
                : declared->known ? "<b class=fail>differs</b>"
                                  : "<small>none declared</small>");
    if (declared->known && !matches)
        fprintf(out, "%s<code>%s</code> <small>declared</small>", found ? "<br>" : "", show_digest(declared).text);
    fputs(found || declared->known ? "\n" : "-\n", out);
}

static void put_files(FILE *out, const Report *report, Style style)
{
    size_t count = 0;
    fputs("<h2>Files</h2>\n<div class=card><table>\n<tr><th>path<th class=number>bytes<th>SHA-256\n", out);
    EACH (const EntryResult, result, &report->results)
        EACH (const FileResult, file, &result->files)
            if (++count <= MOST_FILES || style.verbose)
                put_file(out, file);
    fputs("</table>\n", out);
    if (count > MOST_FILES && !style.verbose)
        fprintf(out, "<p><small>%s more (-v shows all)</small></p>\n", show_grouped(count - MOST_FILES).text);
    fputs("</div>\n", out);
}

static void write_html(FILE *out, const Report *report, Style style)
{
    put_header(out, report);
    put_html_series(out, report);
    if (report->results.count) {
        fputs("<h2>Entries</h2>\n", out);
        put_matrix(out, report, style);
    }
    if (report->findings.count) {
        fputs("<h2>Findings</h2>\n", out);
        put_findings(out, report, style);
    }
    put_gaps(out, "<h2>Not checked</h2>", report, style);
    put_html_chart(out, report);
    if (report->summary.files)
        put_files(out, report, style);
    fputs(foot, out);
}

/* ---- Registries ---- */

static void put_release_row(FILE *out, const ReleaseTable *table, const ReleaseResult *release, size_t number,
                            bool has_section)
{
    fputs("\n<tr><td>", out);
    if (has_section)
        fprintf(out, "<a href=#r%zu>", number);
    put_element(out, "", release->name, has_section ? "</a>" : "");
    for (size_t i = 0; i < table->count; i++) {
        ReleaseCell cell = release_cell(release, &table->columns[i]);
        fputs(table->columns[i].is_number ? "<td class=number>" : "<td>", out);
        if (cell.status)
            fprintf(out, "<b class=%s>%s</b>", status_name(cell.status), cell.text);
        else
            fputs(cell.text, out);
    }
}

static void put_release_table(FILE *out, const Registry *registry, const ReleaseDetails *details)
{
    ReleaseTable table = release_table(registry);
    fputs("<h2>Releases</h2>\n<div class=card><table>\n<tr><th>release", out);
    for (size_t i = 0; i < table.count; i++)
        fprintf(out, "<th%s>%s", table.columns[i].is_number ? " class=number" : "", table.columns[i].title);
    for (size_t i = 0; i < registry->releases.count; i++)
        put_release_row(out, &table, &registry->releases.items[i], i,
                        is_in_detail(details, &registry->releases.items[i]));
    fputs("\n</table>\n<p><small>entries: passed, of all &middot; digests: matched, of those declared</small></p>\n"
          "</div>\n",
          out);
}

static void put_release(FILE *out, const ReleaseResult *release, size_t number, Style style)
{
    const Report *report = release->report;
    fprintf(out, "<section id=r%zu>", number);
    put_element(out, "<h2>", release->name, "</h2>\n");
    fputs(report->passed ? "<p><b class=pass>PASS</b>: " : "<p><b class=fail>FAIL</b>: ", out);
    put_release_conclusion(out, release);
    put_element(out, ".</p>\n<p><small><code>", report->manifest_path, "</code></small></p>\n");
    if (report->results.count)
        put_matrix(out, report, style);
    put_findings(out, report, style);
    if (style.verbose)
        put_gaps(out, "<p>Not checked</p>", report, style);
    fputs("</section>\n", out);
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    ReleaseDetails details = release_details(registry, style.verbose);
    fputs(head, out);
    put_element(out, registry->passed ? "<title>PASS: " : "<title>FAIL: ", registry->title, "</title>\n");
    fprintf(out, "<header class=\"card %s\"><h1>%s</h1>\n<p>%s.</p>\n", registry->passed ? "pass" : "fail",
            registry->passed ? "PASS: no fault in what was checked" : "FAIL: the registry has a fault",
            registry_conclusion(registry).text);
    put_element(out, "<p><small><code>", registry->title, "</code></small></p>\n</header>\n");
    put_release_table(out, registry, &details);
    if (each_registry_gap_line(registry, style, NULL, NULL)) {
        fputs("<h2>Not checked</h2>\n<div class=card><ul>\n", out);
        each_registry_gap_line(registry, style, put_gap, out);
        fputs("</ul></div>\n", out);
    }
    for (size_t i = 0; i < registry->releases.count; i++)
        if (is_in_detail(&details, &registry->releases.items[i]))
            put_release(out, &registry->releases.items[i], i, style);
    if (details.left_out) {
        fputs("<p><small>", out);
        put_releases_left_out(out, details.left_out);
        fputs("</small></p>\n", out);
    }
    if (registry->outside->findings.count) {
        fputs("<section><h2>" OUTSIDE_TITLE "</h2>\n", out);
        put_findings(out, registry->outside, style);
        fputs("</section>\n", out);
    }
    fputs(foot, out);
}

const ReportFormat report_html = {"html", write_html, write_registry, NULL};
