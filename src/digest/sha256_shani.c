/*
 * Each sha256rnds2 needs the result of the one before, so a lone stream leaves the unit idle for much of its latency.
 * A second, independent stream fills the gaps.
 */
#include "digest/sha256_kernel.h"

#ifdef __x86_64__

#include <cpuid.h>

#include "digest/sha256_x86.h"

SHA_NI_INLINE __m128i load(const void *memory)
{
    return _mm_loadu_si128(memory);
}

/* Message words 4i to 4i+3. `window` holds the last sixteen. */
SHA_NI_INLINE __m128i next_words(__m128i window[4], const uint8_t *block, size_t i)
{
    if (i < 4)
        return window[i] = _mm_shuffle_epi8(load(block + 16 * i), big_endian_words());
    __m128i newest = window[(i + 3) % 4];
    __m128i partial = _mm_sha256msg1_epu32(window[i % 4], window[(i + 1) % 4]);
    partial = _mm_add_epi32(partial, _mm_alignr_epi8(newest, window[(i + 2) % 4], 4));
    return window[i % 4] = _mm_sha256msg2_epu32(partial, newest);
}

SHA_NI_INLINE void take_words(State *state, __m128i words, size_t i)
{
    __m128i sum = _mm_add_epi32(words, load(sha256_round_constants + 4 * i));
    four_rounds(state, sum, _mm_shuffle_epi32(sum, 0x0e));
}

SHA_NI static void compress(uint32_t words[8], const uint8_t *data, size_t blocks)
{
    State state = load_state(words);
    for (; blocks; blocks--, data += 64) {
        State before = state;
        __m128i window[4];
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            take_words(&state, next_words(window, data, i), i);
        state = add_states(state, before);
    }
    store_state(words, state);
}

SHA_NI static void compress_pair(uint32_t state_a[8], const uint8_t *data_a, uint32_t state_b[8], const uint8_t *data_b,
                                 size_t blocks)
{
    State a = load_state(state_a);
    State b = load_state(state_b);
    for (; blocks; blocks--, data_a += 64, data_b += 64) {
        State a_before = a;
        State b_before = b;
        __m128i window_a[4];
        __m128i window_b[4];
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            take_words(&a, next_words(window_a, data_a, i), i);
            take_words(&b, next_words(window_b, data_b, i), i);
        }
        a = add_states(a, a_before);
        b = add_states(b, b_before);
    }
    store_state(state_a, a);
    store_state(state_b, b);
}

static const Sha256Kernel kernel = {"SHA-NI", compress, compress_pair};

const Sha256Kernel *sha256_shani_kernel(void)
{
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_SSE4_1))
        return NULL;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_SHA) ? &kernel : NULL;
}

#else

const Sha256Kernel *sha256_shani_kernel(void)
{
    return NULL;
}

#endif
