#include "model/digest.h"

#include "base/number.h"
#include "base/text.h"

#define BLANKS " \t\n"

static const struct {
    const char *name;
    size_t size;
} algorithms[DIGEST_ALGORITHM_COUNT] = {
    [DIGEST_SHA256] = {"SHA-256", DIGEST_BYTES}, [DIGEST_MD5] = {"MD5", 16},      [DIGEST_SHA1] = {"SHA-1", 20},
    [DIGEST_SHA512] = {"SHA-512", 64},           [DIGEST_GIT] = {"git hash", 20},
};

size_t digest_size(DigestAlgorithm algorithm)
{
    return algorithms[algorithm].size;
}

const char *digest_algorithm_name(DigestAlgorithm algorithm)
{
    return algorithms[algorithm].name;
}

const char *digest_skip_prefix(const char *text)
{
    text += strspn(text, BLANKS);
    size_t name = starts_with_nocase(text, "sha256") ? 6 : starts_with_nocase(text, "sha-256") ? 7 : 0;
    if (!name || !text[name] || !strchr(":=-", text[name]))
        return text;
    return text + name + 1 + strspn(text + name + 1, BLANKS);
}

Digest digest_parse(const char *text)
{
    if (!text)
        return (Digest){0};
    text = digest_skip_prefix(text);
    Digest digest = {.known = true};
    if (strnlen(text, DIGEST_DIGITS) < DIGEST_DIGITS)
        return (Digest){0};
    int invalid = 0;
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        int high = hex_digit(text[2 * i]);
        int low = hex_digit(text[2 * i + 1]);
        invalid |= high | low;
        digest.bytes[i] = (uint8_t)(high * 16 + low);
    }
    text += DIGEST_DIGITS;
    return invalid < 0 || text[strspn(text, BLANKS)] ? (Digest){0} : digest;
}

Digest digest_parse_git(const char *text)
{
    size_t size = digest_size(DIGEST_GIT);
    if (!text || hex_run(text) != 2 * size || text[2 * size])
        return (Digest){0};
    Digest digest = {.known = true, .algorithm = DIGEST_GIT};
    for (size_t i = 0; i < size; i++)
        digest.bytes[i] = (uint8_t)(hex_digit(text[2 * i]) * 16 + hex_digit(text[2 * i + 1]));
    return digest;
}

bool digest_equal(const Digest *a, const Digest *b)
{
    return a->known && b->known && a->algorithm == b->algorithm &&
           memcmp(a->bytes, b->bytes, digest_size(a->algorithm)) == 0;
}

DigestText show_digest(const Digest *digest)
{
    static const char digits[] = "0123456789abcdef";
    DigestText shown = {{0}};
    for (size_t i = 0; i < digest_size(digest->algorithm); i++) {
        shown.text[2 * i] = digits[digest->bytes[i] >> 4];
        shown.text[2 * i + 1] = digits[digest->bytes[i] & 15];
    }
    return shown;
}
