#include "observe/list_ahead.h"

#include "base/pool.h"
#include "observe/job.h"
#include "observe/list_folder.h"

/* A run is that many neighbours, which one thread lists. */
enum { FOLDERS_A_RUN = 16 };

typedef enum { RUN_FREE, RUN_TAKEN, RUN_LISTED } RunState;

typedef struct {
    ListAhead *ahead;
    pthread_t thread;
    JobContext context;
} Lister;

struct ListAhead {
    const Options *options;
    Node *parent;
    pthread_mutex_t lock;
    pthread_cond_t has_listed;
    RunState *runs;
    size_t run_count, next_run;
    size_t lister_count;
    Lister listers[];
};

/* Both are called with the lock held, and let go of it meanwhile. */
static void list_run(ListAhead *ahead, StoreSession *session, size_t run)
{
    ahead->runs[run] = RUN_TAKEN;
    pthread_mutex_unlock(&ahead->lock);
    for (size_t i = run * FOLDERS_A_RUN; i < min_u64((run + 1) * FOLDERS_A_RUN, ahead->parent->count); i++)
        if (wants_listing(&ahead->parent->children[i]))
            list_children(ahead->options, session, &ahead->parent->children[i]);
    pthread_mutex_lock(&ahead->lock);
    ahead->runs[run] = RUN_LISTED;
    pthread_cond_signal(&ahead->has_listed);
}

static bool list_next_run(ListAhead *ahead, StoreSession *session)
{
    while (ahead->next_run < ahead->run_count && ahead->runs[ahead->next_run] != RUN_FREE)
        ahead->next_run++;
    if (ahead->next_run == ahead->run_count)
        return false;
    list_run(ahead, session, ahead->next_run);
    return true;
}

static void *list_runs(void *argument)
{
    Lister *lister = argument;
    pthread_mutex_lock(&lister->ahead->lock);
    while (list_next_run(lister->ahead, &lister->context.session))
        continue;
    pthread_mutex_unlock(&lister->ahead->lock);
    return NULL;
}

ListAhead *list_ahead_start(Arena *arena, Store *store, const Options *options, Node *parent, size_t threads)
{
    size_t run_count = (parent->count + FOLDERS_A_RUN - 1) / FOLDERS_A_RUN;
    RunState *runs = NEW_ARRAY(arena, RunState, run_count);
    ListAhead *ahead = arena_alloc(arena, 1, sizeof *ahead + threads * sizeof(Lister));
    if (!ahead)
        return NULL;
    *ahead = (ListAhead){options, parent, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, runs, run_count, 0, 0};
    for (; ahead->lister_count < threads; ahead->lister_count++) {
        Lister *lister = &ahead->listers[ahead->lister_count];
        lister->ahead = ahead;
        job_context_start(&lister->context, store, options);
        if (!pool_start_thread(&lister->thread, list_runs, lister))
            break;
    }
    return ahead;
}

void list_ahead_await(ListAhead *ahead, StoreSession *session, const Node *child)
{
    size_t run = (size_t)(child - ahead->parent->children) / FOLDERS_A_RUN;
    pthread_mutex_lock(&ahead->lock);
    while (ahead->runs[run] != RUN_LISTED) {
        if (ahead->runs[run] == RUN_FREE)
            list_run(ahead, session, run);
        else if (!list_next_run(ahead, session))
            pthread_cond_wait(&ahead->has_listed, &ahead->lock);
    }
    pthread_mutex_unlock(&ahead->lock);
}

void list_ahead_stop(ListAhead *ahead, Arena *arena)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->next_run = ahead->run_count;
    pthread_mutex_unlock(&ahead->lock);
    for (Lister *lister = ahead->listers; lister < ahead->listers + ahead->lister_count; lister++) {
        pthread_join(lister->thread, NULL);
        job_context_end(&lister->context, arena);
    }
    pthread_cond_destroy(&ahead->has_listed);
    pthread_mutex_destroy(&ahead->lock);
}
