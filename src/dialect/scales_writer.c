#include "dialect/scales_writer.h"

#include <math.h>

#include "base/path.h"
#include "dialect/dialect.h"
#include "dialect/pieces.h"
#include "names/step.h"

#define OWN_ENTRY_KEYS                                                                                  \
    "checkpoint checkpoint_bytes checkpoint_sha256 config config_bytes config_sha256 scale step epoch " \
    "checkpoint_pieces config_pieces state_tensor_elements weights_sha256 files"
#define OWN_FILE_KEYS "path role bytes sha256 pieces common"

typedef struct {
    Arena *arena;
    const Doc *old_models;
    Map old_by_checkpoint;
} ScalesWriter;

bool scales_can_replace(Arena *arena, const char *path, const Doc *old, Fault *fault)
{
    const Doc *version = doc_get(old, "format_version");
    const Doc *models = doc_get(old, "models");
    /* -o may name a config by mistake. */
    bool may_lack_models = doc_is_absent(models) && contains_any_nocase(path_basename(path), "manifest");
    if (old->kind != DOC_MAP || !(doc_is(models, DOC_MAP) || may_lack_models))
        return fail_at(fault, 0, "it is not shaped like a scales manifest");
    if (!doc_is_absent(version) && !count_is(doc_count(version), SCALES_FORMAT_VERSION))
        return fail_at(fault, version->line, "format_version %s is not known", doc_describe(arena, version));
    return true;
}

static void put(ScalesWriter *writer, DocItems *items, const char *key, const Doc *value)
{
    if (value)
        PUSH(writer->arena, items, (DocItem){key, value});
}

static const Doc *text_doc(ScalesWriter *writer, const char *text)
{
    return text ? doc_scalar(writer->arena, DOC_TEXT, text, 0) : NULL;
}

static const Doc *count_doc(ScalesWriter *writer, Count count)
{
    return count.known ? doc_from_count(writer->arena, count.value) : NULL;
}

/* Closes a map, after the keys of the old one that are not ours. */
static const Doc *finish_map(ScalesWriter *writer, DocItems *items, const Doc *old, const char *own_keys)
{
    EACH_ITEM (item, doc_is(old, DOC_MAP) ? old : NULL)
        if (!word_in(item->key, own_keys))
            put(writer, items, item->key, item->value);
    return doc_container(writer->arena, DOC_MAP, items->items, items->count, 0);
}

/* A file that could not be read gets a digest of zeros, and its own check then stops the run. */
static void put_file(ScalesWriter *writer, DocItems *items, const char *const keys[4], const File *file)
{
    put(writer, items, keys[0], text_doc(writer, file->path));
    put(writer, items, keys[1], doc_from_count(writer->arena, file->found.bytes));
    put(writer, items, keys[2], text_doc(writer, text_clone(writer->arena, show_digest(&file->found.sha256).text)));
    put(writer, items, keys[3], pieces_to_doc(writer->arena, file->pieces));
}

static const Doc *further_files(ScalesWriter *writer, const SealedEntry *entry, const Doc *old)
{
    static const char *const keys[] = {"path", "bytes", "sha256", "pieces"};
    Map old_files = scales_files_by_path(writer->arena, old);
    DocItems list = {0};
    EACH (const SealedFile, sealed, &entry->others) {
        DocItems items = {0};
        put_file(writer, &items, keys, sealed->file);
        put(writer, &items, "role", text_doc(writer, role_name(sealed->role)));
        if (sealed->is_common)
            put(writer, &items, "common", doc_scalar(writer->arena, DOC_BOOL, "true", 0));
        put(writer, &list, NULL, finish_map(writer, &items, map_get(&old_files, sealed->file->path), OWN_FILE_KEYS));
    }
    return list.count ? doc_container(writer->arena, DOC_LIST, list.items, list.count, 0) : NULL;
}

/* An entry's name is its scale unless a key says otherwise. One that a person added stays while no file states any. */
static const char *scale_key(const SealedEntry *entry, const Doc *old)
{
    if (!entry->scale)
        return doc_text(doc_get(old, "scale"));
    return text_is_nocase(entry->scale, entry->name) && !names_a_moment(entry->name) ? NULL : entry->scale;
}

static const Doc *write_entry(ScalesWriter *writer, const SealedEntry *entry)
{
    static const char *const checkpoint_keys[] = {"checkpoint", "checkpoint_bytes", "checkpoint_sha256",
                                                  "checkpoint_pieces"};
    static const char *const config_keys[] = {"config", "config_bytes", "config_sha256", "config_pieces"};
    const Doc *old = doc_get(writer->old_models, entry->name);
    if (!old)
        old = map_get(&writer->old_by_checkpoint, entry->checkpoint->path);
    DocItems items = {0};
    put_file(writer, &items, checkpoint_keys, entry->checkpoint);
    if (entry->config)
        put_file(writer, &items, config_keys, entry->config);
    put(writer, &items, "scale", text_doc(writer, scale_key(entry, old)));
    put(writer, &items, "step", count_doc(writer, entry->step));
    if (entry->epoch.known && isfinite(entry->epoch.value) && entry->epoch.value >= 0)
        put(writer, &items, "epoch", doc_from_real(writer->arena, entry->epoch.value));
    put(writer, &items, "state_tensor_elements", count_doc(writer, entry->elements));
    if (entry->model && entry->model->weights_sha256.known)
        put(writer, &items, "weights_sha256",
            text_doc(writer, text_clone(writer->arena, show_digest(&entry->model->weights_sha256).text)));
    put(writer, &items, "files", further_files(writer, entry, old));
    return finish_map(writer, &items, old, OWN_ENTRY_KEYS);
}

static int compare_records(const void *a, const void *b)
{
    return text_compare_natural(((const DocItem *)a)->key, ((const DocItem *)b)->key);
}

const Doc *scales_write(Arena *arena, const SealedEntries *entries, const Doc *old)
{
    ScalesWriter writer = {.arena = arena, .old_models = doc_get(old, "models")};
    EACH_ITEM (item, writer.old_models)
        if (doc_text(doc_get(item->value, "checkpoint")))
            map_put(arena, &writer.old_by_checkpoint, doc_get(item->value, "checkpoint")->text, item->value);
    DocItems models = {0};
    for (size_t i = 0; i < entries->count; i++)
        put(&writer, &models, entries->items[i]->name, write_entry(&writer, entries->items[i]));
    SORT(&models, compare_records);
    DocItems top = {0};
    put(&writer, &top, "format_version", doc_from_count(arena, SCALES_FORMAT_VERSION));
    put(&writer, &top, "models", doc_container(arena, DOC_MAP, models.items, models.count, 0));
    return finish_map(&writer, &top, old, "format_version models");
}
