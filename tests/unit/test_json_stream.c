#include "base/limit.h"
#include "support/unit.h"
#include "syntax/json.h"
#include "syntax/json_tree.h"

typedef struct {
    MemorySource memory;
    Stream stream;
    Fault fault;
} Input;

static Input *input_of(const void *text, size_t length)
{
    Input *input = NEW(test_arena, Input);
    input->memory = memory_source(text, length);
    input->stream = stream_over(&input->memory.source, test_arena, &input->fault);
    return input;
}

static Fault fault_of(const char *text, JsonRules rules)
{
    Input *input = input_of(text, strlen(text));
    const Doc *doc = json_read_tree(test_arena, &input->stream, rules);
    assert_true(!doc == (input->fault.kind != FAULT_NONE));
    return input->fault;
}

TEST(what_is_left_unread_is_skipped)
{
    static const char text[] = "{\"a\": [[1, 2], {\"x\": \"]\"}],\n \"b\": [3, [4], 5], \"c\": {}}";
    JsonReader reader;
    JsonValue root;
    JsonValue item;
    JsonValue inner;
    assert_true(json_start(&reader, &input_of(LITERAL(text))->stream, strlen(text), JSON_PYTHON, &root));
    assert_true(json_next(&reader, &root, &item) && json_next(&reader, &root, &item));
    assert_string_equal(item.key, "b");
    assert_int_equal(item.line, 2);
    assert_true(json_next(&reader, &item, &inner));
    assert_string_equal(inner.text, "3");
    assert_false(json_next(&reader, &inner, &(JsonValue){0}));
    assert_true(json_next(&reader, &root, &item));
    assert_string_equal(item.key, "c");
    assert_false(json_next(&reader, &item, &inner));
    assert_false(json_next(&reader, &root, &item));
    assert_true(json_finish(&reader));
}

TEST(faults_say_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"010", "not a JSON value"},
        {"{\"a\": 1, \"\\u0061\": 2}", "duplicate key"},
        {"\"\\u0000\"", "NUL"},
        {"\"\\uZZZZ\"", "bad escape"},
        {"\"a\nb\"", "line break"},
        {"{}{}", "text follows"},
        {"[1 2]", "a comma"},
        {"[1,]", "trailing comma"},
        {"[] // note", "comment"},
        {"{'a': 1}", "double quotes"},
        {"[[1]", "cut off"},
        {"[\"a", "cut off"},
        {" ", "empty"},
        {"{\n<<<<<<< HEAD\n", "merge-conflict"},
        {"\"\xc3\"", "is not UTF-8"},
        {"[1}", "not valid JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fault fault = fault_of(cases[i][0], JSON_NAMES);
        assert_fault(&fault, FAULT_MALFORMED, cases[i][1]);
    }
}

TEST(strict_rules_refuse_what_only_python_reads)
{
    static const char *const texts[] = {"NaN", "-Infinity", "1e999", "\"\\ud800\"", "\"\\udc00\"", "\xef\xbb\xbf{}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_int_equal(fault_of(texts[i], JSON_PYTHON).kind, FAULT_NONE);
        assert_int_equal(fault_of(texts[i], JSON_STRICT).kind, FAULT_MALFORMED);
    }
    assert_int_equal(fault_of("[1e308, 1e-999, \"\\u0000\"]", JSON_STRICT).kind, FAULT_NONE);
}

TEST(nesting_is_limited)
{
    Bytes text = new_bytes();
    put_times(&text, "[", limit_value(LIMIT_DEPTH) + 1);
    put_times(&text, "]", limit_value(LIMIT_DEPTH));
    assert_int_equal(fault_of((const char *)text.data + 1, JSON_PYTHON).kind, FAULT_NONE);
    assert_int_equal(fault_of((const char *)text.data, JSON_PYTHON).kind, FAULT_LIMIT);
}

TEST(only_the_top_scalars_are_kept_but_all_is_checked)
{
    static const char text[] =
        "{\"log\": [{\"step\": 1, \"loss\": NaN}], \"step\": 7, \"best\": null, \"name\": \"a\"}";
    assert_string_equal(show_doc(json_read_scalars(test_arena, &input_of(LITERAL(text))->stream)), "{step:7,name:'a'}");
    assert_null(json_read_scalars(test_arena, &input_of(LITERAL("{\"log\": [{\"step\" 1}]}"))->stream));
}

static void put_random_value(Bytes *text, uint64_t *seed, int depth)
{
    static const char *const scalars[] = {
        "-12.5e-3", "18446744073709551615", "NaN", "true", "null", "\"\"", "\"a\\\\\\n\\u00e9\\ud83d\\ude00\xc3\xa9\"",
    };
    uint64_t choice = random_next(seed) % (COUNT_OF(scalars) + (depth ? 6 : 0));
    if (choice < COUNT_OF(scalars)) {
        put_text(text, scalars[choice]);
        return;
    }
    bool is_map = choice % 2;
    put_text(text, is_map ? "{" : "[");
    for (uint64_t i = 0, count = random_next(seed) % 5; i < count; i++) {
        put_text(text, i ? ",\n" : " ");
        if (is_map)
            put_text(text, text_format(test_arena, "\"k\\t%s\" : ", show_plain(i).text));
        put_random_value(text, seed, depth - 1);
    }
    put_text(text, is_map ? "}" : "]");
}

/* The padding moves the end of the buffer through every kind of token. */
TEST(the_stream_agrees_with_cjson_on_whole_and_damaged_texts)
{
    static const char marks[] = "\"\\,:[]{}u0 \n";
    uint64_t seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        Bytes text = new_bytes();
        size_t padding = JSON_BUFFER_BYTES - round % 97;
        put_times(&text, " ", padding);
        put_random_value(&text, &seed, 4);
        if (round % 2)
            text.data[padding + random_next(&seed) % (text.length - padding)] = (uint8_t)marks[round / 2 % 12];
        Input *input = input_of(text.data, text.length);
        const Doc *streamed = json_read_tree(test_arena, &input->stream, JSON_PYTHON);
        if (strstr(input->fault.text, "UTF-8"))
            continue;
        const Doc *parsed = json_parse(test_arena, (const char *)text.data, text.length, false, &(Fault){0});
        assert_true(!streamed == !parsed && (parsed || round % 2));
        if (parsed)
            assert_string_equal(show_doc(streamed), show_doc(parsed));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_is_left_unread_is_skipped),
        CASE(faults_say_what_is_wrong),
        CASE(strict_rules_refuse_what_only_python_reads),
        CASE(nesting_is_limited),
        CASE(only_the_top_scalars_are_kept_but_all_is_checked),
        CASE(the_stream_agrees_with_cjson_on_whole_and_damaged_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
