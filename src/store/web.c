#include "store/web.h"

#include "base/path.h"
#include "base/pool.h"
#include "net/http.h"
#include "store/catalog.h"

enum { QUESTIONS_IN_FLIGHT = 16 };

typedef struct {
    Url url;
    const char *subject;
    const char *condition; /* a header that holds every read to the version that was measured, or NULL */
    Count size;            /* unknown if there is no such file */

    /* The header that named that version, and its value, since a server may ignore the condition; or NULL. */
    const char *version_header, *version;
} WebFile;

typedef struct {
    Store store;
    Network *network;
    Url folder; /* its path has no final slash */
    Url named;  /* as the user gave it: its query is for that file alone */
    const char *named_file;
    Map expected; /* by path, the WebFile that was asked for ahead */
} WebStore;

/* A range of one byte instead of HEAD, which a signed URL is not good for. */
static bool ask_for_size(const WebStore *web, Arena *arena, Arena *scratch, WebFile *file)
{
    uint8_t byte;
    HttpRequest request = {.url = file->url, .subject = file->subject, .buffer = &byte, .range = {0, 1}};
    HttpReply reply;
    if (!http_send(web->network, scratch, &request, &reply))
        return false;
    if (reply.status == 404 || reply.status == 410)
        return true;
    if (reply.status != 206 && reply.status != 416)
        return http_fail_status(web->network, &request, &reply);
    file->size = reply.status == 206 ? reply.size : count_of(0);
    const char *tag = header_value(&reply.headers, "etag");
    const char *time = header_value(&reply.headers, "last-modified");
    if (tag && *tag == '"')
        file->condition = text_format(arena, "If-Match: %s", tag);
    else if (time)
        file->condition = text_format(arena, "If-Unmodified-Since: %s", time);
    bool goes_by_tag = tag && (*tag == '"' || !time);
    file->version_header = goes_by_tag ? "etag" : "last-modified";
    const char *version = goes_by_tag ? tag : time;
    file->version = version ? text_clone(arena, version) : NULL;
    return true;
}

/* NULL with trouble recorded, or with the arena failed. */
static WebFile *look_for(const WebStore *web, Arena *arena, const char *path)
{
    WebFile *found = NEW(arena, WebFile);
    if (!found)
        return NULL;
    found->subject = path_join(arena, web->store.real_root, path);
    found->url = web->folder;
    found->url.path = text_format(arena, "%s/%s", web->folder.path, url_escape(arena, path, "/"));
    if (text_is(path, web->named_file))
        found->url = web->named;
    Arena scratch = {0};
    bool is_answered = !arena->failed && ask_for_size(web, arena, &scratch, found);
    arena_discard(&scratch, arena);
    return is_answered && !arena->failed ? found : NULL;
}

typedef struct {
    const WebStore *web;
    const char *const *paths;
    WebFile **answers;
    size_t count;
    atomic_size_t next;
    Arena arenas[QUESTIONS_IN_FLIGHT];
} Questions;

static void ask_questions(void *context, size_t worker)
{
    Questions *questions = context;
    for (size_t i; (i = questions->next++) < questions->count;)
        questions->answers[i] = look_for(questions->web, &questions->arenas[worker], questions->paths[i]);
}

static void expect_paths(Store *store, const char *const *paths, size_t count)
{
    WebStore *web = (WebStore *)store;
    Arena *arena = &web->network->arena;
    Questions questions = {.web = web, .paths = paths, .answers = NEW_ARRAY(arena, WebFile *, count), .count = count};
    if (questions.answers)
        pool_run((size_t)min_u64(count, QUESTIONS_IN_FLIGHT), ask_questions, &questions);
    for (size_t i = 0; i < QUESTIONS_IN_FLIGHT; i++)
        arena_adopt(arena, &questions.arenas[i]);
    for (size_t i = 0; questions.answers && i < count && !arena->failed; i++)
        if (questions.answers[i])
            map_put(arena, &web->expected, text_clone(arena, paths[i]), questions.answers[i]);
    if (arena->failed)
        network_fail(web->network, "out of memory");
}

static int open_file(StoreSession *session, StoreFile *file)
{
    const WebStore *web = (const WebStore *)session->store;
    const char *path = node_path(session->arena, file->node);
    WebFile *found = map_get(&web->expected, path);
    if (!found)
        found = look_for(web, session->arena, path);
    if (!found)
        return session->arena->failed ? ENOMEM : REMOTE_TROUBLE;
    file->own = found;
    file->size = found->size.value;
    return found->size.known ? 0 : STORE_REPLACED;
}

static int read_range(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    Network *network = ((const WebStore *)file->store)->network;
    const WebFile *found = file->own;
    if (!range_fits(range.offset, range.length, file->size))
        return STORE_SHRANK;
    if (!range.length)
        return 0;
    HttpRequest request = {
        .url = found->url, .subject = found->subject, .header = found->condition, .range = range, .size = found->size};
    request.buffer = buffer;
    request.version_header = found->version_header;
    request.version = found->version;
    Arena arena = {0};
    HttpReply reply;
    bool is_read = http_send(network, &arena, &request, &reply) &&
                   (reply.status == 206 || http_fail_status(network, &request, &reply));
    arena_free(&arena);
    return is_read ? 0 : REMOTE_TROUBLE;
}

static int list_nothing(StoreSession *session, const Node *folder, ListVisitor visit, void *context)
{
    (void)session, (void)folder, (void)visit, (void)context;
    return 0;
}

bool web_open(Network *network, const char *location, RemotePlace *place)
{
    static const StoreType type = {
        .list = list_nothing,
        .measure = open_file,
        .open = open_file,
        .read = read_range,
        .compare = catalog_compare,
        .expect_paths = expect_paths,
    };
    Arena *arena = &network->arena;
    WebStore *web = NEW(arena, WebStore);
    if (!web || !url_parse(arena, location, &web->named))
        return !arena->failed &&
               network_fail(network, "that URL cannot be used: write https://HOST/PATH, with no user name or password");
    const char *slash = strrchr(web->named.path, '/');
    web->network = network;
    web->named_file = url_unescape(arena, slash + 1);
    web->folder = (Url){web->named.is_secure, web->named.host,
                        text_copy(arena, web->named.path, (size_t)(slash - web->named.path)), ""};
    web->store = remote_store(&type, url_text(arena, &web->folder));
    web->store.lacks_listing = true;
    *place = (RemotePlace){.store = &web->store, .file = *web->named_file ? web->named_file : NULL};
    return true;
}
