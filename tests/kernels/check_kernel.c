/*
 * Holds one kernel, named on the command line, to the plain code that the unit tests hold to OpenSSL. Exits 77 if the
 * CPU cannot run it. It needs no library, so that it can be built for another architecture and run in an emulator.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "digest/scan.h"
#include "digest/sha256.h"

enum { EXIT_SKIPPED = 77, CHUNK = 128 << 10 };

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

static uint8_t noise[2 * CHUNK + 512];

_Noreturn static void give_up(int line, const char *condition)
{
    fprintf(stderr, "line %d: not true: %s\n", line, condition);
    abort();
}

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

/* Each stream takes its first `head` bytes in a call of its own, so that the pair starts inside a block. */
static void hash_pair(const Sha256Kernel *kernel, const size_t heads[2], const size_t lengths[2], Digest digests[2])
{
    const uint8_t *a = noise + lengths[1] % 16;
    const uint8_t *b = noise + CHUNK + lengths[0] % 16;
    Sha256 x;
    Sha256 y;
    sha256_start(&x);
    sha256_start(&y);
    sha256_feed_pair_with(kernel, (Sha256Feed){&x, a, heads[0]}, (Sha256Feed){&y, b, heads[1]});
    sha256_feed_pair_with(kernel, (Sha256Feed){&x, a + heads[0], lengths[0]},
                          (Sha256Feed){&y, b + heads[1], lengths[1]});
    digests[0] = sha256_finish(&x);
    digests[1] = sha256_finish(&y);
}

static void compare_pair(const Sha256Kernel *kernel, size_t head_a, size_t length_a, size_t head_b, size_t length_b)
{
    const size_t heads[] = {head_a, head_b};
    const size_t lengths[] = {length_a, length_b};
    Digest found[2];
    Digest expected[2];
    hash_pair(kernel, heads, lengths, found);
    hash_pair(sha256_portable_kernel(), heads, lengths, expected);
    for (size_t i = 0; i < 2; i++)
        REQUIRE(memcmp(found[i].bytes, expected[i].bytes, DIGEST_BYTES) == 0);
}

static int check_sha256(const Sha256Kernel *kernel)
{
    if (!kernel)
        return EXIT_SKIPPED;
    /* A kernel that failed its trial would be dropped quietly, and every digest would still be right. */
    REQUIRE(sha256_lone_kernel() != sha256_portable_kernel() && sha256_pair_kernel());
    REQUIRE(memcmp(sha256_of((const uint8_t *)"abc", 3).bytes, "\xba\x78\x16\xbf\x8f\x01\xcf\xea", 8) == 0);

    /* Near the edges of blocks and groups; from every start within a block; and near the edge of a chunk. */
    for (size_t i = 0; i <= 834; i += i % 64 == 2 ? 52 : 1)
        for (size_t j = 0; j <= 834; j += j % 64 == 2 ? 52 : 1)
            compare_pair(kernel, 0, i, 0, j);
    for (size_t i = 0; i <= 64; i++)
        for (size_t j = 0; j <= 64; j++)
            compare_pair(kernel, i, 540 + j, j, 256 + i * 5);
    for (size_t i = 0; i <= 130; i += 5)
        compare_pair(kernel, i, CHUNK, 0, CHUNK + 65 - i);
    return EXIT_SUCCESS;
}

static void compare_scan(ScanKernel kernel, const Dtype *dtype, const uint8_t *data, size_t length)
{
    Tally found = {0};
    Tally expected = {0};
    scan_units(kernel, dtype, false, data, length / dtype->unit_bytes, &found);
    dtype_tally(dtype, false, data, length / dtype->unit_bytes, &expected);
    REQUIRE(found.nan == expected.nan && found.inf == expected.inf && found.nonzero == expected.nonzero);
}

static int check_scan(ScanKernel kernel)
{
    static const char *const types[] = {"float64",     "float32",       "bfloat16",  "float16",
                                        "float8_e5m2", "float8_e4m3fn", "complex64", "complex128"};
    if (scan_best_kernel() != kernel)
        return EXIT_SKIPPED;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] &= 0xbf;
    for (size_t type = 0; type < COUNT_OF(types); type++) {
        const Dtype *dtype = dtype_named(types[type]);
        /* One lone value, tiny or not finite, in each place of several steps. */
        for (size_t at = 0; at < 272; at++) {
            uint8_t zeros[280] = {0};
            zeros[at] = 1;
            compare_scan(kernel, dtype, zeros, sizeof zeros);
            memset(zeros + at, 0xff, 2);
            compare_scan(kernel, dtype, zeros, sizeof zeros);
        }
        for (int round = 0; round < 20; round++) {
            compare_scan(kernel, dtype, noise + next_random() % 64, next_random() % 50000);
            if (round == 10)
                memset(noise + next_random() % 50000, 0xff, 16);
        }
    }
    return EXIT_SUCCESS;
}

int main(int count, char **arguments)
{
    const char *name = count == 2 ? arguments[1] : "";
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)next_random();
    if (strcmp(name, "sha256_shani") == 0)
        return check_sha256(sha256_shani_kernel());
    if (strcmp(name, "sha256_avx512") == 0)
        return check_sha256(sha256_avx512_kernel());
    if (strcmp(name, "sha256_armv8") == 0)
        return check_sha256(sha256_armv8_kernel());
    if (strcmp(name, "scan_avx2") == 0)
        return check_scan(SCAN_AVX2);
    if (strcmp(name, "scan_neon") == 0)
        return check_scan(SCAN_NEON);
    fprintf(stderr, "no such kernel: %s\n", name);
    return EXIT_FAILURE;
}
