#include "dialect/dialect.h"

#include "base/limit.h"
#include "base/path.h"
#include "names/step.h"

extern const Dialect dialect_checksums, dialect_home_made, dialect_mlagents, dialect_scales, dialect_shard_index,
    dialect_steps, dialect_tensor_table;

/* The last takes any document. */
static const Dialect *const dialects[] = {
    &dialect_checksums,    &dialect_scales,      &dialect_steps,     &dialect_mlagents,
    &dialect_tensor_table, &dialect_shard_index, &dialect_home_made,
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

static size_t count_digests(const Doc *doc)
{
    size_t count = digest_parse(doc_text(doc)).known && strspn(digest_skip_prefix(doc->text), "0") != DIGEST_DIGITS;
    EACH_ITEM (item, doc)
        count += count_digests(item->value);
    return count;
}

static void note_unused_digests(Loader *loader, const Doc *whole)
{
    size_t count = count_digests(whole);
    if (count <= loader->digests_used)
        return;
    count -= loader->digests_used;
    const char *what = text_format(loader->arena, "%s other digest%s", show_grouped(count).text, plural(count));
    PUSH(loader->arena, &loader->manifest->unchecked, (Unchecked){what, "not plainly paired with a file", 0});
}

static void note_steps_in_paths(Arena *arena, const Manifest *manifest)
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

Manifest *manifest_load(Arena *arena, const char *path, const uint8_t *bytes, size_t length, Fault *fault)
{
    TextFile file;
    Manifest *manifest = NEW(arena, Manifest);
    if (!manifest || !text_file_read(arena, path, bytes, length, &file, fault))
        return NULL;
    manifest->path = path;
    manifest->wrapping = file.wrapping;
    manifest->secret = file.secret;
    Loader loader = {.arena = arena, .manifest = manifest, .file = &file, .fault = fault};

    const Dialect *dialect = bid_on_text(&loader);
    const Doc *whole = dialect ? NULL : text_file_parse(arena, &file, true, fault);
    loader.doc = whole;
    if (whole)
        dialect = bid_on_documents(&loader);
    if (!dialect || !dialect->load(&loader) || fault->kind)
        return NULL;
    manifest->dialect = dialect->name;
    manifest->traits = dialect->traits;
    manifest->root_rule = dialect->traits.root_rule;
    manifest->owns_root = dialect->traits.owns_root;
    manifest->doc = loader.doc;
    note_steps_in_paths(arena, manifest);
    if (whole)
        note_unused_digests(&loader, whole);
    return arena->failed ? NULL : manifest;
}
