/* CSV and TSV manifests, known by their name or by their first row. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_manifest("manifest.csv", data, size);
    fuzz_manifest("files.txt", data, size);
    return 0;
}
