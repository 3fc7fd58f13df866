#include "observe/location.h"

#include "base/path.h"
#include "observe/tree.h"
#include "store/local_path.h"
#include "store/remote.h"

int location_look(Arena *arena, const Options *options, const char *given, Location *location)
{
    *location = (Location){.path = ""};
    if (is_url(given)) {
        const RemotePlace *place = remote_open(options->network, given);
        if (place)
            *location = (Location){place->url, place->file ? NODE_FILE : NODE_FOLDER, false};
        return place ? 0 : REMOTE_TROUBLE;
    }
    LocalStatus status;
    int error = local_look(given, FOLLOW_LINK, &status);
    if (!error)
        *location = (Location){path_normalise(arena, given, false), status.kind, status.is_pipe};
    return error;
}

const uint8_t *location_read_all(Arena *arena, const Options *options, const char *path, Limit limit, size_t *length,
                                 Fault *fault)
{
    if (!is_url(path))
        return local_read_all(arena, path, FOLLOW_LINK, limit, length, fault);
    Tree tree;
    int error = tree_open(&tree, arena, options, path_dirname(arena, path));
    const Node *node = error ? NULL : tree_resolve(&tree, path_basename(path), false).node;
    const uint8_t *bytes = NULL;
    if (node && node->kind == NODE_FILE)
        bytes = tree_read_file(&tree, node, limit, length, fault);
    else
        fail(fault, FAULT_IO, "the server has no such file");
    tree_close(&tree);
    return bytes;
}
