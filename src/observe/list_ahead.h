/*
 * Threads that list a folder's folders from the last to the first, while their owner, who follows a manifest that is
 * usually sorted, lists from the first as it needs them. They stop where the two meet.
 */
#ifndef CKPTCHECK_OBSERVE_LIST_AHEAD_H
#define CKPTCHECK_OBSERVE_LIST_AHEAD_H

#include "model/options.h"
#include "store/store.h"

typedef struct ListAhead ListAhead;

/* NULL when out of memory. Until it is stopped, the owner may look into one of those folders only by reserving it. */
ListAhead *list_ahead_start(Arena *arena, Store *store, const Options *options, Node *parent, size_t threads);

/* Keeps the threads off one of the parent's children, and those before it. Returns false if it is too late for that. */
bool list_ahead_reserve(ListAhead *ahead, const Node *child);

/* Hands what was listed to `arena`. */
void list_ahead_stop(ListAhead *ahead, Arena *arena);

#endif
