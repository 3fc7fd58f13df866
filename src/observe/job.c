#include "observe/job.h"

#include <errno.h>

void job_context_start(JobContext *context, Store *store, const Options *options)
{
    *context = (JobContext){.session = {.store = store, .arena = &context->arena}, .options = options};
}

void job_context_end(JobContext *context, Arena *arena)
{
    store_end_session(&context->session);
    arena_adopt(arena, &context->arena);
}

void job_record_change(Job *job, const char *how)
{
    job->file.presence = PRESENCE_CHANGED;
    job->file.detail = how;
}

void job_record_error(JobContext *context, Job *job, int error)
{
    if (error == STORE_SHRANK || error == STORE_REPLACED) {
        job_record_change(job, error == STORE_SHRANK ? "it shrank" : "it was removed or replaced");
        return;
    }
    job->file.presence = PRESENCE_UNREADABLE;
    job->file.detail = text_clone(&context->arena, show_errno(error).text);
    store_fail_if_own_trouble(&context->arena, error);
}

static bool reach(JobContext *context, Job *job, OpenJob *open, int (*how)(StoreSession *, const Node *, StoreFile *))
{
    *open = (OpenJob){.job = job};
    int error = options_are_cancelled(context->options) ? ECANCELED : how(&context->session, job->node, &open->file);
    if (error)
        job_record_error(context, job, error);
    return !error;
}

bool job_measure(JobContext *context, Job *job, OpenJob *open)
{
    return reach(context, job, open, store_measure);
}

bool job_open(JobContext *context, Job *job, OpenJob *open)
{
    return reach(context, job, open, store_open);
}
