#include "base/pool.h"

#include <stdatomic.h>

#include "base/crew.h"
#include "base/number.h"

enum { STACK_BYTES = 1 << 20, LARGEST_BATCH = 64, BATCHES_A_WORKER = 8 };

typedef struct {
    pthread_t thread;
    void (*work)(void *, size_t);
    void *context;
    size_t index;
} PoolThread;

static void *start_worker(void *argument)
{
    PoolThread *worker = argument;
    worker->work(worker->context, worker->index);
    return NULL;
}

bool pool_start_thread(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool has_started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

void pool_run(size_t workers, void (*work)(void *context, size_t worker), void *context)
{
    if (crew_size()) {
        crew_share(workers, work, context);
        return;
    }
    PoolThread others[MOST_WORKERS];
    size_t started = 1;
    for (; started < min_u64(workers, MOST_WORKERS); started++) {
        others[started] = (PoolThread){.work = work, .context = context, .index = started};
        if (!pool_start_thread(&others[started].thread, start_worker, &others[started]))
            break;
    }
    work(context, 0);
    while (--started)
        pthread_join(others[started].thread, NULL);
}

typedef struct {
    void (*visit)(void *, size_t, size_t);
    void *context;
    size_t count, batch;
    atomic_size_t next;
} Loop;

static void take_batches(void *context, size_t worker)
{
    Loop *loop = context;
    for (size_t first; (first = atomic_fetch_add(&loop->next, loop->batch)) < loop->count;)
        for (size_t i = first; i < min_u64(first + loop->batch, loop->count); i++)
            loop->visit(loop->context, worker, i);
}

void pool_for_each(size_t workers, size_t count, void (*visit)(void *context, size_t worker, size_t index),
                   void *context)
{
    size_t batch = (size_t)min_u64(count / (workers * BATCHES_A_WORKER) + 1, LARGEST_BATCH);
    Loop loop = {.visit = visit, .context = context, .count = count, .batch = batch};
    pool_run((size_t)min_u64(workers, count), take_batches, &loop);
}
