#include "dialect/guess.h"

#include "base/path.h"
#include "base/text.h"
#include "model/digest.h"
#include "names/classify.h"

enum { LONGEST_EXTENSION = 12, SHORTEST_CUT_DIGEST = 8, MOST_SLIPS = 4 };

static bool opens_camel_word(const char *key, const char *at)
{
    return at > key && *at != ascii_lower(*at) && at[-1] == ascii_lower(at[-1]) &&
           (is_ascii_letter(at[-1]) || is_ascii_digit(at[-1]));
}

Key key_normalised(const char *key)
{
    Key normal = {{0}};
    size_t length = 0;
    bool is_separated = false;
    for (const char *at = key; *at; at++) {
        if (at - key >= LONGEST_KEY || length + 2 > LONGEST_KEY)
            return (Key){{0}};
        if (strchr("-_ ()[]", *at)) {
            is_separated = true;
            continue;
        }
        /* SHA-256 is one word. */
        bool is_hash_size = is_separated && is_ascii_digit(*at) && word_in(last_word(normal.text), "sha md");
        if (length && !is_hash_size && (is_separated || opens_camel_word(key, at)))
            normal.text[length++] = '_';
        normal.text[length++] = ascii_lower(*at);
        is_separated = false;
    }
    return normal;
}

const char *last_word(const char *key)
{
    const char *underscore = strrchr(key, '_');
    return underscore ? underscore + 1 : key;
}

static bool is_extension(const char *extension)
{
    size_t length = strlen(extension);
    size_t lower = strspn(extension, "abcdefghijklmnopqrstuvwxyz0123456789_");
    size_t upper = strspn(extension, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    /* Versions, precisions, languages, class names, tensor names and hosts have dots too. */
    if (length > 1 && strchr("vVqQ", *extension) && is_ascii_digit(extension[1]))
        return false;
    return length && length <= LONGEST_EXTENSION && (lower == length || upper == length) &&
           is_ascii_letter(*extension) &&
           !word_in(extension,
                    "weight bias running_mean running_var com org net io co ai dev x en int4 int8 fp16 bf16 fp32");
}

/* The usual endings come first, since this is asked of every key and string. */
static bool is_asset(const char *name)
{
    const char *extension = path_extension(name);
    if (!*extension)
        return false;
    return word_in_nocase(extension,
                          "pt pth safetensors bin onnx gguf ckpt json jsonl yaml yml toml txt csv tsv parquet arrow md "
                          "py zip tar gz tgz bz2 xz zst 7z pb hdf5 engine plan trt ort task model weights params param "
                          "data ggml llamafile rknn hef pte mnn ubj cbm faiss index xml wasm dat caffemodel prototxt "
                          "tiktoken vocab spm whl mat rds onnx_data mlir dlc om bmodel kmodel espdl tfrecord feather "
                          "sqlite db png jpg jpeg svg pdf wav so dll dylib exe") ||
           name_has(classify(name), NAME_MODEL_ENDING);
}

/* A drive or a time of day has a colon. Any other is that of a URL, a tag or a revision. */
static bool has_scheme_or_tag(const char *text)
{
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
        bool is_drive = colon == text + 1 && is_ascii_letter(*text) && colon[1];
        bool is_time = colon > text && is_ascii_digit(colon[-1]) && is_ascii_digit(colon[1]) &&
                       is_ascii_digit(colon[2]) && colon[3] != '/';
        if (!is_drive && !is_time)
            return true;
    }
    return false;
}

/* Only those with dots could pass for files: application/vnd.example.image.model. */
static bool is_media_type(const char *text)
{
    const char *slash = strchr(text, '/');
    if (!slash || strchr(slash + 1, '/'))
        return false;
    return starts_with(slash, "/vnd.") || starts_with(text, "application/x-") || starts_with(text, "application/x.");
}

Likeness file_likeness(const char *text)
{
    size_t length = text ? strnlen(text, LONGEST_PATH + 1) : 0;
    if (!length || length > LONGEST_PATH || strpbrk(text, "*?<>|{}\n\t") || strchr("/\\ ", text[length - 1]) ||
        has_scheme_or_tag(text) || is_media_type(text))
        return LOOKS_LIKE_NO_FILE;
    bool has_spaces = strchr(text, ' ') != NULL;
    const char *backslash = strrchr(text, '\\');
    const char *name = path_basename(backslash ? backslash + 1 : text);
    if (word_in_nocase(path_extension(name), "mlpackage mlmodelc zarr xcframework"))
        return LOOKS_LIKE_NO_FILE;
    if (is_asset(name))
        return has_spaces ? LOOKS_LIKE_A_FILE : LOOKS_LIKE_AN_ASSET;
    if (is_extension(path_extension(name)) || word_in(name, "LICENSE NOTICE README Dockerfile Makefile Modelfile") ||
        (*name == '.' &&
         is_extension(name + 1 + (strlen(name) > LONGEST_EXTENSION ? strlen(name) - LONGEST_EXTENSION : 0))))
        return LOOKS_LIKE_A_FILE;
    return has_spaces ? LOOKS_LIKE_NO_FILE : LOOKS_LIKE_A_NAME;
}

static bool is_cut_short(const char *digits, size_t least)
{
    size_t run = hex_run(digits);
    return run >= least &&
           (!digits[run] || starts_with(digits + run, "..") || starts_with(digits + run, "\xe2\x80\xa6"));
}

static bool is_mistyped(const char *digits, size_t wanted)
{
    size_t hex = 0;
    for (const char *at = digits; *at; at++)
        hex += hex_digit(*at) >= 0;
    return hex + MOST_SLIPS >= wanted && strlen(digits) <= wanted + MOST_SLIPS && !strchr(digits, ':');
}

/* With markup or a remark around it, it was still meant. */
static bool holds_digits(const char *text, size_t wanted)
{
    for (size_t run; *text; text += run + !run)
        if ((run = hex_run(text)) >= wanted)
            return true;
    return false;
}

/* For text that is no whole digest. Unless it was promised, it has to look very like a SHA-256 to count as broken. */
static DigestState state_of_remains(const char *digits, const HashKind *hash, bool is_promised)
{
    if (!hash->is_computed)
        return DIGEST_NONE;
    if (is_promised) {
        bool is_cut_base64 = strlen(digits) > hash->bytes && ends_with_nocase(digits, "=") && !strchr(digits, ' ');
        bool is_broken =
            is_cut_short(digits, SHORTEST_CUT_DIGEST) || is_mistyped(digits, 2 * hash->bytes) || is_cut_base64;
        return is_broken || holds_digits(digits, 2 * hash->bytes) ? DIGEST_BROKEN : DIGEST_PLACEHOLDER;
    }
    size_t length = strlen(digits);
    bool is_other_id = length == 32 || length == 40 || length == 96 || length == 128;
    bool is_number = strspn(digits, "0123456789") == length;
    bool is_cut = is_cut_short(digits, SHORTEST_CUT_DIGEST + 3) && !is_other_id && !is_number;
    bool is_broken = hash == hash_kind(DIGEST_SHA256) && (is_cut || is_mistyped(digits, DIGEST_DIGITS));
    return is_broken ? DIGEST_BROKEN : DIGEST_NONE;
}

FoundDigest guess_digest(const Doc *value, DigestHint hint)
{
    FoundDigest found = {.value = value, .hash = hint.hash ? hint.hash : hash_kind(DIGEST_SHA256)};
    if (!doc_text(value)) {
        found.state = hint.is_promised && doc_is(value, DOC_NULL) ? DIGEST_PLACEHOLDER : DIGEST_NONE;
        return found;
    }
    SpeltDigest spelt = digest_spelt(value->text, hint.hash);
    bool is_promised = hint.is_promised || spelt.has_prefix;
    bool is_expected = spelt.has_prefix || spelt.hash == found.hash || (hint.may_be_any && spelt.digest.known);
    if (is_expected)
        found.hash = spelt.hash;

    size_t zeros = strspn(spelt.digits, "0");
    if (!spelt.digits[zeros])
        found.state = is_promised || !zeros || zeros == DIGEST_DIGITS ? DIGEST_PLACEHOLDER : DIGEST_NONE;
    else if (spelt.is_whole && is_expected)
        found.state = DIGEST_WHOLE;
    else
        found.state = state_of_remains(spelt.digits, found.hash, is_promised);
    return found;
}

static void drop_last_word(Key *key)
{
    char *underscore = strrchr(key->text, '_');
    *(underscore ? underscore : key->text) = '\0';
}

static bool is_digest_word(const char *word)
{
    return word_in(word, "sha hash checksum digest hex hexdigest sum oid integrity") || hash_named_at(&word);
}

/* An encoding or a size may follow the algorithm: sha256_base64, sha3_256. */
static bool drop_digest_words(Key *key, bool names_hash)
{
    bool has_dropped = false;
    for (; *key->text; drop_last_word(key), has_dropped = true) {
        const char *word = last_word(key->text);
        if (!is_digest_word(word) && !(names_hash && word_in(word, "base64 b64 sri value 64 128 224 256 384 512")))
            break;
    }
    return has_dropped;
}

DigestKey guess_digest_key(const char *key)
{
    DigestKey guess = {.hint.hash = hash_named_in(key)};
    guess.hint.is_promised = guess.hint.hash != NULL;
    memcpy(guess.subject.text, key, strnlen(key, LONGEST_KEY));
    guess.is_digest = drop_digest_words(&guess.subject, guess.hint.is_promised);
    const char *rest = key;
    if (!guess.is_digest && hash_named_at(&rest) && *rest == '_') {
        guess.subject = key_normalised(rest);
        guess.is_digest = true;
    }
    if (word_in(guess.subject.text, "expected file content lfs"))
        guess.subject.text[0] = '\0';
    /* A `config_hash` is rarely of the file's bytes, and a `sha` or `oid` is Git's. */
    guess.hint.may_be_any =
        text_is(last_word(key), "checksum") || (!*guess.subject.text && word_in(last_word(key), "hash digest sum"));
    return guess;
}

bool is_origin_key(const char *key)
{
    return starts_with_word_nocase(key, "source src base parent teacher upstream original origin pretrained init "
                                        "initial previous resume resumed converted derived from");
}

bool is_aside_key(const char *key)
{
    return has_word_nocase(key, "config configs configuration source sources url urls uri repo repository script "
                                "scripts command license licence note notes description comment comments readme doc "
                                "docs documentation report reports generated generator generation created_by label "
                                "labels schema dataset datasets metric metrics evidence card manifest metadata vocab "
                                "vocabulary token tokens tokenizer tokeniser scaler optimizer vectorizer preprocess "
                                "preprocessor preprocessing media mime mimetype mediatype content_type") ||
           word_in(key, "data data_path data_file train_data training_data test_data trained_on log classes");
}

bool is_true(const Doc *value)
{
    return doc_is(value, DOC_BOOL) && word_in_nocase(value->text, "true yes on");
}

bool is_archive_name(const char *text)
{
    static const char *const endings[] = {".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z"};
    size_t length = strcspn(text, "?#");
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (length > strlen(endings[i]) && starts_with_nocase(text + length - strlen(endings[i]), endings[i]))
            return true;
    return false;
}
