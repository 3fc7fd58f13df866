/* Fails each allocation on the way to a signed request and back from a listing. No connection is opened. */
#include <errno.h>

#include "store/s3/replies.h"
#include "store/s3/settings.h"
#include "support/intercept.h"
#include "support/release.h"

static int fail_one_allocation(const Call *call, void *context)
{
    long *countdown = context;
    return call->kind == CALL_CALLOC && (*countdown)-- == 0 ? ENOMEM : 0;
}

/* `work` gives NULL for a failure, and must never give anything but what it does undisturbed. */
static const char *assert_fails_or_agrees(const char *(*work)(Network *network))
{
    const char *expected = NULL;
    for (long allowed = -1;; allowed++) {
        Network network = {NETWORK_INITIALIZER};
        long countdown = allowed;
        intercept_start((Interception){.hook = fail_one_allocation, .context = &countdown});
        const char *result = work(&network);
        intercept_stop();
        if (allowed < 0) {
            assert_non_null(result);
            expected = text_clone(test_arena, result);
        } else if (result) {
            assert_string_equal(result, expected);
        }
        network_close(&network);
        if (countdown >= 0) {
            assert_true(allowed > 0);
            return expected;
        }
    }
}

static const char *name_the_config(const char *name, void *context)
{
    (void)context;
    return text_is(name, "AWS_CONFIG_FILE") ? "config" : NULL;
}

static const char *sign_a_request(Network *network)
{
    Arena *arena = &network->arena;
    network->environment = name_the_config;
    S3Settings settings;
    if (!s3_read_settings(network, &settings))
        return NULL;
    Url url = s3_bucket_url(arena, &settings, "bucket");
    Strings headers = {0};
    sigv4_sign(arena, &settings.keys, &(AwsRequest){"GET", &url, settings.region, 0}, &headers);
    const char *request = text_format(arena, "%s %s", url.host, text_list(arena, &headers, headers.count));
    return arena->failed ? NULL : request;
}

TEST(no_setting_is_lost)
{
    Bytes config = new_bytes();
    put_text(&config, "[default]\naws_access_key_id = a\naws_secret_access_key = b\nservices = s\n");
    put_times(&config, "other = value\n", 500);
    put_text(&config, "[services s]\ns3 =\n  endpoint_url = http://127.0.0.1:9000/\n");
    write_text("config", (const char *)config.data);
    assert_true(starts_with(assert_fails_or_agrees(sign_a_request), "127.0.0.1:9000 "));
}

static const char *long_page;

static const char *list_keys(Network *network)
{
    Arena *arena = &network->arena;
    S3Page page;
    if (!s3_read_page(arena, long_page, strlen(long_page), &page, &(Fault){0}))
        return NULL;
    size_t whole = 0;
    EACH (const S3Object, object, &page.objects)
        whole += text_is(object->key, "a b") && text_is(object->tag, "1");
    return whole == 300 && page.next_token ? "whole" : "a part";
}

TEST(no_key_is_lost)
{
    Bytes page = new_bytes();
    put_text(&page, "<ListBucketResult><IsTruncated>true</IsTruncated>");
    put_times(&page, "<Contents><Key>a+b</Key><ETag>\"1\"</ETag><Size>1</Size></Contents>", 300);
    put_text(&page, "<NextContinuationToken>2</NextContinuationToken><EncodingType>url</EncodingType>");
    put_text(&page, "</ListBucketResult>");
    long_page = (const char *)page.data;
    assert_string_equal(assert_fails_or_agrees(list_keys), "whole");
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOXED(no_setting_is_lost), SANDBOXED(no_key_is_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
