/* Flax's MessagePack. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("flax_model.msgpack", data, size);
    return 0;
}
