#include "observe/vocabulary.h"
#include "support/unit.h"

static const Vocabulary *read_bytes(const char *name, Bytes bytes, Fault *fault)
{
    MemorySource memory = memory_source(bytes.data, bytes.length);
    Stream stream = stream_over(&memory.source, test_arena, fault);
    return vocabulary_read(test_arena, &stream, name);
}

/* The text is written with single quotes. */
static Bytes text_of(const char *text)
{
    Bytes bytes = new_bytes();
    for (; *text; text++)
        put(&bytes, *text == '\'' ? "\"" : text, 1);
    return bytes;
}

static const Vocabulary *read_text(const char *name, const char *text)
{
    Fault fault = {0};
    const Vocabulary *vocabulary = read_bytes(name, text_of(text), &fault);
    assert_string_equal(fault.text, "");
    return vocabulary;
}

TEST(each_kind_of_table_gives_its_size)
{
    assert_int_equal(
        read_text("tokenizer.json", "{'model': {'vocab': {'b': 7, 'a': 0}, 'merges': [['a', 'b']]}}")->size, 8);
    assert_int_equal(read_text("tokenizer.json", "{'model': {'vocab': [['a', 0.0], ['b', -1.5]]}}")->size, 2);
    assert_int_equal(read_text("vocab.json", "{'a': 0, 'b': 1, 'a': 2}")->size, 3);
    assert_int_equal(read_text("vocab.json", "{'en': {'a': 5}}")->size, 0);
    assert_int_equal(read_text("vocab.txt", "a\r\n\r\nb\r\n\r\n")->size, 3);
    assert_int_equal(read_text("vocab.txt", "a\nb")->size, 2);
    assert_int_equal(read_text("spiece.model", "\n\3\n\1a\n\3\n\1b\x12\2\x18\1")->size, 2);
}

TEST(other_files_of_the_same_names_are_no_fault)
{
    assert_null(read_text("tokenizer.model", "IQ== 0\nIg== 1\n"));
    assert_null(read_text("vocab.json", "['a', 'b']"));
}

TEST(settings_name_tokens_in_every_way)
{
    const Vocabulary *settings = read_text(
        "tokenizer_config.json",
        "{'pad_token': {'lstrip': false, 'content': 'P', 'special': true}, 'eos_token': 'E', 'bos_token': null, "
        "'cls_token': {'note': 'x'}, 'add_bos_token': true, 'image_token': 'I', 'extra_special_tokens': "
        "{'audio_token': 'A'}, "
        "'added_tokens_decoder': {'9': {'content': 'N'}, '10': {'content': 'P', 'special': true}}}");
    assert_string_equal(text_list(test_arena, &settings->needed_texts, 9), "P, E");
    assert_string_equal(text_list(test_arena, &settings->special_texts, 9), "I, A");
    assert_int_equal(settings->added.count, 2);
    assert_true(settings->added.items[0].id == 10 && settings->added.items[0].is_special);
    assert_true(text_is(settings->added.items[1].text, "N") && !settings->added.items[1].is_special);
}

TEST(the_summary_has_the_highest_ids_and_any_cut_is_a_fault)
{
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        Bytes text = text_of("{'added_tokens': [");
        uint64_t highest = 0;
        Count highest_plain = {0};
        for (uint64_t i = 0, count = 1 + random_next(&seed) % 900; i < count; i++) {
            uint64_t id = random_next(&seed) % 100000;
            bool is_special = random_next(&seed) % 400;
            highest = max_u64(highest, id);
            if (!is_special)
                highest_plain = count_of(max_u64(highest_plain.value, id));
            put_text(&text, text_format(test_arena, "%s{\"special\": %s, \"id\": %s}", i ? "," : "",
                                        is_special ? "true" : "false", show_plain(id).text));
        }
        put_text(&text, "]}");
        const AddedTokens *added = &read_bytes("tokenizer.json", text, &(Fault){0})->added;
        Count plain = {0};
        EACH (const AddedToken, token, added)
            if (!token->is_special && !plain.known)
                plain = count_of(token->id);
        assert_true(added->count <= 257 && added->items[0].id == highest);
        assert_true(plain.known == highest_plain.known && plain.value == highest_plain.value);

        Fault fault = {0};
        text.length = random_next(&seed) % text.length;
        assert_null(read_bytes("tokenizer.json", text, &fault));
        assert_int_equal(fault.kind, FAULT_MALFORMED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_kind_of_table_gives_its_size),
        CASE(other_files_of_the_same_names_are_no_fault),
        CASE(settings_name_tokens_in_every_way),
        CASE(the_summary_has_the_highest_ids_and_any_cut_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
