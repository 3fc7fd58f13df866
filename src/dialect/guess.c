#include "dialect/guess.h"

#include "base/path.h"
#include "base/text.h"
#include "model/digest.h"
#include "names/classify.h"

enum { LONGEST_PATH = 1024, LONGEST_EXTENSION = 12, MOST_SPACES = 4, SHORTEST_CUT_DIGEST = 8 };

Key key_normalised(const char *key)
{
    Key normal = {{0}};
    size_t length = 0;
    for (const char *at = key; *at; at++) {
        if (length + 3 > sizeof normal.text)
            return (Key){{0}};
        bool opens_word = at > key && *at != ascii_lower(*at) && at[-1] == ascii_lower(at[-1]) &&
                          (is_ascii_letter(at[-1]) || is_ascii_digit(at[-1]));
        if (opens_word)
            normal.text[length++] = '_';
        bool separates = *at == '-' || *at == ' ' || *at == '_';
        if (separates && starts_with(at + 1, "256"))
            continue;
        normal.text[length++] = (char)(separates ? '_' : ascii_lower(*at));
    }
    return normal;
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

static bool is_asset(const char *name)
{
    return name_has(classify(name), NAME_MODEL_ENDING) ||
           word_in_nocase(path_extension(name),
                          "json jsonl yaml yml toml txt csv tsv parquet arrow md py zip tar gz tgz bz2 xz zst 7z pb "
                          "hdf5 engine plan trt ort task model weights params param data ggml llamafile rknn hef pte "
                          "mnn ubj cbm faiss index xml wasm dat caffemodel prototxt tiktoken vocab spm whl mat rds "
                          "onnx_data mlir dlc om bmodel kmodel espdl tfrecord feather sqlite db png jpg jpeg svg pdf "
                          "wav so dll dylib exe");
}

Likeness file_likeness(const char *text)
{
    size_t length = text ? strnlen(text, LONGEST_PATH + 1) : 0;
    if (!length || length > LONGEST_PATH || strpbrk(text, "*?<>|{}\n\t") || strchr("/\\ ", text[length - 1]))
        return LOOKS_LIKE_NO_FILE;
    /* Only a drive may have a colon: not a URL, a tag or a revision. */
    if (strchr(text + (length > 2 && is_ascii_letter(*text) && text[1] == ':' ? 2 : 0), ':'))
        return LOOKS_LIKE_NO_FILE;
    size_t spaces = 0;
    for (const char *at = text; *at; at++)
        spaces += *at == ' ';
    const char *backslash = strrchr(text, '\\');
    const char *name = path_basename(backslash ? backslash + 1 : text);
    if (spaces > MOST_SPACES || word_in_nocase(path_extension(name), "mlpackage mlmodelc zarr xcframework"))
        return LOOKS_LIKE_NO_FILE;
    if (is_asset(name))
        return spaces ? LOOKS_LIKE_A_FILE : LOOKS_LIKE_AN_ASSET;
    if (is_extension(path_extension(name)) || word_in(name, "LICENSE NOTICE README Dockerfile Makefile Modelfile") ||
        (*name == '.' &&
         is_extension(name + 1 + (strlen(name) > LONGEST_EXTENSION ? strlen(name) - LONGEST_EXTENSION : 0))))
        return LOOKS_LIKE_A_FILE;
    return spaces ? LOOKS_LIKE_NO_FILE : LOOKS_LIKE_A_NAME;
}

DigestState digest_state(const Doc *value, bool promised)
{
    if (!doc_text(value))
        return promised && doc_is(value, DOC_NULL) ? DIGEST_PLACEHOLDER : DIGEST_NONE;
    const char *digits = digest_skip_prefix(value->text);
    promised |= digits > value->text + strspn(value->text, " ");
    size_t length = strlen(digits);
    if (strspn(digits, "0") == length)
        return promised || !length || length == DIGEST_DIGITS ? DIGEST_PLACEHOLDER : DIGEST_NONE;
    if (digest_parse(digits).known)
        return DIGEST_WHOLE;

    size_t hex = 0;
    for (size_t i = 0; i < length; i++)
        hex += hex_digit(digits[i]) >= 0;
    size_t run = hex_run(digits);
    bool is_cut = run >= SHORTEST_CUT_DIGEST &&
                  (!digits[run] || starts_with(digits + run, "..") || starts_with(digits + run, "\xe2\x80\xa6"));
    bool is_mistyped = hex + 4 >= DIGEST_DIGITS && length <= DIGEST_DIGITS + 4 && !strchr(digits, ':');
    if (promised)
        return is_cut || is_mistyped ? DIGEST_BROKEN : DIGEST_PLACEHOLDER;
    bool is_other_algorithm = length == 32 || length == 40 || length == 96 || length == 128;
    bool is_number = strspn(digits, "0123456789") == length;
    return is_mistyped || (is_cut && run > 10 && !is_other_algorithm && !is_number) ? DIGEST_BROKEN : DIGEST_NONE;
}

static bool strip_last_word(Key *key, const char *words)
{
    char *underscore = strrchr(key->text, '_');
    if (!word_in(underscore ? underscore + 1 : key->text, words))
        return false;
    *(underscore ? underscore : key->text) = '\0';
    return true;
}

bool is_digest_key(const Key *key, Key *subject, bool *promises_sha256)
{
    static const char leading[] = "sha256_";
    *subject = *key;
    *promises_sha256 = strstr(key->text, "sha256") != NULL;
    bool is_digest = false;
    while (strip_last_word(subject, "sha256 sha256sum sha hash checksum digest hex hexdigest sum oid"))
        is_digest = true;
    if (!is_digest && starts_with(key->text, leading)) {
        memmove(subject->text, key->text + strlen(leading), sizeof key->text - strlen(leading));
        is_digest = true;
    }
    if (word_in(subject->text, "expected file content lfs"))
        subject->text[0] = '\0';
    return is_digest && !contains_any_nocase(key->text, "blake sha3 keccak md5 sha1 sha512 xxh");
}

bool is_origin_key(const Key *key)
{
    return starts_with_word_nocase(key->text, "source src base parent teacher upstream original origin pretrained init "
                                              "initial previous resume resumed converted derived from");
}

bool is_aside_key(const Key *key)
{
    return contains_any_nocase(key->text, "config source url uri repo script command licen note descr comment readme "
                                          "doc report generat created_by label schema dataset metric evidence card "
                                          "manifest metadata vocab token scaler optimizer vectorizer preprocess") ||
           word_in(key->text, "data data_path data_file train_data training_data test_data trained_on log classes");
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
