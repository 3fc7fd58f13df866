/* The archives of torch.export. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("model.pt2", data, size);
    return 0;
}
