/* HDF5, from any of its writers. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("model.h5", data, size);
    return 0;
}
