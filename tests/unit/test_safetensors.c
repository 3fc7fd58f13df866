#include "support/unit.h"

#define ENTRY(name, type, shape, offsets) \
    "'" name "':{'dtype':'" type "','shape':[" shape "],'data_offsets':[" offsets "]}"

/* The header is written with single quotes. Every byte of the data is 0xff. */
static Bytes file_with(const char *header, size_t data_bytes)
{
    Bytes bytes = new_bytes();
    put_number(&bytes, strlen(header), 8);
    for (; *header; header++)
        put(&bytes, *header == '\'' ? "\"" : header, 1);
    put_times(&bytes, "\xff", data_bytes);
    return bytes;
}

TEST(what_the_reference_reader_accepts)
{
    assert_int_equal(assert_sound("a", file_with("{}", 0))->tensors.count, 0);
    const char *header = " {'__metadata__':null," ENTRY("b", "F4", "2,3", "4,7") "," ENTRY(
        "e", "I8", "0", "4,4") ",'a':{'x':1,'dtype':'F16','shape':[2],'data_offsets':[0,4]}}  ";
    const Inventory *inventory = assert_sound("a", file_with(header, 7));
    assert_int_equal(inventory->elements, 8);
    assert_tally(tensor_named(inventory, "a")->tally, 2, 0, true);
    assert_tally(tensor_named(inventory, "b")->tally, 0, 0, true);
    assert_false(tensor_is_all_zero(tensor_named(inventory, "e")));
}

TEST(malformed_headers)
{
    static const char *const cases[][2] = {
        {"{" ENTRY("a", "U8", "3", "1,4") "}", "gap"},
        {"{" ENTRY("a", "U8", "3", "0,3") "," ENTRY("b", "U8", "2", "2,4") "}", "overlaps"},
        {"{" ENTRY("a", "U8", "4", "0,4") "," ENTRY("a", "U8", "4", "0,4") "}", "duplicate"},
        {"{" ENTRY("a", "F32", "2", "0,4") "}", "need 8"},
        {"{" ENTRY("a", "F4", "7", "0,4") "}", "need"},
        {"{'a':{'x':NaN,'dtype':'U8','shape':[4],'data_offsets':[0,4]}}", "'NaN' is not"},
        {"{'a':{'x':[1e999],'dtype':'U8','shape':[4],'data_offsets':[0,4]}}", "'1e999' is not"},
        {"{'a':{'dtype':'U8','dtype':'U8','shape':[4],'data_offsets':[0,4]}}", "malformed"},
        {"{" ENTRY("\\ud800", "U8", "4", "0,4") "}", "surrogate"},
        {"{'__metadata__':{},'__metadata__':{}}", "duplicate"},
        {"{'__metadata__':[]}", "other than text"},
        {"{" ENTRY("a", "F32", "1.0", "0,4") "}", "malformed"},
        {"{" ENTRY("a", "F32", "-1", "0,4") "}", "malformed"},
        {"{" ENTRY("a", "F32", "1", "4,0") "}", "malformed"},
        {"{" ENTRY("a", "F32", "1", "0,4,4") "}", "malformed"},
        {"{" ENTRY("a", "U8", "1", "18446744073709551614,18446744073709551615") "}", "malformed"},
        {"{" ENTRY("a", "F32", "4611686018427387905", "0,4") "}", "impossible shape"},
        {"{'a':4}", "malformed"},
        {"{'__metadata__':{'step':1}}", "other than text"},
        {"{'\xff':1}", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_damaged("a", file_with(cases[i][0], 4), FAULT_MALFORMED, cases[i][1]);
    Bytes padded = file_with("{} ", 0);
    padded.data[padded.length - 1] = 0;
    assert_damaged("a", padded, FAULT_MALFORMED, "NUL");
    assert_damaged("a.safetensors", file_with("\xef\xbb\xbf{}", 0), FAULT_MALFORMED, "its header");
    assert_damaged("a.safetensors", file_with("[]", 0), FAULT_MALFORMED, "not a JSON object");
}

TEST(a_type_from_the_future_is_not_scanned)
{
    const char *header = "{" ENTRY("a", "F12", "2", "0,3") "," ENTRY("b", "F16", "1", "3,5") "}";
    const Inventory *inventory = assert_sound("a", file_with(header, 5));
    assert_string_equal(inventory->unchecked, "a has the unknown type F12");
    assert_int_equal(inventory->elements, 3);
    assert_tally(tensor_named(inventory, "b")->tally, 1, 0, true);
    assert_damaged("a", file_with(header, 4), FAULT_TRUNCATED, "header describes");
}

TEST(the_data_must_fill_the_file)
{
    const char *header = "{" ENTRY("a", "F32", "1", "0,4") "}";
    assert_damaged("a", file_with(header, 3), FAULT_TRUNCATED, "header describes");
    assert_damaged("a", file_with(header, 5), FAULT_TRAILING, "1 more byte");
    Bytes bytes = file_with(header, 4);
    bytes.data[7] = 0xff;
    assert_damaged("a.safetensors", bytes, FAULT_TRUNCATED, "inside its header");
}

TEST(a_dropped_twin_gives_a_second_count)
{
    const Inventory *inventory =
        assert_sound("a", file_with("{'__metadata__':{'b':'a'}," ENTRY("a", "U8", "4", "0,4") "}", 4));
    assert_int_equal(inventory->elements, 4);
    assert_true(count_is(inventory->tied_elements, 8));
}

TEST(an_index_names_each_shard_once)
{
    Bytes index = new_bytes();
    put_text(&index,
             "{\"weight_map\": {\"a\": \"10.safetensors\", \"b\": \"9.safetensors\", \"c\": \"9.safetensors\"}}");
    const Inventory *inventory = assert_sound("model.safetensors.index.json", index);
    assert_int_equal(inventory->references.count, 2);
    assert_string_equal(inventory->references.items[0].path, "9.safetensors");
    index = new_bytes();
    put_text(&index, "{\"weight_map\": {\"a\": 1}}");
    assert_damaged("model.safetensors.index.json", index, FAULT_MALFORMED, "names no file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_the_reference_reader_accepts),     CASE(malformed_headers),
        CASE(the_data_must_fill_the_file),           CASE(a_dropped_twin_gives_a_second_count),
        CASE(a_type_from_the_future_is_not_scanned), CASE(an_index_names_each_shard_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
