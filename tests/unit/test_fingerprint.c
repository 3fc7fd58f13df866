#include <math.h>

#include "digest/scan.h"
#include "support/unit.h"

static Bytes noise(size_t length)
{
    uint64_t seed = length;
    Bytes bytes = new_bytes();
    while (bytes.length < length)
        put_number(&bytes, random_next(&seed), 1);
    return bytes;
}

static uint64_t fingerprint(const Dtype *dtype, Bytes bytes)
{
    WordSums sums = {0};
    scan_and_sum(scan_best_kernel(), dtype, bytes.data, bytes.length / dtype->unit_bytes, 0, &(Tally){0}, &sums);
    return fingerprint_of(&sums, bytes.length);
}

TEST(parts_in_any_order_and_by_any_kernel_give_the_sums_of_the_definition)
{
    static const char *const types[] = {"float32", "bfloat16", "int8", "complex128", "Q4_0", "float6_e2m3"};
    uint64_t seed = 1;
    for (size_t round = 0; round < 10 * COUNT_OF(types); round++) {
        const Dtype *dtype = dtype_named(types[round % COUNT_OF(types)]);
        size_t count = 1 + (size_t)(random_next(&seed) % (60000 / dtype->unit_bytes));
        Bytes bytes = noise(count * dtype->unit_bytes);
        WordSums expected = {0};
        for (size_t at = 0; at < bytes.length; at++) {
            uint64_t in_word = (uint64_t)bytes.data[at] << at % 8 * 8;
            expected.plain[at / 8 % STEP_WORDS] += in_word;
            expected.by_step[at / 8 % STEP_WORDS] += in_word * (at / STEP_BYTES);
        }
        Tally plain = {0};
        dtype_tally(dtype, false, bytes.data, count, &plain);

        WordSums sums = {0};
        Tally tally = {0};
        for (size_t end = count, start; end; end = start) {
            start = end - 1 - (size_t)(random_next(&seed) % end);
            WordSums part = {0};
            scan_and_sum(start % 2 ? SCAN_PORTABLE : scan_best_kernel(), dtype, bytes.data + start * dtype->unit_bytes,
                         end - start, start * dtype->unit_bytes, &tally, &part);
            word_sums_add(&sums, &part);
        }
        assert_memory_equal(&sums, &expected, sizeof sums);
        assert_tally(tally, plain.nan, plain.inf, plain.nonzero);
        assert_int_equal(tally.extreme, plain.extreme);
    }
}

TEST(every_flipped_bit_and_every_swap_of_two_values_shows)
{
    const Dtype *dtype = dtype_named("float32");
    Bytes bytes = noise(400);
    uint64_t before = fingerprint(dtype, bytes);
    for (size_t bit = 0; bit < 8 * bytes.length; bit++) {
        bytes.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_not_equal(fingerprint(dtype, bytes), before);
        bytes.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    for (size_t a = 0; a < bytes.length; a += 4) {
        for (size_t b = 0; b < a; b += 4) {
            Bytes swapped = noise(bytes.length);
            memcpy(swapped.data + a, bytes.data + b, 4);
            memcpy(swapped.data + b, bytes.data + a, 4);
            assert_int_not_equal(fingerprint(dtype, swapped), before);
        }
    }
    put_zeros(&bytes, 4);
    assert_int_not_equal(fingerprint(dtype, bytes), before);
}

static uint64_t count_extreme(const char *type, const void *value)
{
    const Dtype *dtype = dtype_named(type);
    uint8_t data[128] = {0};
    memcpy(data + 64, value, dtype->unit_bytes);
    Tally tally = {0};
    scan_units(scan_best_kernel(), dtype, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, data, sizeof data / dtype->unit_bytes,
               &tally);
    return tally.extreme;
}

TEST(extreme_is_finite_and_above_ten_to_the_tenth)
{
    assert_int_equal(count_extreme("float32", &(float){1e10F}), 0);
    assert_int_equal(count_extreme("float32", &(float){-nextafterf(1e10F, INFINITY)}), 1);
    assert_int_equal(count_extreme("float32", &(float){INFINITY}), 0);
    assert_int_equal(count_extreme("float64", &(double){-1e10}), 0);
    assert_int_equal(count_extreme("float64", &(double){nextafter(1e10, INFINITY)}), 1);
    assert_int_equal(count_extreme("bfloat16", &(uint16_t){0x5015}), 0);
    assert_int_equal(count_extreme("bfloat16", &(uint16_t){0x5016}), 1);
    assert_int_equal(count_extreme("float16", &(uint16_t){0x7bff}), 0);
    assert_int_equal(count_extreme("int64", &(int64_t){INT64_MAX}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(parts_in_any_order_and_by_any_kernel_give_the_sums_of_the_definition),
        CASE(every_flipped_bit_and_every_swap_of_two_values_shows),
        CASE(extreme_is_finite_and_above_ten_to_the_tenth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
