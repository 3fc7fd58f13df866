#include "observe/progress.h"

#include <time.h>

enum { NANOSECONDS_A_SECOND = 1000000000, NANOSECONDS_BETWEEN_CALLS = NANOSECONDS_A_SECOND / 10 };

static void rest(Progress *progress)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += NANOSECONDS_BETWEEN_CALLS;
    until.tv_sec += until.tv_nsec / NANOSECONDS_A_SECOND;
    until.tv_nsec %= NANOSECONDS_A_SECOND;
    while (!progress->must_stop && pthread_cond_timedwait(&progress->stopped, &progress->lock, &until) == 0)
        continue;
}

static void *report(void *argument)
{
    Progress *progress = argument;
    pthread_mutex_lock(&progress->lock);
    for (rest(progress); !progress->must_stop; rest(progress)) {
        uint64_t done = progress->done;
        uint64_t total = progress->total;
        pthread_mutex_unlock(&progress->lock);
        progress->options->progress(done, total, progress->options->progress_context);
        pthread_mutex_lock(&progress->lock);
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

/* A total that has shrunk adds a number that wraps around. */
static void add_to_run(Progress *run, uint64_t done, uint64_t total)
{
    if (!run->has_thread)
        return;
    pthread_mutex_lock(&run->lock);
    run->done += done;
    run->total += total;
    pthread_mutex_unlock(&run->lock);
}

void progress_begin(Progress *progress, const Options *options, uint64_t total)
{
    *progress = (Progress){
        .options = options, .lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER, .total = total};
    if (options->run_progress)
        add_to_run(options->run_progress, 0, total);
    else
        progress->has_thread = options->progress && pthread_create(&progress->thread, NULL, report, progress) == 0;
}

void progress_update(Progress *progress, uint64_t done, uint64_t total)
{
    Progress *run = progress->options->run_progress;
    if (!(run ? run : progress)->has_thread)
        return;
    pthread_mutex_lock(&progress->lock);
    if (run)
        add_to_run(run, done - progress->done, total - progress->total);
    progress->done = done;
    progress->total = total;
    pthread_mutex_unlock(&progress->lock);
}

void progress_stop(Progress *progress)
{
    if (progress->has_thread) {
        pthread_mutex_lock(&progress->lock);
        progress->must_stop = true;
        pthread_cond_signal(&progress->stopped);
        pthread_mutex_unlock(&progress->lock);
        pthread_join(progress->thread, NULL);
    }
    pthread_cond_destroy(&progress->stopped);
    pthread_mutex_destroy(&progress->lock);
}
