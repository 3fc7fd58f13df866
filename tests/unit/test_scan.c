#include "digest/scan.h"
#include "support/unit.h"

typedef enum { ZERO, FINITE, INF, NOT_A_NUMBER } Class;

static void assert_kernels(const Dtype *dtype, Bytes data, uint64_t nan, uint64_t inf, bool nonzero)
{
    size_t count = data.length / dtype->unit_bytes;
    Tally plain = {0};
    dtype_tally(dtype, data.big_endian, data.data, count, &plain);
    assert_tally(plain, nan, inf, nonzero);
    const ScanKernel kernels[] = {SCAN_PORTABLE, scan_best_kernel()};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        Tally tally = {0};
        scan_units(kernels[i], dtype, data.big_endian, data.data, count, &tally);
        assert_tally(tally, nan, inf, nonzero);
    }
}

/* The value stands at each place in a run of zeros that spans two vector steps and a tail. */
static void assert_class(const char *type, size_t width, uint64_t bits, Class class)
{
    enum { RUN_BYTES = 144 };
    const Dtype *dtype = dtype_named(type);
    for (size_t turn = 0; turn < RUN_BYTES / width * 2; turn++) {
        Bytes data = {.arena = test_arena, .big_endian = turn % 2};
        put_zeros(&data, turn / 2 * width);
        put_number(&data, bits, width);
        put_zeros(&data, RUN_BYTES - data.length);
        assert_kernels(dtype, data, class == NOT_A_NUMBER, class == INF, class != ZERO);
    }
}

TEST(ieee_and_complex_bit_patterns)
{
    static const struct {
        const char *type;
        size_t width;
        uint64_t inf;
    } types[] = {
        {"float64", 8, 0x7ff0000000000000},
        {"float32", 4, 0x7f800000},
        {"bfloat16", 2, 0x7f80},
        {"float16", 2, 0x7c00},
        {"float8_e5m2", 1, 0x7c},
        {"complex128", 8, 0x7ff0000000000000},
        {"complex64", 4, 0x7f800000},
        {"complex32", 2, 0x7c00},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint64_t top = UINT64_C(1) << (8 * types[i].width - 1);
        for (uint64_t negative = 0; negative < 2; negative++) {
            uint64_t sign = negative * top;
            assert_class(types[i].type, types[i].width, sign, ZERO);
            assert_class(types[i].type, types[i].width, sign | 1, FINITE);
            assert_class(types[i].type, types[i].width, sign | (types[i].inf - 1), FINITE);
            assert_class(types[i].type, types[i].width, sign | types[i].inf, INF);
            assert_class(types[i].type, types[i].width, sign | (types[i].inf + 1), NOT_A_NUMBER);
            assert_class(types[i].type, types[i].width, sign | (top - 1), NOT_A_NUMBER);
        }
    }
}

TEST(float8_types_without_infinity)
{
    assert_class("float8_e4m3fn", 1, 0x80, ZERO);
    assert_class("float8_e4m3fn", 1, 0x7e, FINITE);
    assert_class("float8_e4m3fn", 1, 0x7f, NOT_A_NUMBER);
    assert_class("float8_e4m3fn", 1, 0xff, NOT_A_NUMBER);
    static const char *const unsigned_zero[] = {"float8_e4m3fnuz", "float8_e5m2fnuz"};
    for (size_t i = 0; i < COUNT_OF(unsigned_zero); i++) {
        assert_class(unsigned_zero[i], 1, 0x00, ZERO);
        assert_class(unsigned_zero[i], 1, 0x80, NOT_A_NUMBER);
        assert_class(unsigned_zero[i], 1, 0x7c, FINITE);
        assert_class(unsigned_zero[i], 1, 0xff, FINITE);
    }
    assert_class("float8_e8m0fnu", 1, 0x00, FINITE);
    assert_class("float8_e8m0fnu", 1, 0xfe, FINITE);
    assert_class("float8_e8m0fnu", 1, 0xff, NOT_A_NUMBER);
}

TEST(integers_are_only_zero_or_not)
{
    assert_class("int32", 4, 0, ZERO);
    assert_class("int32", 4, 0x80000000, FINITE);
    assert_class("uint64", 8, UINT64_MAX, FINITE);
    assert_class("float4_e2m1", 1, 0x77, FINITE);
}

TEST(a_block_is_as_sound_as_its_scales)
{
    static const struct {
        const char *type;
        size_t elements, bytes, first_scale, last_scale;
    } blocks[] = {
        {"Q4_0", 32, 18, 0, 0},     {"Q5_0", 32, 22, 0, 0},       {"Q8_0", 32, 34, 0, 0},
        {"IQ4_NL", 32, 18, 0, 0},   {"Q4_1", 32, 20, 0, 2},       {"Q5_1", 32, 24, 0, 2},
        {"Q2_K", 256, 84, 80, 82},  {"Q3_K", 256, 110, 108, 108}, {"Q4_K", 256, 144, 0, 2},
        {"Q5_K", 256, 176, 0, 2},   {"Q6_K", 256, 210, 208, 208}, {"IQ2_XXS", 256, 66, 0, 0},
        {"IQ2_XS", 256, 74, 0, 0},  {"IQ3_XXS", 256, 98, 0, 0},   {"IQ1_S", 256, 50, 0, 0},
        {"IQ3_S", 256, 110, 0, 0},  {"IQ2_S", 256, 82, 0, 0},     {"IQ4_XS", 256, 136, 0, 0},
        {"TQ1_0", 256, 54, 52, 52}, {"TQ2_0", 256, 66, 64, 64},
    };
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        const Dtype *dtype = dtype_named(blocks[i].type);
        assert_int_equal(dtype->unit_bytes, blocks[i].bytes);
        for (size_t at = 0; at < blocks[i].bytes; at += 2) {
            /* A NaN in the first block, and an Inf in the third. */
            Bytes data = {.arena = test_arena, .big_endian = i % 2};
            put_zeros(&data, at);
            put_number(&data, 0x7e00, 2);
            put_zeros(&data, 2 * blocks[i].bytes - 2);
            put_number(&data, 0xfc00, 2);
            put_zeros(&data, blocks[i].bytes - at - 2);
            bool is_scale = at == blocks[i].first_scale || at == blocks[i].last_scale;
            assert_kernels(dtype, data, is_scale ? blocks[i].elements : 0, is_scale ? blocks[i].elements : 0, is_scale);
        }
    }
}

TEST(kernels_agree_with_the_plain_tally_on_long_misaligned_runs)
{
    static const char *const types[] = {"float64",     "float32",       "bfloat16",  "float16",
                                        "float8_e5m2", "float8_e4m3fn", "complex32", "complex64",
                                        "complex128",  "Q4_K",          "int16"};
    enum { LONGEST = 50000 };
    uint64_t seed = 1;
    Bytes noise = new_bytes();
    while (noise.length < LONGEST + 64)
        put_number(&noise, random_next(&seed) & UINT64_C(0xbfbfbfbfbfbfbfbf), 8);
    for (size_t round = 0; round < 20 * COUNT_OF(types); round++) {
        const Dtype *dtype = dtype_named(types[round % COUNT_OF(types)]);
        /* Few values are not finite, so that some stretches pass the screen and some do not. */
        if (round % 16 == 0)
            memset(noise.data + random_next(&seed) % LONGEST, 0xff, 16);
        Bytes run = {.data = noise.data + random_next(&seed) % 64};
        run.length = (size_t)(random_next(&seed) % LONGEST);
        Tally expected = {0};
        dtype_tally(dtype, false, run.data, run.length / dtype->unit_bytes, &expected);
        assert_kernels(dtype, run, expected.nan, expected.inf, expected.nonzero);
    }
}

TEST(sizes_round_up_to_whole_units)
{
    uint64_t bytes = 0;
    assert_true(dtype_bytes(dtype_named("float6_e2m3"), 5, &bytes));
    assert_int_equal(bytes, 6);
    assert_false(dtype_bytes(dtype_named("float32"), UINT64_C(1) << 62, &bytes));
    assert_false(dtype_bytes(dtype_unknown(), 1, &bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(ieee_and_complex_bit_patterns),
        CASE(float8_types_without_infinity),
        CASE(integers_are_only_zero_or_not),
        CASE(a_block_is_as_sound_as_its_scales),
        CASE(kernels_agree_with_the_plain_tally_on_long_misaligned_runs),
        CASE(sizes_round_up_to_whole_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
