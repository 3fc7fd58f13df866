/*
 * One screen serves every float width. Clear each value's sign and add (sign bit - threshold): the sign bit comes back
 * exactly where the value is extreme or not finite, and no carry crosses into a neighbour. Only a run that fails the
 * screen is counted value by value.
 *
 * The vector kernels screen only the bytewise maximum of a run, which is no less than any of its values. That leaves
 * them time for the fingerprint's two sums.
 */
#include "digest/scan.h"

#include <string.h>

#include "base/number.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__AARCH64EL__)
#include <arm_neon.h>
#endif

enum { RUN_BYTES = 16 << 10 };

/* Each field repeats its pattern for every value in 64 bits. */
typedef struct {
    uint64_t magnitude_mask, bias;
} Screen;

typedef struct {
    uint64_t magnitudes, biased;       /* ORs over a run */
    uint64_t sums[STEP_WORDS];         /* of its words */
    uint64_t running_sums[STEP_WORDS]; /* of `sums` after each step */
} Residue;

static Screen screen_for(const Dtype *dtype)
{
    unsigned bits = dtype->unit_bytes * (dtype->encoding == ENCODING_COMPLEX ? 4U : 8U);
    uint64_t sign = UINT64_C(1) << (bits - 1);
    Screen screen = {sign - 1, sign - dtype_least_extreme(dtype)};
    for (; bits < 64; bits *= 2) {
        screen.magnitude_mask |= screen.magnitude_mask << bits;
        screen.bias |= screen.bias << bits;
    }
    return screen;
}

static void add_magnitudes(Residue *residue, Screen screen, uint64_t magnitudes)
{
    residue->magnitudes |= magnitudes;
    residue->biased |= magnitudes + screen.bias;
}

static uint64_t load_word(const uint8_t *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static Residue screen_portable(Screen screen, const uint8_t *data, size_t length)
{
    Residue residue = {0};
    for (size_t at = 0; at < length; at += STEP_BYTES) {
        for (size_t i = 0; i < STEP_WORDS; i++) {
            uint64_t word = load_word(data + at + 8 * i);
            add_magnitudes(&residue, screen, word & screen.magnitude_mask);
            residue.sums[i] += word;
            residue.running_sums[i] += residue.sums[i];
        }
    }
    return residue;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static Residue screen_vector(Screen screen, const uint8_t *data, size_t length)
{
    const __m256i mask = _mm256_set1_epi64x((long long)screen.magnitude_mask);
    __m256i peaks = _mm256_setzero_si256();
    __m256i sums = _mm256_setzero_si256();
    __m256i running_sums = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (size_t at = 0; at < length; at += STEP_BYTES) {
        __m256i words = _mm256_loadu_si256((const void *)(data + at));
        peaks = _mm256_max_epu8(peaks, _mm256_and_si256(words, mask));
        sums = _mm256_add_epi64(sums, words);
        running_sums = _mm256_add_epi64(running_sums, sums);
    }
    Residue residue = {0};
    uint64_t peak_words[STEP_WORDS];
    _mm256_storeu_si256((void *)peak_words, peaks);
    _mm256_storeu_si256((void *)residue.sums, sums);
    _mm256_storeu_si256((void *)residue.running_sums, running_sums);
    for (size_t i = 0; i < STEP_WORDS; i++)
        add_magnitudes(&residue, screen, peak_words[i]);
    return residue;
}

ScanKernel scan_best_kernel(void)
{
    return __builtin_cpu_supports("avx2") ? SCAN_AVX2 : SCAN_PORTABLE;
}
#elif defined(__AARCH64EL__)
static Residue screen_vector(Screen screen, const uint8_t *data, size_t length)
{
    const uint8x16_t mask = vreinterpretq_u8_u64(vdupq_n_u64(screen.magnitude_mask));
    uint8x16_t peaks = vdupq_n_u8(0);
    uint64x2_t sums[2] = {vdupq_n_u64(0), vdupq_n_u64(0)};
    uint64x2_t running_sums[2] = {vdupq_n_u64(0), vdupq_n_u64(0)};
    for (size_t at = 0; at < length; at += STEP_BYTES) {
        uint8x16_t low = vld1q_u8(data + at);
        uint8x16_t high = vld1q_u8(data + at + 16);
        peaks = vmaxq_u8(peaks, vmaxq_u8(vandq_u8(low, mask), vandq_u8(high, mask)));
        sums[0] = vaddq_u64(sums[0], vreinterpretq_u64_u8(low));
        sums[1] = vaddq_u64(sums[1], vreinterpretq_u64_u8(high));
        running_sums[0] = vaddq_u64(running_sums[0], sums[0]);
        running_sums[1] = vaddq_u64(running_sums[1], sums[1]);
    }
    Residue residue = {0};
    for (size_t half = 0; half < 2; half++) {
        vst1q_u64(residue.sums + 2 * half, sums[half]);
        vst1q_u64(residue.running_sums + 2 * half, running_sums[half]);
    }
    add_magnitudes(&residue, screen, vgetq_lane_u64(vreinterpretq_u64_u8(peaks), 0));
    add_magnitudes(&residue, screen, vgetq_lane_u64(vreinterpretq_u64_u8(peaks), 1));
    return residue;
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

static bool can_screen(const Dtype *dtype)
{
    return dtype->encoding == ENCODING_IEEE || dtype->encoding == ENCODING_NO_INF ||
           dtype->encoding == ENCODING_COMPLEX;
}

/* A run is whole steps, or `lead` bytes into a single one, whose other bytes then count as zeros. */
static Residue screen_run(ScanKernel kernel, Screen screen, const uint8_t *data, size_t length, size_t lead)
{
    if (length >= STEP_BYTES)
        return kernel == SCAN_PORTABLE ? screen_portable(screen, data, length) : screen_vector(screen, data, length);
    uint8_t step[STEP_BYTES] = {0};
    memcpy(step + lead, data, length);
    return screen_portable(screen, step, STEP_BYTES);
}

static void add_sums(WordSums *sums, const Residue *residue, uint64_t end_offset)
{
    uint64_t end_step = (end_offset + STEP_BYTES - 1) / STEP_BYTES;
    for (size_t i = 0; i < STEP_WORDS; i++) {
        sums->plain[i] += residue->sums[i];
        sums->by_step[i] += end_step * residue->sums[i] - residue->running_sums[i];
    }
}

void scan_and_sum(ScanKernel kernel, const Dtype *dtype, const uint8_t *data, size_t count, uint64_t offset,
                  Tally *tally, WordSums *sums)
{
    bool is_screened = can_screen(dtype);
    Screen screen = is_screened ? screen_for(dtype) : (Screen){0};
    if (!is_screened)
        dtype_tally(dtype, false, data, count, tally);
    for (size_t left = count * dtype->unit_bytes; left;) {
        size_t lead = offset % STEP_BYTES;
        bool is_part_step = lead || left < STEP_BYTES;
        size_t length =
            (size_t)(is_part_step ? min_u64(left, STEP_BYTES - lead) : min_u64(left - left % STEP_BYTES, RUN_BYTES));
        Residue residue = screen_run(kernel, screen, data, length, lead);
        if (residue.biased & ~screen.magnitude_mask)
            dtype_tally(dtype, false, data, length / dtype->unit_bytes, tally);
        tally->nonzero |= residue.magnitudes != 0;
        data += length;
        left -= length;
        offset += length;
        add_sums(sums, &residue, offset);
    }
}

void scan_units(ScanKernel kernel, const Dtype *dtype, bool big_endian, const uint8_t *data, size_t count, Tally *tally)
{
    if (big_endian || !can_screen(dtype) || count * dtype->unit_bytes < STEP_BYTES)
        dtype_tally(dtype, big_endian, data, count, tally);
    else
        scan_and_sum(kernel, dtype, data, count, 0, tally, &(WordSums){0});
}
