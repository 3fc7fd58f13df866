#include "base/limit.h"
#include "harness.h"
#include "store/s3/replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Fault fault = {0};
    S3Page page;
    if (s3_read_page(&arena, (const char *)data, size, &page, &fault)) {
        REQUIRE(!page.next_token || *page.next_token);
        EACH (const S3Object, object, &page.objects) {
            REQUIRE(*object->key && strlen(object->key) <= limit_value(LIMIT_OBJECT_KEY_BYTES));
            REQUIRE(object->size.known && !strpbrk(object->tag, "\r\n\""));
        }
    } else {
        REQUIRE(fault.kind == FAULT_MALFORMED || fault.kind == FAULT_LIMIT);
    }
    S3Refusal refusal = s3_read_refusal(&arena, (const char *)data, size);
    REQUIRE(!strpbrk(refusal.code, "\n ") && !strpbrk(refusal.region, "\n./:@"));
    arena_free(&arena);
    return 0;
}
