#include "observe/uploaded_seals.h"

#include "base/path.h"
#include "model/signature.h"
#include "store/local_path.h"

/* One that is absent is no fault, since a team may keep it elsewhere. */
static void compare_seal(Plan *plan, const char *folder, const char *name, Manifest *manifest)
{
    Arena *arena = plan->arena;
    size_t length = 0;
    const uint8_t *original =
        local_read_all(arena, path_join(arena, folder, name), FOLLOW_LINK, LIMIT_MANIFEST_BYTES, &length, &(Fault){0});
    if (!original)
        return;
    const Node *node = tree_resolve(&plan->tree, name, false).node;
    size_t uploaded_length = 0;
    const uint8_t *uploaded = node && node->kind == NODE_FILE ? tree_read_file(&plan->tree, node, LIMIT_MANIFEST_BYTES,
                                                                               &uploaded_length, &(Fault){0})
                                                              : NULL;
    if (!uploaded)
        PUSH(arena, &manifest->unchecked,
             (Unchecked){name, "the upload has none, so nobody can check a download against it", 0});
    else if (uploaded_length != length || memcmp(uploaded, original, length) != 0)
        PUSH(arena, &manifest->defects,
             (Defect){RULE_DIGEST_MISMATCH, 0,
                      text_format(arena, "the uploaded %s is not the one in %s: upload it again", name, folder)});
    arena_release(arena, original);
    arena_release(plan->tree.arena, uploaded);
}

void compare_uploaded_seals(Plan *plan, const char *folder, Manifest *manifest)
{
    if (!folder || plan->release->lacks_listing)
        return;
    const char *name = path_basename(manifest->path);
    if (text_is(path_join(plan->arena, folder, name), manifest->path))
        compare_seal(plan, folder, name, manifest);
    compare_seal(plan, folder, SIGNATURE_NAME, manifest);
}
