#include "model/lfs_pointer.h"
#include "support/unit.h"

#define EIGHT_TIMES(text) text text text text text text text text
#define DIGITS(digit) EIGHT_TIMES(EIGHT_TIMES(digit))
#define VERSION "version https://git-lfs.github.com/spec/v1\n"
#define OID "oid sha256:" DIGITS("a") "\n"
#define SIZE "size 12\n"
#define EXTENSION(key, digit) "ext-" key " sha256:" DIGITS(digit) "\n"

static bool parse(const char *text, LfsPointer *pointer)
{
    return lfs_pointer_parse((const uint8_t *)text, strlen(text), pointer);
}

static bool resembles(const char *text)
{
    return resembles_lfs_pointer((const uint8_t *)text, strlen(text));
}

/* Both lists agree with `git lfs pointer --check` of git-lfs 3.3. */
TEST(what_git_lfs_accepts)
{
    static const char *const texts[] = {
        VERSION OID SIZE,
        VERSION OID "size +012",
        "\n " VERSION "\n" OID SIZE " \n",
        "version https://hawser.github.com/spec/v1\r\noid sha256:" DIGITS("a") "\r\nsize 12\r\n",
        "version http://git-media.io/v/2\n" OID SIZE,
        VERSION EXTENSION("0-zip", "b") OID SIZE,
        EXTENSION("3-a.b", "b") VERSION OID EXTENSION("3-a.b", "c") SIZE,
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        LfsPointer pointer;
        assert_true(parse(texts[i], &pointer) && resembles(texts[i]));
        assert_string_equal(show_digest(&pointer.sha256).text, DIGITS("a"));
        assert_int_equal(pointer.bytes, 12);
    }
}

TEST(what_git_lfs_refuses)
{
    static const char *const texts[] = {
        VERSION "<<<<<<< HEAD\n" OID "=======\n" OID ">>>>>>> other\n" SIZE,
        "<<<<<<< HEAD\n" VERSION OID SIZE "=======\n" VERSION OID SIZE ">>>>>>> other\n",
        VERSION SIZE OID,
        OID VERSION SIZE,
        VERSION OID,
        VERSION OID OID SIZE,
        VERSION OID SIZE "note hello\n",
        VERSION OID SIZE EXTENSION("0-zip", "b"),
        VERSION EXTENSION("0-zip", "b") EXTENSION("0-lock", "c") OID SIZE,
        VERSION EXTENSION("10-zip", "b") OID SIZE,
        VERSION EXTENSION("0-", "b") OID SIZE,
        VERSION EXTENSION("0-zip", "x") OID SIZE,
        VERSION "oid sha256:" DIGITS("A") "\n" SIZE,
        VERSION "oid sha256:" DIGITS("a") " \n" SIZE,
        VERSION OID "size -1\n",
        VERSION OID "size 9223372036854775808\n",
        "version https://git-lfs.github.com/spec/v2\n" OID SIZE,
        "\xef\xbb\xbf" VERSION OID SIZE,
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(parse(texts[i], &(LfsPointer){0}));
        assert_true(resembles(texts[i]));
    }
}

TEST(other_text_is_no_pointer)
{
    assert_false(resembles("A pointer looks like this:\n" VERSION OID SIZE));
    assert_false(resembles("version 2\nsize 12\n"));
    assert_false(resembles(""));
}

TEST(a_pointer_reads_back_and_only_in_its_own_order)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        Digest digest = {.known = true};
        for (size_t i = 0; i < DIGEST_BYTES; i++)
            digest.bytes[i] = (uint8_t)random_next(&seed);
        uint64_t size = random_next(&seed) >> (1 + round % 63);
        const char *lines[] = {VERSION, text_format(test_arena, "oid sha256:%s\n", show_digest(&digest).text),
                               text_format(test_arena, "size %s\n", show_plain(size).text)};
        Bytes text = new_bytes();
        size_t count = 2 + random_next(&seed) % 3;
        bool is_in_order = count == COUNT_OF(lines);
        for (size_t i = 0; i < count; i++) {
            size_t line = (random_next(&seed) % 2 ? i : random_next(&seed)) % COUNT_OF(lines);
            is_in_order &= line == i;
            put_text(&text, lines[line]);
        }
        LfsPointer pointer;
        assert_int_equal(lfs_pointer_parse(text.data, text.length, &pointer), is_in_order);
        assert_true(!is_in_order || (pointer.bytes == size && digest_equal(&pointer.sha256, &digest)));
    }
}

TEST(a_pointer_is_shorter_than_a_kibibyte)
{
    Bytes text = new_bytes();
    put_text(&text, VERSION OID SIZE);
    put_times(&text, "\n", 1024 - text.length);
    assert_true(lfs_pointer_parse(text.data, 1023, &(LfsPointer){0}));
    assert_false(lfs_pointer_parse(text.data, 1024, &(LfsPointer){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_git_lfs_accepts),
        CASE(what_git_lfs_refuses),
        CASE(other_text_is_no_pointer),
        CASE(a_pointer_reads_back_and_only_in_its_own_order),
        CASE(a_pointer_is_shorter_than_a_kibibyte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
