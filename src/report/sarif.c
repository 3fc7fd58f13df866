/* SARIF 2.1.0, with what GitHub's code scanning requires of it. A registry is one run, since an upload may have
 * only 20. */
#include <inttypes.h>

#include "base/path.h"
#include "base/repository.h"
#include "base/text.h"
#include "report/json_writer.h"
#include "report/overview.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define REPOSITORY_BASE "%SRCROOT%"
#define REMOTE_BASE "REMOTE"

/* Code scanning refuses a run with more results. */
enum { MOST_RESULTS = 25000, MOST_NOTIFICATIONS = 1000, MOST_TWINS = 100 };

typedef struct {
    JsonWriter json;
    const Registry *registry; /* `outside` is NULL for a single release, which has no name */
    Style style;
    PathText top;
    size_t results, notifications; /* so far, with those that are left out */
    const char *release;           /* the name of the one that is being written, or NULL */
} Sarif;

static const Report *enter_report(Sarif *sarif, size_t index)
{
    sarif->release = index < sarif->registry->releases.count ? sarif->registry->releases.items[index].name : NULL;
    return registry_report(sarif->registry, index);
}

static void write_text(JsonWriter *json, const char *key, const char *text)
{
    json_open_inline(json, key, '{');
    json_string(json, "text", text);
    json_close(json, '}');
}

static void write_rule(JsonWriter *json, const Rule *rule)
{
    char help[2000];
    snprintf(help, sizeof help, "%s Remedy: %s.", rule->explanation, rule->remedy);
    json_open(json, NULL, '{');
    json_string(json, "id", rule->id);
    write_text(json, "shortDescription", rule->summary);
    write_text(json, "fullDescription", rule->explanation);
    write_text(json, "help", help);
    json_open_inline(json, "defaultConfiguration", '{');
    json_string(json, "level", severity_name(rule->severity));
    json_close(json, '}');
    json_close(json, '}');
}

static void write_tool(JsonWriter *json)
{
    json_open(json, "tool", '{');
    json_open(json, "driver", '{');
    json_string(json, "name", "ckptcheck");
    json_string(json, "version", CKPTCHECK_VERSION);
    json_string(json, "semanticVersion", CKPTCHECK_VERSION);
    json_open(json, "rules", '[');
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        write_rule(json, rule_info(rule));
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, '}');
}

/* Their addresses are left to the reader, so that a report says nothing of the machine that wrote it. */
static void write_bases(JsonWriter *json)
{
    static const char *const bases[][2] = {
        {REPOSITORY_BASE, "The top of the Git repository, or else the folder in which ckptcheck ran."},
        {REMOTE_BASE, "The URLs that were verified; a path starts with the scheme."}};
    json_open(json, "originalUriBaseIds", '{');
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        json_open_inline(json, bases[i][0], '{');
        write_text(json, "description", bases[i][1]);
        json_close(json, '}');
    }
    json_close(json, '}');
}

/* ---- Locations ---- */

typedef struct {
    PathText path;
    const char *base; /* NULL for an absolute path */
} Artifact;

/* A URL becomes a relative path too: code scanning refuses an upload that has a scheme other than `file`. */
static Artifact artifact_at(const Sarif *sarif, const char *path)
{
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789");
    Artifact artifact = {.base = REMOTE_BASE};
    if (scheme && starts_with(path + scheme, "://")) {
        snprintf(artifact.path.text, PATH_MAX, "%.*s/%s", (int)scheme, path, path + scheme + strlen("://"));
        return artifact;
    }
    artifact.path = repository_path(&sarif->top, path);
    artifact.base = *artifact.path.text == '/' ? NULL : REPOSITORY_BASE;
    return artifact;
}

static Artifact artifact_beneath(const Sarif *sarif, const char *root, const char *path)
{
    char joined[2 * PATH_MAX];
    snprintf(joined, sizeof joined, "%s/%s", root, path);
    return artifact_at(sarif, joined);
}

static void put_encoded(FILE *out, const char *path)
{
    for (const char *at = path; *at; at++) {
        if (is_ascii_letter(*at) || is_ascii_digit(*at) || strchr("/-._~", *at))
            putc(*at, out);
        else
            fprintf(out, "%%%02X", (unsigned char)*at);
    }
}

static void write_locations(JsonWriter *json, const char *key, const Artifact *artifact, uint32_t line)
{
    json_open_inline(json, key, '[');
    json_open(json, NULL, '{');
    json_open(json, "physicalLocation", '{');
    json_open(json, "artifactLocation", '{');
    json_open_string(json, "uri");
    fputs(artifact->base ? "" : "file://", json->out);
    put_encoded(json->out, artifact->path.text);
    json_close_string(json);
    if (artifact->base)
        json_string(json, "uriBaseId", artifact->base);
    json_close(json, '}');
    /* Code scanning asks for all four, even of a whole file. */
    json_open(json, "region", '{');
    json_count(json, "startLine", count_of(line ? line : 1));
    json_count(json, "startColumn", count_of(1));
    json_count(json, "endLine", count_of(line ? line : 1));
    json_count(json, "endColumn", count_of(1));
    json_close(json, '}');
    json_close(json, '}');
    json_close(json, '}');
    json_close(json, ']');
}

/* ---- Results ---- */

/* FNV-1a, over the text and its end. */
static uint64_t mix(uint64_t hash, const char *text)
{
    const char *at = text ? text : "";
    do {
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    } while (*at++);
    return hash;
}

/* With the message, so that dismissing one import does not dismiss the next; without the line, which edits move. */
static uint64_t identity_of(const Finding *finding)
{
    const char *const parts[] = {rule_info(finding->rule)->id, finding->entry, finding->path, finding->message};
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = mix(hash, parts[i]);
    return hash;
}

static void write_fingerprint(JsonWriter *json, const Findings *findings, size_t index, const Artifact *artifact)
{
    const Finding *finding = findings->items[index];
    uint64_t identity = identity_of(finding);
    size_t occurrence = 1;
    for (size_t i = index - (size_t)min_u64(index, MOST_TWINS); i < index; i++)
        occurrence +=
            text_is(findings->items[i]->message, finding->message) && identity_of(findings->items[i]) == identity;
    char text[48];
    snprintf(text, sizeof text, "%016" PRIx64 ":%zu", mix(identity, artifact->path.text), occurrence);
    json_open_inline(json, "partialFingerprints", '{');
    json_string(json, "primaryLocationLineHash", text);
    json_close(json, '}');
}

static void write_properties(Sarif *sarif, const Finding *finding)
{
    const char *const properties[][2] = {
        {"release", sarif->release}, {"entry", finding->entry}, {"path", finding->path}, {"cause", finding->cause}};
    json_open_inline(&sarif->json, "properties", '{');
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (properties[i][1])
            json_string(&sarif->json, properties[i][0], properties[i][1]);
    json_close(&sarif->json, '}');
}

static void write_waiver(JsonWriter *json)
{
    json_open_inline(json, "suppressions", '[');
    json_open(json, NULL, '{');
    json_string(json, "kind", "external");
    json_string(json, "status", "accepted");
    json_string(json, "justification", "--allow");
    json_close(json, '}');
    json_close(json, ']');
}

static Severity level_of(const Report *report, const Finding *finding)
{
    return finding_fails(finding, report->strict) ? SEVERITY_ERROR : finding->severity;
}

static void write_result(Sarif *sarif, const Report *report, size_t index)
{
    JsonWriter *json = &sarif->json;
    const Finding *finding = report->findings.items[index];
    json_open(json, NULL, '{');
    json_string(json, "ruleId", rule_info(finding->rule)->id);
    json_count(json, "ruleIndex", count_of(finding->rule));
    json_string(json, "level", severity_name(level_of(report, finding)));
    json_open_inline(json, "message", '{');
    json_open_string(json, "text");
    put_finding_details(json->out, ESCAPE_SARIF, finding, "\\n");
    json_close_string(json);
    json_close(json, '}');

    /* The manifest's line if there is a manifest, or else the file itself, or else the release. */
    bool has_path = finding->path && *finding->path && !path_escapes(finding->path);
    bool has_document = finding->file && !report->lacks_manifest;
    Artifact subject =
        has_path ? artifact_beneath(sarif, report->root, finding->path) : artifact_at(sarif, report->root);
    Artifact primary = has_document ? artifact_at(sarif, finding->file) : subject;
    write_locations(json, "locations", &primary, has_document ? finding->line : 0);
    if (has_path && !text_is(primary.path.text, subject.path.text))
        write_locations(json, "relatedLocations", &subject, 0);
    write_fingerprint(json, &report->findings, index, &primary);
    if (finding->allowed)
        write_waiver(json);
    write_properties(sarif, finding);
    json_close(json, '}');
}

static void write_results_of_level(Sarif *sarif, Severity level)
{
    const Report *report;
    for (size_t at = 0; (report = enter_report(sarif, at)); at++)
        for (size_t i = 0; i < report->findings.count; i++)
            if (level_of(report, report->findings.items[i]) == level &&
                (++sarif->results <= MOST_RESULTS || sarif->style.verbose))
                write_result(sarif, report, i);
}

/* ---- What was not checked ---- */

static void write_notification(Sarif *sarif, const char *level, const char *opening, const char *text)
{
    JsonWriter *json = &sarif->json;
    json_open_inline(json, NULL, '{');
    json_string(json, "level", level);
    json_open(json, "message", '{');
    json_open_string(json, "text");
    fputs(opening, json->out);
    put_escaped(json->out, ESCAPE_SARIF, text);
    json_close_string(json);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_gap(void *context, const char *line)
{
    Sarif *sarif = context;
    char text[1200];
    snprintf(text, sizeof text, "%s%.300s: %s", sarif->release ? " in " : "", sarif->release ? sarif->release : "",
             line);
    if (++sarif->notifications <= MOST_NOTIFICATIONS || sarif->style.verbose)
        write_notification(sarif, "note", "Not checked", text);
}

static void write_invocation(Sarif *sarif)
{
    JsonWriter *json = &sarif->json;
    json_open(json, "invocations", '[');
    json_open(json, NULL, '{');
    json_bool(json, "executionSuccessful", true);
    json_count(json, "exitCode", count_of(!sarif->registry->passed));
    json_open(json, "toolExecutionNotifications", '[');
    const Report *report;
    for (size_t at = 0; (report = enter_report(sarif, at)); at++)
        each_gap_line(report, sarif->style, write_gap, sarif);
    if (sarif->notifications > MOST_NOTIFICATIONS && !sarif->style.verbose)
        write_notification(sarif, "note", "Not checked: ", "more, which -v shows");
    if (sarif->results > MOST_RESULTS && !sarif->style.verbose)
        write_notification(sarif, "warning",
                           "Results left out, which -v shows: ", show_grouped(sarif->results - MOST_RESULTS).text);
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
}

static void write_verdicts(JsonWriter *json, const Registry *registry)
{
    json_open(json, "properties", '{');
    json_string(json, "verdict", registry->passed ? "pass" : "fail");
    if (registry->outside) {
        json_open(json, "releases", '[');
        EACH (const ReleaseResult, release, &registry->releases) {
            json_open_inline(json, NULL, '{');
            json_string(json, "name", release->name);
            json_string(json, "verdict", release->report->passed ? "pass" : "fail");
            json_close(json, '}');
        }
        json_close(json, ']');
    }
    json_close(json, '}');
}

static void write_registry(FILE *out, const Registry *registry, Style style)
{
    Sarif *sarif = &(Sarif){.json = {.out = out}, .registry = registry, .style = style, .top = repository_top()};
    JsonWriter *json = &sarif->json;
    json_open(json, NULL, '{');
    json_string(json, "$schema", SCHEMA);
    json_string(json, "version", "2.1.0");
    json_open(json, "runs", '[');
    json_open(json, NULL, '{');
    write_tool(json);
    write_bases(json);
    json_string(json, "columnKind", "unicodeCodePoints");
    json_open(json, "results", '[');
    for (int level = SEVERITY_ERROR; level >= SEVERITY_NOTE; level--)
        write_results_of_level(sarif, (Severity)level);
    json_close(json, ']');
    write_invocation(sarif);
    write_verdicts(json, registry);
    json_close(json, '}');
    json_close(json, ']');
    json_close(json, '}');
}

static void write_sarif(FILE *out, const Report *report, Style style)
{
    ReleaseResult release = {.report = report};
    write_registry(out, &(Registry){.releases = {&release, 1, 1}, .passed = report->passed}, style);
}

const ReportFormat report_sarif = {"sarif", write_sarif, write_registry, NULL};
