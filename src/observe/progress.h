/* Calls the user's progress function from a thread of its own, so that a slow one holds up no hashing. */
#ifndef CKPTCHECK_OBSERVE_PROGRESS_H
#define CKPTCHECK_OBSERVE_PROGRESS_H

#include <pthread.h>

#include "model/options.h"

/* Must not move once started. */
typedef struct Progress {
    const Options *options;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    uint64_t done, total;
    bool has_thread, must_stop;
} Progress;

/*
 * Nothing is reported if there is no function, or no thread can be started. In a run over many releases, the
 * figures are added to the run's.
 */
void progress_begin(Progress *progress, const Options *options, uint64_t total);
void progress_update(Progress *progress, uint64_t done, uint64_t total);

/* Waits for a call that is under way. */
void progress_stop(Progress *progress);

#endif
