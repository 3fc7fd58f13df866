/*
 * A fixed number of threads that share a list of tasks. A task that has work for several threads offers it, and
 * members help once no task is left to start. So the tasks together never use more threads than one would alone.
 */
#ifndef CKPTCHECK_BASE_CREW_H
#define CKPTCHECK_BASE_CREW_H

#include <pthread.h>
#include <stddef.h>

typedef struct CrewOffer CrewOffer;

typedef struct {
    size_t size;
    void (*task)(void *context, size_t index);
    void *context;
    size_t task_count;

    pthread_mutex_t lock;
    pthread_cond_t has_news, helper_left;
    size_t started, finished; /* of the tasks */
    CrewOffer *offers;
} Crew;

#define CREW_INITIALIZER \
    .lock = PTHREAD_MUTEX_INITIALIZER, .has_news = PTHREAD_COND_INITIALIZER, .helper_left = PTHREAD_COND_INITIALIZER

/* What each member does. It returns when all the tasks are finished. */
void crew_serve(Crew *crew);
void crew_close(Crew *crew);

/* The size of the crew whose task the caller is running, or 0. Within crew_share it is 0. */
size_t crew_size(void);

/* For a task: calls `work` as worker 0, while up to `workers` - 1 members join in, at any time or never. */
void crew_share(size_t workers, void (*work)(void *context, size_t worker), void *context);

#endif
