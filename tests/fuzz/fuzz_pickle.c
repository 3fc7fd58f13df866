/* Pickles: bare, in torch's legacy container, and as the data.pkl of an archive. */
#include "format/torch/saved.h"
#include "harness.h"
#include "support/bytes.h"

enum { MOST_STORAGES = 24, LARGEST_STORAGE = 2048 };

/* Runs of zeros, of NaN in most float types, and of plain numbers. */
static const uint8_t *storage_bytes(void)
{
    static uint8_t bytes[LARGEST_STORAGE + MOST_STORAGES];
    static const uint8_t runs[] = {0x3c, 0, 0, 0xff, 0x3c};
    if (!bytes[0])
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = runs[i / 12 % sizeof runs];
    return bytes;
}

/* The archive has the storages that the pickle asks for, or no mutation would get as far as the tensors. */
static void fuzz_in_archive(Arena *arena, const uint8_t *data, size_t size)
{
    MemorySource memory = memory_source(data, size);
    Probe probe = {.source = &memory.source, .arena = arena, .scratch = arena};
    probe.stream = stream_over(probe.source, arena, &probe.fault);
    SavedObject saved = {.reader = &(TorchReader){.probe = &probe}};
    if (!saved_load_pickle(&saved) || !saved_find_storages(&saved)) {
        REQUIRE(probe.fault.kind || saved.pickles.stopped_at_joblib_array);
        return;
    }
    Member members[3 + MOST_STORAGES] = {
        {"a/data.pkl", data, size, size % 16 == 1},
        {"a/version", LITERAL("3\n"), false},
        {size % 8 == 2 ? "a/byteorder" : "a/notes", LITERAL("big"), false},
    };
    size_t count = (size_t)min_u64(saved.storages.count, MOST_STORAGES);
    for (size_t i = 0; i < count; i++) {
        const Storage *storage = saved.storages.items[i];
        members[3 + i] = (Member){text_format(arena, "a/data/%.40s", storage->key), storage_bytes() + i,
                                  (size_t)min_u64(storage->bytes, LARGEST_STORAGE), size % 16 == i};
    }
    Bytes archive = {.arena = arena};
    put_zip(&archive, members, 3 + count, size % 2);
    fuzz_checkpoint("model.pt", archive.data, archive.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    fuzz_checkpoint("model.pkl", data, size);
    fuzz_in_archive(&arena, data, size);
    REQUIRE(!arena.failed);
    arena_free(&arena);
    return 0;
}
