/* Any JSON or YAML that gives a SHA-256 for a named file. A digest is paired only where the pairing is plain. */
#include "base/path.h"
#include "dialect/dialect.h"
#include "dialect/pairing.h"

typedef struct {
    Loader *loader;
    Map labels; /* by path, the label of the first record to claim it */
} Reader;

static bool bid(const Doc *doc)
{
    (void)doc;
    return true;
}

static void find_size(Loader *loader, Entry *entry, const Doc *record, const char *subject, FileClaim *claim)
{
    static const char *const keys[] = {"bytes",     "size_bytes", "size_in_bytes", "byte_size", "file_size_bytes",
                                       "num_bytes", "file_size",  "filesize",      "size"};
    enum { FIRST_VAGUE_KEY = 6 };
    for (size_t i = 0; i < COUNT_OF(keys) && !claim->bytes.known; i++) {
        const Doc *value = record_get(record, subject, keys[i]);
        /* `size` may be a shape or megabytes, and 0 a placeholder. `model_size` is rarely bytes. */
        if (!value || (i >= FIRST_VAGUE_KEY && (*subject || strchr(value->text, '.'))))
            continue;
        if (doc_count(value).value) {
            claim->bytes = doc_count(value);
            claim->bytes_line = value->line;
            claim->bytes_are_vague = i >= FIRST_VAGUE_KEY;
        } else if (i < FIRST_VAGUE_KEY && doc_real(value).value < -1) {
            loader_invalid(loader, entry, value->line, "a size cannot be %s", value->text);
        }
    }
}

/* Text as a folder beneath the root, or NULL. */
static const char *as_folder(Arena *arena, const char *text)
{
    const char *folder = text && is_short_context(text) ? path_normalise(arena, text, true) : "";
    return file_likeness(folder) == LOOKS_LIKE_A_NAME && !path_escapes(folder) ? folder : NULL;
}

/* A `path` or `dir` around the pairing that is no file may be the folder that holds it. */
static const char *suggested_folder(Arena *arena, const Place *place)
{
    static const char *const keys[] = {
        "path",           "dir",          "directory",   "folder",     "subdir",      "subfolder",   "local_dir",
        "base_dir",       "target_dir",   "install_dir", "model_dir",  "models_dir",  "weights_dir", "weight_directory",
        "checkpoint_dir", "artifact_dir", "root",        "model_root", "models_root", "weights_root"};
    for (; place; place = place->parent) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const char *folder = as_folder(arena, doc_text(doc_get(place->doc, keys[i])));
            if (folder)
                return folder;
        }
    }
    return NULL;
}

/* What the nearest model around the pairing is called. */
static const char *nearest_label(Arena *arena, const Place *place)
{
    static const char *const keys[] = {"run", "id", "name"};
    for (; place; place = place->parent) {
        const char *label = NULL;
        for (size_t i = 0; i < COUNT_OF(keys) && !label; i++)
            label = as_folder(arena, doc_text(doc_get(place->doc, keys[i])));
        if (!label && place->key && is_short_context(place->key) &&
            !contains_any_nocase(place->key, "file sha256 checksum hash artifact asset"))
            label = as_folder(arena, place->key);
        if (label)
            return label;
    }
    return NULL;
}

/* Files of one name with different digests cannot share a folder, so each may be in one named after its model. */
static void tell_namesakes_apart(Reader *reader, const Place *place, const FoundDigest *found, FileClaim *claim)
{
    Arena *arena = reader->loader->arena;
    const char *label = nearest_label(arena, place);
    Entry *namesake = map_get(&reader->loader->manifest->by_name, claim->path);
    if (!label)
        return;
    if (!namesake) {
        map_put(arena, &reader->labels, claim->path, arena_copy(arena, &label, 1, sizeof label));
        return;
    }
    const char *const *first_label = map_get(&reader->labels, claim->path);
    if (!first_label || !namesake->files.count || text_is(*first_label, label))
        return;
    FileClaim *first = &namesake->files.items[0];
    Digest digest = digest_parse(doc_text(found->value));
    if (digest.known && first->sha256.known && (first->folder || !digest_equal(&digest, &first->sha256))) {
        first->folder = *first_label;
        claim->folder = label;
    }
}

static bool pair(Reader *reader, const Place *place, const char *path, uint32_t line, const FoundDigest *found,
                 bool has_size)
{
    Loader *loader = reader->loader;
    FileClaim claim = {.path = path_normalise(loader->arena, path, true), .line = line};
    if (!*claim.path)
        return true;
    claim.folder = suggested_folder(loader->arena, place);
    if (!claim.folder)
        tell_namesakes_apart(reader, place, found, &claim);
    const Entry *namesake = map_get(&loader->manifest->by_name, claim.path);
    bool is_elsewhere = namesake && claim.folder;
    Entry *entry =
        loader_entry(loader, is_elsewhere ? path_join(loader->arena, claim.folder, claim.path) : claim.path, line);
    if (!entry)
        return false;
    if (found->state != DIGEST_PLACEHOLDER)
        read_digest(loader, entry, found->value, "the digest", &claim);
    if (has_size)
        find_size(loader, entry, place->doc, found->subject.text, &claim);
    loader_claim(loader, entry, claim);
    return true;
}

/* Returns the state of the surest digest among the values of keys that look like files. */
static DigestState survey_file_keys(const Doc *map, bool *most_keys_are_files)
{
    DigestState surest = DIGEST_NONE;
    size_t files = 0;
    EACH_ITEM (item, map) {
        if (file_likeness(item->key) < LOOKS_LIKE_A_FILE)
            continue;
        files++;
        if (surest != DIGEST_WHOLE && digest_state(item->value, false) > surest)
            surest = digest_state(item->value, false);
    }
    *most_keys_are_files = files * 2 >= map->count;
    return surest;
}

static bool walk(Reader *reader, Place *place);

static bool read_item(Reader *reader, const Place *place, const DocItem *item, bool values_are_digests)
{
    FoundDigest found = {.value = item->value};
    if (file_likeness(item->key) < LOOKS_LIKE_A_FILE && find_digest(place, item, &found)) {
        uint32_t line = 0;
        const char *path = file_of_digest(place, &found, &line);
        return !path || pair(reader, place, path, line, &found, true);
    }
    if (item->value->count)
        return walk(reader, &(Place){.parent = place, .doc = item->value, .key = item->key});
    found = (FoundDigest){.value = item->value, .state = digest_state(item->value, values_are_digests)};
    bool is_named_file = file_likeness(item->key) >= LOOKS_LIKE_A_FILE;
    bool is_plain = found.state == DIGEST_WHOLE
                        ? key_names_file(place, item->key)
                        : is_named_file && (found.state == DIGEST_BROKEN || (found.state && values_are_digests));
    const Doc *labelled = found.state == DIGEST_WHOLE && !is_named_file ? file_of_label(place, item->key) : NULL;
    if (labelled && !algorithm_differs(place))
        return pair(reader, place, labelled->text, labelled->line, &found, false);
    return !is_plain || pair(reader, place, item->key, item->value->line, &found, false);
}

static bool walk(Reader *reader, Place *place)
{
    if (place->doc->kind != DOC_MAP) {
        EACH_ITEM (item, place->doc)
            if (!walk(reader, &(Place){.parent = place->parent, .doc = item->value}))
                return false;
        return true;
    }
    Key key = key_normalised(place->key ? place->key : "");
    if (contains_any_nocase(key.text, "blake sha3 keccak md5 sha1 sha512 xxh") && !key_names_file(NULL, place->key))
        return true;
    bool most_keys_are_files;
    DigestState surest = survey_file_keys(place->doc, &most_keys_are_files);
    place->lists_files =
        most_keys_are_files && place->parent && contains_any_nocase(key.text, "file sha256 checksum hash");
    bool promised = strstr(key.text, "sha256") != NULL;
    bool others_algorithm = surest > DIGEST_PLACEHOLDER && !promised && algorithm_differs(place);
    bool values_are_digests = surest == DIGEST_WHOLE || promised ||
                              (surest == DIGEST_PLACEHOLDER && contains_any_nocase(key.text, "file checksum hash"));
    EACH_ITEM (item, place->doc)
        if (!(others_algorithm && !item->value->count) && !read_item(reader, place, item, values_are_digests))
            return false;
    return true;
}

static bool load(Loader *loader)
{
    if (doc_is_absent(loader->doc))
        return fail_at(loader->fault, 0, "the file is empty");
    return walk(&(Reader){.loader = loader}, &(Place){.doc = loader->doc}) &&
           (loader->manifest->entries.count ||
            fail_at(loader->fault, 0,
                    "it is no known kind of manifest, and pairs no SHA-256 digest with a file's name"));
}

const Dialect dialect_home_made = {
    .name = "home-made",
    .traits = {.root_rule = ROOT_MAYBE_ABOVE},
    .bid = bid,
    .load = load,
};
