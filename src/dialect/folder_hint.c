#include "dialect/folder_hint.h"

#include "base/path.h"

/* Text as a folder beneath the root, or NULL. */
static const char *as_folder(Arena *arena, const char *text)
{
    bool fits = text && strnlen(text, LONGEST_PATH + 1) <= LONGEST_PATH;
    if (!fits || file_likeness(text) >= LOOKS_LIKE_A_FILE)
        return NULL;
    const char *folder = path_normalise(arena, text, true);
    return file_likeness(folder) == LOOKS_LIKE_A_NAME && !path_escapes(folder) ? folder : NULL;
}

const char *folder_around(Arena *arena, const MapRecord *record)
{
    static const char *const keys[] = {
        "path",           "dir",          "directory",   "folder",     "subdir",      "subfolder",   "local_dir",
        "base_dir",       "target_dir",   "install_dir", "model_dir",  "models_dir",  "weights_dir", "weight_directory",
        "checkpoint_dir", "artifact_dir", "root",        "model_root", "models_root", "weights_root"};
    for (; record; record = record->parent) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const char *folder = as_folder(arena, doc_text(record_get(record, "", keys[i])));
            if (folder)
                return folder;
        }
    }
    return NULL;
}

static bool is_label(const MapRecord *record)
{
    const char *key = record->normal_key.text;
    return !record->is_in_list && !hash_named_in(key) &&
           !has_word_nocase(key, "file files checksum checksums hash hashes artifact artifacts asset assets");
}

const char *label_around(Arena *arena, const MapRecord *record)
{
    static const char *const keys[] = {"run", "id", "name"};
    for (; record; record = record->parent) {
        const char *label = NULL;
        for (size_t i = 0; i < COUNT_OF(keys) && !label; i++)
            label = as_folder(arena, doc_text(record_get(record, "", keys[i])));
        if (!label && is_label(record))
            label = as_folder(arena, record->key);
        if (label)
            return label;
    }
    return NULL;
}
