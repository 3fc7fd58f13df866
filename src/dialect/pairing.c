#include "dialect/pairing.h"

#include <stdio.h>

#include "base/path.h"
#include "base/text.h"
#include "names/classify.h"

/* A map is searched for a digest's file once for each digest, so a huge one is read as a table of files only. */
enum { LARGEST_RECORD = 256, MOST_FILES_IN_A_RECORD = 12 };

static const Doc *fields_of(const Doc *record)
{
    return doc_is(record, DOC_MAP) && record->count <= LARGEST_RECORD ? record : NULL;
}

const Doc *record_get(const Doc *record, const char *prefix, const char *name)
{
    char wanted[2 * sizeof(Key)];
    snprintf(wanted, sizeof wanted, "%s%s%s", prefix, *prefix && *name ? "_" : "", name);
    EACH_ITEM (item, fields_of(record))
        if (ascii_lower(*item->key) == *wanted && text_is(key_normalised(item->key).text, wanted))
            return item->value;
    return NULL;
}

bool is_short_context(const char *text)
{
    enum { LONGEST_CONTEXT = 1024 };
    return strnlen(text, LONGEST_CONTEXT + 1) <= LONGEST_CONTEXT;
}

static const char *stated_algorithm(const Doc *record)
{
    static const char *const keys[] = {"hash_algorithm",
                                       "checksum_algorithm",
                                       "digest_algorithm",
                                       "hash_type",
                                       "checksum_type",
                                       "algorithm",
                                       "algo",
                                       "alg",
                                       "type"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *name = doc_text(record_get(record, "", keys[i]));
        if (name && is_short_context(name) &&
            (starts_with_nocase(name, "sha") || contains_any_nocase(name, "blake md5 keccak xxh")))
            return name;
    }
    return NULL;
}

bool algorithm_differs(const Place *place)
{
    for (; place; place = place->parent)
        if (stated_algorithm(place->doc))
            return !text_is(key_normalised(stated_algorithm(place->doc)).text, "sha256");
    return false;
}

static const Doc *first_file(const Doc *record, const char *prefix, const char *const *names, Likeness least)
{
    for (; *names; names++) {
        const Doc *value = record_get(record, prefix, *names);
        if (doc_is(value, DOC_TEXT) && file_likeness(value->text) >= least)
            return value;
    }
    return NULL;
}

static const Doc *file_by_key(const Doc *record, const char *subject)
{
    static const char *const paths[] = {"path",     "local_path", "relative_path", "rel_path",
                                        "relpath",  "file_path",  "filepath",      "file",
                                        "filename", "file_name",  "rfilename",     NULL};
    static const char *const names[] = {"file", "filename", "file_name", NULL};
    static const char *const others[] = {"", "basename", "checkpoint", "artifact", "name", NULL};
    const Doc *file = first_file(record, subject, paths, LOOKS_LIKE_A_FILE);
    if (!file)
        file = first_file(record, subject, names, LOOKS_LIKE_A_NAME);
    return file || !*subject ? file : first_file(record, subject, others, LOOKS_LIKE_A_FILE);
}

bool find_digest(const Place *place, const DocItem *item, FoundDigest *found)
{
    Key key = key_normalised(item->key);
    bool promised = false;
    found->subject = (Key){{0}};
    found->value = item->value;
    if (!word_in(key.text, "hashes checksums digests integrity lfs") &&
        !is_digest_key(&key, &found->subject, &promised))
        return false;
    if (item->value->kind == DOC_MAP) {
        /* A record that names a file is read in its own right. */
        if (file_by_key(item->value, "") ||
            file_likeness(doc_text(record_get(item->value, "", "name"))) >= LOOKS_LIKE_A_FILE)
            return false;
        const Place inner = {.parent = place, .doc = item->value};
        found->value = record_get(item->value, "", "sha256");
        promised |= found->value != NULL;
        if (!found->value && stated_algorithm(item->value) && !algorithm_differs(&inner))
            found->value = record_get(item->value, "", "value");
    }
    found->state = digest_state(found->value, promised);
    return found->state != DIGEST_NONE &&
           (promised || (found->state != DIGEST_PLACEHOLDER && !algorithm_differs(place)));
}

/* Whether a key's file has a digest of its own, as `onnx_path` has in `onnx_sha256`. */
static bool has_own_digest(const Doc *record, Key key)
{
    char *last = strrchr(key.text, '_');
    if (record_get(record, key.text, "sha256"))
        return true;
    if (last)
        *last = '\0';
    return last && record_get(record, key.text, "sha256");
}

/* Whether a file can be what `subject` stands for: `onnx` for a.onnx, `archive` for a.zip, `model` for a.pt. */
static bool fits_subject(const char *path, const char *subject)
{
    const char *extension = path_extension(path);
    if (text_is_nocase(extension, subject))
        return true;
    if (text_is(subject, "archive"))
        return is_archive_name(path);
    /* Beside an export, the checkpoint is what it was exported from. */
    if (word_in(subject, "checkpoint ckpt") && word_in_nocase(extension, "onnx tflite gguf mlmodel"))
        return false;
    return word_in(subject, "model checkpoint ckpt weights weight") && name_has(classify(path), NAME_MODEL_ENDING);
}

/* The one string beside a digest that looks like its file, or NULL. `count` tells none from several. */
static const Doc *only_file(const Doc *record, const char *subject, size_t *count)
{
    const Doc *only = NULL;
    size_t files = 0;
    *count = 0;
    EACH_ITEM (item, fields_of(record)) {
        const char *path = item->value->text;
        if (item->value->kind != DOC_TEXT || file_likeness(path) != LOOKS_LIKE_AN_ASSET)
            continue;
        /* Among so many nothing is plain, and each costs another search of the record. */
        if (++files > MOST_FILES_IN_A_RECORD) {
            *count = files;
            break;
        }
        Key key = key_normalised(item->key);
        bool is_named_by_type = text_is_nocase(path_extension(path), subject);
        if (is_origin_key(&key) || is_aside_key(&key) || (*subject && !fits_subject(path, subject)) ||
            (!is_named_by_type && has_own_digest(record, key)))
            continue;
        if (only && text_is(path_basename(only->text), path_basename(path))) {
            only = strlen(path) > strlen(only->text) ? item->value : only;
            continue;
        }
        only = item->value;
        ++*count;
    }
    return *count == 1 ? only : NULL;
}

/* Where a file comes out of an archive, a lone digest may be that of either. */
static bool may_be_of_archive(const Doc *record, const char *path)
{
    static const char *const keys[] = {"url", "download_url", "archive", "archive_url", "archive_name"};
    if (is_archive_name(path) || record_get(record, "archive", "sha256") || record_get(record, "download", "sha256"))
        return false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = doc_text(record_get(record, "", keys[i]));
        if (text && is_short_context(text) && is_archive_name(text))
            return true;
    }
    return false;
}

static bool is_of_folder(const Doc *record)
{
    static const char *const keys[] = {"type", "kind"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = doc_text(record_get(record, "", keys[i]));
        if (text && is_short_context(text) && word_in_nocase(text, "dir directory folder"))
            return true;
    }
    return false;
}

bool key_names_file(const Place *map, const char *key)
{
    return key && file_likeness(key) >= (map && map->lists_files ? LOOKS_LIKE_A_NAME : LOOKS_LIKE_A_FILE);
}

/* Whether a record only holds what is known of the file that the record around it names. */
static bool is_pin(const Place *place)
{
    return place->key && word_in(key_normalised(place->key).text, "pin pinned lock locked expected verified");
}

static const char *path_of(const Doc *file, uint32_t *line)
{
    *line = file ? file->line : 0;
    return file ? file->text : NULL;
}

/* For a digest whose key does not say what it is of. */
static const char *file_of_record(const Place *place, uint32_t *line)
{
    const Doc *file = file_by_key(place->doc, "");
    if (!file && key_names_file(place->parent, place->key)) {
        *line = place->doc->line;
        return place->key;
    }
    size_t count = 0;
    if (!file)
        file = only_file(place->doc, "", &count);
    if (!file && !count && is_pin(place) && !record_get(place->parent->doc, "", "sha256"))
        return file_of_record(place->parent, line);
    return file && may_be_of_archive(place->doc, file->text) ? NULL : path_of(file, line);
}

static const Doc *file_of_subject(const Place *place, const char *subject)
{
    const Doc *file = file_by_key(place->doc, subject);
    if (file || record_get(place->doc, "", "sha256"))
        return file;
    size_t count = 0;
    if (!text_is(subject, "artifact"))
        return only_file(place->doc, subject, &count);
    file = file_by_key(place->doc, "");
    if (!file)
        file = only_file(place->doc, "", &count);
    return file || count || !place->parent ? file : only_file(place->parent->doc, "", &count);
}

const char *file_of_digest(const Place *place, const FoundDigest *found, uint32_t *line)
{
    if (is_origin_key(&found->subject))
        return NULL;
    if (*found->subject.text)
        return path_of(file_of_subject(place, found->subject.text), line);
    return is_of_folder(place->doc) ? NULL : file_of_record(place, line);
}

static bool ends_with_word(const Key *key, const char *words)
{
    const char *underscore = strrchr(key->text, '_');
    return word_in(underscore ? underscore + 1 : key->text, words);
}

/* `checksums` and `release_file_sha256` hold digests of files; `tensor_hashes` and `source_sha256` do not. */
static bool holds_file_digests(const char *name)
{
    Key key = key_normalised(name);
    Key subject;
    bool promised;
    return word_in(key.text, "hashes checksums digests file_hashes artifact_hashes") ||
           (is_digest_key(&key, &subject, &promised) && !is_origin_key(&subject) &&
            (!*subject.text || ends_with_word(&subject, "file artifact")));
}

const Doc *file_of_label(const Place *digests, const char *label)
{
    Key name = key_normalised(label);
    if (!*name.text || is_origin_key(&name) || !digests->key || !holds_file_digests(digests->key))
        return NULL;
    const Doc *only = file_by_key(digests->parent->doc, name.text);
    EACH_ITEM (table, fields_of(digests->parent->doc)) {
        const Doc *file = doc_get(table->value, label);
        if (!doc_is(file, DOC_TEXT) || file_likeness(file->text) < LOOKS_LIKE_A_FILE)
            continue;
        Key key = key_normalised(table->key);
        if (!ends_with_word(&key, "files filenames paths artifacts") || is_origin_key(&key) || is_aside_key(&key))
            continue;
        if (only && !text_is(only->text, file->text))
            return NULL;
        only = file;
    }
    return only;
}
