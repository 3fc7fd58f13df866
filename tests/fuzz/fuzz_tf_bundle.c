/* TensorFlow's index. Few mutants would pass its checksums, so each is also tried as a block that has been given one.
 */
#include "harness.h"
#include "support/table.h"

static void fuzz_block(const uint8_t *data, size_t size, uint8_t compression)
{
    Arena arena = {0};
    Bytes block = {.arena = &arena};
    Bytes file = {.arena = &arena};
    put(&block, data, size);
    if (!compression)
        put_restarts(&block);
    put_table(&file, &block, 1, compression);
    fuzz_checkpoint("model.index", file.data, file.length);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("model.index", data, size);
    if (size)
        fuzz_block(data, size, data[0] != 0);
    return 0;
}
