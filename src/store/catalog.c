#include "store/catalog.h"

#include <errno.h>

#include "base/limit.h"
#include "base/path.h"

bool catalog_accepts_path(const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return false;
    for (uint64_t depth = 0; depth < limit_value(LIMIT_DEPTH); depth++) {
        size_t length = span_until(path, '/');
        if (length > NAME_MAX || (length <= 2 && strspn(path, ".") == length))
            return false;
        if (!path[length])
            return true;
        path += length + 1;
    }
    return false;
}

/* A slash comes before any other character, so all that a folder holds follows its name directly. */
static int compare_paths(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    int first = *a == '/' ? 1 : (uint8_t)*a * 2;
    int second = *b == '/' ? 1 : (uint8_t)*b * 2;
    return first - second;
}

static int compare_files(const void *a, const void *b)
{
    return compare_paths(((const CatalogFile *)a)->path, ((const CatalogFile *)b)->path);
}

const char *catalog_sort(Catalog *catalog)
{
    SORT(&catalog->files, compare_files);
    for (size_t i = 1; i < catalog->files.count; i++) {
        const char *previous = catalog->files.items[i - 1].path;
        const char *path = catalog->files.items[i].path;
        if (text_is(path, previous) || path_beneath(path, previous))
            return previous;
    }
    return NULL;
}

static size_t first_not_before(const Catalog *catalog, const char *path)
{
    size_t low = 0;
    for (size_t high = catalog->files.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_paths(catalog->files.items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const CatalogFile *catalog_find(const Catalog *catalog, const char *path)
{
    size_t at = first_not_before(catalog, path);
    return at < catalog->files.count && text_is(catalog->files.items[at].path, path) ? &catalog->files.items[at] : NULL;
}

const char *node_path(Arena *arena, const Node *node)
{
    return node->parent ? path_join(arena, node_path(arena, node->parent), node->name) : "";
}

int catalog_list(StoreSession *session, const Node *folder, ListVisitor visit, void *context)
{
    const Catalog *catalog = (const Catalog *)session->store;
    const char *prefix = node_path(session->arena, folder);
    const char *previous = NULL;
    for (size_t i = first_not_before(catalog, prefix); i < catalog->files.count; i++) {
        const char *path = catalog->files.items[i].path;
        const char *rest = *prefix ? path_beneath(path, prefix) : path;
        if (!rest)
            break;
        if (previous && path_beneath(rest, previous))
            continue;
        size_t length = span_until(rest, '/');
        previous = text_copy(session->arena, rest, length);
        visit(context, previous, rest[length] ? NODE_FOLDER : NODE_FILE);
    }
    return session->arena->failed ? ENOMEM : 0;
}

int catalog_open(StoreSession *session, StoreFile *file)
{
    const Catalog *catalog = (const Catalog *)session->store;
    const CatalogFile *found = catalog_find(catalog, node_path(session->arena, file->node));
    if (!found)
        return session->arena->failed ? ENOMEM : STORE_REPLACED;
    file->handle = (int)(found - catalog->files.items);
    file->size = found->size;
    file->advertised = found->advertised;
    return 0;
}

int catalog_compare(StoreSession *session, StoreFile *file, FileChange *change)
{
    (void)session, (void)file;
    *change = CHANGE_NONE;
    return 0;
}

const CatalogFile *catalog_file_of(const StoreFile *file)
{
    return &((const Catalog *)file->store)->files.items[file->handle];
}
