#include "support/unit.h"

/* Fields of a tensor: its name w, one dimension of 2, and a type. */
#define TWO_OF(type) "\x42\1w\x08\2\x10" type
#define ONE "\0\0\x80\x3f"
#define NOT_A_NUMBER "\0\0\xc0\x7f"

enum { KEY = 1, VALUE = 2, NODE = 1, ATTRIBUTE = 5, INITIALIZER = 5, SUBGRAPH = 6, GRAPH = 7, EXTERNAL = 13 };
enum { NAME = 1, OUTPUT = 2, TENSOR = 5, TENSORS = 10, SPARSE = 22, SPARSE_INITIALIZER = 15 };
enum { TRAINING = 20, ALGORITHM = 2, FUNCTION = 25, FUNCTION_NODE = 7, FUNCTION_DEFAULT = 11 };

static Bytes raw(const uint8_t *data, size_t length)
{
    Bytes bytes = new_bytes();
    put(&bytes, data, length);
    return bytes;
}

static Bytes joined(Bytes a, Bytes b)
{
    Bytes bytes = raw(a.data, a.length);
    put(&bytes, b.data, b.length);
    return bytes;
}

static void put_varint(Bytes *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_number(bytes, value | 0x80, 1);
    put_number(bytes, value, 1);
}

static Bytes field(unsigned number, Bytes content)
{
    Bytes head = new_bytes();
    put_varint(&head, number << 3 | 2);
    put_varint(&head, content.length);
    return joined(head, content);
}

static Bytes model_of(Bytes graph)
{
    return joined(joined(raw(LITERAL("\x08\x08")), field(GRAPH, graph)), raw(LITERAL("\x42\2\x10\x11")));
}

static Bytes with_weight(const uint8_t *fields, size_t length)
{
    return model_of(field(INITIALIZER, raw(fields, length)));
}

static void assert_weight(const uint8_t *fields, size_t length, uint64_t nan, uint64_t inf, bool nonzero)
{
    const Tensor *weight = tensor_named(assert_sound("a.onnx", with_weight(fields, length)), "w");
    assert_int_equal(weight->elements, 2);
    assert_true(weight->scanned);
    assert_tally(weight->tally, nan, inf, nonzero);
}

TEST(every_way_of_holding_data)
{
    assert_weight(LITERAL(TWO_OF("\1") "\x4a\x08" ONE NOT_A_NUMBER), 1, 0, true);
    assert_weight(LITERAL(TWO_OF("\1") "\x22\x08" ONE NOT_A_NUMBER), 1, 0, true);
    assert_weight(LITERAL(TWO_OF("\1") "\x25" ONE "\x25" NOT_A_NUMBER), 1, 0, true);
    /* float16 as bit patterns: 0x7c00 and 0. */
    assert_weight(LITERAL(TWO_OF("\x0a") "\x2a\4\x80\xf8\1\0"), 0, 1, true);
    assert_weight(LITERAL(TWO_OF("\7") "\x38\0\x38\0"), 0, 0, false);
    /* Packed dimensions, and a field that is not known. */
    assert_weight(LITERAL("\x42\1w\x0a\2\1\2\x10\2\xf8\1\5\x4a\2\0\0"), 0, 0, false);
    assert_true(tensor_named(assert_sound("a.onnx", with_weight(LITERAL(TWO_OF("\1")))), "w")->has_no_data);
}

TEST(malformed_tensors)
{
    assert_damaged("a.onnx", with_weight(LITERAL(TWO_OF("\1") "\x4a\4" ONE)), FAULT_MALFORMED, "does not fit");
    assert_damaged("a.onnx", with_weight(LITERAL(TWO_OF("\7") "\x38\0")), FAULT_MALFORMED, "does not fit");
    assert_damaged("a.onnx", with_weight(LITERAL("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\1")), FAULT_MALFORMED,
                   "impossible shape");
    assert_damaged("a.onnx", with_weight(LITERAL("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\1")), FAULT_MALFORMED,
                   "has no end");
    assert_damaged("a.onnx", with_weight(LITERAL("\x4a\2")), FAULT_MALFORMED, "past the end of its message");
    assert_damaged("a.onnx", with_weight(LITERAL("\x0b")), FAULT_MALFORMED, "impossible tag");
}

TEST(a_model_is_one_graph_and_an_operator_set)
{
    Bytes model = model_of(new_bytes());
    assert_null(assert_sound("a.onnx", model)->weights_at);
    assert_damaged("a.onnx", joined(model, model), FAULT_TRAILING, "second model");
    assert_damaged("a.onnx", raw(model.data, 4), FAULT_TRUNCATED, "before its operator set");
    assert_damaged("a.onnx", raw(model.data, 2), FAULT_TRUNCATED, "before its graph");
}

static Bytes pair(const char *key, const char *value)
{
    return field(EXTERNAL, joined(field(KEY, raw((const uint8_t *)key, strlen(key))),
                                  field(VALUE, raw((const uint8_t *)value, strlen(value)))));
}

static Bytes with_external(const char *location, const char *key, const char *value)
{
    Bytes tensor = joined(raw(LITERAL(TWO_OF("\1") "\x70\1")), joined(pair("location", location), pair(key, value)));
    return model_of(field(INITIALIZER, tensor));
}

TEST(external_data)
{
    const Inventory *inventory = assert_sound("a.onnx", with_external("w.bin", "offset", "3"));
    assert_int_equal(inventory->references.count, 1);
    assert_string_equal(inventory->references.items[0].path, "w.bin");
    assert_int_equal(views_end(&inventory->references.items[0].views), 11);
    assert_damaged("a.onnx", with_external("", "offset", "3"), FAULT_MALFORMED, "described wrongly");
    assert_damaged("a.onnx", with_external("w.bin", "offset", "-3"), FAULT_MALFORMED, "described wrongly");
    assert_damaged("a.onnx", with_external("w.bin", "offset", "18446744073709551615"), FAULT_MALFORMED,
                   "described wrongly");
    assert_damaged("a.onnx", with_external("w.bin", "length", "7"), FAULT_MALFORMED, "described wrongly");
}

static Bytes node_with(const char *attribute, Bytes content)
{
    Bytes name = field(NAME, raw((const uint8_t *)attribute, strlen(attribute)));
    return joined(field(OUTPUT, raw(LITERAL("y"))), field(ATTRIBUTE, joined(name, content)));
}

static Bytes graph_with(const char *attribute, Bytes content)
{
    return model_of(field(NODE, node_with(attribute, content)));
}

static void assert_one_nan(Bytes model, const char *name, TensorKind kind)
{
    const Inventory *inventory = assert_sound("a.onnx", model);
    assert_int_equal(inventory->elements, 0);
    assert_int_equal(inventory->other_tensors.count, 1);
    const Tensor *tensor = inventory->other_tensors.items[0];
    assert_string_equal(tensor->name, name);
    assert_true(tensor->scanned && tensor->kind == kind && tensor->tally.nan == 1);
}

TEST(a_nan_is_found_wherever_a_model_may_hold_floats)
{
    Bytes tensor = raw(LITERAL(TWO_OF("\1") "\x4a\x08" ONE NOT_A_NUMBER));
    Bytes sparse = joined(field(1, tensor), field(2, raw(LITERAL(TWO_OF("\7") "\x38\0\x38\1"))));
    Bytes empty = model_of(new_bytes());
    assert_one_nan(graph_with("value", field(TENSOR, tensor)), "y", TENSOR_CONSTANT);
    assert_one_nan(graph_with("tables", field(TENSORS, tensor)), "y.tables", TENSOR_CONSTANT);
    assert_one_nan(graph_with("sparse_value", field(SPARSE, sparse)), "y", TENSOR_CONSTANT);
    assert_one_nan(graph_with("alpha", raw(LITERAL("\x15" NOT_A_NUMBER))), "y.alpha", TENSOR_CONSTANT);
    assert_one_nan(graph_with("value_floats", raw(LITERAL("\x3d" ONE "\x3d" NOT_A_NUMBER))), "y", TENSOR_CONSTANT);
    assert_one_nan(graph_with("scale", raw(LITERAL("\x3a\x08" ONE NOT_A_NUMBER))), "y.scale", TENSOR_CONSTANT);
    assert_one_nan(graph_with("body", field(SUBGRAPH, field(INITIALIZER, tensor))), "w", TENSOR_WEIGHT);
    assert_one_nan(model_of(field(SPARSE_INITIALIZER, sparse)), "w", TENSOR_CONSTANT);
    Bytes constant = field(FUNCTION_NODE, node_with("value", field(TENSOR, tensor)));
    assert_one_nan(joined(empty, field(FUNCTION, constant)), "y", TENSOR_CONSTANT);
    Bytes preset = field(FUNCTION_DEFAULT, joined(field(NAME, raw(LITERAL("gain"))), field(TENSOR, tensor)));
    assert_one_nan(joined(empty, field(FUNCTION, preset)), "gain", TENSOR_CONSTANT);
    assert_one_nan(joined(empty, field(TRAINING, field(ALGORITHM, field(INITIALIZER, tensor)))), "w", TENSOR_STATE);
}

TEST(a_program_may_mean_its_nan)
{
    Bytes set = field(TENSOR, raw(LITERAL(TWO_OF("\1") "\x4a\x08" ONE NOT_A_NUMBER)));
    assert_one_nan(graph_with("membership_values", set), "y.membership_values", TENSOR_RECORD);
    assert_one_nan(graph_with("value", field(TENSOR, raw(LITERAL("\x10\1\x4a\4" NOT_A_NUMBER)))), "y", TENSOR_RECORD);
    assert_one_nan(graph_with("replaced_value_float", raw(LITERAL("\x15" NOT_A_NUMBER))), "y.replaced_value_float",
                   TENSOR_RECORD);
}

TEST(the_external_data_of_a_function_is_scanned)
{
    Bytes tensor = joined(raw(LITERAL(TWO_OF("\1") "\x70\1")), pair("location", "c.bin"));
    Bytes function = field(FUNCTION, field(FUNCTION_NODE, node_with("value", field(TENSOR, tensor))));
    const Inventory *inventory = assert_sound("a.onnx", joined(model_of(new_bytes()), function));
    assert_int_equal(inventory->references.count, 1);
    assert_int_equal(views_end(&inventory->references.items[0].views), 8);
    assert_ptr_equal(inventory->references.items[0].views.items[0].tensor, inventory->other_tensors.items[0]);
}

TEST(nested_graphs_are_limited)
{
    Bytes graph = field(INITIALIZER, raw(LITERAL(TWO_OF("\1"))));
    for (int depth = 0; depth < 128; depth++)
        graph = field(NODE, field(ATTRIBUTE, field(SUBGRAPH, graph)));
    const Inventory *inventory = assert_sound("a.onnx", model_of(graph));
    assert_int_equal(inventory->tensors.count, 0);
    assert_int_equal(inventory->other_tensors.count, 1);
    assert_damaged("a.onnx", model_of(field(NODE, field(ATTRIBUTE, field(SUBGRAPH, graph)))), FAULT_LIMIT,
                   "nesting depth");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_way_of_holding_data),
        CASE(malformed_tensors),
        CASE(a_model_is_one_graph_and_an_operator_set),
        CASE(external_data),
        CASE(a_nan_is_found_wherever_a_model_may_hold_floats),
        CASE(a_program_may_mean_its_nan),
        CASE(the_external_data_of_a_function_is_scanned),
        CASE(nested_graphs_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
