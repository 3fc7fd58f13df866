/* A signature holds for exactly the bytes that were signed. */
#include "digest/sha256.h"
#include "engine/documents.h"
#include "signing/payload.h"
#include "signing/signer.h"

#include <openssl/ec.h>

#include "support/unit.h"

static Blob text_of(const Doc *document)
{
    Blob text = {0};
    text.data = document_text(test_arena, document, &text.length);
    assert_non_null(text.data);
    return text;
}

static SignedList random_list(uint64_t seed)
{
    static const char *const pieces[] = {"a", "b c", "caf\xc3\xa9", ":1:2", "\"", "\\", "\n", "..x"};
    SignedList list = {0};
    for (uint64_t i = 0; i <= seed % 5; i++) {
        const char *path =
            text_format(test_arena, "%s/%s%u", pieces[(seed + i) % 8], pieces[(seed / 8 + 3 * i) % 8], (unsigned)i);
        PUSH(test_arena, &list.files,
             (SignedFile){.path = path, .sha256 = sha256_of((const uint8_t *)path, strlen(path))});
    }
    return list;
}

static bool is_accepted(const TrustedSigners *trusted, Blob text)
{
    Arena arena = {0};
    Fault fault = {0};
    Bundle bundle;
    bool is_valid = bundle_parse(&arena, text, &bundle, &fault) && trusted_signer_of(&arena, trusted, &bundle, &fault);
    arena_free(&arena);
    assert_true(is_valid == !fault.kind);
    return is_valid;
}

TEST(a_list_reads_back_as_it_was_written)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        SignedList list = random_list(seed);
        const SignedList *read =
            payload_parse(test_arena, text_of(payload_document(test_arena, "m", &list)), &(Fault){0});
        assert_non_null(read);
        assert_int_equal(read->files.count, list.files.count);
        for (size_t i = 0; i < list.files.count; i++) {
            assert_string_equal(read->files.items[i].path, list.files.items[i].path);
            assert_true(digest_equal(&read->files.items[i].sha256, &list.files.items[i].sha256));
        }
    }
}

/* Each character of the field's base64, and so each byte that it stands for. */
static void assert_no_change_is_accepted(const TrustedSigners *trusted, Blob text, const char *field)
{
    uint8_t *copy = arena_copy(test_arena, text.data, text.length, 1);
    const uint8_t *start = memmem(copy, text.length, field, strlen(field));
    assert_non_null(start);
    size_t changes = 0;
    for (size_t at = (size_t)(start - copy) + strlen(field); copy[at] != '"'; at++, changes++) {
        copy[at] = text.data[at] == 'A' ? 'B' : 'A';
        assert_false(is_accepted(trusted, (Blob){copy, text.length}));
        copy[at] = text.data[at];
    }
    assert_true(changes > 80);
    assert_true(is_accepted(trusted, (Blob){copy, text.length}));
}

static void assert_each_byte_counts(const TrustedSigners *trusted, Bundle *bundle, Blob *part)
{
    uint8_t *copy = arena_copy(test_arena, part->data, part->length, 1);
    part->data = copy;
    for (size_t at = 0; at < part->length; at++) {
        copy[at] ^= (uint8_t)(1U << at % 8);
        assert_null(trusted_signer_of(test_arena, trusted, bundle, &(Fault){0}));
        copy[at] ^= (uint8_t)(1U << at % 8);
    }
    assert_non_null(trusted_signer_of(test_arena, trusted, bundle, &(Fault){0}));
}

TEST(every_single_change_fails)
{
    Signer signer = {.key = EVP_EC_gen("P-256")};
    TrustedSigners trusted = {.key = signer.key};
    SignedList list = random_list(1);
    Bundle bundle;
    assert_true(signer_sign(test_arena, &signer, text_of(payload_document(test_arena, "m", &list)), &bundle));
    Blob text = text_of(bundle_document(test_arena, &bundle));
    assert_no_change_is_accepted(&trusted, text, "\"payload\": \"");
    assert_no_change_is_accepted(&trusted, text, "\"sig\": \"");
    assert_each_byte_counts(&trusted, &bundle, &bundle.payload);
    assert_each_byte_counts(&trusted, &bundle, &bundle.signature);
    signer_close(&signer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(a_list_reads_back_as_it_was_written), CASE(every_single_change_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
