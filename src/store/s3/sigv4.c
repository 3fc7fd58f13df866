#include "store/s3/sigv4.h"

#include <openssl/hmac.h>

#include "digest/sha256.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

static DigestText hash_text(const char *text)
{
    Digest digest = sha256_of((const uint8_t *)text, strlen(text));
    return show_digest(&digest);
}

static Digest authenticate(Arena *arena, const void *key, size_t key_length, const char *text)
{
    Digest code = {.known = true, .algorithm = DIGEST_SHA256};
    if (!HMAC(EVP_sha256(), key, (int)key_length, (const uint8_t *)text, strlen(text), code.bytes, NULL))
        arena_fail(arena, "OpenSSL cannot compute an HMAC");
    return code;
}

void sigv4_sign(Arena *arena, const AwsKeys *keys, const AwsRequest *request, Strings *headers)
{
    struct tm utc = {0};
    char stamp[sizeof "19700101T000000Z"] = "";
    gmtime_r(&request->time, &utc);
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", &utc);
    const char *day = text_copy(arena, stamp, span_until(stamp, 'T'));
    DigestText body_hash = hash_text("");

    const Url *url = request->url;
    const char *names = "host;x-amz-content-sha256;x-amz-date";
    const char *lines =
        text_format(arena, "host:%s\nx-amz-content-sha256:%s\nx-amz-date:%s\n", url->host, body_hash.text, stamp);
    PUSH(arena, headers, text_format(arena, "X-Amz-Content-SHA256: %s", body_hash.text));
    PUSH(arena, headers, text_format(arena, "X-Amz-Date: %s", stamp));
    if (keys->session_token) {
        names = text_format(arena, "%s;x-amz-security-token", names);
        lines = text_format(arena, "%sx-amz-security-token:%s\n", lines, keys->session_token);
        PUSH(arena, headers, text_format(arena, "X-Amz-Security-Token: %s", keys->session_token));
    }
    const char *canonical = text_format(arena, "%s\n%s\n%s\n%s\n%s\n%s", request->method, url->path, url->query, lines,
                                        names, body_hash.text);
    const char *scope = text_format(arena, "%s/%s/s3/aws4_request", day, request->region);
    const char *statement = text_format(arena, ALGORITHM "\n%s\n%s\n%s", stamp, scope, hash_text(canonical).text);

    /* Each code is the key of the next, and the last is the signature. */
    const char *secret = text_format(arena, "AWS4%s", keys->secret);
    const char *const steps[] = {request->region, "s3", "aws4_request", statement};
    Digest code = authenticate(arena, secret, strlen(secret), day);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        code = authenticate(arena, code.bytes, DIGEST_BYTES, steps[i]);
    PUSH(arena, headers,
         text_format(arena, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", keys->id,
                     scope, names, show_digest(&code).text));
}
