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

static bool accept_outcome(JobContext *context, Job *job, int error)
{
    if (error)
        job_record_error(context, job, error);
    return !error;
}

/* The file's identity keeps a report from being written over it. */
static bool accept_file(JobContext *context, const OpenJob *open, int error)
{
    open->job->file.device = open->file.device;
    open->job->file.inode = open->file.inode;
    return accept_outcome(context, open->job, error);
}

static bool start_job(JobContext *context, Job *job, OpenJob *open)
{
    *open = (OpenJob){.job = job};
    return accept_outcome(context, job, options_are_cancelled(context->options) ? ECANCELED : 0);
}

bool job_measure(JobContext *context, Job *job, OpenJob *open)
{
    return start_job(context, job, open) &&
           accept_file(context, open, store_measure(&context->session, job->node, &open->file));
}

bool job_open(JobContext *context, Job *job, OpenJob *open)
{
    return start_job(context, job, open) &&
           accept_file(context, open, store_open(&context->session, job->node, &open->file));
}

bool job_open_and_read(JobContext *context, Job *job, OpenJob *open, Glance *glance)
{
    return start_job(context, job, open) &&
           accept_file(context, open, store_open_and_read(&context->session, job->node, &open->file, glance));
}
