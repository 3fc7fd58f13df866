#include "store/web.h"

#include "base/path.h"
#include "net/http.h"
#include "store/catalog.h"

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
} WebStore;

/* A range of one byte instead of HEAD, which a signed URL is not good for. */
static bool ask_for_size(const WebStore *web, Arena *arena, WebFile *file)
{
    uint8_t byte;
    HttpRequest request = {.url = file->url, .subject = file->subject, .buffer = &byte, .range = {0, 1}};
    HttpReply reply;
    if (!http_send(web->network, arena, &request, &reply))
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
    file->version = goes_by_tag ? tag : time;
    return true;
}

static int open_file(StoreSession *session, StoreFile *file)
{
    const WebStore *web = (const WebStore *)session->store;
    Arena *arena = session->arena;
    const char *path = node_path(arena, file->node);
    WebFile *found = NEW(arena, WebFile);
    if (!found)
        return ENOMEM;
    found->subject = path_join(arena, web->store.real_root, path);
    found->url = web->folder;
    found->url.path = text_format(arena, "%s/%s", web->folder.path, url_escape(arena, path, "/"));
    if (text_is(path, web->named_file))
        found->url = web->named;
    if (arena->failed)
        return ENOMEM;
    if (!ask_for_size(web, arena, found))
        return REMOTE_TROUBLE;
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
        .list = list_nothing, .measure = open_file, .open = open_file, .read = read_range, .compare = catalog_compare};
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
