#include "store/hub/hub.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/limit.h"
#include "base/path.h"
#include "store/catalog.h"
#include "store/hub/api.h"

/* A signed URL lasts an hour, so one that is refused this often in one read has not just expired. */
enum { MOST_RESOLUTIONS = 3 };

typedef struct {
    const HubEntry *entry;
    const char *commit;
} HubFile;

/* Where an open large file is served from. Its readers take turns, so that one of them asks for all. */
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    Url url;
    unsigned resolutions;
} Download;

typedef struct {
    Catalog catalog;
    HubApi api;
} HubStore;

/* ---- Reading ---- */

static int open_file(StoreSession *session, StoreFile *file)
{
    int error = catalog_open(session, file);
    Download *download = error ? NULL : malloc(sizeof *download);
    if (!download)
        return error ? error : ENOMEM;
    *download = (Download){.lock = PTHREAD_MUTEX_INITIALIZER};
    file->own = download;
    return 0;
}

static void close_file(StoreFile *file)
{
    Download *download = file->own;
    pthread_mutex_destroy(&download->lock);
    arena_free(&download->arena);
    free(download);
}

/* A signed URL is bound to the range of the request that got it, so this one has none. */
static bool resolve(const HubApi *api, const HubFile *file, Download *download)
{
    HttpRequest request = hub_api_file_request(api, &download->arena, file->commit, file->entry->path);
    request.is_head = request.stops_at_other_host = true;
    HttpReply reply;
    if (!http_send(api->network, &download->arena, &request, &reply))
        return false;
    bool is_elsewhere = !url_same_origin(&reply.url, &api->endpoint);
    if (!is_elsewhere && reply.status != 200)
        return hub_api_fail(api, &request, &reply);
    download->url = is_elsewhere ? reply.url : request.url;
    download->resolutions++;
    return true;
}

/* Gives a URL that is newer than the one that the caller has seen, which at first is number 0. */
static bool newer_url(const HubApi *api, const HubFile *file, Download *download, unsigned *seen, Url *url)
{
    pthread_mutex_lock(&download->lock);
    bool is_known = download->resolutions > *seen || resolve(api, file, download);
    *seen = download->resolutions;
    *url = download->url;
    pthread_mutex_unlock(&download->lock);
    return is_known;
}

static bool fetch(const HubApi *api, Arena *arena, const StoreFile *open, HttpRequest *request)
{
    const HubFile *file = catalog_file_of(open)->own;
    unsigned seen = 0;
    for (unsigned attempts = 1;; attempts++) {
        HttpReply reply;
        if ((file->entry->is_large && !newer_url(api, file, open->own, &seen, &request->url)) ||
            !http_send(api->network, arena, request, &reply))
            return false;
        if (reply.status == 206)
            return true;
        if (reply.status != 403 || url_same_origin(&reply.url, &api->endpoint) || attempts == MOST_RESOLUTIONS)
            return hub_api_fail(api, request, &reply);
    }
}

static int read_range(const StoreFile *open, ByteRange range, uint8_t *buffer)
{
    const HubApi *api = &((const HubStore *)open->store)->api;
    const HubFile *file = catalog_file_of(open)->own;
    if (!range_fits(range.offset, range.length, open->size))
        return STORE_SHRANK;
    if (!range.length)
        return 0;
    Arena arena = {0};
    HttpRequest request = hub_api_file_request(api, &arena, file->commit, file->entry->path);
    request.buffer = buffer;
    request.range = range;
    request.size = count_of(open->size);
    bool is_read = fetch(api, &arena, open, &request);
    arena_free(&arena);
    return is_read ? 0 : REMOTE_TROUBLE;
}

/* ---- Opening ---- */

static HubStore *start_store(Network *network, const char *location)
{
    HubStore *hub = NEW(&network->arena, HubStore);
    return hub && hub_api_open(&hub->api, network, location) ? hub : NULL;
}

/* What the repository has beneath `folder` goes beneath `prefix` in the store. */
static bool add_files(HubStore *hub, const char *commit, const char *folder, const char *prefix)
{
    Arena *arena = &hub->api.network->arena;
    HubEntries entries = {0};
    if (!hub_api_tree(&hub->api, commit, folder, &entries))
        return false;
    EACH (const HubEntry, entry, &entries) {
        const char *rest = *folder ? path_beneath(entry->path, folder) : entry->path;
        HubFile *file = rest ? arena_copy(arena, &(HubFile){entry, commit}, 1, sizeof *file) : NULL;
        if (file)
            PUSH(arena, &hub->catalog.files,
                 (CatalogFile){path_join(arena, prefix, rest), entry->size, entry->digest.known ? &entry->digest : NULL,
                               file});
    }
    Fault fault = {0};
    if (!within_limit(&fault, LIMIT_LISTED_FILES, hub->catalog.files.count))
        return network_fail(hub->api.network, "the revisions are %s: ask for fewer", fault.text);
    return !arena->failed;
}

static bool finish_store(HubStore *hub, const char *revision, const char *folder, RemotePlace *place)
{
    static const StoreType type = {
        .list = catalog_list,
        .measure = catalog_open,
        .open = open_file,
        .read = read_range,
        .compare = catalog_compare,
        .close_file = close_file,
    };
    Network *network = hub->api.network;
    HubAddress address = {hub->api.address.type, hub->api.address.repository, revision, folder};
    hub->catalog.store = remote_store(&type, hub_address_text(&network->arena, &address));
    hub->catalog.store.catalog = &hub->catalog;
    hub->catalog.is_for_models = text_is(address.type, "models");
    place->store = &hub->catalog.store;
    const char *repeated = catalog_sort(&hub->catalog);
    return !repeated || network_fail(network, "cannot read %.300s: the Hub lists %.200s twice; try again",
                                     place->store->real_root, repeated);
}

bool hub_open(Network *network, const char *location, RemotePlace *place)
{
    HubStore *hub = start_store(network, location);
    if (!hub)
        return false;
    const HubAddress *address = &hub->api.address;
    const char *commit = hub_api_commit(&hub->api, address->revision ? address->revision : "main");
    const char *folder = address->path;
    if (!commit || !add_files(hub, commit, folder, ""))
        return false;
    if (*folder && !hub->catalog.files.count) {
        place->file = path_basename(folder);
        folder = path_dirname(&network->arena, folder);
        if (!add_files(hub, commit, folder, ""))
            return false;
    }
    if (!finish_store(hub, commit, folder, place))
        return false;
    if (!place->file || catalog_find(&hub->catalog, place->file))
        return true;
    /* A query that was pasted along may hold a token. */
    size_t shown = span_until(place->file, '?');
    return network_fail(network, "there is no %.*s%s in %.300s: check the path and the revision",
                        (int)min_u64(shown, 200), place->file, place->file[shown] ? "?..." : "",
                        place->store->real_root);
}

static bool matches_any(const Strings *globs, const char *name)
{
    for (size_t i = 0; i < globs->count; i++)
        if (text_is(globs->items[i], name) || fnmatch(globs->items[i], name, 0) == 0)
            return true;
    return false;
}

/* A glob that matches nothing would quietly check nothing. */
static bool has_match_for_each(Network *network, const Strings *globs, const Revisions *revisions)
{
    for (size_t i = 0; i < globs->count; i++) {
        const Strings glob = {globs->items + i, 1, 1};
        Strings others = {0};
        EACH (const Revision, revision, revisions)
            if (!matches_any(&glob, revision->name))
                PUSH(&network->arena, &others, revision->name);
        if (others.count == revisions->count)
            return network_fail(network, "--revisions '%.100s' matches no branch or tag; there are: %.500s",
                                globs->items[i], text_list(&network->arena, &others, 10));
    }
    return true;
}

static int compare_revisions(const void *a, const void *b)
{
    return text_compare_natural(((const Revision *)a)->name, ((const Revision *)b)->name);
}

bool hub_open_revisions(Network *network, const char *location, const Strings *globs, RemotePlace *place)
{
    Arena *arena = &network->arena;
    HubStore *hub = start_store(network, location);
    if (!hub)
        return false;
    if (hub->api.address.revision)
        return network_fail(network, "--revisions cannot be combined with a URL that names a revision");
    Revisions all = {0};
    if (!hub_api_revisions(&hub->api, &all) || !has_match_for_each(network, globs, &all))
        return false;
    SORT(&all, compare_revisions);
    const char *folder = hub->api.address.path;
    EACH (const Revision, revision, &all) {
        if (!matches_any(globs, revision->name))
            continue;
        size_t before = hub->catalog.files.count;
        if (!PUSH(arena, &hub->catalog.revisions, *revision) ||
            !add_files(hub, revision->commit, folder, revision->name))
            return false;
        if (hub->catalog.files.count == before)
            return network_fail(network, "the revision %.200s has no file%s%.200s: leave it out of --revisions",
                                revision->name, *folder ? " in " : "", folder);
    }
    const char *shown = globs->items[0];
    for (size_t i = 1; i < globs->count; i++)
        shown = text_format(arena, "%s,%s", shown, globs->items[i]);
    return finish_store(hub, shown, folder, place);
}
