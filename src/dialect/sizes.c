#include "dialect/sizes.h"

/* A vague one may be a shape or megabytes. `model_size` is rarely bytes, so it takes no subject. */
static const struct {
    const char *key;
    bool is_vague;
} size_keys[] = {
    {"file_size_bytes", false}, {"size_in_bytes", false}, {"size_bytes", false},  {"num_bytes", false},
    {"byte_size", false},       {"byte_count", false},    {"byte_length", false}, {"bytes", false},
    {"file_size", true},        {"filesize", true},       {"size", true},
};

bool is_size_key(const char *key, Key *subject)
{
    size_t length = strlen(key);
    for (size_t i = 0; i < COUNT_OF(size_keys); i++) {
        if (!ends_with_nocase(key, size_keys[i].key))
            continue;
        size_t before = length - strlen(size_keys[i].key);
        if (before && (size_keys[i].is_vague || key[before - 1] != '_' || before > LONGEST_KEY))
            continue;
        *subject = (Key){{0}};
        memcpy(subject->text, key, before ? before - 1 : 0);
        return true;
    }
    return false;
}

/* Zero is a placeholder. */
static void take_size(const Doc *value, bool is_vague, FileClaim *claim)
{
    if (!doc_count(value).value || (is_vague && strchr(value->text, '.')))
        return;
    claim->bytes = doc_count(value);
    claim->bytes_line = value->line;
    claim->bytes_are_vague = is_vague;
}

void read_size(Loader *loader, Entry *entry, const MapRecord *record, const char *subject, FileClaim *claim)
{
    for (size_t i = 0; i < COUNT_OF(size_keys) && !claim->bytes.known; i++) {
        const Doc *value = record_get(record, subject, size_keys[i].key);
        if (!value || (size_keys[i].is_vague && *subject))
            continue;
        take_size(value, size_keys[i].is_vague, claim);
        if (entry && !size_keys[i].is_vague && doc_real(value).value < -1)
            loader_invalid(loader, entry, value->line, "a size cannot be %s", value->text);
    }
}

bool is_size_table(const MapRecord *record)
{
    return word_in(record->normal_key.text, "bytes file_bytes size_bytes byte_sizes size sizes file_size file_sizes");
}

void read_size_in_table(const MapRecord *table, const Doc *value, FileClaim *claim)
{
    take_size(value, !has_word_nocase(table->normal_key.text, "byte bytes"), claim);
}
