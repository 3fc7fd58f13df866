#include "store/memory.h"

#include "base/path.h"
#include "base/text.h"

/* What follows the node's own path in `path`: "" for the node itself, and NULL if the path does not pass through it. */
static const char *rest_of_path(const Node *node, const char *path)
{
    if (!node->parent)
        return path;
    const char *rest = rest_of_path(node->parent, path);
    if (!rest)
        return NULL;
    return text_is(rest, node->name) ? "" : path_beneath(rest, node->name);
}

static int list(StoreSession *session, const Node *folder, ListVisitor visit, void *context)
{
    const MemoryStore *memory = (const MemoryStore *)session->store;
    const char *previous = "";
    for (size_t i = 0; i < memory->count; i++) {
        const char *rest = rest_of_path(folder, memory->files[i].path);
        if (!rest || !*rest || (*previous && path_beneath(rest, previous)))
            continue;
        size_t length = span_until(rest, '/');
        previous = text_copy(session->arena, rest, length);
        visit(context, previous, rest[length] ? NODE_FOLDER : NODE_FILE);
    }
    return 0;
}

static int find(StoreSession *session, StoreFile *file)
{
    const MemoryStore *memory = (const MemoryStore *)session->store;
    for (size_t i = 0; i < memory->count; i++) {
        const char *rest = rest_of_path(file->node, memory->files[i].path);
        if (!rest || *rest)
            continue;
        file->handle = (int)i;
        file->size = memory->files[i].size;
        file->advertised = memory->files[i].advertised;
        return 0;
    }
    return STORE_REPLACED;
}

static int read_range(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    const MemoryFile *found = &((const MemoryStore *)file->store)->files[file->handle];
    if (!range_fits(range.offset, range.length, found->size))
        return STORE_SHRANK;
    if (range.length)
        memcpy(buffer, found->bytes + range.offset, (size_t)range.length);
    return 0;
}

static int compare(StoreSession *session, StoreFile *file, FileChange *change)
{
    (void)session, (void)file;
    *change = CHANGE_NONE;
    return 0;
}

MemoryStore memory_store(const MemoryFile *files, size_t count)
{
    static const StoreType type = {.list = list, .measure = find, .open = find, .read = read_range, .compare = compare};
    return (MemoryStore){{.type = &type, .real_root = "/", .spare_handles = SIZE_MAX}, files, count};
}
