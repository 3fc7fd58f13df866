/* TensorFlow Lite flatbuffers. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_checkpoint("model.tflite", data, size);
    return 0;
}
