#include "dialect/record.h"

#include "base/path.h"
#include "names/classify.h"
#include "names/scale.h"

const Doc *record_get(const MapRecord *record, const char *prefix, const char *name)
{
    if (!*prefix || !*name)
        return map_get(&record->fields, *prefix ? prefix : name);
    char wanted[sizeof(Key)];
    size_t prefix_length = strlen(prefix);
    size_t name_size = strlen(name) + 1;
    if (prefix_length + 1 + name_size > sizeof wanted)
        return NULL;
    memcpy(wanted, prefix, prefix_length + 1);
    wanted[prefix_length] = '_';
    memcpy(wanted + prefix_length + 1, name, name_size);
    return map_get(&record->fields, wanted);
}

const char *record_word(const MapRecord *record, const char *name)
{
    const char *text = doc_text(record_get(record, "", name));
    return text && strnlen(text, LONGEST_PATH + 1) <= LONGEST_PATH ? text : NULL;
}

bool record_key_is_origin(const MapRecord *record, const char *key)
{
    return is_origin_key(key) && !(record->has_scales && starts_with_word_nocase(key, "base"));
}

static const Doc *first_file(const MapRecord *record, const char *prefix, const char *const *names, Likeness least)
{
    for (; *names; names++) {
        const Doc *value = record_get(record, prefix, *names);
        if (doc_is(value, DOC_TEXT) && file_likeness(value->text) >= least)
            return value;
    }
    return NULL;
}

const Doc *record_file(const MapRecord *record, const char *subject)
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

static FileChoice choice_in(const Map *choices, const char *key)
{
    const FileChoice *choice = map_get(choices, key);
    return choice ? *choice : (FileChoice){0};
}

FileChoice record_files_of_kind(const MapRecord *record, const char *kind)
{
    if (word_in(kind, "weights weight"))
        kind = "model";
    return choice_in(&record->files_by_kind, text_is(kind, "ckpt") ? "checkpoint" : kind);
}

FileChoice record_files_of_label(const MapRecord *record, const char *label)
{
    return choice_in(&record->files_by_label, label);
}

/* A file's name and its whole path are one file. */
static void add_choice(Arena *arena, Map *choices, const char *key, const Doc *file)
{
    FileChoice *choice = map_get(choices, key);
    if (!choice) {
        choice = arena_copy(arena, &(FileChoice){file, 1}, 1, sizeof *choice);
        if (choice)
            map_put(arena, choices, key, choice);
    } else if (!text_is(path_basename(choice->file->text), path_basename(file->text))) {
        choice->count++;
    } else if (strlen(file->text) > strlen(choice->file->text)) {
        choice->file = file;
    }
}

/* As `onnx_path` has in `onnx_sha256`. */
static bool has_own_digest(const MapRecord *record, Key key)
{
    char *underscore = strrchr(key.text, '_');
    if (record_get(record, key.text, "sha256"))
        return true;
    if (underscore)
        *underscore = '\0';
    return underscore && record_get(record, key.text, "sha256");
}

/* A string with spaces may be a sentence that ends in a file's name, unless its key says what it is. */
static bool is_plain_file(const char *key, const Doc *value)
{
    if (value->kind != DOC_TEXT)
        return false;
    Likeness likeness = file_likeness(value->text);
    if (likeness == LOOKS_LIKE_A_FILE && word_in(last_word(key), "name path file model weights checkpoint artifact"))
        return strchr(value->text, ' ') && name_has(classify(value->text), NAME_MODEL_ENDING);
    return likeness == LOOKS_LIKE_AN_ASSET;
}

static void index_file(Arena *arena, MapRecord *record, Key key, const Doc *file)
{
    const char *extension = text_fold(arena, path_extension(file->text));
    if (!word_in(extension, "model ckpt weights"))
        add_choice(arena, &record->files_by_kind, extension, file);
    if (has_own_digest(record, key))
        return;
    add_choice(arena, &record->files_by_kind, "", file);
    if (is_archive_name(file->text))
        add_choice(arena, &record->files_by_kind, "archive", file);
    if (!name_has(classify(file->text), NAME_MODEL_ENDING) && !word_in(extension, "model weights"))
        return;
    add_choice(arena, &record->files_by_kind, "model", file);
    /* Beside an export, the checkpoint is what it was exported from. */
    if (!word_in(extension, "onnx tflite gguf mlmodel"))
        add_choice(arena, &record->files_by_kind, "checkpoint", file);
}

static void index_files(Arena *arena, MapRecord *record, const DocItem *item)
{
    if (item->value->kind != DOC_MAP && (item->value->kind != DOC_TEXT || !strchr(item->value->text, '.')))
        return;
    Key key = key_normalised(item->key);
    bool is_file = is_plain_file(key.text, item->value);
    bool is_table = item->value->kind == DOC_MAP && word_in(last_word(key.text), "files filenames paths artifacts");
    if (!(is_file || is_table) || record_key_is_origin(record, key.text) || is_aside_key(key.text))
        return;
    if (is_file)
        index_file(arena, record, key, item->value);
    EACH_ITEM (row, item->value)
        if (row->value->kind == DOC_TEXT && file_likeness(row->value->text) >= LOOKS_LIKE_A_FILE)
            add_choice(arena, &record->files_by_label, row->key, row->value);
}

/* `sha256-tree` is not the SHA-256 of a file. */
static const HashKind *hash_called(const char *name)
{
    const HashKind *hash = hash_named_at(&name);
    return hash && *name && !word_in_nocase(name, "sum -hex _hex") ? hash_kind_unknown() : hash;
}

static const HashKind *stated_hash(const MapRecord *record)
{
    static const char *const keys[] = {"hash_algorithm",
                                       "checksum_algorithm",
                                       "digest_algorithm",
                                       "hash_type",
                                       "checksum_type",
                                       "hash_algo",
                                       "algorithm",
                                       "algo",
                                       "alg",
                                       "type"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *name = record_word(record, keys[i]);
        if (name && hash_called(name))
            return hash_called(name);
    }
    return NULL;
}

static bool opens_with_other_scale(Key key)
{
    key.text[span_until(key.text, '_')] = '\0';
    return !text_is(key.text, "base") && scale_rank(key.text).known;
}

static bool most_keys_are_files(const Doc *map)
{
    size_t files = 0;
    EACH_ITEM (item, map)
        files += file_likeness(item->key) >= LOOKS_LIKE_A_FILE;
    return files * 2 >= map->count;
}

void record_index(Arena *arena, MapRecord *record)
{
    bool has_base = false;
    map_reserve(arena, &record->fields, record->doc->count);
    EACH_ITEM (item, record->doc) {
        Key key = key_normalised(item->key);
        has_base |= starts_with(key.text, "base");
        if (*key.text && !map_get(&record->fields, key.text))
            map_put(arena, &record->fields, text_is(key.text, item->key) ? item->key : text_clone(arena, key.text),
                    item->value);
    }
    EACH_ITEM (item, has_base ? record->doc : NULL)
        record->has_scales |= opens_with_other_scale(key_normalised(item->key));
    EACH_ITEM (item, record->doc)
        index_files(arena, record, item);

    record->normal_key = key_normalised(record->key);
    record->hash = stated_hash(record);
    record->states_hash = record->hash != NULL;
    if (!record->hash && file_likeness(record->key) < LOOKS_LIKE_A_FILE)
        record->hash = hash_named_in(record->normal_key.text);
    bool is_table = record->hash && !record->states_hash;
    is_table |= has_word_nocase(record->normal_key.text, "file files filenames checksum checksums hash hashes");
    record->lists_files = is_table && !record->is_in_list && most_keys_are_files(record->doc);
    if (!record->hash && record->parent)
        record->hash = record->parent->hash;
}
