/* The limits that are cheap to reach. Those of one format alone are tested with that format. */
#include "base/limit.h"
#include "dialect/dialect.h"
#include "names/classify.h"
#include "support/unit.h"
#include "syntax/json.h"
#include "syntax/pickle.h"
#include "syntax/yaml_tree.h"

typedef const Doc *(*Parser)(Arena *arena, const char *text, size_t length, bool refuse_nul, Fault *fault);

/* `limit` is its name, or NULL if the text is within all of them. */
static void assert_parse(Parser parse, Bytes text, const char *limit)
{
    Fault fault = {0};
    assert_int_equal(parse(test_arena, (const char *)text.data, text.length, true, &fault) == NULL, limit != NULL);
    assert_fault(&fault, limit ? FAULT_LIMIT : FAULT_NONE, limit ? limit : "");
}

static Bytes nested(const char *before, const char *open, size_t depth, const char *middle, const char *close)
{
    Bytes text = new_bytes();
    put_text(&text, before);
    put_times(&text, open, depth);
    put_text(&text, middle);
    put_times(&text, close, depth);
    return text;
}

TEST(a_limit_itself_is_allowed_and_a_refusal_names_it)
{
    Fault fault = {0};
    assert_true(within_limit(&fault, LIMIT_TENSORS, 1000000));
    assert_false(within_limit(&fault, LIMIT_TENSORS, 1000001));
    assert_false(within_limit(&fault, LIMIT_DEPTH, 129));
    assert_string_equal(fault.text, "past the tensor count limit of 1,000,000 tensors");
}

TEST(nesting_depth)
{
    for (size_t depth = 128; depth <= 129; depth++) {
        const char *limit = depth > 128 ? "nesting depth" : NULL;
        assert_parse(json_parse, nested("", "[", depth, "1", "]"), limit);
        assert_parse(yaml_parse, nested("", "[", depth, "1", "]"), limit);
        assert_parse(yaml_parse, nested("", "- ", depth, "1", ""), limit);
        assert_parse(yaml_parse, nested("a: &a [[1]]\nb: ", "[", depth - 3, "*a", "]"), limit);
    }
    assert_damaged("a.pkl", nested("\x80\2N", "\x85", 129, ".", ""), FAULT_LIMIT, "nesting depth");
    assert_damaged("a.pkl", nested("\x80\2}Vconfig\nN", "\x85", 129, "s.", ""), FAULT_LIMIT, "nesting depth");
}

TEST(document_size)
{
    assert_parse(json_parse, nested("[", "[],", 3000000, "[]]", ""), "document size");
}

TEST(alias_expansion)
{
    Bytes text = nested("- &0 x\n", "", 0, "", "");
    for (int i = 0; i < 40; i++)
        put_text(&text, text_format(test_arena, "- &%d [*%d, *%d]\n", i + 1, i, i));
    assert_parse(yaml_parse, text, "alias expansion");
}

TEST(an_alias_of_long_text_counts_for_its_length)
{
    static const char *const forms[][2] = {{"- &a ", "\n"}, {"- &a\n  ? ", "\n  : 1\n"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Bytes text = nested(forms[i][0], "12345678", 8000, forms[i][1], "");
        put_times(&text, "- *a\n", 900);
        assert_parse(yaml_parse, text, NULL);
        put_times(&text, "- *a\n", 100);
        assert_parse(yaml_parse, text, "alias expansion");
    }
}

/* The counts run on over the pickles of a file, so a test can start just short of a limit. */
static void assert_pickle_passes_limit(Pickles pickles, const char *limit)
{
    Fault fault = {0};
    MemorySource memory = memory_source(LITERAL("]]."));
    Stream stream = stream_over(&memory.source, test_arena, &fault);
    assert_null(pickle_load(&stream, &pickles));
    assert_fault(&fault, FAULT_LIMIT, limit);
}

TEST(pickle_operations_size_and_memory)
{
    assert_pickle_passes_limit((Pickles){.cost.operations = limit_value(LIMIT_PICKLE_OPERATIONS) - 1},
                               "pickle operations");
    assert_pickle_passes_limit((Pickles){.cost.bytes = limit_value(LIMIT_PICKLE_BYTES) - 1}, "pickle size");
    assert_pickle_passes_limit((Pickles){.cost.memory = limit_value(LIMIT_PICKLE_MEMORY) - 1}, "pickle memory");
}

TEST(tensor_and_entry_counts)
{
    Inventory inventory = {.tensors.count = (size_t)limit_value(LIMIT_TENSORS)};
    Probe probe = {.arena = test_arena, .inventory = &inventory};
    assert_null(probe_add_tensor(&probe, "w", dtype_unknown(), NULL, 0));
    assert_fault(&probe.fault, FAULT_LIMIT, "tensor count");

    Fault fault = {0};
    Manifest manifest = {.entries.count = (size_t)limit_value(LIMIT_ENTRIES)};
    assert_null(loader_entry(&(Loader){.arena = test_arena, .manifest = &manifest, .fault = &fault}, "a", 1));
    assert_fault(&fault, FAULT_LIMIT, "entry count");
}

/* Only the head is there: the refusal must come before the header is read. */
TEST(header_size)
{
    Bytes head = new_bytes();
    put_number(&head, limit_value(LIMIT_HEADER_BYTES) + 1, 8);
    put_text(&head, "{");
    put_zeros(&head, HEAD_BYTES);
    MemorySource memory = memory_source(head.data, 200 * MIB);
    Probe probe = {.source = &memory.source,
                   .path = "a.safetensors",
                   .name = classify("a.safetensors"),
                   .head = head.data,
                   .head_length = HEAD_BYTES,
                   .arena = test_arena,
                   .scratch = test_arena};
    assert_non_null(format_probe(&probe));
    assert_fault(&probe.fault, FAULT_LIMIT, "header size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_limit_itself_is_allowed_and_a_refusal_names_it),
        CASE(nesting_depth),
        CASE(document_size),
        CASE(alias_expansion),
        CASE(an_alias_of_long_text_counts_for_its_length),
        CASE(pickle_operations_size_and_memory),
        CASE(tensor_and_entry_counts),
        CASE(header_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
