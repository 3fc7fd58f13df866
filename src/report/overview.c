#include "report/overview.h"

enum { MOST_GAPS = 8, MOST_CLAIMS = 10, MOST_SERIES = 20 };

/* Checks that were skipped for one reason. */
typedef struct {
    const char *why;
    unsigned checks; /* a bit for each CheckId */
    size_t entries;
    const EntryResult *first, *last;
} Gap;

static size_t find_gaps(const Report *report, Gap gaps[MOST_GAPS], bool *has_more)
{
    size_t count = 0;
    EACH (const EntryResult, result, &report->results) {
        for (unsigned id = 0; id < CHECK_COUNT; id++) {
            const Check *check = &result->checks[id];
            if (check->status != STATUS_SKIPPED)
                continue;
            Gap *gap = gaps;
            while (gap < gaps + count && !text_is(gap->why, check->detail))
                gap++;
            *has_more |= gap == gaps + MOST_GAPS;
            if (gap == gaps + MOST_GAPS)
                continue;
            if (gap == gaps + count)
                gaps[count++] = (Gap){.why = check->detail, .first = result};
            gap->checks |= 1U << id;
            gap->entries += gap->last != result;
            gap->last = result;
        }
    }
    return count;
}

static void describe_gap(const Gap *gap, char *line, size_t size)
{
    char checks[80] = "";
    for (unsigned id = 0; id < CHECK_COUNT; id++)
        if (gap->checks >> id & 1)
            snprintf(checks + strlen(checks), sizeof checks - strlen(checks), "%s%s", *checks ? ", " : "",
                     check_name((CheckId)id));
    if (gap->entries == 1)
        snprintf(line, size, "%s of %.200s: %.400s", checks, gap->first->name, gap->why);
    else
        snprintf(line, size, "%s of %s entries: %.400s", checks, show_grouped(gap->entries).text, gap->why);
}

size_t each_gap_line(const Report *report, Style style, LineWriter write_line, void *context)
{
    Gap gaps[MOST_GAPS];
    char line[800];
    bool has_more = false;
    size_t count = find_gaps(report, gaps, &has_more);
    for (size_t i = 0; write_line && i < count; i++) {
        describe_gap(&gaps[i], line, sizeof line);
        write_line(context, line);
    }
    if (write_line && has_more)
        write_line(context, "more, which the JSON report lists entry by entry");
    if (write_line && report->shard)
        write_line(context, "the other shards, and all that holds across entries: left to merge");
    count += report->shard != NULL;
    size_t claims = report->not_checked.count;
    size_t shown = style.verbose || claims <= MOST_CLAIMS + 1 ? claims : MOST_CLAIMS;
    for (size_t i = 0; write_line && i < shown; i++) {
        const NotChecked *unchecked = &report->not_checked.items[i];
        snprintf(line, sizeof line, "%s: %s", unchecked->what, unchecked->why);
        write_line(context, line);
    }
    if (write_line && shown < claims) {
        snprintf(line, sizeof line, "%s more claims of the manifest (-v shows all)", show_grouped(claims - shown).text);
        write_line(context, line);
    }
    return count + claims;
}

static void describe_series(const Series *series, char *line, size_t size)
{
    size_t length =
        (size_t)snprintf(line, size, "%.300s: %s step%s, from %s to %s", series->name,
                         show_grouped(series->steps.count).text, plural(series->steps.count),
                         show_grouped(series->steps.items[0]).text, show_grouped(*LAST(&series->steps)).text);
    if (series->missing.count)
        snprintf(line + length, size - length, "; %s%s missing",
                 series->missing.count < MOST_MISSING_STEPS ? "" : "at least ",
                 show_grouped(series->missing.count).text);
}

size_t each_series_line(const Report *report, Style style, LineWriter write_line, void *context)
{
    char line[500];
    size_t count = 0;
    for (size_t i = 0; i < report->series.count; i++) {
        if (!series_is_shown(report->series.items[i]))
            continue;
        count++;
        if (!write_line || (count > MOST_SERIES && !style.verbose))
            continue;
        describe_series(report->series.items[i], line, sizeof line);
        write_line(context, line);
    }
    if (write_line && count > MOST_SERIES && !style.verbose) {
        snprintf(line, sizeof line, "%s more (-v shows all)", show_grouped(count - MOST_SERIES).text);
        write_line(context, line);
    }
    return count;
}

/* SHA-256 alone goes without saying. */
static void put_algorithms(FILE *out, const Report *report)
{
    unsigned used = 0;
    EACH (const EntryResult, result, &report->results)
        EACH (const FileResult, file, &result->files)
            used |= (unsigned)result_expected_digest(file)->known << result_expected_digest(file)->algorithm;
    if (!(used & ~(1U << DIGEST_SHA256)))
        return;
    const char *separator = " (";
    for (DigestAlgorithm algorithm = 0; algorithm < DIGEST_ALGORITHM_COUNT; algorithm++) {
        if (used >> algorithm & 1) {
            fprintf(out, "%s%s", separator, digest_algorithm_name(algorithm));
            separator = ", ";
        }
    }
    putc(')', out);
}

static void put_digest_coverage(FILE *out, const Report *report)
{
    const Summary *summary = &report->summary;
    if (report->mode == MODE_MANIFEST_ONLY)
        fputs("no file opened (--manifest-only)", out);
    else if (summary->digests_listed)
        fprintf(out, "%s of %s digests listed by the server, none hashed (--quick)",
                show_grouped(summary->digests_listed).text, show_grouped(summary->digests_declared).text);
    else if (report->mode == MODE_QUICK)
        fputs("digests not checked (--quick)", out);
    else if (!summary->digests_declared)
        fprintf(out, "%s file%s, no digest declared", show_grouped(summary->files).text, plural(summary->files));
    else
        fprintf(out, "%s of %s digests match", show_grouped(summary->digests_matched).text,
                show_grouped(summary->digests_declared).text);
    if (report->mode == MODE_FULL)
        put_algorithms(out, report);
    if (report->mode == MODE_LFS_POINTERS)
        fputs(" (--lfs-pointers)", out);
    else if (report->mode == MODE_FULL && report->passed)
        fprintf(out, "; %s hashed", show_bytes(report->bytes_hashed).text);
}

void put_conclusion(FILE *out, const Report *report)
{
    const Summary *summary = &report->summary;
    size_t errors = summary->findings[SEVERITY_ERROR];
    size_t warnings = summary->findings[SEVERITY_WARNING];
    if (report->shard)
        fprintf(out, "shard %zu/%zu only; ", report->shard->number, report->shard->count);
    if (errors)
        fprintf(out, "%s error%s%s", show_grouped(errors).text, plural(errors), warnings ? ", " : "; ");
    if (warnings)
        fprintf(out, "%s warning%s%s; ", show_grouped(warnings).text, plural(warnings),
                report->strict ? " (--strict)" : "");
    fprintf(out, "%s of %s entries passed", show_grouped(summary->entries[VERDICT_PASS]).text,
            show_grouped(report->results.count).text);
    if (summary->entries[VERDICT_SKIPPED])
        fprintf(out, ", %s not checked", show_grouped(summary->entries[VERDICT_SKIPPED]).text);
    fputs("; ", out);
    put_digest_coverage(out, report);
    if (report->signature.status == STATUS_PASS)
        fprintf(out, "; signed by %s", report->signature.signer);
    else if (report->signature.status == STATUS_SKIPPED)
        fputs("; signature not checked", out);
}

void put_finding_details(FILE *out, Escape escape, const Finding *finding, const char *line_break)
{
    const char *const details[][2] = {
        {"expected", finding->expected}, {"found", finding->found}, {"help", finding->hint}};
    put_escaped(out, escape, finding->message);
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (!details[i][1])
            continue;
        fprintf(out, "%s%s: ", line_break, details[i][0]);
        put_escaped(out, escape, details[i][1]);
    }
}

void put_location(FILE *out, Escape escape, const Finding *finding)
{
    put_escaped(out, escape, finding->file);
    if (finding->line)
        fprintf(out, ":%u", finding->line);
}

size_t put_new_entries(FILE *out, Escape escape, const Report *report, size_t most)
{
    size_t count = 0;
    EACH (const EntryResult, result, &report->results) {
        if (!result->is_new || ++count > most || !out)
            continue;
        fputs(count > 1 ? ", " : "", out);
        put_escaped(out, escape, result->name);
    }
    if (out && count > most)
        fprintf(out, " and %s more", show_grouped(count - most).text);
    return count;
}
