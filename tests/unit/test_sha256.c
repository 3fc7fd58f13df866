#include "digest/crc32c.h"
#include "digest/hasher.h"
#include "digest/sha256.h"
#include "support/unit.h"

#include <openssl/evp.h>

enum { CHUNK = 128 << 10, NOISE_BYTES = 3 * CHUNK };

static void assert_digest(Digest digest, const char *expected)
{
    assert_true(digest.known);
    assert_string_equal(show_digest(&digest).text, expected);
}

static const uint8_t *noise(uint64_t seed)
{
    Bytes bytes = new_bytes();
    while (bytes.length < NOISE_BYTES)
        put_number(&bytes, random_next(&seed), 8);
    return bytes.data;
}

static void assert_as_evp(Sha256 *hash, const uint8_t *data, size_t length)
{
    uint8_t expected[DIGEST_BYTES];
    assert_int_equal(EVP_Digest(data, length, expected, NULL, EVP_sha256(), NULL), 1);
    Digest digest = sha256_finish(hash);
    assert_memory_equal(digest.bytes, expected, DIGEST_BYTES);
}

TEST(nist_vectors_alone_and_paired)
{
    Bytes million = new_bytes();
    put_times(&million, "aaaaaaaaaa", 100000);
    const char *const vectors[][2] = {
        {"", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
        {"abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        {"abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
         "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1"},
        {"abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmnhijklmnoijklmnopjklmnopqklmnopqrlmnopqrsmnopqrstnopqr"
         "stu",
         "cf5b16a778af8380036ce59e7b0492370b249b11e8f07a51afac45037afee9d1"},
        {(const char *)million.data, "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"},
    };
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        const uint8_t *message = (const uint8_t *)vectors[i][0];
        assert_digest(sha256_of(message, strlen(vectors[i][0])), vectors[i][1]);
        for (size_t j = 0; j < COUNT_OF(vectors); j++) {
            Sha256 a;
            Sha256 b;
            sha256_start(&a);
            sha256_start(&b);
            sha256_feed_pair((Sha256Feed){&a, message, strlen(vectors[i][0])},
                             (Sha256Feed){&b, (const uint8_t *)vectors[j][0], strlen(vectors[j][0])});
            assert_digest(sha256_finish(&a), vectors[i][1]);
            assert_digest(sha256_finish(&b), vectors[j][1]);
        }
    }
}

/* tests/kernels holds the other kernels to this one. */
TEST(the_portable_kernel_agrees_with_openssl_at_every_length_and_split)
{
    const uint8_t *data = noise(1);
    for (size_t length = 0; length <= 260; length++) {
        for (size_t head = 0; head <= length; head++) {
            Sha256 a;
            Sha256 b;
            sha256_start(&a);
            sha256_start(&b);
            const Sha256Kernel *kernel = sha256_portable_kernel();
            sha256_feed_pair_with(kernel, (Sha256Feed){&a, data, head}, (Sha256Feed){&b, data, 0});
            sha256_feed_pair_with(kernel, (Sha256Feed){&a, data + head, length - head}, (Sha256Feed){&b, data, head});
            assert_as_evp(&a, data, length);
            assert_as_evp(&b, data, head);
        }
    }
}

TEST(streams_fed_in_random_unequal_parts)
{
    const uint8_t *data[] = {noise(7), noise(8)};
    uint64_t seed = 9;
    for (unsigned round = 0; round < 60; round++) {
        Sha256 hashes[2];
        size_t fed[2] = {0};
        sha256_start(&hashes[0]);
        sha256_start(&hashes[1]);
        for (size_t part = 0; part < 12; part++) {
            Sha256Feed feeds[2];
            for (size_t i = 0; i < 2; i++) {
                size_t length = (size_t)(random_next(&seed) % (8U << round % 13));
                feeds[i] = (Sha256Feed){&hashes[i], data[i] + fed[i], length};
                fed[i] += length;
            }
            sha256_feed_pair(feeds[part % 2], feeds[1 - part % 2]);
        }
        assert_as_evp(&hashes[0], data[0], fed[0]);
        assert_as_evp(&hashes[1], data[1], fed[1]);
    }
}

TEST(a_saved_state_takes_a_stream_up_in_its_middle)
{
    const uint8_t *data = noise(10);
    for (size_t cut = 0; cut <= 1024; cut += SHA256_BLOCK_BYTES) {
        Sha256 hash;
        uint8_t saved[DIGEST_BYTES];
        sha256_start(&hash);
        sha256_feed(&hash, data, cut);
        sha256_save(&hash, saved);
        sha256_resume(&hash, saved, cut);
        sha256_feed(&hash, data + cut, 1030 - cut);
        assert_as_evp(&hash, data, 1030);
    }
}

/* The state is that of 512 MiB of zeros, and the digest that of one more. */
TEST(the_bit_count_carries_past_32_bits)
{
    Sha256 hash;
    sha256_resume(&hash, digest_parse("c19453160ed03e104e1064e92f8b0652e52774ad065ea229c9c3c2460e0cc072").bytes,
                  512 << 20);
    sha256_feed(&hash, (const uint8_t *)"", 1);
    assert_digest(sha256_finish(&hash), "7c40fe5ce847740d0f0d0cdde3949d6585804cdec3ae61a15b923165699c8137");
}

TEST(each_algorithm_through_openssl)
{
    static const char *const of_abc[DIGEST_ALGORITHM_COUNT] = {
        [DIGEST_SHA256] = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        [DIGEST_MD5] = "900150983cd24fb0d6963f7d28e17f72",
        [DIGEST_SHA1] = "a9993e364706816aba3e25717850c26c9cd0d89d",
        [DIGEST_GIT] = "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f",
        [DIGEST_SHA512] = ("ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
                           "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"),
    };
    for (DigestAlgorithm algorithm = 0; algorithm < DIGEST_ALGORITHM_COUNT; algorithm++) {
        Hasher hasher;
        assert_true(hasher_start(&hasher, algorithm));
        hasher_announce_size(&hasher, 3);
        hasher_feed(&hasher, LITERAL("a"));
        hasher_feed(&hasher, LITERAL("bc"));
        Digest digest = hasher_finish(&hasher);
        assert_digest(digest, of_abc[algorithm]);
        Digest retagged = digest;
        retagged.algorithm = (uint8_t)((algorithm + 1) % DIGEST_ALGORITHM_COUNT);
        assert_true(digest_equal(&digest, &digest));
        assert_false(digest_equal(&digest, &retagged));
    }
}

TEST(crc32c_in_parts_and_combined)
{
    assert_int_equal(crc32c(0, LITERAL("123456789")), 0xe3069283);
    const uint8_t *data = noise(11);
    uint32_t whole = crc32c_portable(0, data, 70000);
    for (size_t cut = 0; cut <= 70000; cut += cut < 20 ? 1 : 3499) {
        uint32_t first = crc32c(0, data, cut);
        assert_int_equal(crc32c(first, data + cut, 70000 - cut), whole);
        assert_int_equal(crc32c_combine(first, crc32c_portable(0, data + cut, 70000 - cut), 70000 - cut), whole);
    }
}

TEST(digests_are_read_in_their_usual_spellings)
{
    Digest abc = sha256_of(LITERAL("abc"));
    Digest upper = digest_parse("sha256:BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD");
    assert_true(digest_equal(&abc, &upper));
    assert_false(digest_parse(text_copy(test_arena, show_digest(&abc).text, 63)).known);
    assert_false(digest_parse(text_format(test_arena, "%s0", show_digest(&abc).text)).known);
    Digest unknown = digest_parse(NULL);
    assert_false(digest_equal(&unknown, &unknown));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(nist_vectors_alone_and_paired),
        CASE(the_portable_kernel_agrees_with_openssl_at_every_length_and_split),
        CASE(streams_fed_in_random_unequal_parts),
        CASE(a_saved_state_takes_a_stream_up_in_its_middle),
        CASE(the_bit_count_carries_past_32_bits),
        CASE(each_algorithm_through_openssl),
        CASE(crc32c_in_parts_and_combined),
        CASE(digests_are_read_in_their_usual_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
