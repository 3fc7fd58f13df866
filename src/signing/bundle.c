#include "signing/bundle.h"

#include <openssl/evp.h>

#include "base/limit.h"
#include "signing/values.h"
#include "syntax/encoding.h"
#include "syntax/json_tree.h"

#define MEDIA_TYPE "application/vnd.dev.sigstore.bundle.v0.3+json"
#define PAYLOAD_TYPE "application/vnd.in-toto+json"

const Doc *parse_exact_json(Arena *arena, Blob text, Fault *fault)
{
    if (!within_limit(fault, LIMIT_MANIFEST_BYTES, text.length) ||
        !require_utf8((const char *)text.data, text.length, fault))
        return NULL;
    MemorySource memory = memory_source(text.data, text.length);
    Stream stream = stream_over(&memory.source, arena, fault);
    return json_read_tree(arena, &stream, JSON_EXACT);
}

static const char *encode(Arena *arena, Blob bytes)
{
    char *text = arena_alloc(arena, bytes.length / 3 + 2, 4);
    if (text)
        EVP_EncodeBlock((unsigned char *)text, bytes.data, (int)bytes.length);
    return text ? text : "";
}

/* Only the one spelling that encoding gives is taken, so that no character can change without the bytes changing. */
static bool decode(Arena *arena, const Doc *map, const char *key, Blob *bytes, Fault *fault)
{
    const char *text = exact_text(map, key);
    size_t length = text ? strlen(text) : 0;
    if (!length)
        return fail_at(fault, 0, "it has no %s", key);
    uint8_t *data = arena_alloc(arena, length, 1);
    if (!data)
        return false;
    int decoded = length % 4 ? -1 : EVP_DecodeBlock(data, (const unsigned char *)text, (int)length);
    if (decoded >= 3)
        *bytes = (Blob){data, (size_t)decoded - (text[length - 1] == '=') - (text[length - 2] == '=')};
    if (decoded >= 3 && text_is(encode(arena, *bytes), text))
        return true;
    return !arena->failed && fail_at(fault, 0, "its %s is not base64", key);
}

static bool read_material(Arena *arena, const Doc *material, Bundle *bundle, Fault *fault)
{
    const Doc *key = doc_get(material, "publicKey");
    const Doc *chain = doc_get(doc_get(material, "x509CertificateChain"), "certificates");
    const Doc *keyless = doc_get(material, "certificate");
    if ((key != NULL) + (chain != NULL) + (keyless != NULL) != 1)
        return fail_at(fault, 0, "it does not say in just one way who signed it");
    if (!chain) {
        bundle->method = key ? SIGNED_WITH_KEY : SIGNED_KEYLESS;
        return true;
    }
    bundle->method = SIGNED_WITH_CERTIFICATE;
    if (chain->kind != DOC_LIST || !chain->count)
        return fail_at(fault, 0, "its chain holds no certificate");
    if (!within_limit(fault, LIMIT_CERTIFICATES, chain->count))
        return false;
    EACH_ITEM (item, chain) {
        Blob certificate;
        if (!decode(arena, item->value, "rawBytes", &certificate, fault) ||
            !PUSH(arena, &bundle->certificates, certificate))
            return false;
    }
    return true;
}

static bool read_envelope(Arena *arena, const Doc *envelope, Bundle *bundle, Fault *fault)
{
    const char *type = exact_text(envelope, "payloadType");
    const Doc *signatures = doc_get(envelope, "signatures");
    if (!type || !text_is(type, PAYLOAD_TYPE))
        return fail_at(fault, 0, "it has no envelope of the type " PAYLOAD_TYPE);
    if (!doc_is(signatures, DOC_LIST) || signatures->count != 1)
        return fail_at(fault, 0, "its envelope does not have just one signature");
    return decode(arena, envelope, "payload", &bundle->payload, fault) &&
           decode(arena, signatures->items[0].value, "sig", &bundle->signature, fault);
}

bool bundle_parse(Arena *arena, Blob text, Bundle *bundle, Fault *fault)
{
    *bundle = (Bundle){0};
    const Doc *document = parse_exact_json(arena, text, fault);
    if (!document)
        return false;
    const char *type = exact_text(document, "mediaType");
    if (!type || !word_in(type, MEDIA_TYPE " application/vnd.dev.sigstore.bundle+json;version=0.3"))
        return fail_at(fault, 0, "it is no Sigstore bundle of version 0.3");
    return read_material(arena, doc_get(document, "verificationMaterial"), bundle, fault) &&
           read_envelope(arena, doc_get(document, "dsseEnvelope"), bundle, fault);
}

static DocItem signer_item(Arena *arena, const Bundle *bundle)
{
    if (bundle->method == SIGNED_WITH_KEY)
        return (DocItem){"publicKey", map_value(arena, ITEMS({"hint", text_value(arena, bundle->key_hint)}))};
    DocItems chain = {0};
    EACH (const Blob, certificate, &bundle->certificates) {
        const Doc *bytes = text_value(arena, encode(arena, *certificate));
        const Doc *record = map_value(arena, ITEMS({"rawBytes", bytes}));
        PUSH(arena, &chain, (DocItem){NULL, record});
    }
    const Doc *certificates = list_value(arena, chain.items, chain.count);
    return (DocItem){"x509CertificateChain", map_value(arena, ITEMS({"certificates", certificates}))};
}

const Doc *bundle_document(Arena *arena, const Bundle *bundle)
{
    DocItem signer = signer_item(arena, bundle);
    const Doc *material = map_value(arena, ITEMS(signer, {"tlogEntries", list_value(arena, NULL, 0)}));
    const Doc *signature = map_value(
        arena, ITEMS({"sig", text_value(arena, encode(arena, bundle->signature))}, {"keyid", text_value(arena, "")}));
    const Doc *envelope = map_value(arena, ITEMS({"payload", text_value(arena, encode(arena, bundle->payload))},
                                                 {"payloadType", text_value(arena, PAYLOAD_TYPE)},
                                                 {"signatures", list_value(arena, ITEMS({NULL, signature}))}));
    return map_value(arena, ITEMS({"mediaType", text_value(arena, MEDIA_TYPE)}, {"verificationMaterial", material},
                                  {"dsseEnvelope", envelope}));
}

Blob bundle_signed_bytes(Arena *arena, const Bundle *bundle)
{
    const char *frame =
        text_format(arena, "DSSEv1 %zu %s %zu ", strlen(PAYLOAD_TYPE), PAYLOAD_TYPE, bundle->payload.length);
    size_t length = strlen(frame);
    uint8_t *bytes = arena_alloc(arena, length + bundle->payload.length + 1, 1);
    if (!bytes || arena->failed)
        return (Blob){0};
    memcpy(bytes, frame, length + 1);
    memcpy(bytes + length, bundle->payload.data, bundle->payload.length);
    return (Blob){bytes, length + bundle->payload.length};
}
