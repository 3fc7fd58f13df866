#include "support/unit.h"

enum { UINT32 = 4, STRING = 8, ARRAY = 9, INT64 = 11 };
enum { F32 = 0, Q8_0 = 8, NOT_YET_INVENTED = 200 };

static Bytes start(bool big_endian, uint64_t tensors, uint64_t pairs)
{
    Bytes bytes = {.arena = test_arena, .big_endian = big_endian};
    put_text(&bytes, "GGUF");
    put_number(&bytes, 3, 4);
    put_number(&bytes, tensors, 8);
    put_number(&bytes, pairs, 8);
    return bytes;
}

static void put_string(Bytes *bytes, const char *text)
{
    put_number(bytes, strlen(text), 8);
    put_text(bytes, text);
}

static void put_pair(Bytes *bytes, const char *key, uint64_t type, uint64_t value, size_t width)
{
    put_string(bytes, key);
    put_number(bytes, type, 4);
    put_number(bytes, value, width);
}

/* Of two rows. */
static void put_tensor(Bytes *bytes, const char *name, uint64_t columns, uint64_t type, uint64_t offset)
{
    put_string(bytes, name);
    put_number(bytes, 2, 4);
    put_number(bytes, columns, 8);
    put_number(bytes, 2, 8);
    put_number(bytes, type, 4);
    put_number(bytes, offset, 8);
}

static void pad(Bytes *bytes, size_t alignment)
{
    put_zeros(bytes, (alignment - bytes->length % alignment) % alignment);
}

TEST(both_byte_orders_read_alike)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        Bytes bytes = start(big_endian, 2, 3);
        put_pair(&bytes, "general.alignment", UINT32, 8, 4);
        put_pair(&bytes, "tokens", ARRAY, STRING, 4);
        put_number(&bytes, 2, 8);
        put_string(&bytes, "a");
        put_string(&bytes, "bc");
        put_pair(&bytes, "shift", INT64, UINT64_MAX - 1, 8);
        put_tensor(&bytes, "f", 1, F32, 0);
        put_tensor(&bytes, "q", 32, Q8_0, 8);
        pad(&bytes, 8);
        put_number(&bytes, 0xff800000, 4);
        put_zeros(&bytes, 4 + 34);
        put_number(&bytes, 0x7e00, 2);
        put_zeros(&bytes, 32);
        pad(&bytes, 8);
        const Inventory *inventory = assert_sound("a.gguf", bytes);
        assert_string_equal(show_doc(doc_get(inventory->metadata, "shift")), "-2");
        assert_string_equal(shape_describe(test_arena, tensor_named(inventory, "q")), "[2, 32]");
        assert_tally(tensor_named(inventory, "q")->tally, 32, 0, true);
        assert_tally(tensor_named(inventory, "f")->tally, 0, 1, true);
    }
}

/* A tensor of 64 bytes, then the one described. */
static Bytes with_second(const char *name, uint64_t columns, uint64_t type, uint64_t offset, size_t data_bytes)
{
    Bytes bytes = start(false, 2, 0);
    put_tensor(&bytes, "a", 8, F32, 0);
    put_tensor(&bytes, name, columns, type, offset);
    pad(&bytes, 32);
    put_zeros(&bytes, data_bytes);
    return bytes;
}

TEST(misplaced_tensors)
{
    assert_damaged("a", with_second("b", 1, F32, 32, 96), FAULT_MALFORMED, "overlaps");
    assert_damaged("a", with_second("b", 1, F32, 68, 96), FAULT_MALFORMED, "not aligned");
    assert_damaged("a", with_second("a", 1, F32, 64, 96), FAULT_MALFORMED, "twice");
    assert_damaged("a", with_second("b", 16, Q8_0, 64, 128), FAULT_MALFORMED, "whole number of Q8_0 blocks");
    assert_damaged("a", with_second("b", UINT64_C(1) << 63, F32, 64, 96), FAULT_MALFORMED, "impossible shape");
    assert_damaged("a", with_second("b", 1, F32, UINT64_MAX - 31, 96), FAULT_MALFORMED, "gap");
    assert_damaged("a", with_second("b", 1, F32, 96, 128), FAULT_MALFORMED, "gap");
    assert_damaged("a", with_second("b", 1, NOT_YET_INVENTED, 64, 64), FAULT_TRUNCATED, "header describes");
    assert_damaged("a", with_second("b", 1, F32, 64, 71), FAULT_TRUNCATED, "header describes");
    assert_damaged("a", with_second("b", 1, F32, 64, 97), FAULT_TRAILING, "25 more bytes");
}

TEST(an_unknown_type_is_counted_and_not_scanned)
{
    const Inventory *inventory = assert_sound("a", with_second("b", 5, NOT_YET_INVENTED, 64, 128));
    assert_int_equal(inventory->elements, 26);
    assert_true(tensor_is_all_zero(tensor_named(inventory, "a")));
    assert_false(tensor_named(inventory, "b")->scanned);
}

static Bytes with_pair(const char *key, uint64_t type, uint64_t value, size_t width)
{
    Bytes bytes = start(false, 0, 2);
    put_pair(&bytes, "a", UINT32, 0, 4);
    put_pair(&bytes, key, type, value, width);
    return bytes;
}

TEST(malformed_headers)
{
    assert_damaged("a", with_pair("general.alignment", UINT32, 0, 4), FAULT_MALFORMED, "power of 2");
    assert_damaged("a", with_pair("general.alignment", UINT32, 24, 4), FAULT_MALFORMED, "power of 2");
    assert_damaged("a", with_pair("general.alignment", INT64, 32, 8), FAULT_MALFORMED, "not a uint32");
    assert_damaged("a", with_pair("", UINT32, 0, 4), FAULT_MALFORMED, "empty key");
    assert_damaged("a", with_pair("a", ARRAY, UINT32, 4), FAULT_MALFORMED, "twice");
    assert_damaged("a", with_pair("b", 1 << 20, 0, 4), FAULT_MALFORMED, "impossible value type");
    assert_damaged("a", with_pair("a", UINT32, 0, 4), FAULT_MALFORMED, "twice");
    assert_damaged("a", with_pair("b", 13, 0, 4), FAULT_UNSUPPORTED, "value type 13");
    assert_damaged("a", with_pair("b", STRING, UINT64_MAX, 8), FAULT_TRUNCATED, "ends");
    assert_damaged("a", start(false, UINT64_MAX, 0), FAULT_TRUNCATED, "ends");
    Bytes bytes = with_pair("b", ARRAY, INT64, 4);
    put_number(&bytes, UINT64_C(1) << 61, 8);
    assert_damaged("a", bytes, FAULT_TRUNCATED, "ends");
    bytes.data[4] = 1;
    assert_damaged("a", bytes, FAULT_UNSUPPORTED, "version 1");
    bytes.data[4] = 0;
    assert_damaged("a", bytes, FAULT_MALFORMED, "impossible version");
}

/* The offsets are those of ggml-common.h. */
TEST(the_scales_of_each_kind_of_block)
{
    static const struct {
        uint64_t type, elements;
        size_t bytes, at;
        const char *scale;
        uint64_t nan, inf;
    } cases[] = {
        {9, 32, 36, 3, "\x7e", 32, 0},
        {15, 256, 292, 2, "\x80\x7f", 0, 256},
        {29, 256, 56, 52, "\x0f\xef\xff\x7f", 256, 0},
        {29, 256, 56, 48, "\xff\x0f\xff\x0f\xff\xcf\xff\x7f", 0, 256},
        {39, 32, 17, 0, "\xff", 32, 0},
        {39, 32, 17, 0, "\xfe\x01", 0, 0},
        {40, 64, 36, 0, "\x7f\xff\x01", 0, 0},
        {41, 128, 18, 1, "\xfc", 0, 128},
        {42, 64, 18, 1, "\x7e", 64, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bytes bytes = with_second("b", cases[i].elements, cases[i].type, 64, 64 + 2 * cases[i].bytes);
        assert_true(tensor_is_all_zero(tensor_named(assert_sound("a", bytes), "b")));
        memcpy(bytes.data + bytes.length - cases[i].bytes + cases[i].at, cases[i].scale, strlen(cases[i].scale));
        assert_tally(tensor_named(assert_sound("a", bytes), "b")->tally, cases[i].nan, cases[i].inf, true);
        bytes.length--;
        assert_damaged("a", bytes, FAULT_TRUNCATED, "header describes");
    }
}

static Bytes model_with(const char *architecture, size_t name_length, uint64_t rank)
{
    Bytes name = new_bytes();
    put_times(&name, "w", name_length);
    Bytes bytes = start(false, 1, 2);
    put_pair(&bytes, "general.architecture", STRING, strlen(architecture), 8);
    put_text(&bytes, architecture);
    put_pair(&bytes, "qwen2.block_count", UINT32, 1, 4);
    put_string(&bytes, (const char *)name.data);
    put_number(&bytes, rank, 4);
    for (uint64_t i = 0; i < rank; i++)
        put_number(&bytes, 1, 8);
    put_zeros(&bytes, 4 + 8);
    pad(&bytes, 32);
    put_zeros(&bytes, 32);
    return bytes;
}

TEST(only_models_for_llama_cpp_are_held_to_its_limits)
{
    assert_sound("a", model_with("qwen2", 63, 4));
    assert_damaged("a", model_with("qwen2", 64, 4), FAULT_MALFORMED, "63 bytes");
    assert_damaged("a", model_with("qwen2", 63, 5), FAULT_MALFORMED, "4 dimensions");
    assert_sound("a", model_with("wan", 100, 5));
}

TEST(a_vocabulary_needs_no_tensors)
{
    Bytes bytes = with_pair("tokenizer.ggml.tokens", ARRAY, STRING, 4);
    put_number(&bytes, 1, 8);
    put_string(&bytes, "a");
    const Inventory *inventory = assert_sound("a", bytes);
    assert_string_equal(inventory->unchecked, "it holds only a vocabulary");
    assert_string_equal(doc_get(inventory->metadata, "GGUF.token_count")->text, "1");
}

TEST(nesting_and_rank_are_limited)
{
    Bytes bytes = with_pair("b", ARRAY, ARRAY, 4);
    for (int i = 0; i < 200; i++) {
        put_number(&bytes, 1, 8);
        put_number(&bytes, ARRAY, 4);
    }
    assert_damaged("a", bytes, FAULT_LIMIT, "nesting depth");
    bytes = start(false, 1, 0);
    put_string(&bytes, "a");
    put_number(&bytes, 65, 4);
    assert_damaged("a", bytes, FAULT_LIMIT, "tensor rank");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(both_byte_orders_read_alike),
        CASE(misplaced_tensors),
        CASE(an_unknown_type_is_counted_and_not_scanned),
        CASE(malformed_headers),
        CASE(the_scales_of_each_kind_of_block),
        CASE(only_models_for_llama_cpp_are_held_to_its_limits),
        CASE(a_vocabulary_needs_no_tensors),
        CASE(nesting_and_rank_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
