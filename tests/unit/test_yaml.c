#include "support/unit.h"
#include "syntax/yaml_tree.h"

#include <math.h>

static const Doc *parse(const char *text)
{
    Fault fault = {0};
    const Doc *doc = yaml_parse(test_arena, text, strlen(text), false, &fault);
    assert_string_equal(fault.text, "");
    return doc;
}

static void assert_reads_as(const char *text, const char *expected)
{
    assert_string_equal(show_doc(parse(text)), expected);
}

TEST(numbers_are_typed_as_python_types_them)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"10_000", 1e4},      {"1e4", 1e4},  {"1e-4", 1e-4},     {"1.0e+4", 1e4},
                 {"0x10", 16},         {"0b11", 3},   {"010", 8},         {"1:30", 90},
                 {"-.inf", -INFINITY}, {"1.10", 1.1}, {"0123456", 42798}, {"123456e78901", INFINITY}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Doc *doc = parse(cases[i].text);
        assert_int_equal(doc->kind, DOC_NUMBER);
        assert_true(doc_real(doc).value == cases[i].value);
        assert_string_equal(doc_text(doc), cases[i].text);
    }
    assert_true(isnan(doc_real(parse(".nan")).value));
}

TEST(other_scalars)
{
    assert_reads_as("[0o10, \"10\", y, 2024-01-02, NaN, !!str 10, !!int '10']",
                    "['0o10','10','y','2024-01-02','NaN','10',10]");
    assert_reads_as("a:\nb: ~\nc: yes\nd: 'off'\ne: \"x\\0y\"", "{a:null,b:null,c:yes,d:'off',e:?}");
    assert_int_equal(parse("off")->kind, DOC_BOOL);
}

TEST(aliases_and_merges)
{
    assert_reads_as("a: &x [1]\nb: *x", "{a:[1],b:[1]}");
    assert_reads_as("&x [*x]", "[?]");
    assert_reads_as("{<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 0}", "{a:0,b:1,c:2}");
    assert_reads_as("{\"<<\": {a: 1}}", "{<<:{a:1}}");
    assert_int_equal(parse("? [1]\n: a\n? [2]\n: b")->count, 2);
}

TEST(python_tags_run_nothing)
{
    assert_reads_as("!!python/tuple [1, 2]", "[1,2]");
    assert_reads_as("[!custom 1, !!python/object/apply:os.system [ls]]", "[?,?]");
    assert_reads_as("!!python/object/apply:collections.OrderedDict [[[a, 1], [b, 2]]]", "{a:1,b:2}");
    assert_reads_as("!!python/object/new:a.B {dictitems: {a: 1}, state: 2}", "{a:1}");
}

TEST(a_number_and_its_text_are_two_keys)
{
    assert_reads_as("{1: a, '1': b, 2: c}", "{1 (unquoted):'a',1:'b',2:'c'}");
    assert_reads_as("{'true': a, true: b}", "{true:'a',true (unquoted):'b'}");
    assert_null(yaml_parse(test_arena, "{1: a, '1': b, 1: c}", 20, true, &(Fault){0}));
}

TEST(documents)
{
    assert_reads_as("# only a comment", "null");
    assert_reads_as("---\na: 1\n---\n", "{a:1}");
    assert_reads_as("a: 1\n---\nb: 2", "<{a:1},{b:2}>");
}

TEST(faults_have_lines)
{
    static const char *const cases[][2] = {
        {"a: 1\nb: 2\na: 3", "duplicate key \"a\""},
        {"a: 1\n\nb: *x", "no anchor"},
        {"a: 1\n---\nb: ]", "not valid YAML"},
        {"a:\n\n\tb: 1", "with a tab"},
        {"\na:\xc2\xa0x\nb: 1", "no-break space"},
        {"a: 1\n\n<<: 1", "merge key"},
        {"\n\na: \"x\\0y\"", "NUL"},
        {"a: 1\n\n# \x01", "not valid YAML"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fault fault = {0};
        assert_null(yaml_parse(test_arena, cases[i][0], strlen(cases[i][0]), true, &fault));
        assert_fault(&fault, FAULT_MALFORMED, cases[i][1]);
        assert_int_equal(fault.line, 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_are_typed_as_python_types_them),
        CASE(other_scalars),
        CASE(aliases_and_merges),
        CASE(python_tags_run_nothing),
        CASE(a_number_and_its_text_are_two_keys),
        CASE(documents),
        CASE(faults_have_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
