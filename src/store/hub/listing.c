#include "store/hub/listing.h"

#include "base/limit.h"
#include "store/catalog.h"

const char *hub_commit_of(Arena *arena, const Doc *value)
{
    return digest_parse_git(doc_text(value)).known ? text_clone(arena, value->text) : NULL;
}

static bool read_entry(Arena *arena, const Doc *record, HubEntries *entries, Fault *fault)
{
    const char *type = doc_text(doc_get(record, "type"));
    const char *path = doc_text(doc_get(record, "path"));
    Count size = doc_count(doc_get(record, "size"));
    if (type && text_is(type, "directory"))
        return true;
    if (!type || !text_is(type, "file") || !path || !size.known)
        return fail(fault, FAULT_MALFORMED, "an item is neither a folder nor a file with a path and a size");
    if (!catalog_accepts_path(path))
        return fail(fault, FAULT_MALFORMED, "no folder could hold the path '%.200s'", path);
    /* The git id of a large file is that of its pointer. */
    const Doc *large = doc_get(record, "lfs");
    HubEntry entry = {.path = text_clone(arena, path), .size = size.value, .is_large = !doc_is_absent(large)};
    entry.digest = entry.is_large ? digest_parse(doc_text(doc_get(large, "oid")))
                                  : digest_parse_git(doc_text(doc_get(record, "oid")));
    return within_limit(fault, LIMIT_LISTED_FILES, entries->count + 1) && PUSH(arena, entries, entry) && !arena->failed;
}

bool hub_read_tree(Arena *arena, const Doc *page, HubEntries *entries, Fault *fault)
{
    if (!doc_is(page, DOC_LIST))
        return fail(fault, FAULT_MALFORMED, "it is no list");
    EACH_ITEM (item, page)
        if (!read_entry(arena, item->value, entries, fault))
            return false;
    return true;
}

bool hub_read_refs(Arena *arena, const Doc *refs, Revisions *revisions, Fault *fault)
{
    const Doc *const lists[] = {doc_get(refs, "branches"), doc_get(refs, "tags")};
    if (!doc_is(lists[0], DOC_LIST))
        return fail(fault, FAULT_MALFORMED, "it lists no branches");
    Map seen = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH_ITEM (item, lists[i]) {
            const char *name = doc_text(doc_get(item->value, "name"));
            const char *commit = hub_commit_of(arena, doc_get(item->value, "targetCommit"));
            if (!name || !catalog_accepts_path(name) || !commit)
                return fail(fault, FAULT_MALFORMED, "a branch or a tag lacks a name or a commit");
            if (map_add(arena, &seen, name))
                PUSH(arena, revisions, (Revision){text_clone(arena, name), commit});
        }
    }
    return !arena->failed;
}
