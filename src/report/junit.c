/* JUnit XML. GitLab reads only classname, name, file and the text of failure and skipped, and drops repeated names. */
#include "report/releases.h"

/* Past this, each entry is one test rather than one a check, to stay under GitLab's 30 MB. */
enum { MOST_ITEMISED_ENTRIES = 5000 };

static const char opening[] = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";

typedef struct {
    FILE *out; /* NULL while only counting */
    const Report *report;
    const char *release; /* its name in a registry, or NULL */
    bool is_itemised;
    size_t tests, failures, skipped;
} Suite;

typedef struct {
    const char *class_name, *name;
    Finding *const *findings;
    size_t count;
    CheckId check;       /* CHECK_COUNT for all */
    const char *skipped; /* why, or NULL */
} TestCase;

/* Its index, or the count if there is none. */
static size_t first_finding(const Suite *suite, const TestCase *test, bool failing)
{
    for (size_t i = 0; i < test->count; i++)
        if ((test->check == CHECK_COUNT || test->findings[i]->check == test->check) &&
            finding_fails(test->findings[i], suite->report->strict) == failing)
            return i;
    return test->count;
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    put_escaped(out, ESCAPE_MARKUP, value);
    putc('"', out);
}

/* Releases have entries of the same names. */
static void put_name(const Suite *suite, const char *attribute, const char *name)
{
    fprintf(suite->out, " %s=\"", attribute);
    if (suite->release) {
        put_escaped(suite->out, ESCAPE_MARKUP, suite->release);
        fputs(": ", suite->out);
    }
    put_escaped(suite->out, ESCAPE_MARKUP, name);
    putc('"', suite->out);
}

static void put_findings(const Suite *suite, const TestCase *test, bool failing)
{
    for (size_t i = 0; i < test->count; i++) {
        const Finding *finding = test->findings[i];
        if ((test->check != CHECK_COUNT && finding->check != test->check) ||
            finding_fails(finding, suite->report->strict) != failing)
            continue;
        fprintf(suite->out, "%s[%s]: ", severity_name(finding->severity), rule_info(finding->rule)->id);
        put_finding_details(suite->out, ESCAPE_MARKUP, finding, "\n  ");
        if (finding->file) {
            fputs("\n  at: ", suite->out);
            put_location(suite->out, ESCAPE_MARKUP, finding);
        }
        putc('\n', suite->out);
    }
}

static void add_test(Suite *suite, const TestCase *test)
{
    FILE *out = suite->out;
    size_t first_failure = first_finding(suite, test, true);
    bool has_failed = first_failure < test->count;
    suite->tests++;
    suite->failures += has_failed;
    suite->skipped += !has_failed && test->skipped;
    if (!out)
        return;
    fputs("    <testcase", out);
    put_name(suite, "classname", test->class_name);
    put_name(suite, "name", test->name);
    put_attribute(out, "file", suite->report->manifest_path);
    putc('>', out);
    if (has_failed) {
        const Finding *failure = test->findings[first_failure];
        fprintf(out, "<failure type=\"%s\"", rule_info(failure->rule)->id);
        put_attribute(out, "message", failure->message);
        putc('>', out);
        put_findings(suite, test, true);
        fputs("</failure>", out);
    } else if (test->skipped) {
        fputs("<skipped", out);
        put_attribute(out, "message", test->skipped);
        putc('>', out);
        put_escaped(out, ESCAPE_MARKUP, test->skipped);
        fputs("</skipped>", out);
    }
    if (first_finding(suite, test, false) < test->count) {
        fputs("<system-out>", out);
        put_findings(suite, test, false);
        fputs("</system-out>", out);
    }
    fputs("</testcase>\n", out);
}

static void add_entry(Suite *suite, const EntryResult *result)
{
    const char *name = result->name;
    TestCase test = {name, name, result->findings.items, result->findings.count, CHECK_COUNT, NULL};
    if (!suite->is_itemised) {
        test.skipped = result->verdict == VERDICT_SKIPPED ? "not checked" : NULL;
        add_test(suite, &test);
        return;
    }
    char full_name[4200];
    test.name = full_name;
    for (test.check = 0; test.check < CHECK_COUNT; test.check++) {
        const Check *check = &result->checks[test.check];
        snprintf(full_name, sizeof full_name, "%.4096s: %s", name, check_name(test.check));
        test.skipped = check->status == STATUS_SKIPPED ? check->detail : NULL;
        if (check->status != STATUS_NOT_APPLICABLE)
            add_test(suite, &test);
    }
}

static void add_tests(Suite *suite)
{
    const Report *report = suite->report;
    EACH (const EntryResult, result, &report->results)
        add_entry(suite, result);
    for (size_t i = 0; i < report->release_findings.count; i++) {
        Finding *const *finding = &report->release_findings.items[i];
        char name[80];
        snprintf(name, sizeof name, "release: %s (%zu)", rule_info((*finding)->rule)->id, i + 1);
        add_test(suite, &(TestCase){"release", name, finding, 1, CHECK_COUNT, NULL});
    }
    EACH (const NotChecked, unchecked, &report->not_checked)
        add_test(suite, &(TestCase){.class_name = "release", .name = unchecked->what, .skipped = unchecked->why});
}

static void put_suite(FILE *out, const char *name, Suite suite)
{
    Suite totals = suite;
    add_tests(&totals);
    fputs("  <testsuite", out);
    put_attribute(out, "name", name);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n", totals.tests, totals.failures,
            totals.skipped);
    suite.out = out;
    add_tests(&suite);
    fputs("  </testsuite>\n", out);
}

static void write_junit(FILE *out, const Report *report, Style style)
{
    (void)style;
    fputs(opening, out);
    put_suite(out, "ckptcheck",
              (Suite){.report = report, .is_itemised = report->results.count <= MOST_ITEMISED_ENTRIES});
    fputs("</testsuites>\n", out);
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    (void)style;
    size_t entries = 0;
    EACH (const ReleaseResult, release, &registry->releases)
        entries += release->report->results.count;
    bool is_itemised = entries <= MOST_ITEMISED_ENTRIES;
    fputs(opening, out);
    EACH (const ReleaseResult, release, &registry->releases)
        put_suite(out, release->name,
                  (Suite){.report = release->report, .release = release->name, .is_itemised = is_itemised});
    if (registry->outside->findings.count || registry->outside->not_checked.count)
        put_suite(out, OUTSIDE_TITLE, (Suite){.report = registry->outside});
    fputs("</testsuites>\n", out);
}

const ReportFormat report_junit = {"junit", write_junit, write_registry, NULL};
