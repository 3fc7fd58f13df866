/* The public API's reports, and what it says of itself. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/path.h"
#include "digest/scan.h"
#include "digest/sha256.h"
#include "engine/engine.h"
#include "report/escape.h"
#include "report/report.h"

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
    return output->format && ckptcheck_result_status(result) != CKPTCHECK_ERROR &&
           (!result->inspection || output->format->write_inspection);
}

static void write_output(FILE *out, const void *context)
{
    const Output *output = context;
    flockfile(out);
    if (output->result->inspection)
        output->format->write_inspection(out, output->result->inspection, output->style);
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
static int refuse_if_same(const char *path, const struct stat *status)
{
    struct stat other;
    if (!path || stat(path, &other) != 0)
        return !path || leads_nowhere(errno) ? 0 : errno;
    return other.st_dev == status->st_dev && other.st_ino == status->st_ino ? EEXIST : 0;
}

static int refuse_if_checked(const Report *report, const struct stat *status)
{
    EACH (const FileId, input, &report->inputs)
        if (input->device == (uint64_t)status->st_dev && input->inode == (uint64_t)status->st_ino)
            return EEXIST;
    int error = refuse_if_same(report->manifest_path, status);
    EACH (const Baseline, baseline, &report->baselines)
        if (!error)
            error = refuse_if_same(baseline->path, status);
    return error;
}

/* An option may have left a listed file unopened, and it is the release's all the same. */
static int refuse_if_unread(const Report *report, const struct stat *status)
{
    char listed[PATH_MAX];
    int error = 0;
    EACH (const EntryResult, result, &report->results)
        EACH (const FileResult, file, &result->files)
            if (!error && !file->bytes.known && file->path && !path_escapes(file->path) &&
                (size_t)snprintf(listed, sizeof listed, "%s/%s", report->root, file->path) < PATH_MAX)
                error = refuse_if_same(listed, status);
    return error;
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
    struct stat status;
    if (!prepare(&output, result, format, flags))
        return EINVAL;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? write_atomically(path, true, write_output, &output) : errno;
    int error = refuse_if_checked(result->report, &status);
    if (!error)
        error = refuse_if_unread(result->report, &status);
    if (error)
        return error;
    /* /dev/stdout may lead to a regular file, which is not ours to replace. */
    if (!S_ISREG(status.st_mode) || starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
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
    put_escaped(out, ESCAPE_TERMINAL, text);
}
