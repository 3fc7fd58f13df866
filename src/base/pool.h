/* Worker threads, started for one piece of work and joined at its end. The caller is always worker 0. */
#ifndef CKPTCHECK_BASE_POOL_H
#define CKPTCHECK_BASE_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_WORKERS = 64 };

/* Starts one thread, with a stack that is the same on every system. */
bool pool_start_thread(pthread_t *thread, void *(*run)(void *argument), void *argument);

/*
 * Calls `work` on each of up to `workers` threads. Fewer run if the system will start no more. In a task of a
 * crew (base/crew.h) the threads are its members, and may come late.
 */
void pool_run(size_t workers, void (*work)(void *context, size_t worker), void *context);

/* Calls `visit` once for each index, handing out neighbours in batches so that workers rarely meet. */
void pool_for_each(size_t workers, size_t count, void (*visit)(void *context, size_t worker, size_t index),
                   void *context);

#endif
