#include "signing/payload.h"

#include "base/limit.h"
#include "base/path.h"
#include "digest/sha256.h"
#include "signing/values.h"

#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define PREDICATE_TYPE "https://model_signing/signature/v1.0"

typedef struct {
    Arena *arena;
    Fault *fault;
    SignedList *list;
    Map positions; /* of the files in the list, by path */
    Sha256 root;   /* over the digests in the order in which they are listed */
} PayloadReader;

static bool has_text(const Doc *map, const char *key, const char *text)
{
    return exact_text(map, key) && text_is(exact_text(map, key), text);
}

static Digest exact_digest(const char *text)
{
    return text && strspn(text, "0123456789abcdef") == DIGEST_DIGITS && !text[DIGEST_DIGITS] ? digest_parse(text)
                                                                                             : (Digest){0};
}

static bool read_serialization(PayloadReader *reader, const Doc *serialization)
{
    const char *method = exact_text(serialization, "method");
    const char *hash = exact_text(serialization, "hash_type");
    const Doc *ignored = doc_get(serialization, "ignore_paths");
    if (!method || !hash)
        return fail_at(reader->fault, 0, "it does not say how the files were hashed");
    if (!word_in(method, "files shards"))
        return fail(reader->fault, FAULT_UNSUPPORTED,
                    "it lists its files as %.40s, and ckptcheck reads only files and shards", method);
    reader->list->is_sharded = text_is(method, "shards");
    if (!text_is(hash, "sha256"))
        return fail(reader->fault, FAULT_UNSUPPORTED,
                    "its files are hashed with %.40s, and ckptcheck offers only sha256", hash);
    if (!doc_is_absent(ignored) && ignored->kind != DOC_LIST)
        return fail_at(reader->fault, 0, "its ignore_paths is no list");
    EACH_ITEM (item, ignored) {
        if (item->value->kind != DOC_TEXT)
            return fail_at(reader->fault, 0, "its ignore_paths holds something that is no path");
        PUSH(reader->arena, &reader->list->ignored, item->value->text);
    }
    return true;
}

/* Takes `:NUMBER` off the end of the first `length` bytes. */
static bool take_last_number(const char *name, size_t *length, uint64_t *number)
{
    size_t start = *length;
    while (start && is_ascii_digit(name[start - 1]))
        start--;
    const char *digits = name + start;
    if (start < 2 || name[start - 1] != ':' || !parse_digits(&digits, number))
        return false;
    *length = start - 1;
    return true;
}

/* A shard is `path:start:end`, and the path may have colons of its own. Returns the path, or NULL. */
static const char *split_shard_name(Arena *arena, const char *name, ByteRange *range)
{
    size_t length = strlen(name);
    uint64_t start;
    uint64_t end;
    if (!take_last_number(name, &length, &end) || !take_last_number(name, &length, &start) || end <= start)
        return NULL;
    *range = (ByteRange){start, end - start};
    return text_copy(arena, name, length);
}

/* A model that is one file was once named `.`. */
static bool is_plain_path(Arena *arena, const char *path)
{
    if (text_is(path, "."))
        return true;
    bool climbs = strstr(text_format(arena, "/%s/", path), "/../") != NULL;
    return *path && *path != '/' && !climbs && text_is(path_normalise(arena, path, false), path);
}

static SignedFile *file_for(PayloadReader *reader, const char *path)
{
    SignedList *list = reader->list;
    const size_t *position = map_get(&reader->positions, path);
    if (position && !list->is_sharded) {
        fail_at(reader->fault, 0, "it lists %.200s twice", path);
        return NULL;
    }
    if (position)
        return &list->files.items[*position];
    position = arena_copy(reader->arena, &list->files.count, 1, sizeof *position);
    if (!position || !PUSH(reader->arena, &list->files, (SignedFile){.path = path}))
        return NULL;
    map_put(reader->arena, &reader->positions, path, position);
    return LAST(&list->files);
}

static bool read_resource(PayloadReader *reader, const Doc *resource)
{
    const char *name = exact_text(resource, "name");
    const char *algorithm = exact_text(resource, "algorithm");
    RangeDigest shard = {.declared = exact_digest(exact_text(resource, "digest"))};
    if (!name || !algorithm)
        return fail_at(reader->fault, 0, "one of its files has no name or no algorithm");
    /* A shard's is `sha256-sharded-1000000000`. */
    if (!text_is(algorithm, "sha256") && !(reader->list->is_sharded && starts_with(algorithm, "sha256-sharded-")))
        return fail(reader->fault, FAULT_UNSUPPORTED, "%.200s is hashed with %.40s, and ckptcheck offers only sha256",
                    name, algorithm);
    if (!shard.declared.known)
        return fail_at(reader->fault, 0, "the digest of %.200s is no SHA-256", name);
    sha256_feed(&reader->root, shard.declared.bytes, DIGEST_BYTES);
    const char *path = reader->list->is_sharded ? split_shard_name(reader->arena, name, &shard.range) : name;
    if (!path || !is_plain_path(reader->arena, path))
        return !reader->arena->failed && fail_at(reader->fault, 0, "%.200s is no plain path beneath the release", name);
    SignedFile *file = file_for(reader, path);
    if (file && !reader->list->is_sharded)
        file->sha256 = shard.declared;
    return file && (!reader->list->is_sharded || PUSH(reader->arena, &file->shards, shard));
}

static int compare_shards(const void *a, const void *b)
{
    return compare_u64(((const RangeDigest *)a)->range.offset, ((const RangeDigest *)b)->range.offset);
}

/* A gap between shards would be bytes that nobody signed. */
static bool join_shards(PayloadReader *reader, SignedFile *file)
{
    SORT(&file->shards, compare_shards);
    uint64_t end = 0;
    EACH (const RangeDigest, shard, &file->shards) {
        if (shard->range.offset != end)
            return fail_at(reader->fault, 0, "the shards of %.200s overlap or leave a gap", file->path);
        end += shard->range.length;
    }
    file->bytes = count_of(end);
    if (file->shards.count == 1) {
        file->sha256 = file->shards.items[0].declared;
        file->shards.count = 0;
    }
    return true;
}

static bool read_resources(PayloadReader *reader, const Doc *resources, const Doc *subjects)
{
    if (!doc_is(resources, DOC_LIST) || !resources->count)
        return fail_at(reader->fault, 0, "it lists no file");
    if (!within_limit(reader->fault, LIMIT_ENTRIES, resources->count))
        return false;
    sha256_start(&reader->root);
    EACH_ITEM (item, resources)
        if (!read_resource(reader, item->value))
            return false;
    EACH (SignedFile, file, &reader->list->files)
        if (reader->list->is_sharded && !join_shards(reader, file))
            return false;
    if (map_get(&reader->positions, ".") && reader->list->files.count > 1)
        return fail_at(reader->fault, 0, "it is of one file, and lists others too");
    if (!doc_is(subjects, DOC_LIST) || subjects->count != 1)
        return fail_at(reader->fault, 0, "it does not have just one subject");
    Digest stated = exact_digest(exact_text(doc_get(subjects->items[0].value, "digest"), "sha256"));
    Digest root = sha256_finish(&reader->root);
    return digest_equal(&stated, &root) ||
           fail_at(reader->fault, 0, "the digest of the whole is not that of the files that it lists");
}

SignedList *payload_parse(Arena *arena, Blob text, Fault *fault)
{
    const Doc *statement = parse_exact_json(arena, text, fault);
    PayloadReader reader = {.arena = arena, .fault = fault, .list = NEW(arena, SignedList)};
    if (!statement || !reader.list)
        return NULL;
    if (!has_text(statement, "_type", STATEMENT_TYPE) || !has_text(statement, "predicateType", PREDICATE_TYPE)) {
        fail_at(fault, 0, "what it signs is no list of a model's files, as written from model-signing 0.3.1 on");
        return NULL;
    }
    const Doc *predicate = doc_get(statement, "predicate");
    bool is_read = read_serialization(&reader, doc_get(predicate, "serialization")) &&
                   read_resources(&reader, doc_get(predicate, "resources"), doc_get(statement, "subject"));
    return is_read && !arena->failed ? reader.list : NULL;
}

static const Doc *digest_value(Arena *arena, const Digest *digest)
{
    return text_value(arena, text_clone(arena, show_digest(digest).text));
}

static const Doc *serialization_document(Arena *arena, const SignedList *list)
{
    DocItems ignored = {0};
    for (size_t i = 0; i < list->ignored.count; i++)
        PUSH(arena, &ignored, (DocItem){NULL, text_value(arena, list->ignored.items[i])});
    return map_value(arena,
                     ITEMS({"method", text_value(arena, "files")}, {"hash_type", text_value(arena, "sha256")},
                           {"allow_symlinks", doc_scalar(arena, DOC_BOOL, list->has_links ? "true" : "false", 0)},
                           {"ignore_paths", list_value(arena, ignored.items, ignored.count)}));
}

const Doc *payload_document(Arena *arena, const char *release_name, const SignedList *list)
{
    Sha256 hash;
    sha256_start(&hash);
    DocItems resources = {0};
    EACH (const SignedFile, file, &list->files) {
        sha256_feed(&hash, file->sha256.bytes, DIGEST_BYTES);
        const Doc *resource =
            map_value(arena, ITEMS({"name", text_value(arena, file->path)}, {"algorithm", text_value(arena, "sha256")},
                                   {"digest", digest_value(arena, &file->sha256)}));
        PUSH(arena, &resources, (DocItem){NULL, resource});
    }
    Digest root = sha256_finish(&hash);
    const Doc *digests = map_value(arena, ITEMS({"sha256", digest_value(arena, &root)}));
    const Doc *subject = map_value(arena, ITEMS({"name", text_value(arena, release_name)}, {"digest", digests}));
    const Doc *predicate = map_value(arena, ITEMS({"serialization", serialization_document(arena, list)},
                                                  {"resources", list_value(arena, resources.items, resources.count)}));
    return map_value(arena, ITEMS({"_type", text_value(arena, STATEMENT_TYPE)},
                                  {"subject", list_value(arena, ITEMS({NULL, subject}))},
                                  {"predicateType", text_value(arena, PREDICATE_TYPE)}, {"predicate", predicate}));
}
