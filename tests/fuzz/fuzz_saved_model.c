/* A SavedModel's graphs. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("saved_model.pb", data, size);
    return 0;
}
