#include "signing/signer.h"

#include <openssl/crypto.h>
#include <openssl/err.h>

#include "store/local_path.h"
#include "store/remote.h"

/* A file that an option names. It may be a secret, so it is wiped when it has been used. */
typedef struct {
    const char *option, *path;
    Arena arena;
    uint8_t *bytes;
    Blob text;
    Fault fault;
} KeyFile;

static bool key_file_read(KeyFile *file, const char *option, const char *path)
{
    *file = (KeyFile){.option = option, .path = path};
    if (is_url(path)) {
        file->path = "is a URL";
        return fail(&file->fault, FAULT_IO, "a key, an authority or a passphrase must be a local file");
    }
    file->bytes = local_read_all(&file->arena, path, FOLLOW_LINK, LIMIT_KEY_BYTES, &file->text.length, &file->fault);
    file->text.data = file->bytes;
    return file->bytes != NULL;
}

/* Passes on the file's fault, and returns whether it had none. */
static bool key_file_close(KeyFile *file, Arena *arena, Fault *fault)
{
    if (file->bytes)
        OPENSSL_cleanse(file->bytes, file->text.length);
    arena_discard(&file->arena, arena);
    if (file->fault.kind)
        return fail(fault, file->fault.kind, "--%s %.120s: %.250s", file->option, file->path, file->fault.text);
    return !arena->failed;
}

static size_t first_line_length(Blob text)
{
    size_t length = 0;
    while (length < text.length && text.data[length] != '\n' && text.data[length] != '\r')
        length++;
    return length;
}

static bool open_private_key(Signer *signer, Arena *arena, const Options *options, Fault *fault)
{
    KeyFile phrase = {0};
    KeyFile key = {0};
    bool has_phrase = !options->passphrase_file || key_file_read(&phrase, "passphrase-file", options->passphrase_file);
    Passphrase passphrase = {
        {phrase.text.data, first_line_length(phrase.text)}, options->ask_passphrase, options->passphrase_context};
    if (has_phrase && key_file_read(&key, "key", options->key))
        signer->key = key_read_private(key.text, &passphrase, &key.fault);
    bool is_phrase_sound = key_file_close(&phrase, arena, fault);
    return key_file_close(&key, arena, fault) && is_phrase_sound;
}

static bool open_chain(Signer *signer, Arena *arena, const char *path, Fault *fault)
{
    KeyFile file;
    if (key_file_read(&file, "certificate", path))
        signer->chain = certificates_read(file.text, &file.fault);
    X509 *own = signer->chain ? sk_X509_value(signer->chain, 0) : NULL;
    if (own && X509_check_private_key(own, signer->key) != 1)
        fail(&file.fault, FAULT_MALFORMED, "its first certificate is not that of the key");
    else if (own && within_limit(&file.fault, LIMIT_CERTIFICATES, (uint64_t)sk_X509_num(signer->chain)))
        certificate_may_sign(own, &file.fault);
    ERR_clear_error();
    return key_file_close(&file, arena, fault);
}

bool signer_open(Signer *signer, Arena *arena, const Options *options, Fault *fault)
{
    *signer = (Signer){0};
    if (!options->key)
        return fail(fault, FAULT_MALFORMED, "sign needs --key, the private key to sign with");
    return open_private_key(signer, arena, options, fault) &&
           (!options->certificate || open_chain(signer, arena, options->certificate, fault));
}

void signer_close(Signer *signer)
{
    EVP_PKEY_free(signer->key);
    certificates_free(signer->chain);
}

static const char *key_name(Arena *arena, EVP_PKEY *key)
{
    return text_format(arena, "key %.16s", key_hint(arena, key));
}

const char *signer_name(Arena *arena, const Signer *signer)
{
    return signer->chain ? certificate_holder(arena, sk_X509_value(signer->chain, 0)) : key_name(arena, signer->key);
}

bool signer_sign(Arena *arena, const Signer *signer, Blob payload, Bundle *bundle)
{
    *bundle = (Bundle){.method = signer->chain ? SIGNED_WITH_CERTIFICATE : SIGNED_WITH_KEY, .payload = payload};
    if (signer->chain)
        bundle->certificates = certificates_encode(arena, signer->chain);
    else
        bundle->key_hint = key_hint(arena, signer->key);
    bundle->signature = key_sign(arena, signer->key, bundle_signed_bytes(arena, bundle));
    return bundle->signature.length && !arena->failed;
}

bool trusted_open(TrustedSigners *trusted, Arena *arena, const Options *options, Fault *fault)
{
    *trusted = (TrustedSigners){.identities = options->identities};
    if (options->public_key && options->ca)
        return fail(fault, FAULT_MALFORMED, "--public-key and --ca cannot be combined");
    if (options->identities.count && !options->ca)
        return fail(fault, FAULT_MALFORMED, "--identity needs --ca, the authority that vouches for it");
    KeyFile file = {0};
    if (options->public_key && key_file_read(&file, "public-key", options->public_key))
        trusted->key = key_read_public(file.text, &file.fault);
    if (options->ca && key_file_read(&file, "ca", options->ca))
        trusted->authorities = certificates_read(file.text, &file.fault);
    return key_file_close(&file, arena, fault);
}

void trusted_close(TrustedSigners *trusted)
{
    EVP_PKEY_free(trusted->key);
    certificates_free(trusted->authorities);
}

static bool is_signed_by(Arena *arena, EVP_PKEY *key, const Bundle *bundle, Fault *fault)
{
    return key_verifies(key, bundle_signed_bytes(arena, bundle), bundle->signature) ||
           fail(fault, FAULT_MALFORMED, "it was made with another key, or was changed since");
}

static bool has_identities(Arena *arena, const Strings *identities, X509 *certificate, Fault *fault)
{
    for (size_t i = 0; i < identities->count; i++)
        if (!certificate_has_uri(certificate, identities->items[i]))
            return fail(fault, FAULT_MALFORMED, "its certificate is for %.150s, not %.150s",
                        certificate_holder(arena, certificate), identities->items[i]);
    return true;
}

static const char *certified_signer_of(Arena *arena, const TrustedSigners *trusted, const Bundle *bundle, Fault *fault)
{
    Certificates *chain = certificates_decode(&bundle->certificates, fault);
    X509 *own = chain ? sk_X509_value(chain, 0) : NULL;
    bool is_trusted = own && certificate_may_sign(own, fault) && chain_is_trusted(chain, trusted->authorities, fault) &&
                      has_identities(arena, &trusted->identities, own, fault) &&
                      is_signed_by(arena, X509_get0_pubkey(own), bundle, fault);
    const char *name = is_trusted ? certificate_holder(arena, own) : NULL;
    certificates_free(chain);
    return name;
}

const char *trusted_signer_of(Arena *arena, const TrustedSigners *trusted, const Bundle *bundle, Fault *fault)
{
    if (bundle->method == SIGNED_WITH_KEY && trusted->key)
        return is_signed_by(arena, trusted->key, bundle, fault) ? key_name(arena, trusted->key) : NULL;
    if (bundle->method == SIGNED_WITH_CERTIFICATE && trusted->authorities)
        return certified_signer_of(arena, trusted, bundle, fault);
    if (bundle->method == SIGNED_KEYLESS)
        fail(fault, FAULT_MALFORMED, "it is a keyless Sigstore bundle, which no key or authority of yours signed");
    else if (trusted->key)
        fail(fault, FAULT_MALFORMED, "it was made with a certificate, and so is checked with --ca");
    else
        fail(fault, FAULT_MALFORMED, "it was made with a bare key, and so is checked with --public-key");
    return NULL;
}
