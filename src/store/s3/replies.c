#include "store/s3/replies.h"

#include "base/limit.h"
#include "base/path.h"
#include "net/url.h"
#include "syntax/xml.h"

enum { LONGEST_WORD = 63, LONGEST_TAG = 256 };

bool s3_is_plain_word(const char *text)
{
    size_t length = 0;
    while (is_ascii_letter(text[length]) || is_ascii_digit(text[length]) || text[length] == '-' || text[length] == '_')
        length++;
    return length && length <= LONGEST_WORD && !text[length];
}

const char *s3_bare_tag(Arena *arena, const char *tag)
{
    size_t length = strlen(tag);
    bool is_quoted = length >= 2 && tag[0] == '"' && tag[length - 1] == '"';
    return is_quoted ? text_copy(arena, tag + 1, length - 2) : text_clone(arena, tag);
}

/* ---- Listings ---- */

typedef struct {
    Arena *arena;
    Fault *fault;
    S3Page *page;
    S3Object object; /* the one being read */
    const char *is_truncated, *encoding;
} PageReader;

static bool fits_in_a_header(const char *tag)
{
    size_t length = 0;
    while (tag[length] > ' ' && tag[length] <= '~' && tag[length] != '"')
        length++;
    return length <= LONGEST_TAG && !tag[length];
}

static bool take_object_field(PageReader *reader, const char *name, const char *text)
{
    S3Object *object = &reader->object;
    if ((text_is(name, "Key") && object->key) || (text_is(name, "Size") && object->size.known))
        return fail(reader->fault, FAULT_MALFORMED, "an object has two keys or sizes");
    if (text_is(name, "Key"))
        object->key = text_clone(reader->arena, text);
    else if (text_is(name, "ETag"))
        object->tag = s3_bare_tag(reader->arena, text);
    else if (text_is(name, "Size"))
        object->size.known = parse_digits(&text, &object->size.value) && !*text && object->size.value <= INT64_MAX;
    return true;
}

static bool finish_object(PageReader *reader)
{
    S3Object object = reader->object;
    reader->object = (S3Object){.tag = ""};
    if (!object.key || !*object.key || !object.size.known || !fits_in_a_header(object.tag))
        return fail(reader->fault, FAULT_MALFORMED, "an object's key, size or ETag cannot be read");
    return PUSH(reader->arena, &reader->page->objects, object);
}

static bool take_page_element(void *context, const char *path, const char *text)
{
    PageReader *reader = context;
    const char *name = path_beneath(path, "ListBucketResult");
    if (!name)
        return true;
    const char *field = path_beneath(name, "Contents");
    if (field)
        return take_object_field(reader, field, text);
    if (text_is(name, "Contents"))
        return finish_object(reader);
    if (text_is(name, "IsTruncated"))
        reader->is_truncated = text_clone(reader->arena, text);
    else if (text_is(name, "EncodingType"))
        reader->encoding = text_clone(reader->arena, text);
    else if (text_is(name, "NextContinuationToken") && *text)
        reader->page->next_token = text_clone(reader->arena, text);
    return true;
}

/* As in a form: a space is "+", and a plus sign "%2B". */
static const char *decode_key(Arena *arena, const char *key)
{
    char *spaced = arena_copy(arena, key, strlen(key) + 1, 1);
    if (!spaced)
        return "";
    for (char *plus = strchr(spaced, '+'); plus; plus = strchr(plus, '+'))
        *plus = ' ';
    return url_unescape(arena, spaced);
}

bool s3_read_page(Arena *arena, const char *text, size_t length, S3Page *page, Fault *fault)
{
    *page = (S3Page){0};
    PageReader reader = {arena, fault, page, .object.tag = "", .is_truncated = "", .encoding = ""};
    if (!xml_read(arena, text, length, take_page_element, &reader, fault))
        return false;
    if (text_is_nocase(reader.is_truncated, "false"))
        page->next_token = NULL;
    else if (!text_is_nocase(reader.is_truncated, "true"))
        return fail(fault, FAULT_MALFORMED, "it does not say whether it is the whole list of a bucket's objects");
    else if (!page->next_token)
        return fail(fault, FAULT_MALFORMED, "it is cut short, with no token for the next page as ListObjectsV2 gives");
    /* The encoding may be named after the keys. */
    bool is_encoded = text_is_nocase(reader.encoding, "url");
    EACH (S3Object, object, &page->objects) {
        if (is_encoded)
            object->key = decode_key(arena, object->key);
        if (!within_limit(fault, LIMIT_OBJECT_KEY_BYTES, strlen(object->key)))
            return false;
    }
    return !arena->failed || fail(fault, FAULT_IO, "out of memory");
}

/* ---- Refusals ---- */

typedef struct {
    Arena *arena;
    S3Refusal refusal;
} RefusalReader;

static bool take_refusal_element(void *context, const char *path, const char *text)
{
    RefusalReader *reader = context;
    if (text_is(path, "Error/Code") && s3_is_plain_word(text))
        reader->refusal.code = text_clone(reader->arena, text);
    if (text_is(path, "Error/Region") && s3_is_plain_word(text))
        reader->refusal.region = text_clone(reader->arena, text);
    return true;
}

S3Refusal s3_read_refusal(Arena *arena, const char *text, size_t length)
{
    RefusalReader reader = {arena, {"", ""}};
    /* A refusal with no XML, or whose end is cut off, is still a refusal. */
    xml_read(arena, text, length, take_refusal_element, &reader, &(Fault){0});
    return reader.refusal;
}
