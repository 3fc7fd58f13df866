#include "harness.h"
#include "model/lfs_pointer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    LfsPointer pointer;
    bool resembles = resembles_lfs_pointer(data, size);
    if (lfs_pointer_parse(data, size, &pointer)) {
        const char *text = text_copy(&arena, (const char *)data, size);
        REQUIRE(resembles && pointer.sha256.known && pointer.bytes <= INT64_MAX);
        REQUIRE(strstr(text, text_format(&arena, "\noid sha256:%s", show_digest(&pointer.sha256).text)));
    }
    arena_free(&arena);
    return 0;
}
