/* The library gives a program what the JSON report gives a script. */
#include "model/digest.h"
#include "support/outcome.h"
#include "support/release.h"

static ckptcheck_result *verify(const char *path, const char *words)
{
    ckptcheck_options *options = options_from(words);
    ckptcheck_result *result = ckptcheck_verify(path, options);
    ckptcheck_options_free(options);
    return result;
}

static void assert_digest_of(const uint8_t *bytes, const char *path)
{
    assert_non_null(bytes);
    Digest digest = digest_parse(digest_of(read_file(path)));
    assert_memory_equal(bytes, digest.bytes, DIGEST_BYTES);
}

TEST(entries_with_their_values_and_checks)
{
    ckptcheck_result *result = verify(FIXTURES "/broken", "only=small only=base");
    const ckptcheck_entry *small = ckptcheck_result_entry(result, 0);
    const ckptcheck_entry *base = ckptcheck_result_entry(result, 1);
    assert_string_equal(ckptcheck_entry_name(small), "small");
    assert_string_equal(ckptcheck_entry_scale(small), "small");
    assert_string_equal(ckptcheck_entry_verdict(small), "pass");
    assert_string_equal(ckptcheck_entry_verdict(base), "fail");
    assert_string_equal(ckptcheck_entry_verdict(ckptcheck_result_entry(result, 3)), "skipped");
    assert_null(ckptcheck_result_entry(result, 4));

    uint64_t number = 0;
    assert_true(ckptcheck_entry_step(small, &number) && number == 10000);
    assert_true(ckptcheck_entry_elements(small, &number) && number == 308);

    size_t passed = 0;
    for (size_t i = 0; ckptcheck_check_name(i); i++) {
        const char *status = ckptcheck_entry_check_status(small, ckptcheck_check_name(i));
        passed += status && text_is(status, "pass");
    }
    assert_int_equal(passed, 6);
    assert_null(ckptcheck_entry_check_status(small, "baseline"));
    assert_null(ckptcheck_entry_check_detail(small, "no such check"));
    assert_string_equal(ckptcheck_entry_check_status(base, "files"), "fail");
    assert_string_equal(ckptcheck_entry_check_status(base, "digest"), "skipped");
    assert_string_equal(ckptcheck_entry_check_detail(base, "digest"), "the file has an earlier fault");
    ckptcheck_result_free(result);
}

TEST(files_with_their_sizes_and_digests)
{
    ckptcheck_result *result = verify(FIXTURES "/broken", "only=small only=base");
    const ckptcheck_file *sound = ckptcheck_entry_file(ckptcheck_result_entry(result, 0), 0);
    assert_string_equal(ckptcheck_file_path(sound), "small/model.pt");
    assert_string_equal(ckptcheck_file_role(sound), "checkpoint");
    assert_string_equal(ckptcheck_file_format(sound), "torch-zip");
    assert_digest_of(ckptcheck_file_expected_sha256(sound), FIXTURES "/broken/small/model.pt");
    assert_null(ckptcheck_entry_file(ckptcheck_result_entry(result, 0), 2));

    uint64_t bytes = 0;
    const ckptcheck_file *pointer = ckptcheck_entry_file(ckptcheck_result_entry(result, 1), 0);
    assert_true(ckptcheck_file_expected_bytes(pointer, &bytes) && bytes == 5969);
    assert_true(ckptcheck_file_bytes(pointer, &bytes) && bytes == 129);
    assert_digest_of(ckptcheck_file_sha256(pointer), FIXTURES "/broken/base/model.pt");

    const ckptcheck_file *unread = ckptcheck_entry_file(ckptcheck_result_entry(result, 3), 0);
    assert_true(!ckptcheck_file_bytes(unread, &bytes) && bytes == 129);
    assert_null(ckptcheck_file_sha256(unread));
    ckptcheck_result_free(result);
}

TEST(what_a_finding_expected_and_found)
{
    ckptcheck_result *result = verify(FIXTURES "/broken", "only=base only=large allow=tensor-nan");
    const ckptcheck_finding *finding = ckptcheck_result_finding(result, 0);
    assert_string_equal(finding->expected, "5,969 bytes");
    assert_string_equal(finding->found, "129 bytes");
    assert_false(finding->allowed);
    assert_true(ckptcheck_result_finding(result, 1)->allowed);
    ckptcheck_result_free(result);
}

TEST(claims_that_were_not_checked)
{
    Bytes model = make_model(&(uint64_t){1}, "weight", SMALL_MODEL, "");
    write_file("root/model.safetensors", model);
    write_text("root/manifest.json", FORMAT("{\"models\": {\"a\": {\"checkpoint\": \"model.safetensors\", "
                                            "\"checkpoint_sha256\": \"%s\"}}, \"data_sha256\": \"%s\"}",
                                            digest_of(model), digest_of(model)));
    ckptcheck_result *result = verify("root", "");
    const char *what = NULL;
    const char *why = NULL;
    assert_true(ckptcheck_result_not_checked(result, 0, &what, &why));
    assert_true(*what && *why);
    assert_false(ckptcheck_result_not_checked(result, 1, &what, &why));
    ckptcheck_result_free(result);
}

TEST(a_result_with_no_report_has_nothing)
{
    const char *text = NULL;
    ckptcheck_result *results[] = {NULL, verify("absent", "")};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        assert_null(ckptcheck_result_entry(results[i], 0));
        assert_false(ckptcheck_result_not_checked(results[i], 0, &text, &text));
        ckptcheck_result_free(results[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(entries_with_their_values_and_checks), SANDBOXED(files_with_their_sizes_and_digests),
        SANDBOXED(what_a_finding_expected_and_found),    SANDBOXED(claims_that_were_not_checked),
        SANDBOXED(a_result_with_no_report_has_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
