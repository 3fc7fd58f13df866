/* Nothing here opens a connection: the network is never started, and only lends its environment. */
#include <stdlib.h>
#include <unistd.h>

#include "base/limit.h"
#include "store/s3/replies.h"
#include "store/s3/settings.h"
#include "store/s3/shared_file.h"
#include "support/unit.h"

/* ---- Signatures ---- */

static const char *authorization(const char *address, const char *region, const char *token)
{
    Url url;
    Strings headers = {0};
    assert_true(url_parse(test_arena, address, &url));
    sigv4_sign(test_arena, &(AwsKeys){"id", "secret", token}, &(AwsRequest){"GET", &url, region, 1700000000}, &headers);
    assert_true(strings_contain(&headers, "X-Amz-Date: 20231114T221320Z"));
    assert_int_equal(strings_contain(&headers, "X-Amz-Security-Token: token/+="), token != NULL);
    return *LAST(&headers);
}

/* The values are those of botocore 1.29's S3SigV4Auth. */
TEST(signatures_agree_with_botocore)
{
    assert_string_equal(
        authorization("https://b.s3.eu-west-1.amazonaws.com/a%20b/c%2B/../caf%C3%A9//x", "eu-west-1", NULL),
        "Authorization: AWS4-HMAC-SHA256 Credential=id/20231114/eu-west-1/s3/aws4_request, "
        "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
        "Signature=d9c6e8e5ec869f04f909032d1e022938d563872c32551bd9a197bc6312bb11b7");
    assert_string_equal(
        authorization("http://127.0.0.1:9000/b?continuation-token=1%2F%2B%3D&encoding-type=url&list-type=2&prefix=",
                      "auto", "token/+="),
        "Authorization: AWS4-HMAC-SHA256 Credential=id/20231114/auto/s3/aws4_request, "
        "SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token, "
        "Signature=35eec901593d6a367ac921827030ab8f8b21f806bd7e189ad5408d80c437b12a");
}

/* ---- Listings ---- */

static const char *page_of(const char *inner)
{
    return text_format(test_arena, "<ListBucketResult><IsTruncated>false</IsTruncated>%s</ListBucketResult>", inner);
}

static void assert_refused(const char *text, FaultKind kind, const char *words)
{
    Fault fault = {0};
    assert_false(s3_read_page(test_arena, text, strlen(text), &(S3Page){0}, &fault));
    assert_fault(&fault, kind, words);
}

static const char *repeated(const char *text, size_t times)
{
    Bytes bytes = new_bytes();
    put_times(&bytes, text, times);
    return (const char *)bytes.data;
}

static const char *random_word(uint64_t *seed, const char *const *parts, size_t count)
{
    Bytes word = new_bytes();
    for (uint64_t left = 1 + random_next(seed) % 8; left; left--)
        put_text(&word, parts[random_next(seed) % count]);
    return (const char *)word.data;
}

static void put_key(Bytes *text, const char *key, bool is_encoded)
{
    for (; *key; key++) {
        char character[] = {*key, '\0'};
        if (is_encoded)
            put_text(text, *key == ' ' ? "+" : url_escape(test_arena, character, "/"));
        else
            put_text(text, strchr("<&", *key) ? text_format(test_arena, "&#%d;", *key) : character);
    }
}

TEST(a_page_reads_back_and_no_part_of_it_does)
{
    static const char *const parts[] = {"a", " ", "+", "%", "%41", "/", "..", "&", "<", "\xc3\xa9", "\n"};
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        bool is_encoded = round % 2;
        S3Object objects[4];
        size_t count = random_next(&seed) % (COUNT_OF(objects) + 1);
        Bytes inner = new_bytes();
        for (size_t i = 0; i < count; i++) {
            objects[i].key = random_word(&seed, parts, COUNT_OF(parts));
            objects[i].size = count_of(random_next(&seed) >> (1 + round % 63));
            put_text(&inner, "<Contents>\n <Owner><Size>1</Size></Owner><Key>");
            put_key(&inner, objects[i].key, is_encoded);
            put_text(&inner, text_format(test_arena, "</Key><ETag>&#34;f-2&quot;</ETag><Size>%s</Size></Contents>",
                                         show_plain(objects[i].size.value).text));
        }
        put_text(&inner, is_encoded ? "<s3:EncodingType xmlns:s3='a'>url</s3:EncodingType>" : "<Name/>");
        const char *text = page_of((const char *)inner.data);
        S3Page page;
        assert_true(s3_read_page(test_arena, text, strlen(text), &page, &(Fault){0}));
        assert_int_equal(page.objects.count, count);
        assert_null(page.next_token);
        for (size_t i = 0; i < count; i++) {
            assert_string_equal(page.objects.items[i].key, objects[i].key);
            assert_string_equal(page.objects.items[i].tag, "f-2");
            assert_int_equal(page.objects.items[i].size.value, objects[i].size.value);
        }
        assert_false(s3_read_page(test_arena, text, random_next(&seed) % strlen(text), &page, &(Fault){0}));
    }
}

TEST(an_object_needs_one_key_and_one_size)
{
    static const char *const fields[] = {
        "<Key>a</Key>",
        "<Size>1</Size>",
        "<Key/><Size>1</Size>",
        "<Key>a</Key><Size>-1</Size>",
        "<Key>a</Key><Size>1x</Size>",
        "<Key>a</Key><Size>9223372036854775808</Size>",
        "<Key>a</Key><Key>b</Key><Size>1</Size>",
        "<Key>a</Key><Size>1</Size><ETag>1&#13;&#10;Range: 2</ETag>",
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_refused(page_of(text_format(test_arena, "<Contents>%s</Contents>", fields[i])), FAULT_MALFORMED,
                       "object");
}

TEST(a_page_is_bounded)
{
    assert_refused(text_format(test_arena, "<!DOCTYPE a [<!ENTITY b 'c'>]>%s", page_of("&b;")), FAULT_MALFORMED,
                   "DOCTYPE");
    assert_refused(repeated("<a>", limit_value(LIMIT_DEPTH) + 1), FAULT_LIMIT, "nesting depth");
    const char *long_text = repeated("a", limit_value(LIMIT_XML_TEXT_BYTES) + 1);
    assert_refused(page_of(long_text), FAULT_LIMIT, "XML text size");
    assert_refused(text_format(test_arena, "<%s/>", long_text + 1), FAULT_LIMIT, "XML text size");
    const char *long_key = repeated("a", limit_value(LIMIT_OBJECT_KEY_BYTES) + 1);
    assert_refused(page_of(text_format(test_arena, "<Contents><Key>%s</Key><Size>1</Size></Contents>", long_key)),
                   FAULT_LIMIT, "object key length");
}

/* ---- The shared files ---- */

/* botocore 1.29 reads the same values from this text. */
TEST(a_shared_file_as_people_write_it)
{
    const char *text = "# c\n[default] ; x\r\nRegion: eu-west-1\r\n[profile  \"a b\"]\n  key = a=b # c\n  s3 =\n"
                       "     addressing_style = path\n\n  long = one\n    two\n  empty =\n";
    AwsSharedFile file;
    assert_true(aws_file_parse(test_arena, text, &file, &(Fault){0}));
    assert_string_equal(aws_file_value(&file, "default", "region"), "eu-west-1");
    assert_string_equal(aws_file_value(&file, "profile a b", "key"), "a=b # c");
    assert_string_equal(aws_file_value(&file, "profile a b", "s3.addressing_style"), "path");
    assert_null(aws_file_value(&file, "profile a b", "addressing_style"));
    assert_null(aws_file_value(&file, "profile a b", "region"));
    assert_null(aws_file_value(&file, "profile a b", "empty"));
}

TEST(a_shared_file_reads_back)
{
    static const char *const parts[] = {"a", "/", "+", "=", ":", "#", ";", "[", "x y"};
    static const char *const signs[] = {"=", " = ", ":", "\t=  "};
    static const char *const ends[] = {"\n", "\r\n", "\r", " \n\n", "\n; a = b\n", "\n  # [c]\n"};
    uint64_t seed = 2;
    for (int round = 0; round < 500; round++) {
        const char *values[9];
        Bytes text = new_bytes();
        put_text(&text, round % 2 ? "\xef\xbb\xbf" : "\n");
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            const char *end = ends[random_next(&seed) % COUNT_OF(ends)];
            const char *sign = signs[random_next(&seed) % COUNT_OF(signs)];
            values[i] = random_word(&seed, parts, COUNT_OF(parts));
            if (i % 3 == 0)
                put_text(&text, text_format(test_arena, "[s%zu]%s", i / 3, end));
            put_text(&text, text_format(test_arena, "Name%zu%s%s%s", i % 3, sign, values[i], end));
        }
        AwsSharedFile file;
        assert_true(aws_file_parse(test_arena, (const char *)text.data, &file, &(Fault){0}));
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            const char *section = text_format(test_arena, "s%zu", i / 3);
            assert_string_equal(aws_file_value(&file, section, text_format(test_arena, "name%zu", i % 3)), values[i]);
        }
    }
}

/* ---- Settings ---- */

typedef struct {
    const char *const *variables; /* names and values in turn */
    const char *credentials, *config;
    const char *expected; /* "BUCKET_URL KEY_ID", or words of the trouble */
} SettingsCase;

static const char *look_up(const char *name, void *context)
{
    const Strings *variables = context;
    for (size_t i = 0; i < variables->count; i += 2)
        if (text_is(variables->items[i], name))
            return variables->items[i + 1];
    return NULL;
}

static const char *temporary_file(const char *text)
{
    char path[] = "/tmp/ckptcheck-aws-XXXXXX";
    int file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
    return text_clone(test_arena, path);
}

static const char *settle(const SettingsCase *row, const char *bucket)
{
    const char *credentials = temporary_file(row->credentials);
    const char *config = temporary_file(row->config);
    Strings variables = {0};
    PUSH(test_arena, &variables, "AWS_SHARED_CREDENTIALS_FILE");
    PUSH(test_arena, &variables, credentials);
    PUSH(test_arena, &variables, "AWS_CONFIG_FILE");
    PUSH(test_arena, &variables, config);
    for (const char *const *word = row->variables; word && *word; word++)
        PUSH(test_arena, &variables, *word);
    Network network = {NETWORK_INITIALIZER, .environment = look_up, .environment_context = &variables};
    S3Settings settings;
    const char *outcome;
    if (s3_read_settings(&network, &settings)) {
        Url url = s3_bucket_url(test_arena, &settings, bucket);
        outcome =
            text_format(test_arena, "%s %s", url_text(test_arena, &url), settings.keys.id ? settings.keys.id : "-");
    } else {
        outcome = text_clone(test_arena, network.trouble);
    }
    network_close(&network);
    unlink(credentials);
    unlink(config);
    return outcome;
}

#define KEYS(id) "aws_access_key_id = " id "\naws_secret_access_key = s\n"
#define USUAL "https://b.s3.us-east-1.amazonaws.com"
#define SERVICES \
    "[default]\nendpoint_url = http://profile\nservices = s\n[services s]\ns3 =\n endpoint_url = http://s\n"

TEST(settings_are_taken_in_order)
{
    const SettingsCase rows[] = {
        {NULL, "", "", USUAL " -"},
        {WORDS("AWS_ACCESS_KEY_ID", "e", "AWS_SECRET_ACCESS_KEY", "s"), "[default]\n" KEYS("f"), "", USUAL " e"},
        {NULL, "[default]\n" KEYS("f"), "[default]\n" KEYS("c"), USUAL " f"},
        {NULL, "", "[default]\n" KEYS("c"), USUAL " c"},
        {WORDS("AWS_PROFILE", "p"), "[default]\n" KEYS("f"), "[profile p]\n", USUAL " -"},
        {WORDS("AWS_PROFILE", "p"), "", "[p]\n" KEYS("c"), "in neither"},
        {NULL, "[default]\n" KEYS("f"), "[default]\nrole_arn = r\n", USUAL " -"},
        {NULL, "", "[default]\ncredential_process = p\n" KEYS("c"), USUAL " -"},
        {WORDS("AWS_ACCESS_KEY_ID", "e"), "[default]\n" KEYS("f"), "", "lack AWS_SECRET_ACCESS_KEY"},
        {WORDS("AWS_ACCESS_KEY_ID", "e\n", "AWS_SECRET_ACCESS_KEY", "s"), "", "", "line break"},
        {WORDS("AWS_REGION", "r1", "AWS_DEFAULT_REGION", "r2"), "", "[default]\nregion = r3", "s3.r1.amazonaws.com -"},
        {NULL, "", "[default]\nregion = cn-north-1", "https://b.s3.cn-north-1.amazonaws.com.cn -"},
        {WORDS("AWS_REGION", "a.invalid/"), "", "", "region cannot be used"},
        {WORDS("AWS_ENDPOINT_URL_S3", "http://s3:90/a/", "AWS_ENDPOINT_URL", "http://all"), "", "",
         "http://s3:90/a/b -"},
        {WORDS("AWS_ENDPOINT_URL", "http://all"), "", SERVICES, "http://all/b -"},
        {NULL, "", SERVICES, "http://s/b -"},
        {NULL, "", "[default]\nservices = s\n", "no [services s]"},
        {NULL, "", "[default]\nendpoint_url = http://p\ns3 =\n addressing_style = virtual", "http://b.p -"},
        {WORDS("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true"), "", SERVICES, USUAL " -"},
        {WORDS("AWS_ENDPOINT_URL", "host:9000"), "", "", "endpoint cannot be used"},
        {NULL, "a = b\n", "", "line 1"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *outcome = settle(&rows[i], "b");
        if (!strstr(outcome, rows[i].expected))
            assert_string_equal(outcome, rows[i].expected);
    }
    assert_string_equal(settle(&rows[0], "a.b"), "https://s3.us-east-1.amazonaws.com/a.b -");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(signatures_agree_with_botocore),       CASE(a_page_reads_back_and_no_part_of_it_does),
        CASE(an_object_needs_one_key_and_one_size), CASE(a_page_is_bounded),
        CASE(a_shared_file_as_people_write_it),     CASE(a_shared_file_reads_back),
        CASE(settings_are_taken_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
