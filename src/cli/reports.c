/* Writing a result's reports. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"

static bool wants_color(const char *when)
{
    if (strcmp(when, "auto") != 0)
        return strcmp(when, "always") == 0;
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
}

unsigned report_flags(const Invocation *invocation)
{
    return (wants_color(invocation->color) ? CKPTCHECK_COLOR : 0U) | (invocation->quiet ? CKPTCHECK_QUIET : 0U) |
           (invocation->verbose ? CKPTCHECK_VERBOSE : 0U);
}

/* One that fails does not cost the others. */
static bool write_reports(const Invocation *invocation, const ckptcheck_result *result)
{
    unsigned flags = report_flags(invocation);
    int error = ckptcheck_report_write(result, invocation->format, flags, stdout);
    bool all_written = !error;
    if (error)
        complain("cannot write the report to standard output: ", strerror(error), NULL);
    for (const OutputFile *file = invocation->outputs; file < invocation->outputs + invocation->output_count; file++) {
        error = ckptcheck_report_save(result, file->format, flags & CKPTCHECK_VERBOSE, file->path);
        all_written &= !error;
        if (error)
            complain("cannot write the report ", file->path, ": ",
                     error == EEXIST ? "it would replace a file of the release" : strerror(error), NULL);
    }
    return all_written;
}

int report_result(const Invocation *invocation, const ckptcheck_result *result)
{
    int status = (int)ckptcheck_result_status(result);
    if (status == CKPTCHECK_ERROR)
        return complain(ckptcheck_result_error(result), NULL);
    return write_reports(invocation, result) ? status : CKPTCHECK_ERROR;
}
