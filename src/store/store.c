#include "store/store.h"

#include <errno.h>

/* Two files, the folders that a session keeps, and one on the way to the next. */
enum { HANDLES_A_WORKER = 6 };

int store_list(StoreSession *session, const Node *folder, ListVisitor visit, void *context)
{
    return session->store->type->list(session, folder, visit, context);
}

int store_measure(StoreSession *session, const Node *node, StoreFile *file)
{
    *file = (StoreFile){.store = session->store, .node = node};
    return session->store->type->measure(session, file);
}

int store_open(StoreSession *session, const Node *node, StoreFile *file)
{
    *file = (StoreFile){.store = session->store, .node = node};
    int error = session->store->type->open(session, file);
    file->is_open = !error;
    return error;
}

int store_open_and_read(StoreSession *session, const Node *node, StoreFile *file, Glance *glance)
{
    if (!session->store->type->open_and_read)
        return store_open(session, node, file);
    *file = (StoreFile){.store = session->store, .node = node};
    int error = session->store->type->open_and_read(session, file, glance);
    file->is_open = !error;
    return error;
}

int store_compare(StoreSession *session, StoreFile *file, FileChange *change)
{
    *change = CHANGE_NONE;
    return session->store->type->compare(session, file, change);
}

void store_close_file(StoreFile *file)
{
    if (file->is_open && file->store->type->close_file)
        file->store->type->close_file(file);
    file->is_open = false;
}

void store_end_session(StoreSession *session)
{
    if (session->state && session->store->type->end_session)
        session->store->type->end_session(session);
}

void store_close(Store *store)
{
    if (store && store->type->close)
        store->type->close(store);
}

size_t store_workers_allowed(const Store *store, size_t workers)
{
    return (size_t)max_u64(min_u64(workers, store->spare_handles / HANDLES_A_WORKER), 1);
}

size_t store_handles_left(const Store *store, size_t workers)
{
    return store->spare_handles - (size_t)min_u64(store->spare_handles, workers * HANDLES_A_WORKER);
}

void store_fail_if_own_trouble(Arena *arena, int error)
{
    if (error == ENOMEM || error == ENOBUFS)
        arena->failed = true;
    else if (error == EMFILE)
        arena_fail(arena, "too many open files: raise the limit with 'ulimit -n', or lower --jobs");
    else if (error == ENFILE)
        arena_fail(arena, "too many open files in the system: try again, or lower --jobs");
    else if (error == EAGAIN)
        arena_fail(arena, "a file is temporarily unavailable, as when a file server holds a lease on it: try again");
    else if (error == ECANCELED)
        arena_fail(arena, "cancelled");
}
