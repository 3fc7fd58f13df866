#include "harness.h"
#include "store/s3/shared_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Fault fault = {0};
    AwsSharedFile file;
    if (aws_file_parse(&arena, text_copy(&arena, (const char *)data, size), &file, &fault)) {
        EACH (const AwsSetting, setting, &file)
            REQUIRE(!strchr(setting->section, '\n') && !strchr(setting->name, '\n') && !strchr(setting->value, '\n'));
    } else {
        REQUIRE(fault.line > 0 && fault.line <= size);
    }
    arena_free(&arena);
    return 0;
}
