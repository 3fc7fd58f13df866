#include "dialect/pieces.h"

#include <limits.h>
#include <openssl/evp.h>

#include "base/text.h"
#include "model/digest.h"

const Pieces *pieces_from_doc(Arena *arena, const Doc *value)
{
    static const Pieces unusable;
    if (doc_is_absent(value))
        return NULL;
    Count bytes = doc_count(doc_get(value, "bytes"));
    const Doc *states = doc_get(value, "states");
    const char *text = doc_is(states, DOC_TEXT) ? states->text : NULL;
    size_t length = text ? strlen(text) : 0;
    if (!bytes.known || !text || length % 4 || length > INT_MAX)
        return &unusable;
    uint8_t *decoded = arena_alloc(arena, length / 4, 3);
    int count = decoded ? EVP_DecodeBlock(decoded, (const uint8_t *)text, (int)length) : -1;
    /* OpenSSL counts the padding as bytes. */
    for (size_t end = length; end && text[end - 1] == '='; end--)
        count--;
    if (count < 0 || count % DIGEST_BYTES)
        return &unusable;
    return arena_copy(arena, &(Pieces){bytes.value, decoded, (size_t)count / DIGEST_BYTES}, 1, sizeof(Pieces));
}

const Doc *pieces_to_doc(Arena *arena, const PieceFacts *facts)
{
    if (!facts || !facts->recorded.count)
        return NULL;
    size_t length = facts->recorded.count * DIGEST_BYTES;
    uint8_t *text = arena_alloc(arena, (length + 2) / 3 * 4 + 1, 1);
    if (!text)
        return NULL;
    EVP_EncodeBlock(text, facts->recorded.states, (int)length);
    const DocItem items[] = {{"bytes", doc_from_count(arena, facts->recorded.bytes)},
                             {"states", doc_scalar(arena, DOC_TEXT, (const char *)text, 0)}};
    return doc_container(arena, DOC_MAP, items, COUNT_OF(items), 0);
}
