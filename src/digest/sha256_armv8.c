/*
 * The ARMv8 SHA-2 instructions. Each group of four rounds needs the result of the one before, so a second, independent
 * stream can fill the gaps on cores that pipeline them.
 */
#include "digest/sha256_kernel.h"

/* Before version 16, Clang declares the intrinsics only if the whole file is compiled for them. */
#if defined(__aarch64__) && defined(__AARCH64EL__) && \
    (defined(__ARM_FEATURE_SHA2) || (defined(__linux__) && (!defined(__clang__) || __clang_major__ >= 16)))

#include <arm_neon.h>

#ifdef __ARM_FEATURE_SHA2
#define ARM_SHA
#define CPU_HAS_SHA2 1
#else
#include <sys/auxv.h>
#define ARM_SHA __attribute__((target("+crypto")))
#define CPU_HAS_SHA2 (getauxval(AT_HWCAP) & HWCAP_SHA2)
#endif
#define ARM_SHA_INLINE static inline ARM_SHA __attribute__((always_inline))

typedef struct {
    uint32x4_t abcd, efgh;
} Registers;

ARM_SHA_INLINE Registers load_state(const uint32_t state[8])
{
    return (Registers){vld1q_u32(state), vld1q_u32(state + 4)};
}

ARM_SHA_INLINE void store_state(uint32_t state[8], Registers registers)
{
    vst1q_u32(state, registers.abcd);
    vst1q_u32(state + 4, registers.efgh);
}

ARM_SHA_INLINE Registers add_states(Registers a, Registers b)
{
    return (Registers){vaddq_u32(a.abcd, b.abcd), vaddq_u32(a.efgh, b.efgh)};
}

/* Message words 4i to 4i+3. `window` holds the last sixteen. */
ARM_SHA_INLINE uint32x4_t next_words(uint32x4_t window[4], const uint8_t *block, size_t i)
{
    if (i < 4)
        return window[i] = vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(block + 16 * i)));
    uint32x4_t partial = vsha256su0q_u32(window[i % 4], window[(i + 1) % 4]);
    return window[i % 4] = vsha256su1q_u32(partial, window[(i + 2) % 4], window[(i + 3) % 4]);
}

ARM_SHA_INLINE void take_words(Registers *state, uint32x4_t words, size_t i)
{
    uint32x4_t sum = vaddq_u32(words, vld1q_u32(sha256_round_constants + 4 * i));
    uint32x4_t abcd = state->abcd;
    state->abcd = vsha256hq_u32(abcd, state->efgh, sum);
    state->efgh = vsha256h2q_u32(state->efgh, abcd, sum);
}

ARM_SHA static void compress(uint32_t words[8], const uint8_t *data, size_t blocks)
{
    Registers state = load_state(words);
    for (; blocks; blocks--, data += SHA256_BLOCK_BYTES) {
        Registers before = state;
        uint32x4_t window[4];
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            take_words(&state, next_words(window, data, i), i);
        state = add_states(state, before);
    }
    store_state(words, state);
}

ARM_SHA static void compress_pair(uint32_t state_a[8], const uint8_t *data_a, uint32_t state_b[8],
                                  const uint8_t *data_b, size_t blocks)
{
    Registers a = load_state(state_a);
    Registers b = load_state(state_b);
    for (; blocks; blocks--, data_a += SHA256_BLOCK_BYTES, data_b += SHA256_BLOCK_BYTES) {
        Registers a_before = a;
        Registers b_before = b;
        uint32x4_t window_a[4];
        uint32x4_t window_b[4];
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

const Sha256Kernel *sha256_armv8_kernel(void)
{
    static const Sha256Kernel kernel = {"ARMv8 SHA-2", compress, compress_pair};
    return CPU_HAS_SHA2 ? &kernel : NULL;
}

#else

const Sha256Kernel *sha256_armv8_kernel(void)
{
    return NULL;
}

#endif
