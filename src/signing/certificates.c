#include "signing/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum { LONGEST_HOLDER = 200 };

void certificates_free(Certificates *certificates)
{
    sk_X509_pop_free(certificates, X509_free);
}

static bool add(Certificates *certificates, X509 *certificate)
{
    if (certificates && certificate && sk_X509_push(certificates, certificate))
        return true;
    X509_free(certificate);
    return false;
}

Certificates *certificates_read(Blob pem, Fault *fault)
{
    static char no_passphrase[] = "";
    Certificates *certificates = sk_X509_new_null();
    BIO *input = BIO_new_mem_buf(pem.data, (int)pem.length);
    ERR_clear_error();
    while (input && add(certificates, PEM_read_bio_X509(input, NULL, NULL, no_passphrase)))
        continue;
    bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    BIO_free(input);
    ERR_clear_error();
    if (reached_end && sk_X509_num(certificates) > 0)
        return certificates;
    certificates_free(certificates);
    fail(fault, FAULT_MALFORMED,
         reached_end ? "it holds no certificate in PEM form" : "a certificate in it cannot be read");
    return NULL;
}

Certificates *certificates_decode(const Blobs *encoded, Fault *fault)
{
    Certificates *certificates = sk_X509_new_null();
    EACH (const Blob, der, encoded) {
        const unsigned char *at = der->data;
        if (!add(certificates, d2i_X509(NULL, &at, (long)der->length)) || at != der->data + der->length) {
            certificates_free(certificates);
            ERR_clear_error();
            fail(fault, FAULT_MALFORMED, "a certificate in it cannot be read");
            return NULL;
        }
    }
    return certificates;
}

Blobs certificates_encode(Arena *arena, const Certificates *certificates)
{
    Blobs encoded = {0};
    for (int i = 0; i < sk_X509_num(certificates); i++) {
        unsigned char *der = NULL;
        int length = i2d_X509(sk_X509_value(certificates, i), &der);
        arena->failed |= length <= 0;
        if (length > 0)
            PUSH(arena, &encoded, (Blob){arena_copy(arena, der, (size_t)length, 1), (size_t)length});
        OPENSSL_free(der);
    }
    return encoded;
}

static X509_STORE *store_of(const Certificates *authorities)
{
    X509_STORE *store = X509_STORE_new();
    for (int i = 0; store && i < sk_X509_num(authorities); i++)
        X509_STORE_add_cert(store, sk_X509_value(authorities, i));
    /* The caller may trust an intermediate and not the root above it. */
    if (store)
        X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
    return store;
}

bool chain_is_trusted(Certificates *chain, const Certificates *authorities, Fault *fault)
{
    X509_STORE *store = store_of(authorities);
    X509_STORE_CTX *context = store ? X509_STORE_CTX_new() : NULL;
    bool is_ready = context && X509_STORE_CTX_init(context, store, sk_X509_value(chain, 0), chain);
    bool is_trusted = is_ready && X509_verify_cert(context) == 1;
    if (!is_trusted)
        fail(fault, FAULT_MALFORMED, "its certificate is not one that the authority vouches for: %s",
             X509_verify_cert_error_string(is_ready ? X509_STORE_CTX_get_error(context) : X509_V_ERR_OUT_OF_MEM));
    X509_STORE_CTX_free(context);
    X509_STORE_free(store);
    ERR_clear_error();
    return is_trusted;
}

/* libcrypto reports every usage where the extension is absent, so the flags are asked first. */
static bool is_issued_for_signing(X509 *certificate)
{
    uint32_t flags = X509_get_extension_flags(certificate);
    bool may_sign_anything = (flags & EXFLAG_KUSAGE) && (X509_get_key_usage(certificate) & KU_DIGITAL_SIGNATURE);
    if (!(flags & EXFLAG_XKUSAGE))
        return may_sign_anything;
    uint32_t purposes = X509_get_extended_key_usage(certificate);
    return (purposes & XKU_CODE_SIGN) || ((purposes & XKU_ANYEKU) && may_sign_anything);
}

bool certificate_may_sign(X509 *certificate, Fault *fault)
{
    if (X509_cmp_current_time(X509_get0_notBefore(certificate)) >= 0)
        return fail(fault, FAULT_MALFORMED, "its certificate is not yet valid");
    if (X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0)
        return fail(fault, FAULT_MALFORMED, "its certificate has expired");
    return is_issued_for_signing(certificate) ||
           fail(fault, FAULT_MALFORMED,
                "its certificate was not issued for signing code: it needs the extended key usage codeSigning, or none "
                "and the key usage digitalSignature");
}

static Blob uri_at(const GENERAL_NAMES *names, int index)
{
    const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, index);
    if (name->type != GEN_URI)
        return (Blob){0};
    const ASN1_IA5STRING *uri = name->d.uniformResourceIdentifier;
    return (Blob){ASN1_STRING_get0_data(uri), (size_t)ASN1_STRING_length(uri)};
}

bool certificate_has_uri(X509 *certificate, const char *uri)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    bool has_uri = false;
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        Blob named = uri_at(names, i);
        has_uri |= named.length && named.length == strlen(uri) && memcmp(named.data, uri, named.length) == 0;
    }
    GENERAL_NAMES_free(names);
    return has_uri;
}

static const char *plain_copy(Arena *arena, Blob text)
{
    char plain[LONGEST_HOLDER];
    size_t length = (size_t)min_u64(text.length, sizeof plain);
    for (size_t i = 0; i < length; i++) {
        char c = (char)text.data[i];
        plain[i] = is_ascii_letter(c) || is_ascii_digit(c) || (c && strchr(" +,-./:=@_", c)) ? c : '?';
    }
    return text_copy(arena, plain, length);
}

const char *certificate_holder(Arena *arena, X509 *certificate)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    const char *holder = NULL;
    for (int i = 0; !holder && i < sk_GENERAL_NAME_num(names); i++)
        if (uri_at(names, i).length)
            holder = plain_copy(arena, uri_at(names, i));
    GENERAL_NAMES_free(names);
    if (holder)
        return holder;
    char subject[LONGEST_HOLDER] = "";
    X509_NAME_oneline(X509_get_subject_name(certificate), subject, sizeof subject);
    const char *shown = subject + (*subject == '/');
    return *shown ? plain_copy(arena, (Blob){(const uint8_t *)shown, strlen(shown)}) : "a certificate with no name";
}
