#include "observe/reopen.h"

#include "observe/recheck.h"

static bool accept_error(Reopened *reopened, int error, Fault *fault)
{
    if (!error)
        return true;
    store_fail_if_own_trouble(reopened->session->arena, error);
    reopened_close(reopened);
    fault->kind = FAULT_NONE;
    if (error == STORE_SHRANK || error == STORE_REPLACED)
        return fail(fault, FAULT_CHANGED, error == STORE_SHRANK ? "it shrank" : "it was removed or replaced");
    return fail(fault, FAULT_IO, "%s", show_errno(error).text);
}

bool reopen_file(Reopened *reopened, const Plan *plan, const char *path, Fault *fault)
{
    if (reopened->path == path)
        return true;
    reopened_close(reopened);
    const Job *job = map_get(&plan->jobs_by_path, path);
    StoreFile file;
    if (!accept_error(reopened, job && job->as_read ? store_open(reopened->session, job->node, &file) : STORE_REPLACED,
                      fault))
        return false;
    file_source_start(&reopened->file, &file, plan->options);
    reopened->path = path;
    return true;
}

bool recheck_reopened(Plan *plan, const char *path, Fault *fault)
{
    Reopened reopened = {.session = &plan->tree.session};
    if (!reopen_file(&reopened, plan, path, fault))
        return false;
    const Job *job = map_get(&plan->jobs_by_path, path);
    const Digest *sha256 = &job->file.found.sha256;
    store_recall(&reopened.file.file, job->as_read);
    const char *change =
        recheck_file(reopened.session, &reopened.file,
                     (FirstReading){.sha256 = sha256, .parsed = &(ParsedRanges){0}, .declared = sha256});
    if (change)
        fail(fault, FAULT_CHANGED, "%s", change);
    reopened_explain(&reopened, fault);
    reopened_close(&reopened);
    return !fault->kind;
}

void reopened_explain(Reopened *reopened, Fault *fault)
{
    if (reopened->path)
        accept_error(reopened, reopened->file.error, fault);
}

void reopened_close(Reopened *reopened)
{
    if (reopened->path)
        store_close_file(&reopened->file.file);
    reopened->path = NULL;
}
