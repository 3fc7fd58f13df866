/* Keras's archives. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("model.keras", data, size);
    return 0;
}
