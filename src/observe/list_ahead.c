#include "observe/list_ahead.h"

#include "base/pool.h"
#include "observe/job.h"
#include "observe/list_folder.h"

enum { FOLDERS_A_TURN = 16 };

typedef struct {
    ListAhead *ahead;
    pthread_t thread;
    JobContext context;
} Lister;

struct ListAhead {
    pthread_mutex_t lock;
    Node *reserved_end, *taken; /* the children between the two are nobody's yet */
    size_t count;
    Lister listers[];
};

static void *list_from_the_end(void *argument)
{
    Lister *lister = argument;
    ListAhead *ahead = lister->ahead;
    for (;;) {
        pthread_mutex_lock(&ahead->lock);
        Node *end = ahead->taken;
        Node *first = ahead->taken = end - min_u64((size_t)(end - ahead->reserved_end), FOLDERS_A_TURN);
        pthread_mutex_unlock(&ahead->lock);
        if (first == end)
            return NULL;
        for (Node *child = first; child < end; child++)
            if (wants_listing(child))
                list_children(lister->context.options, &lister->context.session, child);
    }
}

ListAhead *list_ahead_start(Arena *arena, Store *store, const Options *options, Node *parent, size_t threads)
{
    ListAhead *ahead = arena_alloc(arena, 1, sizeof *ahead + threads * sizeof(Lister));
    if (!ahead)
        return NULL;
    *ahead = (ListAhead){PTHREAD_MUTEX_INITIALIZER, parent->children, parent->children + parent->count, 0};
    for (; ahead->count < threads; ahead->count++) {
        Lister *lister = &ahead->listers[ahead->count];
        lister->ahead = ahead;
        job_context_start(&lister->context, store, options);
        if (!pool_start_thread(&lister->thread, list_from_the_end, lister))
            break;
    }
    return ahead;
}

bool list_ahead_reserve(ListAhead *ahead, const Node *child)
{
    pthread_mutex_lock(&ahead->lock);
    bool is_free = child < ahead->taken;
    if (is_free && child >= ahead->reserved_end)
        ahead->reserved_end += child - ahead->reserved_end + 1;
    pthread_mutex_unlock(&ahead->lock);
    return is_free;
}

void list_ahead_stop(ListAhead *ahead, Arena *arena)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->reserved_end = ahead->taken;
    pthread_mutex_unlock(&ahead->lock);
    for (Lister *lister = ahead->listers; lister < ahead->listers + ahead->count; lister++) {
        pthread_join(lister->thread, NULL);
        job_context_end(&lister->context, arena);
    }
    pthread_mutex_destroy(&ahead->lock);
}
