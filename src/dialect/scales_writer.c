#include "dialect/scales_writer.h"

#include <math.h>

#include "base/path.h"
#include "dialect/dialect.h"
#include "dialect/pieces.h"
#include "dialect/waived.h"
#include "names/step.h"

#define OWN_ENTRY_KEYS                                                                                  \
    "checkpoint checkpoint_bytes checkpoint_sha256 config config_bytes config_sha256 scale step epoch " \
    "checkpoint_pieces config_pieces state_tensor_elements weights_sha256 files " WAIVED_KEY
#define OWN_FILE_KEYS "path role bytes sha256 pieces common"

static const char *const checkpoint_keys[] = {"checkpoint", "checkpoint_bytes", "checkpoint_sha256",
                                              "checkpoint_pieces"};
static const char *const config_keys[] = {"config", "config_bytes", "config_sha256", "config_pieces"};
static const char *const file_keys[] = {"path", "bytes", "sha256", "pieces"};

/* Where the old manifest describes a file. */
typedef struct {
    const Doc *record;
    const char *const *keys;
} OldFile;

typedef struct {
    Arena *arena;
    const Doc *old_models;
    Map old_by_checkpoint;
    Map old_files; /* by path, where pointers are kept */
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
    const OldFile *old = file->content == CONTENT_POINTER ? map_get(&writer->old_files, file->path) : NULL;
    if (old) {
        for (size_t i = 1; i < COUNT_OF(file_keys); i++)
            put(writer, items, keys[i], doc_get(old->record, old->keys[i]));
        return;
    }
    put(writer, items, keys[1], doc_from_count(writer->arena, file->found.bytes));
    put(writer, items, keys[2], text_doc(writer, text_clone(writer->arena, show_digest(&file->found.sha256).text)));
    put(writer, items, keys[3], pieces_to_doc(writer->arena, file->pieces));
}

static const Doc *file_record(ScalesWriter *writer, const SealedFile *sealed, const Map *old_files)
{
    DocItems items = {0};
    put_file(writer, &items, file_keys, sealed->file);
    put(writer, &items, "role", text_doc(writer, role_name(sealed->role)));
    if (sealed->is_common)
        put(writer, &items, "common", doc_scalar(writer->arena, DOC_BOOL, "true", 0));
    return finish_map(writer, &items, map_get(old_files, sealed->file->path), OWN_FILE_KEYS);
}

/* As the loader reads it; "" if the record has none. */
static const char *path_in(ScalesWriter *writer, const Doc *record, const char *key)
{
    const char *path = doc_text(doc_get(record, key));
    return path ? path_normalise(writer->arena, path, true) : "";
}

static int compare_file_records(const void *a, const void *b)
{
    const char *x = doc_text(doc_get(((const DocItem *)a)->value, "path"));
    const char *y = doc_text(doc_get(((const DocItem *)b)->value, "path"));
    return text_compare_natural(x ? x : "", y ? y : "");
}

static const Doc *further_files(ScalesWriter *writer, const SealedEntry *entry, const Doc *old)
{
    Map old_files = scales_files_by_path(writer->arena, old);
    Map written = {0};
    DocItems list = {0};
    EACH (const SealedFile, sealed, &entry->others) {
        put(writer, &list, NULL, file_record(writer, sealed, &old_files));
        if (entry->is_kept)
            map_add(writer->arena, &written, sealed->file->path);
    }
    EACH_ITEM (item, entry->is_kept ? doc_get(old, "files") : NULL) {
        const char *path = path_in(writer, item->value, "path");
        if (!map_get(&written, path) && !map_get(&entry->dropped, path))
            put(writer, &list, NULL, item->value);
    }
    if (written.count)
        SORT(&list, compare_file_records);
    return list.count ? doc_container(writer->arena, DOC_LIST, list.items, list.count, 0) : NULL;
}

static const Doc *write_kept_entry(ScalesWriter *writer, const SealedEntry *entry)
{
    const Doc *old = doc_get(writer->old_models, entry->name);
    bool drops_config = map_get(&entry->dropped, path_in(writer, old, "config"));
    DocItems items = {0};
    EACH_ITEM (item, old) {
        bool is_of_config = word_in(item->key, "config config_bytes config_sha256 config_pieces");
        if (word_in(item->key, OWN_ENTRY_KEYS) && !word_in(item->key, "files " WAIVED_KEY) &&
            !(drops_config && is_of_config))
            put(writer, &items, item->key, item->value);
    }
    put(writer, &items, "files", further_files(writer, entry, old));
    put(writer, &items, WAIVED_KEY, waived_to_doc(writer->arena, &entry->waived));
    return finish_map(writer, &items, old, OWN_ENTRY_KEYS);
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
    put(writer, &items, WAIVED_KEY, waived_to_doc(writer->arena, &entry->waived));
    return finish_map(writer, &items, old, OWN_ENTRY_KEYS);
}

static int compare_records(const void *a, const void *b)
{
    return text_compare_natural(((const DocItem *)a)->key, ((const DocItem *)b)->key);
}

static void index_old_file(ScalesWriter *writer, const Doc *record, const char *const *keys)
{
    const OldFile *file = arena_copy(writer->arena, &(OldFile){record, keys}, 1, sizeof *file);
    if (doc_get(record, keys[2]))
        map_put(writer->arena, &writer->old_files, path_in(writer, record, keys[0]), file);
}

static void index_old_files(ScalesWriter *writer)
{
    EACH_ITEM (entry, writer->old_models) {
        index_old_file(writer, entry->value, checkpoint_keys);
        index_old_file(writer, entry->value, config_keys);
        EACH_ITEM (file, doc_get(entry->value, "files"))
            index_old_file(writer, file->value, file_keys);
    }
}

const Doc *scales_write(Arena *arena, const SealedEntries *entries, const Doc *old, bool keeps_pointers)
{
    ScalesWriter writer = {.arena = arena, .old_models = doc_get(old, "models")};
    EACH_ITEM (item, writer.old_models)
        if (doc_text(doc_get(item->value, "checkpoint")))
            map_put(arena, &writer.old_by_checkpoint, doc_get(item->value, "checkpoint")->text, item->value);
    if (keeps_pointers)
        index_old_files(&writer);
    DocItems models = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const SealedEntry *entry = entries->items[i];
        put(&writer, &models, entry->name,
            entry->is_kept ? write_kept_entry(&writer, entry) : write_entry(&writer, entry));
    }
    SORT(&models, compare_records);
    DocItems top = {0};
    put(&writer, &top, "format_version", doc_from_count(arena, SCALES_FORMAT_VERSION));
    put(&writer, &top, "models", doc_container(arena, DOC_MAP, models.items, models.count, 0));
    return finish_map(&writer, &top, old, "format_version models");
}
