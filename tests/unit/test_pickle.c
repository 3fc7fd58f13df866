#include "format/torch/imports.h"
#include "support/unit.h"

typedef struct {
    const uint8_t *bytes;
    size_t length;
    const char *expected;
} Example;

static Py *load(const uint8_t *bytes, size_t length, Pickles *pickles, Fault *fault)
{
    MemorySource memory = memory_source(bytes, length);
    Stream stream = stream_over(&memory.source, test_arena, fault);
    return pickle_load(&stream, pickles);
}

static const char *show(const Py *value);

static const char *show_items(const Py *value, const char *brackets)
{
    const char *items = "";
    for (size_t i = 0; i < value->count; i++)
        items = text_format(test_arena, "%s%s%s", items,
                            !i                          ? ""
                            : value->has_pairs && i % 2 ? ":"
                                                        : ",",
                            show(value->items[i]));
    return text_format(test_arena, "%c%s%c", brackets[0], items, brackets[1]);
}

static const char *show(const Py *value)
{
    switch (value ? value->kind : PY_OPAQUE) {
    case PY_NONE:
        return "None";
    case PY_BOOL:
        return value->magnitude ? "True" : "False";
    case PY_INT:
        return text_format(test_arena, "%s%s", value->negative ? "-" : "", show_plain(value->magnitude).text);
    case PY_FLOAT:
        return text_format(test_arena, "%sf", show_exact(value->real).text);
    case PY_TEXT:
    case PY_BYTES:
        if (!value->string.bytes)
            return "?";
        return text_format(test_arena, "%s'%s'", value->kind == PY_BYTES ? "b" : "", value->string.bytes);
    case PY_TUPLE:
        return show_items(value, "()");
    case PY_LIST:
        return show_items(value, "[]");
    case PY_DICT:
        return show_items(value, "{}");
    case PY_GLOBAL:
        return text_format(test_arena, "%s.%s", value->global.module, value->global.name);
    case PY_OBJECT:
        return text_format(test_arena, "%s%s%s%s%s", show(value->object.callable), show(value->object.arguments),
                           value->count ? show_items(value, "<>") : "", value->object.state ? "=" : "",
                           value->object.state ? show(value->object.state) : "");
    case PY_PERSISTENT:
        return text_format(test_arena, "id %s", show(value->persistent_id));
    default:
        return "?";
    }
}

/* Each example also proves that its operands have the right length: no prefix of it may load. */
static void assert_examples(const Example *examples, size_t count)
{
    for (const Example *example = examples; example < examples + count; example++) {
        Fault fault = {0};
        const Py *value = load(example->bytes, example->length, &(Pickles){0}, &fault);
        assert_string_equal(fault.text, "");
        assert_string_equal(show(value), example->expected);
        for (size_t length = 0; length < example->length; length++) {
            fault = (Fault){0};
            assert_null(load(example->bytes, length, &(Pickles){0}, &fault));
            assert_int_equal(fault.kind, FAULT_TRUNCATED);
        }
    }
}

TEST(number_opcodes)
{
    static const Example examples[] = {
        {LITERAL("(N\x88\x89I00\nI01\nt."), "(None,True,False,False,True)"},
        {LITERAL("(I-7\nL12L\nF-1.5e3\nt."), "(-7,12,-1500f)"},
        {LITERAL("(K\xffM\xff\xffJ\xfe\xff\xff\xfft."), "(255,65535,-2)"},
        {LITERAL("(\x8a\0\x8a\1\x80\x8b\5\0\0\0\0\0\0\x80\0t."), "(0,-128,2147483648)"},
        {LITERAL("\x8a\x09\xff\xff\xff\xff\xff\xff\xff\xff\0."), "18446744073709551615"},
        {LITERAL("\x8a\x08\0\0\0\0\0\0\0\x80."), "-9223372036854775808"},
        {LITERAL("(\x8a\x09\0\0\0\0\0\0\0\0\1\x8a\x0atoo large!L18446744073709551616L\nt."), "(?,?,?)"},
        {LITERAL("G\x3f\xf8\0\0\0\0\0\0."), "1.5f"},
    };
    assert_examples(examples, COUNT_OF(examples));
}

TEST(string_opcodes)
{
    static const Example examples[] = {
        {LITERAL("(S'\\x6fs'\nU\1uT\1\0\0\0tt."), "('os','u','t')"},
        {LITERAL("V\\u006f\xe9\\U0001f600\n."), "'o\xc3\xa9\xf0\x9f\x98\x80'"},
        {LITERAL("S'\\157s'\n."), "?"},
        {LITERAL("(\x8c\1xX\1\0\0\0y\x8d\1\0\0\0\0\0\0\0zt."), "('x','y','z')"},
        {LITERAL("(C\1wB\1\0\0\0x\x8e\1\0\0\0\0\0\0\0y\x96\1\0\0\0\0\0\0\0zt."), "(b'w',b'x',b'y',b'z')"},
        {LITERAL("\x80\5\x95\3\0\0\0\0\0\0\0\x97\x98."), "?"},
    };
    assert_examples(examples, COUNT_OF(examples));
}

TEST(container_and_stack_opcodes)
{
    static const Example examples[] = {
        {LITERAL(")K\1\x85K\2K\3\x86\x87."), "((),(1),(2,3))"}, {LITERAL("]K\1a(K\2K\3e(K\4la."), "[1,2,3,[4]]"},
        {LITERAL("}K\1K\2s(K\3(K\4K\5du."), "{1:2,3:{4:5}}"},   {LITERAL("\x8f(K\1(K\2\x91\x90."), "[1,[2]]"},
        {LITERAL("K\1K\0020(K\3K\0041(02\x86."), "(1,1)"},
    };
    assert_examples(examples, COUNT_OF(examples));
}

TEST(memo_opcodes)
{
    static const Example examples[] = {
        {LITERAL("]q\0h\0K\1a\x86."), "([1],[1])"},
        {LITERAL("(K\7p3\nK\6\x94g3\nh\1t."), "(7,6,7,6)"},
        {LITERAL("(K\7r\xff\xff\xff\xffNj\xff\xff\xff\xfft."), "(7,None,7)"},
        {LITERAL("(K\1q\0K\2q\0K\3\x94h\0h\1t."), "(1,2,3,2,3)"},
    };
    assert_examples(examples, COUNT_OF(examples));
}

TEST(object_opcodes)
{
    static const Example examples[] = {
        {LITERAL("c__builtin__\nset\n]\x85R."), "builtins.set([])"},
        {LITERAL("\x8c\1m\x94\x8c\1X\x94\x30\x30h\0h\1\x93)\x81."), "m.X()"},
        {LITERAL("cm\nX\nK\1\x85}\x92."), "m.X(1)"},
        {LITERAL("(K\1im\nX\n."), "m.X(1)"},
        {LITERAL("(cm\nX\nK\1o."), "m.X(1)"},
        {LITERAL("cm\nX\n)RK\1K\2s}b."), "m.X()<1:2>={}"},
        {LITERAL("\x82\1\x83\0\1\x84\0\0\1\0\x87."),
         "(<copyreg extension>.1,<copyreg extension>.256,<copyreg extension>.65536)"},
        {LITERAL("Pkey\nK\1Q\x86."), "(id 'key',id 1)"},
        {LITERAL("cm\nf\n)R\x8c\1x\x93."), "<computed>.name"},
    };
    assert_examples(examples, COUNT_OF(examples));
}

TEST(damage)
{
    static const Example examples[] = {
        {LITERAL("."), "empty stack"},
        {LITERAL("N(\x85."), "empty stack"},
        {LITERAL("Nt."), "never set"},
        {LITERAL("h\0."), "never stored"},
        {LITERAL("}(Nu."), "key without a value"},
        {LITERAL("(o."), "calls nothing"},
        {LITERAL("\x80\6N."), "unknown protocol"},
        {LITERAL("Np-1\n."), "bad memo index"},
        {LITERAL("Sos\n."), "without quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        Fault fault = {0};
        assert_null(load(examples[i].bytes, examples[i].length, &(Pickles){0}, &fault));
        assert_fault(&fault, FAULT_MALFORMED, examples[i].expected);
    }
}

TEST(exactly_the_opcodes_of_pickletools_are_known)
{
    static const char letters[] = "().012BCFGIJKLMNPQRSTUVX]abcdeghijlopqrstu}";
    for (unsigned code = 0; code < 256; code++) {
        Fault fault = {0};
        load(&(uint8_t){(uint8_t)code}, 1, &(Pickles){0}, &fault);
        bool known = memchr(letters, (int)code, sizeof letters - 1) || (code >= 0x80 && code <= 0x98);
        assert_int_equal(strstr(fault.text, "unknown opcode") == NULL, known);
    }
}

TEST(imports_are_listed_once_even_if_dropped_or_cut_off)
{
    Pickles pickles = {0};
    assert_null(load(LITERAL("c__builtin__\neval\n0ca.b\nc\nca\nb.c\nca.b\nc\nK"), &pickles, &(Fault){0}));
    assert_int_equal(pickles.globals.count, 3);
    assert_string_equal(pickles.globals.items[0]->global.import->spelling, "__builtin__.eval");
}

TEST(import_risks)
{
    static const struct {
        const char *module, *name;
        ImportRisk risk;
    } cases[] = {
        {"collections", "OrderedDict", IMPORT_ALLOWED},
        {"torch._utils", "_rebuild_tensor_v2", IMPORT_ALLOWED},
        {"torch", "bfloat16", IMPORT_ALLOWED},
        {"torch.nn.modules.linear", "Linear", IMPORT_ALLOWED},
        {"my_project", "Net", IMPORT_UNKNOWN},
        {"builtins", "print", IMPORT_UNKNOWN},
        {"osprey", "Net", IMPORT_UNKNOWN},
        {"torch.nn.modules.linear", "init", IMPORT_UNKNOWN},
        {"torch.nn.modules.linear", "F.torch", IMPORT_UNKNOWN},
        {"collections", "OrderedDict defaultdict", IMPORT_UNKNOWN},
        {"__torch__.a", "Net", IMPORT_UNKNOWN},
        {"posix", "system", IMPORT_DANGEROUS},
        {"os.path", "join", IMPORT_DANGEROUS},
        {"builtins", "eval", IMPORT_DANGEROUS},
        {"torch.storage", "_load_from_bytes", IMPORT_DANGEROUS},
        {"torch.serialization", "os.system", IMPORT_DANGEROUS},
        {"collections", "Counter.__init__.__globals__", IMPORT_DANGEROUS},
        {COMPUTED_MODULE, "name", IMPORT_DANGEROUS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(import_risk(cases[i].module, cases[i].name, false), cases[i].risk);
    assert_int_equal(import_risk("__torch__.a", "Net", true), IMPORT_ALLOWED);
    assert_int_equal(import_risk("os", "system", true), IMPORT_DANGEROUS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(number_opcodes),
        CASE(string_opcodes),
        CASE(container_and_stack_opcodes),
        CASE(memo_opcodes),
        CASE(object_opcodes),
        CASE(damage),
        CASE(exactly_the_opcodes_of_pickletools_are_known),
        CASE(imports_are_listed_once_even_if_dropped_or_cut_off),
        CASE(import_risks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
