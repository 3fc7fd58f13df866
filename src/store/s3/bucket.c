#include "store/s3/bucket.h"

#include "syntax/xml.h"

#define WAS_REPLACED "it was replaced during the run: try again once uploads have finished"

/* ---- Requests ---- */

static void sign(const void *context, Arena *arena, const char *method, const Url *url, Strings *headers)
{
    const S3Settings *settings = context;
    sigv4_sign(arena, &settings->keys, &(AwsRequest){method, url, settings->region, time(NULL)}, headers);
}

static void set_address(S3Bucket *bucket)
{
    bucket->url = s3_bucket_url(&bucket->network->arena, &bucket->settings, bucket->name);
    bucket->credentials = (HttpCredentials){bucket->url, sign, &bucket->settings};
}

bool s3_bucket_open(Network *network, const char *name, S3Bucket *bucket)
{
    *bucket = (S3Bucket){.network = network, .name = name};
    if (!xml_is_available())
        return network_fail(network, "an s3:// URL needs expat, which cannot be loaded: install it (libexpat1 on "
                                     "Debian and Ubuntu)");
    if (!s3_read_settings(network, &bucket->settings))
        return false;
    set_address(bucket);
    return !network->arena.failed || network_fail(network, "out of memory");
}

static HttpRequest request_about(const S3Bucket *bucket, Arena *arena, const char *key)
{
    return (HttpRequest){
        .url = bucket->url,
        .subject = text_format(arena, "s3://%s/%s", bucket->name, key),
        .credentials = bucket->settings.keys.id ? &bucket->credentials : NULL,
        .ca_file = bucket->settings.ca_file,
    };
}

/* ---- Refusals ---- */

static const char *explain_denial(const S3Bucket *bucket, Arena *arena, const char *permission)
{
    const char *source = bucket->settings.keys_source;
    if (bucket->settings.keys.id)
        return text_format(arena,
                           "access is refused to the credentials in %s: they need %s; for a public bucket, set "
                           "AWS_NO_SIGN_REQUEST=1",
                           source, permission);
    return text_format(
        arena,
        "%s is not public, and %s: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, which 'aws configure "
        "export-credentials --format env' prints for a role",
        permission, source);
}

static const char *explain_refusal(const S3Bucket *bucket, Arena *arena, const HttpRequest *request, unsigned status,
                                   const char *code)
{
    static const struct {
        const char *codes;
        bool is_about_keys;
        const char *meaning;
    } meanings[] = {
        {"InvalidAccessKeyId", true, "are not known there: check AWS_ACCESS_KEY_ID, and that the endpoint is theirs"},
        {"SignatureDoesNotMatch", true, "give a signature that is not accepted: check AWS_SECRET_ACCESS_KEY"},
        {"ExpiredToken TokenRefreshRequired", true, "have expired: export new ones"},
        {"InvalidToken InvalidTokenId", true, "have a session token that is not accepted: check AWS_SESSION_TOKEN"},
        {"RequestTimeTooSkewed", false, "this machine's clock is too far from the server's: set it"},
        {"NoSuchBucket", false, "there is no such bucket: check its name, and AWS_ENDPOINT_URL"},
        {"InvalidBucketName", false, "no bucket can have that name: check it"},
        {"InvalidObjectState", false, "it is archived: restore it, then try again"},
        {"AuthorizationHeaderMalformed IllegalLocationConstraintException", false,
         "the bucket is in another region: set AWS_REGION to it"},
    };
    for (size_t i = 0; *code && i < COUNT_OF(meanings); i++) {
        if (!word_in(code, meanings[i].codes))
            continue;
        if (meanings[i].is_about_keys)
            return text_format(arena, "the credentials in %s %s", bucket->settings.keys_source, meanings[i].meaning);
        return meanings[i].meaning;
    }
    bool is_read = request->buffer != NULL;
    if (status == 401 || status == 403)
        return explain_denial(bucket, arena, is_read ? "s3:GetObject" : "s3:ListBucket");
    if (is_read && (status == 412 || status == 416))
        return WAS_REPLACED;
    if (is_read && status == 404)
        return "it was listed, and is gone: try again once uploads have finished";
    if (status / 100 == 3)
        return "the server redirects elsewhere: set AWS_REGION, or AWS_ENDPOINT_URL, to where the bucket is";
    return "the request is refused: check the URL, and that AWS_ENDPOINT_URL is an S3 service";
}

static bool fail_as_refused(const S3Bucket *bucket, Arena *arena, const HttpRequest *request, const HttpReply *reply)
{
    const char *code = s3_read_refusal(arena, reply->body, reply->length).code;
    const char *meaning = explain_refusal(bucket, arena, request, reply->status, code);
    return network_fail(bucket->network, "cannot read %.300s: %s (HTTP %u%s%s from %s)", request->subject,
                        arena->failed ? "out of memory" : meaning, reply->status, *code ? " " : "", code,
                        url_origin(arena, &bucket->url));
}

/* ---- Listing ---- */

/* The signature needs the parameters in the order of their names. */
static HttpRequest listing_request(const S3Bucket *bucket, Arena *arena, const S3Query *query)
{
    HttpRequest request = request_about(bucket, arena, query->prefix);
    const char *token =
        query->token ? text_format(arena, "continuation-token=%s&", url_escape(arena, query->token, "")) : "";
    request.url.query = text_format(arena, "%sencoding-type=url&list-type=2&%sprefix=%s", token,
                                    query->wants_one ? "max-keys=1&" : "", url_escape(arena, query->prefix, ""));
    if (!*request.url.path)
        request.url.path = "/";
    request.stops_at_redirect = true;
    return request;
}

/* A region is only a word in the signature and in AWS's own host names, so a reply cannot send the keys elsewhere. */
static bool move_to_named_region(S3Bucket *bucket, Arena *arena, const HttpReply *reply)
{
    const char *region = header_value(&reply->headers, "x-amz-bucket-region");
    if (!region)
        region = s3_read_refusal(arena, reply->body, reply->length).region;
    if (!s3_is_plain_word(region) || text_is(region, bucket->settings.region))
        return false;
    bucket->settings.region = text_clone(&bucket->network->arena, region);
    set_address(bucket);
    return !bucket->network->arena.failed;
}

static bool send_request(const S3Bucket *bucket, Arena *arena, const HttpRequest *request, HttpReply *reply)
{
    if (!arena->failed)
        return http_send(bucket->network, arena, request, reply);
    network_fail(bucket->network, "out of memory");
    return false;
}

bool s3_bucket_list(S3Bucket *bucket, Arena *arena, const S3Query *query, S3Page *page)
{
    HttpRequest request = listing_request(bucket, arena, query);
    HttpReply reply;
    if (!send_request(bucket, arena, &request, &reply))
        return false;
    if (reply.status != 200 && !bucket->is_region_settled && move_to_named_region(bucket, arena, &reply)) {
        request = listing_request(bucket, arena, query);
        if (!send_request(bucket, arena, &request, &reply))
            return false;
    }
    bucket->is_region_settled = true;
    if (reply.status != 200)
        return fail_as_refused(bucket, arena, &request, &reply);
    Fault fault = {0};
    if (s3_read_page(arena, reply.body, reply.length, page, &fault))
        return true;
    if (arena->failed)
        return network_fail(bucket->network, "out of memory");
    return network_fail(bucket->network,
                        "cannot read the listing of %.300s from %s: %s: try again, and check that AWS_ENDPOINT_URL is "
                        "an S3 service",
                        request.subject, url_origin(arena, &bucket->url), fault.text);
}

/* ---- Reading ---- */

bool s3_bucket_read(const S3Bucket *bucket, Arena *arena, const S3Object *object, ByteRange range, uint8_t *buffer)
{
    HttpRequest request = request_about(bucket, arena, object->key);
    if (!*object->tag)
        return network_fail(bucket->network,
                            "cannot read %.300s: it is listed with no ETag, so two versions of it could be mixed: "
                            "download the release, and name its folder",
                            request.subject);
    request.url.path = text_format(arena, "%s/%s", bucket->url.path, url_escape(arena, object->key, "/"));
    request.header = text_format(arena, "If-Match: \"%s\"", object->tag);
    request.buffer = buffer;
    request.range = range;
    request.size = object->size;
    HttpReply reply;
    if (!send_request(bucket, arena, &request, &reply))
        return false;
    if (reply.status != 206)
        return fail_as_refused(bucket, arena, &request, &reply);
    /* Some servers ignore If-Match. Another host, which a redirect led to, has tags of its own. */
    const char *tag = url_same_origin(&reply.url, &bucket->url) ? header_value(&reply.headers, "etag") : NULL;
    if (!tag || text_is(s3_bare_tag(arena, tag), object->tag))
        return true;
    return network_fail(bucket->network, "cannot read %.300s: %s", request.subject,
                        arena->failed ? "out of memory" : WAS_REPLACED);
}
