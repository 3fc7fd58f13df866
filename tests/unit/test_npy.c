#include "support/unit.h"

static Bytes array(const char *type, const char *shape, const uint8_t *data, size_t length)
{
    const char *header = text_format(test_arena, "{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", type, shape);
    Bytes bytes = new_bytes();
    put(&bytes, LITERAL("\x93NUMPY\2\0"));
    put_number(&bytes, strlen(header), 4);
    put_text(&bytes, header);
    put(&bytes, data, length);
    return bytes;
}

static const Tensor *only_tensor(Bytes bytes)
{
    return tensor_named(assert_sound("a.npy", bytes), "");
}

TEST(byte_orders_and_shapes)
{
    assert_tally(only_tensor(array("'>f2'", "(2L, 1L)", LITERAL("\x7c\0\x7e\0")))->tally, 1, 1, true);
    assert_tally(only_tensor(array("\"<f2\"", "(2,)", LITERAL("\x7c\0\x7e\0")))->tally, 0, 0, true);
    assert_int_equal(only_tensor(array("'|b1'", "()", LITERAL("\1")))->elements, 1);
    assert_int_equal(only_tensor(array("'<f8'", "(3, 0)", LITERAL("")))->elements, 0);
}

TEST(the_data_must_fit_whatever_the_type)
{
    static const struct {
        const char *type;
        size_t width;
    } cases[] = {
        {"'<f4'", 4},
        {"'<U3'", 12},
        {"'|S5'", 5},
        {"'<M8[ns]'", 8},
        {"'<f16'", 16},
        {"[('shape', '<f4', (2, 3)), ('', '|V1'), (('title', 'it\\'s'), [(\"'|O\", '<U1')], (2,))]", 33},
    };
    static const uint8_t data[67];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t length = 2 * cases[i].width;
        assert_int_equal(only_tensor(array(cases[i].type, "(2,)", data, length))->bytes, length);
        assert_damaged("a.npy", array(cases[i].type, "(2,)", data, length - 1), FAULT_TRUNCATED, "bytes of data");
        assert_damaged("a.npy", array(cases[i].type, "(2,)", data, length + 1), FAULT_TRAILING, "1 more byte");
    }
}

TEST(objects_are_a_pickle_however_they_are_spelt)
{
    static const char *const types[] = {"'|O'", "'O8'", "[('a', '<i4'), ('b', \"O\")]", "'|u1', 'descr': '|O'"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const Inventory *inventory = assert_sound("a.npy", array(types[i], "(12,)", LITERAL("cos\nsystem\n.")));
        assert_int_equal(inventory->imports.count, 1);
        assert_int_equal(inventory->imports.items[0].risk, IMPORT_DANGEROUS);
    }
    assert_damaged("a.npy", array("'|O'", "()", LITERAL("N.x")), FAULT_TRAILING, "1 more byte");
    assert_damaged("a.npy", array("'|O'", "()", LITERAL("cjoblib.numpy_pickle\nNumpyArrayWrapper\n)R}b")),
                   FAULT_MALFORMED, "joblib");
}

TEST(every_array_of_a_file_is_read)
{
    Bytes bytes = array("'<f2'", "(1,)", LITERAL("\0\x3c"));
    const Bytes more[] = {array("'|O'", "()", LITERAL("cos\nsystem\n.")),
                          array("'<f2'", "(2,)", LITERAL("\0\0\0\x7e"))};
    for (size_t i = 0; i < COUNT_OF(more); i++)
        put(&bytes, more[i].data, more[i].length);
    const Inventory *inventory = assert_sound("a.npy", bytes);
    assert_int_equal(inventory->tensors.count, 3);
    assert_int_equal(inventory->imports.count, 1);
    assert_tally(tensor_named(inventory, "array 3")->tally, 1, 0, true);
    bytes.length--;
    assert_damaged("a.npy", bytes, FAULT_TRUNCATED, "array 3 has 3 bytes");
}

TEST(malformed_headers)
{
    static const char *const cases[][2] = {
        {"4", "()"},
        {"''", "()"},
        {"'<f4", "()"},
        {"[('a', '<f4'", "()"},
        {"[('a',)]", "()"},
        {"'<f4'", "[1]"},
        {"'<f4'", "(-1,)"},
        {"'<f4'", "(1"},
        {"'<f4'", "(18446744073709551616,)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_damaged("a.npy", array(cases[i][0], cases[i][1], LITERAL("1234")), FAULT_MALFORMED,
                       "header is malformed");
    Bytes bytes = array("'<f4'", "(4611686018427387905,)", LITERAL("1234"));
    assert_damaged("a.npy", bytes, FAULT_MALFORMED, "impossible shape");
    bytes.data[6] = 4;
    assert_damaged("a.npy", bytes, FAULT_UNSUPPORTED, "version 4.0");
}

TEST(nesting_and_rank_are_limited)
{
    Bytes type = new_bytes();
    put_times(&type, "[('a', ", 129);
    assert_damaged("a.npy", array((const char *)type.data, "()", LITERAL("")), FAULT_LIMIT, "nesting depth");
    Bytes shape = new_bytes();
    put_text(&shape, "(");
    put_times(&shape, "1, ", 64);
    assert_int_equal(only_tensor(array("'|u1'", text_format(test_arena, "%s)", shape.data), LITERAL("x")))->rank, 64);
    assert_damaged("a.npy", array("'|u1'", text_format(test_arena, "%s1)", shape.data), LITERAL("x")), FAULT_LIMIT,
                   "tensor rank");
}

TEST(the_single_values_of_an_archive_are_its_metadata)
{
    Bytes step = array("'>i2'", "()", LITERAL("\x27\x10"));
    Bytes weight = array("'<f2'", "(1,)", LITERAL("\0\x7e"));
    const Member members[] = {{"step.npy", step.data, step.length, true}, {"w.npy", weight.data, weight.length, true}};
    Bytes bytes = new_bytes();
    put_zip(&bytes, members, 2, false);
    const Inventory *inventory = assert_sound("a.npz", bytes);
    assert_string_equal(show_doc(inventory->metadata), "{step:10000}");
    assert_tally(tensor_named(inventory, "w")->tally, 1, 0, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(byte_orders_and_shapes),
        CASE(the_data_must_fit_whatever_the_type),
        CASE(objects_are_a_pickle_however_they_are_spelt),
        CASE(every_array_of_a_file_is_read),
        CASE(malformed_headers),
        CASE(nesting_and_rank_are_limited),
        CASE(the_single_values_of_an_archive_are_its_metadata),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
