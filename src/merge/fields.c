#include "merge/fields.h"

#include <math.h>

void field_refuse(const FieldReader *reader, const Doc *near, const char *key)
{
    fail_at(reader->fault, near ? near->line : 0, "\"%s\" is not as verify --shard writes it", key);
}

/* The value if it is of that kind, or else NULL. */
static const Doc *field_of(const FieldReader *reader, const Doc *map, const char *key, DocKind kind, bool may_be_null)
{
    const Doc *value = doc_get(map, key);
    if (doc_is(value, kind))
        return value;
    if (!may_be_null || !doc_is(value, DOC_NULL))
        field_refuse(reader, value ? value : map, key);
    return NULL;
}

const char *field_text(const FieldReader *reader, const Doc *map, const char *key)
{
    const Doc *value = field_of(reader, map, key, DOC_TEXT, false);
    return value ? text_clone(reader->arena, value->text) : "";
}

const char *field_text_or_null(const FieldReader *reader, const Doc *map, const char *key)
{
    const Doc *value = field_of(reader, map, key, DOC_TEXT, true);
    return value ? text_clone(reader->arena, value->text) : NULL;
}

const char *field_word(const FieldReader *reader, const Doc *map, const char *key)
{
    enum { LONGEST_WORD = 40 };
    const char *word = field_text(reader, map, key);
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    if (word[length] || length > LONGEST_WORD)
        field_refuse(reader, map, key);
    return word;
}

uint64_t field_number(const FieldReader *reader, const Doc *map, const char *key, uint64_t most)
{
    Count count = doc_count(field_of(reader, map, key, DOC_NUMBER, false));
    if (count.known && count.value <= most)
        return count.value;
    field_refuse(reader, map, key);
    return 0;
}

uint32_t field_line(const FieldReader *reader, const Doc *map, const char *key)
{
    return doc_is(doc_get(map, key), DOC_NULL) ? 0 : (uint32_t)field_number(reader, map, key, UINT32_MAX);
}

Count field_count(const FieldReader *reader, const Doc *map, const char *key)
{
    return doc_is(doc_get(map, key), DOC_NULL) ? (Count){0} : count_of(field_number(reader, map, key, UINT64_MAX));
}

Real field_real(const FieldReader *reader, const Doc *map, const char *key)
{
    Real real = doc_real(field_of(reader, map, key, DOC_NUMBER, true));
    return real.known && isfinite(real.value) ? real : (Real){0};
}

bool field_flag(const FieldReader *reader, const Doc *map, const char *key)
{
    const Doc *value = field_of(reader, map, key, DOC_BOOL, false);
    return value && text_is(value->text, "true");
}

Digest field_digest(const FieldReader *reader, const Doc *map, const char *key, DigestAlgorithm algorithm)
{
    const Doc *value = field_of(reader, map, key, DOC_TEXT, true);
    size_t digits = 2 * digest_size(algorithm);
    if (value && (hex_run(value->text) != digits || value->text[digits])) {
        field_refuse(reader, value, key);
        return (Digest){0};
    }
    Digest digest = {.known = value != NULL, .algorithm = (uint8_t)algorithm};
    for (size_t i = 0; value && i < digits; i++)
        digest.bytes[i / 2] = (uint8_t)(digest.bytes[i / 2] << 4 | hex_digit(value->text[i]));
    return digest;
}

DigestAlgorithm field_algorithm(const FieldReader *reader, const Doc *map, const char *key)
{
    const Doc *value = field_of(reader, map, key, DOC_TEXT, false);
    for (DigestAlgorithm algorithm = 0; value && algorithm < DIGEST_ALGORITHM_COUNT; algorithm++)
        if (text_is(digest_algorithm_name(algorithm), value->text))
            return algorithm;
    field_refuse(reader, map, key);
    return DIGEST_SHA256;
}

const Doc *field_list(const FieldReader *reader, const Doc *map, const char *key)
{
    return field_of(reader, map, key, DOC_LIST, false);
}

uint64_t value_key(const FieldReader *reader, const Doc *value)
{
    uint64_t key = 0;
    size_t length = doc_is(value, DOC_TEXT) ? hex_run(value->text) : 0;
    if (!length || length > 2 * sizeof key || value->text[length]) {
        field_refuse(reader, value, "weights");
        return 0;
    }
    for (size_t i = 0; i < length; i++)
        key = key << 4 | (uint64_t)hex_digit(value->text[i]);
    return key;
}
