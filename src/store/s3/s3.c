#include "store/s3/s3.h"

#include "base/limit.h"
#include "base/path.h"
#include "store/catalog.h"
#include "store/s3/bucket.h"

typedef struct {
    Catalog catalog; /* each file's `own` is its S3Object */
    S3Bucket bucket;
    const char *prefix; /* "", or ends in a slash */
    uint64_t key_count; /* folder markers too */
} S3Store;

static bool give_up(const S3Store *s3, const char *why)
{
    Network *network = s3->bucket.network;
    return network_fail(network, "cannot read s3://%s/%.300s: %s", s3->bucket.name, s3->prefix,
                        network->arena.failed ? "out of memory" : why);
}

static bool is_within(const S3Store *s3, Limit limit, uint64_t amount)
{
    Fault fault = {0};
    return within_limit(&fault, limit, amount) ||
           give_up(s3,
                   text_format(&s3->bucket.network->arena, "its listing is %s: name a narrower prefix", fault.text));
}

/* ---- From keys to paths ---- */

static bool is_folder_marker(const S3Object *object)
{
    return !object->size.value && ends_with_nocase(object->key, "/");
}

/*
 * A key may hold `..` or `//`, which no path can. It becomes one name with its slashes escaped, so that it shows as an
 * unlisted file and never stands in for another.
 */
static const char *path_for(Arena *arena, const char *rest)
{
    if (catalog_accepts_path(rest))
        return rest;
    const char *name = url_escape(arena, rest, "");
    if (text_is(name, ".") || text_is(name, ".."))
        return name[1] ? "%2E%2E" : "%2E";
    return *name ? name : "%2F";
}

static bool add_object(S3Store *s3, const S3Object *listed)
{
    Arena *arena = &s3->bucket.network->arena;
    if (!starts_with(listed->key, s3->prefix))
        return give_up(s3, "the server lists keys from outside that prefix: check AWS_ENDPOINT_URL, and any proxy");
    if (is_folder_marker(listed))
        return true;
    S3Object *object = NEW(arena, S3Object);
    if (object)
        *object = (S3Object){text_clone(arena, listed->key), text_clone(arena, listed->tag), listed->size};
    if (!object || arena->failed)
        return give_up(s3, "out of memory");
    const char *path = path_for(arena, object->key + strlen(s3->prefix));
    if (!catalog_accepts_path(path))
        return give_up(s3, text_format(arena, "no file could have the name '%.200s': rename or remove it", path));
    return PUSH(arena, &s3->catalog.files, (CatalogFile){.path = path, .size = object->size.value, .own = object}) ||
           give_up(s3, "out of memory");
}

/* Some tools mark a folder with an empty object of the same name, and no slash. The files are in order. */
static void drop_bare_markers(CatalogFiles *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        CatalogFile file = files->items[i];
        if (file.size || i + 1 == files->count || !path_beneath(files->items[i + 1].path, file.path))
            files->items[kept++] = file;
    }
    files->count = kept;
}

/* ---- Listing ---- */

static bool add_page(S3Store *s3, Arena *scratch, S3Query *query)
{
    S3Page page;
    if (!s3_bucket_list(&s3->bucket, scratch, query, &page))
        return false;
    if (page.next_token && query->token && text_is(page.next_token, query->token))
        return give_up(s3, "the server sends the same page of the listing again: check it, and any proxy");
    s3->key_count += page.objects.count;
    if (!is_within(s3, LIMIT_LISTED_FILES, s3->key_count))
        return false;
    EACH (const S3Object, object, &page.objects)
        if (!add_object(s3, object))
            return false;
    query->token = page.next_token ? text_clone(&s3->bucket.network->arena, page.next_token) : NULL;
    return true;
}

static bool list_folder(S3Store *s3, const char *prefix)
{
    s3->prefix = prefix;
    S3Query query = {.prefix = prefix};
    uint64_t pages = 0;
    do {
        Arena scratch = {0};
        bool is_added = is_within(s3, LIMIT_LISTING_PAGES, ++pages) && add_page(s3, &scratch, &query);
        arena_free(&scratch);
        if (!is_added || s3->bucket.network->arena.failed)
            return give_up(s3, "out of memory");
    } while (query.token);
    if (!catalog_sort(&s3->catalog))
        return true;
    drop_bare_markers(&s3->catalog.files);
    const char *twice = catalog_sort(&s3->catalog);
    return !twice ||
           give_up(s3, text_format(&s3->bucket.network->arena,
                                   "'%.200s' is listed twice, or as both a file and a folder: remove one", twice));
}

/* A key comes before all others that start with it. */
static bool find_object(S3Store *s3, const char *key, bool *is_there)
{
    Arena scratch = {0};
    S3Page page;
    bool is_listed = s3_bucket_list(&s3->bucket, &scratch, &(S3Query){.prefix = key, .wants_one = true}, &page);
    *is_there = is_listed && page.objects.count && text_is(page.objects.items[0].key, key);
    arena_free(&scratch);
    return is_listed;
}

/* Lists the folder that the key names, or the one that holds it. */
static bool list_place(S3Store *s3, const char *key, RemotePlace *place)
{
    Network *network = s3->bucket.network;
    bool must_be_folder = !*key || ends_with_nocase(key, "/");
    const char *prefix = must_be_folder ? key : text_format(&network->arena, "%s/", key);
    if (network->arena.failed)
        return network_fail(network, "out of memory");
    if (!list_folder(s3, prefix))
        return false;
    if (s3->key_count || !*key)
        return true;
    bool is_file = false;
    if (!must_be_folder && !find_object(s3, key, &is_file))
        return false;
    if (!is_file)
        return network_fail(network, "there is nothing at s3://%s/%.300s: check the prefix, whose letter case matters",
                            s3->bucket.name, key);
    const char *name = path_basename(key);
    place->file = path_for(&network->arena, name);
    prefix = text_copy(&network->arena, key, (size_t)(name - key));
    return network->arena.failed ? network_fail(network, "out of memory") : list_folder(s3, prefix);
}

/* ---- The store ---- */

static int read_range(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    if (!range_fits(range.offset, range.length, file->size))
        return STORE_SHRANK;
    if (!range.length)
        return 0;
    const S3Store *s3 = (const S3Store *)file->store;
    Arena arena = {0};
    bool is_read = s3_bucket_read(&s3->bucket, &arena, catalog_file_of(file)->own, range, buffer);
    arena_free(&arena);
    return is_read ? 0 : REMOTE_TROUBLE;
}

static size_t bucket_name_length(const char *text)
{
    size_t length = 0;
    while (is_ascii_letter(text[length]) || is_ascii_digit(text[length]) ||
           (length && text[length] && strchr(".-_", text[length])))
        length++;
    return length <= NAME_MAX && (!text[length] || text[length] == '/') ? length : 0;
}

bool s3_open(Network *network, const char *location, RemotePlace *place)
{
    static const StoreType type = {.list = catalog_list,
                                   .measure = catalog_open,
                                   .open = catalog_open,
                                   .read = read_range,
                                   .compare = catalog_compare};
    Arena *arena = &network->arena;
    const char *rest = location + strlen("s3://");
    size_t length = bucket_name_length(rest);
    if (!length)
        return network_fail(network, "that URL cannot be used: write s3://BUCKET/PREFIX, with no credentials or port; "
                                     "another server is named in AWS_ENDPOINT_URL");
    const char *name = text_copy(arena, rest, length);
    const char *key = text_clone(arena, rest + length + (rest[length] == '/'));
    S3Store *s3 = NEW(arena, S3Store);
    if (!s3 || !s3_bucket_open(network, name, &s3->bucket) || !list_place(s3, key, place))
        return false;
    const char *folder = text_format(arena, "%s/%s", name, s3->prefix);
    s3->catalog.store = remote_store(&type, text_format(arena, "s3://%.*s", (int)strlen(folder) - 1, folder));
    place->store = &s3->catalog.store;
    return true;
}
