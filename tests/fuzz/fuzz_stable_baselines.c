/* The archives of Stable-Baselines3. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("model.zip", data, size);
    return 0;
}
