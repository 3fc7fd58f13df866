/* A bundle, and a payload by itself: no input to the first would get past its signature to the second. */
#include "dialect/signed_list.h"
#include "harness.h"
#include "signing/certificates.h"
#include "signing/payload.h"

static void read_payload(Arena *arena, Blob text)
{
    Fault fault = {0};
    const SignedList *list = payload_parse(arena, text, &fault);
    REQUIRE(list ? !fault.kind && list->files.count : fault.kind && *fault.text);
    if (!list)
        return;
    EACH (const SignedFile, file, &list->files) {
        REQUIRE(*file->path && *file->path != '/' && !starts_with(file->path, "../") && !strstr(file->path, "/../"));
        REQUIRE(file->sha256.known != (file->shards.count > 1));
        uint64_t end = 0;
        EACH (const RangeDigest, shard, &file->shards) {
            REQUIRE(shard->range.offset == end && shard->declared.known);
            REQUIRE(checked_add(end, shard->range.length, &end));
        }
        REQUIRE(!end || count_is(file->bytes, end));
    }
    manifest_of_signed_list(arena, SIGNATURE_NAME, list, &fault);
}

static void read_certificates(Arena *arena, const Bundle *bundle)
{
    Fault fault = {0};
    Certificates *chain = certificates_decode(&bundle->certificates, &fault);
    if (!chain)
        return;
    X509 *own = sk_X509_value(chain, 0);
    REQUIRE(certificate_may_sign(own, &fault) == !fault.kind);
    REQUIRE(!strpbrk(certificate_holder(arena, own), "\n<[#"));
    certificates_free(chain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Fault fault = {0};
    Bundle bundle;
    bool is_read = bundle_parse(&arena, (Blob){data, size}, &bundle, &fault);
    REQUIRE(is_read == !fault.kind);
    if (is_read && bundle.certificates.count)
        read_certificates(&arena, &bundle);
    read_payload(&arena, is_read ? bundle.payload : (Blob){data, size});
    REQUIRE(!arena.failed);
    arena_free(&arena);
    return 0;
}
