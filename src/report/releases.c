#include "report/releases.h"

#include "base/text.h"

enum { MOST_IN_DETAIL = 30, MOST_SHARED_GAPS = 12 };

static const ReleaseColumn columns[] = {
    {RELEASE_VERDICT, "verdict", false},  {RELEASE_ENTRIES, "entries", true}, {RELEASE_DIGESTS, "digests", true},
    {RELEASE_SIZE, "size", true},         {RELEASE_ERRORS, "errors", true},   {RELEASE_WARNINGS, "warnings", true},
    {RELEASE_SIGNATURE, "signed", false}, {RELEASE_NEW, "new", true},
};

static ReleaseCell word_cell(const char *word, Status status)
{
    ReleaseCell cell = {.status = status};
    snprintf(cell.text, sizeof cell.text, "%s", word);
    return cell;
}

static ReleaseCell count_cell(size_t count, Status status)
{
    return count ? word_cell(show_grouped(count).text, status) : word_cell("-", STATUS_NOT_APPLICABLE);
}

static ReleaseCell share_cell(size_t part, size_t whole)
{
    ReleaseCell cell = {"-", STATUS_NOT_APPLICABLE};
    if (whole)
        snprintf(cell.text, sizeof cell.text, "%zu/%zu", part, whole);
    return cell;
}

static ReleaseCell size_cell(const Report *report)
{
    Count bytes = {0};
    EACH (const EntryResult, result, &report->results)
        if (result->bytes.known)
            bytes = count_of(saturating_add(bytes.value, result->bytes.value));
    return word_cell(bytes.known ? show_bytes(bytes.value).text : "-", STATUS_NOT_APPLICABLE);
}

static ReleaseCell new_cell(const ReleaseResult *release)
{
    if (release->is_new)
        return word_cell("all", STATUS_NOT_APPLICABLE);
    return count_cell(put_new_entries(NULL, ESCAPE_TERMINAL, release->report, 0), STATUS_NOT_APPLICABLE);
}

ReleaseCell release_cell(const ReleaseResult *release, const ReleaseColumn *column)
{
    static const char *const signature_words[] = {"-", "ok", "skip", "warn", "FAIL"};
    const Report *report = release->report;
    const Summary *summary = &report->summary;
    switch (column->id) {
    case RELEASE_VERDICT:
        return report->passed ? word_cell("pass", STATUS_PASS) : word_cell("FAIL", STATUS_FAIL);
    case RELEASE_ENTRIES:
        return share_cell(summary->entries[VERDICT_PASS], report->results.count);
    case RELEASE_DIGESTS:
        return share_cell(summary->digests_matched, summary->digests_declared);
    case RELEASE_SIZE:
        return size_cell(report);
    case RELEASE_ERRORS:
        return count_cell(summary->findings[SEVERITY_ERROR], STATUS_FAIL);
    case RELEASE_WARNINGS:
        return count_cell(summary->findings[SEVERITY_WARNING], STATUS_WARN);
    case RELEASE_SIGNATURE:
        return word_cell(signature_words[report->signature.status], report->signature.status);
    default:
        return new_cell(release);
    }
}

static bool is_filled(const Registry *registry, const ReleaseColumn *column)
{
    EACH (const ReleaseResult, release, &registry->releases)
        if (!text_is(release_cell(release, column).text, "-"))
            return true;
    return false;
}

ReleaseTable release_table(const Registry *registry)
{
    ReleaseTable table = {0};
    for (const ReleaseColumn *column = columns; column < columns + COUNT_OF(columns); column++)
        if (column->id <= RELEASE_DIGESTS || is_filled(registry, column))
            table.columns[table.count++] = *column;
    return table;
}

static bool has_more_than_notes(const Report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i]->severity != SEVERITY_NOTE || report->findings.items[i]->allowed)
            return true;
    return false;
}

ReleaseDetails release_details(const Registry *registry, bool shows_all)
{
    ReleaseDetails details = {.shows_all = shows_all};
    if (shows_all)
        return details;
    size_t count = 0;
    EACH (const ReleaseResult, release, &registry->releases)
        if (!release->report->passed && ++count <= MOST_IN_DETAIL)
            details.last_failed = release;
    details.failures_left_out = count - (size_t)min_u64(count, MOST_IN_DETAIL);
    EACH (const ReleaseResult, release, &registry->releases)
        if (release->report->passed && has_more_than_notes(release->report) && ++count <= MOST_IN_DETAIL)
            details.last_passed = release;
    details.left_out = count - (size_t)min_u64(count, MOST_IN_DETAIL);
    return details;
}

bool is_in_detail(const ReleaseDetails *details, const ReleaseResult *release)
{
    const ReleaseResult *last = release->report->passed ? details->last_passed : details->last_failed;
    return details->shows_all || (last && release <= last && has_more_than_notes(release->report));
}

void put_release_conclusion(FILE *out, const ReleaseResult *release)
{
    if (release->error)
        fputs("could not be verified", out);
    else
        put_conclusion(out, release->report);
}

void put_releases_left_out(FILE *out, size_t count)
{
    fprintf(out, "The findings of %s more release%s are left out (-v shows all)", show_grouped(count).text,
            plural(count));
}

typedef struct {
    char line[800];
    const ReleaseResult *first;
    size_t releases;
} SharedGap;

typedef struct {
    const ReleaseResult *release; /* whose lines are being added */
    SharedGap gaps[MOST_SHARED_GAPS];
    size_t count;
    bool has_more;
} SharedGaps;

static void add_gap(void *context, const char *line)
{
    SharedGaps *shared = context;
    SharedGap *gap = shared->gaps;
    while (gap < shared->gaps + shared->count && !text_is(gap->line, line))
        gap++;
    if (gap == shared->gaps + MOST_SHARED_GAPS) {
        shared->has_more = true;
        return;
    }
    if (!gap->releases++) {
        snprintf(gap->line, sizeof gap->line, "%s", line);
        gap->first = shared->release;
        shared->count++;
    }
}

size_t each_registry_gap_line(const Registry *registry, Style style, LineWriter write_line, void *context)
{
    size_t count = each_gap_line(registry->outside, style, write_line, context);
    SharedGaps shared = {0};
    /* With -v, each release shows its own. */
    for (size_t i = 0; !style.verbose && i < registry->releases.count; i++) {
        shared.release = &registry->releases.items[i];
        each_gap_line(shared.release->report, style, add_gap, &shared);
    }
    for (const SharedGap *gap = shared.gaps; write_line && gap < shared.gaps + shared.count; gap++) {
        char line[1200];
        if (gap->releases == 1)
            snprintf(line, sizeof line, "in %.300s, %.800s", gap->first->name, gap->line);
        else
            snprintf(line, sizeof line, "in %s releases, %.800s", show_grouped(gap->releases).text, gap->line);
        write_line(context, line);
    }
    if (write_line && shared.has_more)
        write_line(context, "more, which -v shows release by release");
    return count + shared.count;
}

static void PRINTF_LIKE(2, 3) append(Conclusion *conclusion, const char *format, ...)
{
    size_t used = strlen(conclusion->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(conclusion->text + used, sizeof conclusion->text - used, format, arguments);
    va_end(arguments);
}

static void append_digest_coverage(Conclusion *conclusion, const Registry *registry)
{
    const Summary *summary = &registry->summary;
    Mode mode = registry->outside->mode;
    if (mode == MODE_MANIFEST_ONLY)
        append(conclusion, "no file opened");
    else if (mode == MODE_QUICK)
        append(conclusion, "digests not checked");
    else if (!summary->digests_declared)
        append(conclusion, "no digest declared");
    else
        append(conclusion, "%s of %s digests match", show_grouped(summary->digests_matched).text,
               show_grouped(summary->digests_declared).text);
    if (mode != MODE_FULL)
        append(conclusion, " (--%s)", mode_name(mode));
    else if (registry->passed)
        append(conclusion, "; %s hashed", show_bytes(registry->bytes_hashed).text);
}

Conclusion registry_conclusion(const Registry *registry)
{
    Conclusion conclusion = {""};
    size_t errors = registry->summary.findings[SEVERITY_ERROR];
    size_t warnings = registry->summary.findings[SEVERITY_WARNING];
    size_t releases = registry->releases.count;
    if (errors)
        append(&conclusion, "%s error%s%s", show_grouped(errors).text, plural(errors), warnings ? ", " : "; ");
    if (warnings)
        append(&conclusion, "%s warning%s%s; ", show_grouped(warnings).text, plural(warnings),
               registry->outside->strict ? " (--strict)" : "");
    append(&conclusion, "%s of %s release%s passed", show_grouped(registry->releases_passed).text,
           show_grouped(releases).text, plural(releases));
    if (registry->releases_unverified)
        append(&conclusion, ", %s could not be verified", show_grouped(registry->releases_unverified).text);
    append(&conclusion, "; ");
    append_digest_coverage(&conclusion, registry);
    return conclusion;
}
