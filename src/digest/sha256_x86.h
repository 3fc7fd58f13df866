/* What the x86 kernels share. */
#ifndef CKPTCHECK_DIGEST_SHA256_X86_H
#define CKPTCHECK_DIGEST_SHA256_X86_H

#include <immintrin.h>
#include <stdint.h>

#define SHA_NI __attribute__((target("sha,sse4.1")))
#define SHA_NI_INLINE static inline __attribute__((target("sha,sse4.1"), always_inline))

/* The eight state words, in the two registers and the order that the instructions want. */
typedef struct {
    __m128i abef, cdgh;
} State;

SHA_NI_INLINE State load_state(const uint32_t h[8])
{
    return (State){_mm_set_epi32((int)h[0], (int)h[1], (int)h[4], (int)h[5]),
                   _mm_set_epi32((int)h[2], (int)h[3], (int)h[6], (int)h[7])};
}

SHA_NI_INLINE void store_state(uint32_t h[8], State state)
{
    _mm_storeu_si128((void *)h, _mm_shuffle_epi32(_mm_unpackhi_epi64(state.cdgh, state.abef), 0x1b));
    _mm_storeu_si128((void *)(h + 4), _mm_shuffle_epi32(_mm_unpacklo_epi64(state.cdgh, state.abef), 0x1b));
}

/* Each argument holds two message words, with their round constants added, in its low half. */
SHA_NI_INLINE void four_rounds(State *state, __m128i first_two, __m128i last_two)
{
    state->cdgh = _mm_sha256rnds2_epu32(state->cdgh, state->abef, first_two);
    state->abef = _mm_sha256rnds2_epu32(state->abef, state->cdgh, last_two);
}

SHA_NI_INLINE State add_states(State a, State b)
{
    return (State){_mm_add_epi32(a.abef, b.abef), _mm_add_epi32(a.cdgh, b.cdgh)};
}

SHA_NI_INLINE __m128i big_endian_words(void)
{
    return _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
}

#endif
