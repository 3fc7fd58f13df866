/* The public API's reports, and what it says of itself. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>

#include "base/io.h"
#include "base/path.h"
#include "base/url_secrets.h"
#include "digest/scan.h"
#include "digest/sha256.h"
#include "engine/engine.h"
#include "report/escape.h"
#include "report/report.h"
#include "store/local_path.h"

typedef struct {
    const ckptcheck_result *result;
    const ReportFormat *format;
    Style style;
} Output;

const char *ckptcheck_version(void)
{
    return CKPTCHECK_VERSION;
}

static char backend[128];

static void name_backend(void)
{
    snprintf(backend, sizeof backend, "SHA-256: %s; scan: %s", sha256_backend_name(),
             scan_kernel_name(scan_best_kernel()));
}

const char *ckptcheck_backend(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_backend);
    return backend;
}

const char *ckptcheck_report_format(size_t index)
{
    return report_format_at(index) ? report_format_at(index)->name : NULL;
}

static Style style_of(unsigned flags)
{
    return (Style){flags & CKPTCHECK_COLOR, flags & CKPTCHECK_QUIET, flags & CKPTCHECK_VERBOSE};
}

static bool prepare(Output *output, const ckptcheck_result *result, const char *name, unsigned flags)
{
    size_t index = 0;
    while (report_format_at(index) && !text_is(report_format_at(index)->name, name))
        index++;
    *output = (Output){result, report_format_at(index), style_of(flags)};
    if (!output->format || ckptcheck_result_status(result) == CKPTCHECK_ERROR)
        return false;
    if (result->diff)
        return diff_writer(name) != NULL;
    return !result->inspection || output->format->write_inspection;
}

static void write_output(FILE *out, const void *context)
{
    const Output *output = context;
    flockfile(out);
    if (output->result->diff)
        diff_writer(output->format->name)(out, output->result->diff, output->style);
    else if (output->result->inspection)
        output->format->write_inspection(out, output->result->inspection, output->style);
    else if (output->result->registry)
        output->format->write_registry(out, output->result->registry, output->style);
    else
        output->format->write(out, output->result->report, output->style);
    funlockfile(out);
}

int ckptcheck_report_write(const ckptcheck_result *result, const char *format, unsigned flags, FILE *out)
{
    Output output;
    if (!prepare(&output, result, format, flags))
        return EINVAL;
    write_output(out, &output);
    return flush_stream(out);
}

static bool leads_nowhere(int error)
{
    return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG || error == EACCES;
}

/* These return 0 only if it is sure to be another file, and otherwise EEXIST or the errno of the look. */
static int refuse_if_same(const char *path, const LocalStatus *status)
{
    LocalStatus other;
    int error = path ? local_look(path, FOLLOW_LINK, &other) : ENOENT;
    if (error)
        return leads_nowhere(error) ? 0 : error;
    return other.device == status->device && other.inode == status->inode ? EEXIST : 0;
}

static int refuse_if_checked(const Report *report, const LocalStatus *status)
{
    EACH (const FileId, input, &report->inputs)
        if (input->device == status->device && input->inode == status->inode)
            return EEXIST;
    int error = refuse_if_same(report->manifest_path, status);
    EACH (const Baseline, baseline, &report->baselines)
        if (!error)
            error = refuse_if_same(baseline->path, status);
    return error;
}

/* An option may have left a listed file unopened, and it is the release's all the same. */
static int refuse_if_unread(const Report *report, const LocalStatus *status)
{
    char listed[PATH_MAX];
    int error = 0;
    for (size_t i = 0; !error && i < report->unopened.count; i++) {
        const char *path = report->unopened.items[i];
        if (!path_escapes(path) && (size_t)snprintf(listed, sizeof listed, "%s/%s", report->root, path) < PATH_MAX)
            error = refuse_if_same(listed, status);
    }
    return error;
}

static int refuse_if_of_release(const Report *report, const LocalStatus *status)
{
    int error = refuse_if_checked(report, status);
    return error ? error : refuse_if_unread(report, status);
}

static int write_in_place(const char *path, const Output *output)
{
    FILE *out = fopen(path, "ae");
    if (!out)
        return errno;
    write_output(out, output);
    int error = flush_stream(out);
    return fclose(out) != 0 && !error ? errno : error;
}

int ckptcheck_report_save(const ckptcheck_result *result, const char *format, unsigned flags, const char *path)
{
    Output output;
    LocalStatus status;
    if (!prepare(&output, result, format, flags))
        return EINVAL;
    int error = local_look(path, FOLLOW_LINK, &status);
    if (error)
        return error == ENOENT ? write_atomically(path, true, write_output, &output) : error;
    error = refuse_if_of_release(result->report, &status);
    for (size_t i = 0; !error && result->registry && i < result->registry->releases.count; i++)
        error = refuse_if_of_release(result->registry->releases.items[i].report, &status);
    if (error)
        return error;
    /* /dev/stdout may lead to a regular file, which is not ours to replace. */
    if (status.kind != NODE_FILE || starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
        starts_with(path, "/proc/"))
        return write_in_place(path, &output);
    return write_atomically(path, true, write_output, &output);
}

int ckptcheck_explain(const char *rule, unsigned flags, FILE *out)
{
    RuleId id = 0;
    if (rule && !rule_find(rule, &id))
        return EINVAL;
    write_explanation(out, rule ? rule_info(id) : NULL, style_of(flags));
    return flush_stream(out);
}

const char *ckptcheck_nearest_rule(const char *rule)
{
    RuleId id = 0;
    rule_find(rule, &id);
    return rule_info(id)->id;
}

void ckptcheck_write_escaped(const char *text, FILE *out)
{
    Arena arena = {0};
    const char *hidden = url_secrets_hidden(&arena, text);
    put_escaped(out, ESCAPE_TERMINAL, arena.failed ? "..." : hidden);
    arena_free(&arena);
}
