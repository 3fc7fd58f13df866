#include "dialect/pairing.h"

#include "base/path.h"
#include "names/classify.h"

static NamedFile named(const MapRecord *record, const Doc *file)
{
    return file ? (NamedFile){file->text, file->line, record} : (NamedFile){0};
}

static const Doc *only(FileChoice choice)
{
    return choice.count == 1 ? choice.file : NULL;
}

static bool has_value(const MapRecord *record, const char *const *keys, bool (*accepts)(const char *text))
{
    for (; *keys; keys++) {
        const char *text = record_word(record, *keys);
        if (text && accepts(text))
            return true;
    }
    return false;
}

/* Where a file comes out of an archive, a lone digest may be that of either. */
static bool may_be_of_archive(const MapRecord *record, const char *path)
{
    static const char *const keys[] = {"url", "download_url", "archive", "archive_url", "archive_name", NULL};
    return !is_archive_name(path) && !record_get(record, "archive", "sha256") &&
           !record_get(record, "download", "sha256") && has_value(record, keys, is_archive_name);
}

static bool says_folder(const char *text)
{
    return word_in_nocase(text, "dir directory folder");
}

static bool is_of_folder(const MapRecord *record)
{
    static const char *const keys[] = {"type", "kind", NULL};
    return has_value(record, keys, says_folder);
}

bool key_names_file(const MapRecord *map, const char *key)
{
    return file_likeness(key) >= (map && map->lists_files ? LOOKS_LIKE_A_NAME : LOOKS_LIKE_A_FILE);
}

static bool stands_under_file(const MapRecord *record)
{
    return !record->is_in_list && key_names_file(record->parent, record->key);
}

/* `parts: [{asset, sha256}]` gives the names under which a file is fetched. What is kept is the file that they make. */
static bool is_download_alias(const MapRecord *record, const Doc *file)
{
    if (!word_in(last_word(record->normal_key.text), "parts chunks pieces volumes mirrors downloads"))
        return false;
    if (file == record_get(record, "", "asset") || file == record_get(record, "asset", "name"))
        return true;
    const MapRecord *whole = record->parent;
    bool is_under_path = file == record_get(record, "", "path") || file == record_get(record, "local", "path");
    bool is_numbered = starts_with_word_nocase(path_extension(file->text), "part chunk") ||
                       is_ascii_digit(*path_extension(file->text));
    bool whole_is_named = record_file(whole, "") || stands_under_file(whole) || record_files_of_kind(whole, "").count;
    return whole_is_named && (is_numbered || !(is_under_path || record_file(record, "")));
}

/* As bioimage.io has it. Beside any other way to name the file, a source is what it was made from. */
static const Doc *local_source(const MapRecord *record)
{
    static const char *const rivals[] = {"path", "url", "repo", "repo_id", "source_sha256"};
    const Doc *source = record_get(record, "", "source");
    if (!doc_is(source, DOC_TEXT) || file_likeness(source->text) < LOOKS_LIKE_A_FILE || path_escapes(source->text) ||
        !name_has(classify(source->text), NAME_MODEL_ENDING) || lies_outside_release(record))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (record_get(record, "", rivals[i]))
            return NULL;
    return source;
}

/* Whether the record only adds to what the one around it says of a file, and if so of which subject. */
static bool adds_to_parent(const MapRecord *record, Key *subject)
{
    const char *key = record->normal_key.text;
    if (word_in(key, "hashes checksums digests lfs"))
        return true;
    DigestKey digest_key = guess_digest_key(key);
    if (digest_key.is_digest && !*subject->text) {
        *subject = digest_key.subject;
        return true;
    }
    return !record->is_in_list && !record_get(record->parent, subject->text, "sha256") &&
           word_in(key, "pin pinned lock locked expected verified verify verification integrity metadata meta info "
                        "file_info details properties attributes");
}

static NamedFile file_of_parent(const MapRecord *record, const char *subject)
{
    Key outer_subject = key_normalised(subject);
    if (!record->parent || !adds_to_parent(record, &outer_subject))
        return (NamedFile){0};
    return file_of_subject(record->parent, outer_subject.text);
}

static NamedFile file_of_record(const MapRecord *record)
{
    if (is_of_folder(record))
        return (NamedFile){0};
    const Doc *file = record_file(record, "");
    if (!file && stands_under_file(record))
        return (NamedFile){record->key, record->doc->line, record};
    FileChoice choice = record_files_of_kind(record, "");
    if (!file)
        file = choice.count ? only(choice) : local_source(record);
    if (!file && !choice.count)
        return file_of_parent(record, "");
    bool is_plain = file && !may_be_of_archive(record, file->text) && !is_download_alias(record, file);
    return named(record, is_plain ? file : NULL);
}

static NamedFile file_of_artifact(const MapRecord *record)
{
    const Doc *file = record_file(record, "");
    FileChoice choice = record_files_of_kind(record, "");
    if (file || choice.count || !record->parent)
        return named(record, file ? file : only(choice));
    return named(record->parent, only(record_files_of_kind(record->parent, "")));
}

NamedFile file_of_subject(const MapRecord *record, const char *subject)
{
    if (!*subject)
        return file_of_record(record);
    if (record_key_is_origin(record, subject))
        return (NamedFile){0};
    const Doc *file = record_file(record, subject);
    if (file || record_get(record, "", "sha256"))
        return named(record, file);
    if (text_is(subject, "artifact"))
        return file_of_artifact(record);
    FileChoice choice = record_files_of_kind(record, subject);
    return choice.count ? named(record, only(choice)) : file_of_parent(record, subject);
}

/* `checksums` and `release_file_sha256` hold digests of files; `tensor_hashes` and `source_sha256` do not. */
static bool holds_file_digests(const char *key)
{
    DigestKey guess = guess_digest_key(key);
    const char *subject = guess.subject.text;
    return word_in(key, "hashes checksums digests file_hashes artifact_hashes") ||
           (guess.is_digest && !is_origin_key(subject) && (!*subject || word_in(last_word(subject), "file artifact")));
}

NamedFile file_of_label(const MapRecord *digests, const char *label)
{
    Key name = key_normalised(label);
    if (!*name.text || record_key_is_origin(digests, name.text) || digests->is_in_list ||
        !holds_file_digests(digests->normal_key.text))
        return (NamedFile){0};
    const Doc *by_key = record_file(digests->parent, name.text);
    FileChoice in_tables = record_files_of_label(digests->parent, label);
    if (by_key && in_tables.count && !text_is(by_key->text, in_tables.file->text))
        return (NamedFile){0};
    return named(digests->parent, in_tables.count ? only(in_tables) : by_key);
}

static bool is_marked_absent(const MapRecord *record)
{
    static const char *const keys[] = {"required", "exists", "present", "included", "bundled", "committed"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Doc *value = record_get(record, "", keys[i]);
        if (doc_is(value, DOC_BOOL) && !is_true(value))
            return true;
    }
    return is_true(record_get(record, "", "optional"));
}

bool lies_outside_release(const MapRecord *record)
{
    for (; record; record = record->parent) {
        const char *key = record->normal_key.text;
        if (is_marked_absent(record))
            return true;
        if (record->parent && file_likeness(record->key) < LOOKS_LIKE_A_FILE &&
            (record_key_is_origin(record->parent, key) ||
             has_word_nocase(key, "sources data dataset datasets input inputs training download downloads remote "
                                  "external optional excluded omitted ignored skipped removed deleted missing")))
            return true;
    }
    return false;
}
