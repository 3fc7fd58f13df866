/*
 * Two streams for Intel cores, where the SHA message instructions are microcoded and cost more than the rounds. Message
 * schedules do not depend on the state, so those of eight blocks, four from each stream, are worked out side by side in
 * vector lanes, one group ahead of the rounds.
 */
#include "digest/sha256_kernel.h"

#ifdef __x86_64__

#include "digest/sha256_x86.h"

#define AVX512 __attribute__((target("sha,avx512f,avx512vl")))
#define AVX512_INLINE static inline AVX512 __attribute__((always_inline))

enum { GROUP_BLOCKS = PAIR_GROUP_BLOCKS, GROUP_BYTES = GROUP_BLOCKS * 64, XOR_OF_THREE = 0x96 };

/* For each two rounds, the two words of each block with their constants added: a0 a1 b0 b1 a2 a3 b2 b3. */
typedef struct {
    _Alignas(32) uint64_t pairs[32][2 * GROUP_BLOCKS];
} Schedule;

AVX512_INLINE __m256i load_words(const uint8_t *a, const uint8_t *b)
{
    __m256i both = _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void *)a)),
                                           _mm_loadu_si128((const void *)b), 1);
    return _mm256_shuffle_epi8(both, _mm256_broadcastsi128_si256(big_endian_words()));
}

AVX512_INLINE void store_two_words(Schedule *schedule, const __m256i window[16], size_t first,
                                   const uint32_t *constants)
{
    __m256i even = _mm256_add_epi32(window[first % 16], _mm256_set1_epi32((int)constants[first]));
    __m256i odd = _mm256_add_epi32(window[first % 16 + 1], _mm256_set1_epi32((int)constants[first + 1]));
    _mm256_store_si256((void *)schedule->pairs[first / 2], _mm256_unpacklo_epi32(even, odd));
    _mm256_store_si256((void *)(schedule->pairs[first / 2] + 4), _mm256_unpackhi_epi32(even, odd));
}

/* Words 0 to 15. `window[i]` gets word i of all eight blocks. */
AVX512 __attribute__((noinline)) static void start_schedule(Schedule *schedule, __m256i window[16], const uint8_t *a,
                                                            const uint8_t *b)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < 16; i += 4) {
        __m256i rows[GROUP_BLOCKS];
#pragma GCC unroll 4
        for (size_t block = 0; block < GROUP_BLOCKS; block++)
            rows[block] = load_words(a + 64 * block + 4 * i, b + 64 * block + 4 * i);
        __m256i low[2] = {_mm256_unpacklo_epi32(rows[0], rows[1]), _mm256_unpacklo_epi32(rows[2], rows[3])};
        __m256i high[2] = {_mm256_unpackhi_epi32(rows[0], rows[1]), _mm256_unpackhi_epi32(rows[2], rows[3])};
        window[i] = _mm256_unpacklo_epi64(low[0], low[1]);
        window[i + 1] = _mm256_unpackhi_epi64(low[0], low[1]);
        window[i + 2] = _mm256_unpacklo_epi64(high[0], high[1]);
        window[i + 3] = _mm256_unpackhi_epi64(high[0], high[1]);
        store_two_words(schedule, window, i, sha256_round_constants);
        store_two_words(schedule, window, i + 2, sha256_round_constants);
    }
}

/* The next sixteen words, from `first` on (FIPS 180-4, section 6.2.2). */
AVX512 __attribute__((noinline)) static void extend_schedule(Schedule *restrict schedule, __m256i *restrict window,
                                                             size_t first)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        __m256i x = window[(i + 1) % 16];
        __m256i y = window[(i + 14) % 16];
        __m256i sigma0 = _mm256_ternarylogic_epi32(_mm256_ror_epi32(x, 7), _mm256_ror_epi32(x, 18),
                                                   _mm256_srli_epi32(x, 3), XOR_OF_THREE);
        __m256i sigma1 = _mm256_ternarylogic_epi32(_mm256_ror_epi32(y, 17), _mm256_ror_epi32(y, 19),
                                                   _mm256_srli_epi32(y, 10), XOR_OF_THREE);
        window[i] =
            _mm256_add_epi32(_mm256_add_epi32(window[i], window[(i + 9) % 16]), _mm256_add_epi32(sigma0, sigma1));
        if (i % 2)
            store_two_words(schedule, window, first / 16 * 16 + i - 1, sha256_round_constants);
    }
}

SHA_NI_INLINE __m128i load_pair(const Schedule *schedule, size_t index, size_t lane)
{
    return _mm_loadl_epi64((const void *)&schedule->pairs[index][lane]);
}

SHA_NI_INLINE void compress_block(State *a, State *b, const Schedule *schedule, size_t block)
{
    State a_before = *a;
    State b_before = *b;
    size_t lane = block / 2 * 4 + block % 2;
#pragma GCC unroll 16
    for (size_t i = 0; i < 32; i += 2) {
        four_rounds(a, load_pair(schedule, i, lane), load_pair(schedule, i + 1, lane));
        four_rounds(b, load_pair(schedule, i, lane + 2), load_pair(schedule, i + 1, lane + 2));
    }
    *a = add_states(*a, a_before);
    *b = add_states(*b, b_before);
}

/* The SHA instructions have only an SSE form, which must not meet live AVX state: hence the separate functions. */
SHA_NI static void compress_pair(uint32_t state_a[8], const uint8_t *data_a, uint32_t state_b[8], const uint8_t *data_b,
                                 size_t blocks)
{
    size_t groups = blocks / GROUP_BLOCKS;
    Schedule schedules[2];
    _Alignas(32) __m256i window[16];
    State a = load_state(state_a);
    State b = load_state(state_b);
    /* A quarter of the next group's schedule goes beside each block's rounds, where the core can overlap the two. */
    for (size_t group = 0; group <= groups; group++) {
        for (size_t block = 0; block < GROUP_BLOCKS; block++) {
            if (group > 0)
                compress_block(&a, &b, &schedules[(group - 1) % 2], block);
            if (group < groups && block == 0)
                start_schedule(&schedules[group % 2], window, data_a + group * GROUP_BYTES,
                               data_b + group * GROUP_BYTES);
            else if (group < groups)
                extend_schedule(&schedules[group % 2], window, 16 * block);
        }
    }
    store_state(state_a, a);
    store_state(state_b, b);
}

const Sha256Kernel *sha256_avx512_kernel(void)
{
    static const Sha256Kernel kernel = {"SHA-NI with AVX-512 schedule", NULL, compress_pair};
    return sha256_shani_kernel() && __builtin_cpu_supports("avx512vl") ? &kernel : NULL;
}

#else

const Sha256Kernel *sha256_avx512_kernel(void)
{
    return NULL;
}

#endif
