/* torch.distributed.checkpoint: a data file, and the index. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("__0_0.distcp", data, size);
    return 0;
}
