#include "dialect/dialect.h"

#include <libdeflate.h>

#include "base/limit.h"
#include "base/path.h"
#include "dialect/leftovers.h"
#include "dialect/unread.h"
#include "names/step.h"

extern const Dialect dialect_checksums, dialect_dvc, dialect_table, dialect_home_made, dialect_mlagents, dialect_scales,
    dialect_shard_index, dialect_steps, dialect_tensor_table;

/* The last takes any document. */
static const Dialect *const dialects[] = {
    &dialect_checksums,    &dialect_table,       &dialect_scales, &dialect_steps,     &dialect_mlagents,
    &dialect_tensor_table, &dialect_shard_index, &dialect_dvc,    &dialect_home_made,
};

static const Dialect *bid_on_text(const Loader *loader)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (dialects[i]->bid_on_text && dialects[i]->bid_on_text(loader->manifest->path, loader->file))
            return dialects[i];
    return NULL;
}

/* Of several YAML documents, one may be the manifest and the rest notes. */
static const Dialect *bid_on_documents(Loader *loader)
{
    const Doc *whole = loader->doc;
    const Dialect *fallback = dialects[COUNT_OF(dialects) - 1];
    const Dialect *chosen = fallback;
    for (size_t at = 0; at < doc_stream_count(whole); at++) {
        const Doc *doc = doc_stream_at(whole, at);
        size_t i = 0;
        while (!dialects[i]->bid || !dialects[i]->bid(doc))
            i++;
        if (dialects[i] == fallback)
            continue;
        if (chosen != fallback) {
            fail_at(loader->fault, doc->line, "a second YAML document is a manifest too; it is ambiguous which counts");
            return NULL;
        }
        chosen = dialects[i];
        loader->doc = doc;
    }
    return chosen;
}

void note_steps_in_paths(Arena *arena, const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++) {
        Entry *entry = manifest->entries.items[i];
        const FileClaim *model = entry->files.count ? &entry->files.items[0] : NULL;
        if (!model || entry->named_step.known || entry->series || model->locate != LOCATE_PATH)
            continue;
        entry->named_step = step_in_model_path(arena, model->path);
        entry->step_is_from_path = entry->named_step.known;
    }
}

static bool read_text(Arena *arena, const char *path, const uint8_t *bytes, size_t length, TextFile *file, Fault *fault)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        const char *text = dialects[i]->as_text ? dialects[i]->as_text(arena, bytes, length) : NULL;
        if (text)
            return text_file_read(arena, path, (const uint8_t *)text, strlen(text), file, fault);
    }
    return text_file_read(arena, path, bytes, length, file, fault);
}

/* Returns the dialect, or NULL with a fault. */
static const Dialect *load_claims(Loader *loader)
{
    Manifest *manifest = loader->manifest;
    const TextFile *file = loader->file;
    const Dialect *dialect = bid_on_text(loader);
    const Doc *whole = dialect ? NULL : text_file_parse(&loader->documents, file, true, loader->fault);
    loader->doc = whole;
    if (whole)
        dialect = bid_on_documents(loader);
    if (!dialect || !dialect->load(loader) || loader->fault->kind) {
        name_unread_kind(manifest->path, file, loader->fault);
        return NULL;
    }
    if (loader->uncomputed && !manifest_has_digests(manifest)) {
        fail(loader->fault, FAULT_UNSUPPORTED,
             "its digests are of %s, which ckptcheck does not compute; it reads SHA-256, SHA-512, SHA-1 and MD5",
             loader->uncomputed->name);
        return NULL;
    }
    manifest->dialect = dialect->name;
    manifest->traits = dialect->traits;
    if (!manifest->secret.kind && loader->doc && loader->doc->secret)
        manifest->secret = *loader->doc->secret;
    note_steps_in_paths(loader->arena, manifest);
    record_leftovers(loader, whole ? whole : loader->doc);
    if (whole) {
        manifest->document_crc = libdeflate_crc32(0, file->text, strlen(file->text));
        /* A document has its own copy of every string. */
        arena_release(loader->arena, file->text);
    }
    return dialect;
}

Manifest *manifest_load(Arena *arena, const char *path, const uint8_t *bytes, size_t length, Fault *fault)
{
    TextFile file;
    Manifest *manifest = NEW(arena, Manifest);
    if (!manifest || !read_text(arena, path, bytes, length, &file, fault))
        return NULL;
    *manifest = (Manifest){.path = path, .wrapping = file.wrapping, .secret = file.secret};
    Loader loader = {.arena = arena, .manifest = manifest, .file = &file, .fault = fault};
    const Dialect *dialect = load_claims(&loader);
    if (dialect && !dialect->copies_what_it_keeps)
        arena_adopt(arena, &loader.documents);
    arena_discard(&loader.documents, arena);
    return dialect && !arena->failed ? manifest : NULL;
}

bool manifest_has_digests(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (claim->digest.known || claim->digest_is_malformed)
                return true;
    return false;
}

const Dialect *dialect_at(size_t index)
{
    return index < COUNT_OF(dialects) ? dialects[index] : NULL;
}
