#include "harness.h"

#include "dialect/dialect.h"

static void require_same_tallies(const Tensors *a, const Tensors *b)
{
    REQUIRE(a->count == b->count);
    for (size_t i = 0; i < a->count; i++) {
        const Tensor *x = a->items[i];
        const Tensor *y = b->items[i];
        REQUIRE(x->scanned == y->scanned && x->tally.nonzero == y->tally.nonzero);
        REQUIRE(x->tally.nan == y->tally.nan && x->tally.inf == y->tally.inf);
    }
}

void fuzz_checkpoint(const char *path, const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Examined chunked = examine(&arena, (Approach){.path = path, .chunk = 1 + size % 7}, data, size);
    if (chunked.inventory && !chunked.fault.kind) {
        Examined whole = examine(&arena, (Approach){.path = path}, data, size);
        /* The scan's work depends on where the chunks fall. */
        REQUIRE(whole.inventory && (!whole.fault.kind || whole.fault.kind == FAULT_LIMIT));
        if (!whole.fault.kind) {
            require_same_tallies(&chunked.inventory->tensors, &whole.inventory->tensors);
            require_same_tallies(&chunked.inventory->other_tensors, &whole.inventory->other_tensors);
        }
    }
    if (size % 4 == 0)
        examine(&arena, (Approach){.path = "companion", .is_companion = true}, data, size);
    arena_free(&arena);
}

static void require_sound_entry(const Manifest *manifest, const Entry *entry)
{
    REQUIRE(map_get(&manifest->by_name, entry->name) == entry);
    EACH (const FileClaim, claim, &entry->files)
        REQUIRE(claim->path && (*claim->path || claim->locate != LOCATE_PATH));
    EACH (const Defect, defect, &entry->defects)
        REQUIRE(*defect->message);
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++)
        walk_doc(entry->stated[topic]);
}

void fuzz_manifest(const char *path, const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Fault fault = {0};
    const Manifest *manifest = manifest_load(&arena, path, data, size, &fault);
    REQUIRE(!arena.failed);
    REQUIRE(manifest ? !fault.kind : fault.kind && *fault.text);
    for (size_t i = 0; manifest && i < manifest->entries.count; i++)
        require_sound_entry(manifest, manifest->entries.items[i]);
    arena_free(&arena);
}
