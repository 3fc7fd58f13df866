/*
 * One screen serves every float width. Clear each value's sign and add (sign bit - threshold): the sign bit comes back
 * exactly where the value is not finite, and no carry crosses into a neighbour. Only a run that fails the screen is
 * counted value by value.
 */
#include "digest/scan.h"

#include <string.h>

#include "base/number.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { STEP_BYTES = 64, RUN_BYTES = 16 << 10 };

/* Each field repeats its pattern for every value in 64 bits. */
typedef struct {
    uint64_t magnitude_mask, bias;
} Screen;

/* ORs over a run. */
typedef struct {
    uint64_t magnitudes, biased;
} Residue;

static Screen screen_for(const Dtype *dtype)
{
    unsigned bits = dtype->unit_bytes * (dtype->encoding == ENCODING_COMPLEX ? 4U : 8U);
    uint64_t sign = UINT64_C(1) << (bits - 1);
    Screen screen = {sign - 1, sign - dtype->threshold};
    for (; bits < 64; bits *= 2) {
        screen.magnitude_mask |= screen.magnitude_mask << bits;
        screen.bias |= screen.bias << bits;
    }
    return screen;
}

static Residue screen_portable(Screen screen, const uint8_t *data, size_t length)
{
    Residue residue = {0};
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, data + at, sizeof word);
        word &= screen.magnitude_mask;
        residue.magnitudes |= word;
        residue.biased |= word + screen.bias;
    }
    return residue;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static uint64_t or_lanes(__m256i lanes)
{
    __m128i half = _mm_or_si128(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    return (uint64_t)(_mm_cvtsi128_si64(half) | _mm_extract_epi64(half, 1));
}

__attribute__((target("avx2"))) static Residue screen_vector(Screen screen, const uint8_t *data, size_t length)
{
    const __m256i mask = _mm256_set1_epi64x((long long)screen.magnitude_mask);
    const __m256i bias = _mm256_set1_epi64x((long long)screen.bias);
    __m256i magnitudes = _mm256_setzero_si256();
    __m256i biased = _mm256_setzero_si256();
    for (size_t at = 0; at < length; at += STEP_BYTES) {
        __m256i low = _mm256_and_si256(_mm256_loadu_si256((const void *)(data + at)), mask);
        __m256i high = _mm256_and_si256(_mm256_loadu_si256((const void *)(data + at + 32)), mask);
        magnitudes = _mm256_or_si256(magnitudes, _mm256_or_si256(low, high));
        biased = _mm256_or_si256(biased, _mm256_or_si256(_mm256_add_epi64(low, bias), _mm256_add_epi64(high, bias)));
    }
    return (Residue){or_lanes(magnitudes), or_lanes(biased)};
}

ScanKernel scan_best_kernel(void)
{
    return __builtin_cpu_supports("avx2") ? SCAN_AVX2 : SCAN_PORTABLE;
}
#elif defined(__aarch64__)
static Residue screen_vector(Screen screen, const uint8_t *data, size_t length)
{
    const uint64x2_t mask = vdupq_n_u64(screen.magnitude_mask);
    const uint64x2_t bias = vdupq_n_u64(screen.bias);
    uint64x2_t magnitudes = vdupq_n_u64(0);
    uint64x2_t biased = vdupq_n_u64(0);
    for (size_t at = 0; at < length; at += 32) {
        uint64x2_t low = vandq_u64(vreinterpretq_u64_u8(vld1q_u8(data + at)), mask);
        uint64x2_t high = vandq_u64(vreinterpretq_u64_u8(vld1q_u8(data + at + 16)), mask);
        magnitudes = vorrq_u64(magnitudes, vorrq_u64(low, high));
        biased = vorrq_u64(biased, vorrq_u64(vaddq_u64(low, bias), vaddq_u64(high, bias)));
    }
    return (Residue){vgetq_lane_u64(magnitudes, 0) | vgetq_lane_u64(magnitudes, 1),
                     vgetq_lane_u64(biased, 0) | vgetq_lane_u64(biased, 1)};
}

ScanKernel scan_best_kernel(void)
{
    return SCAN_NEON;
}
#else
#define screen_vector screen_portable

ScanKernel scan_best_kernel(void)
{
    return SCAN_PORTABLE;
}
#endif

const char *scan_kernel_name(ScanKernel kernel)
{
    static const char *const names[] = {[SCAN_PORTABLE] = "portable", [SCAN_AVX2] = "AVX2", [SCAN_NEON] = "NEON"};
    return names[kernel];
}

static bool can_screen(const Dtype *dtype, bool big_endian)
{
    bool native_order = big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return native_order && (dtype->encoding == ENCODING_IEEE || dtype->encoding == ENCODING_NO_INF ||
                            dtype->encoding == ENCODING_COMPLEX);
}

void scan_units(ScanKernel kernel, const Dtype *dtype, bool big_endian, const uint8_t *data, size_t count, Tally *tally)
{
    size_t left = count * dtype->unit_bytes;
    if (left >= STEP_BYTES && can_screen(dtype, big_endian)) {
        Screen screen = screen_for(dtype);
        while (left >= STEP_BYTES) {
            size_t length = (size_t)min_u64(left - left % STEP_BYTES, RUN_BYTES);
            Residue residue =
                kernel == SCAN_PORTABLE ? screen_portable(screen, data, length) : screen_vector(screen, data, length);
            if (residue.biased & ~screen.magnitude_mask)
                dtype_tally(dtype, big_endian, data, length / dtype->unit_bytes, tally);
            tally->nonzero |= residue.magnitudes != 0;
            data += length;
            left -= length;
        }
    }
    dtype_tally(dtype, big_endian, data, left / dtype->unit_bytes, tally);
}
