/* Threads that list a folder's folders, in order, while their owner does other work. */
#ifndef CKPTCHECK_OBSERVE_LIST_AHEAD_H
#define CKPTCHECK_OBSERVE_LIST_AHEAD_H

#include "model/options.h"
#include "store/store.h"

typedef struct ListAhead ListAhead;

/* NULL when out of memory. Until it is stopped, the owner must await one of those folders before it looks into it. */
ListAhead *list_ahead_start(Arena *arena, Store *store, const Options *options, Node *parent, size_t threads);

/* Returns once the threads have no more to do with that child. Meanwhile the caller lists too, through its session. */
void list_ahead_await(ListAhead *ahead, StoreSession *session, const Node *child);

/* Hands what was listed to `arena`. */
void list_ahead_stop(ListAhead *ahead, Arena *arena);

#endif
