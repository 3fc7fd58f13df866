#include "store/remote.h"

#include "base/path.h"
#include "store/hub/hub.h"
#include "store/s3/s3.h"
#include "store/web.h"

/* The functions fill the place's store and file, or record trouble. */
typedef struct {
    const char *prefix;
    bool (*open)(Network *network, const char *location, RemotePlace *place);
    bool (*open_revisions)(Network *network, const char *location, const Strings *globs, RemotePlace *place);
} Scheme;

static const Scheme schemes[] = {
    {"hf://", hub_open, hub_open_revisions},
    {"s3://", s3_open, NULL},
    {"https://", web_open, NULL},
    {"http://", web_open, NULL},
};

bool is_url(const char *location)
{
    size_t length = 0;
    while (is_ascii_letter(location[length]) || is_ascii_digit(location[length]))
        length++;
    return length > 1 && starts_with(location + length, "://");
}

static const Scheme *find_scheme(Network *network, const char *location)
{
    Strings known = {0};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (starts_with_nocase(location, schemes[i].prefix))
            return &schemes[i];
        PUSH(&network->arena, &known, schemes[i].prefix);
    }
    network_fail(network, "%.*s:// is not a kind of URL that can be read: use a folder, or one of %s",
                 (int)span_until(location, ':'), location, text_list(&network->arena, &known, known.count));
    return NULL;
}

/* Later stages go on with the URL that is shown, or with its folder's. `opened` is NULL if that failed. */
static const RemotePlace *remember(Network *network, const char *location, const RemotePlace *opened)
{
    Arena *arena = &network->arena;
    RemotePlace *place = opened ? arena_copy(arena, opened, 1, sizeof *place) : NULL;
    RemotePlace *folder = place ? NEW(arena, RemotePlace) : NULL;
    if (folder) {
        *folder = (RemotePlace){.store = place->store, .url = place->store->real_root};
        place->url = place->file ? path_join(arena, folder->url, place->file) : folder->url;
        map_put(arena, &network->places, folder->url, folder);
        map_put(arena, &network->places, place->url, place);
        map_put(arena, &network->places, location ? text_clone(arena, location) : place->url, place);
    }
    if (arena->failed)
        network_fail(network, "out of memory");
    return arena->failed ? NULL : place;
}

const RemotePlace *remote_open(Network *network, const char *location)
{
    const RemotePlace *known = map_get(&network->places, location);
    if (known)
        return known;
    const Scheme *scheme = find_scheme(network, location);
    RemotePlace place = {0};
    bool is_open = scheme && network_start(network) && scheme->open(network, location, &place);
    return remember(network, location, is_open ? &place : NULL);
}

const RemotePlace *remote_open_folder(Network *network, const char *location)
{
    const RemotePlace *place = remote_open(network, location);
    if (place && place->file && place->store->lacks_listing)
        place = remote_open(network, text_format(&network->arena, "%s/", location));
    if (!place || !place->file)
        return place;
    network_fail(network, "%.300s is a file, and a folder is needed", place->url);
    return NULL;
}

const RemotePlace *remote_open_revisions(Network *network, const char *location, const Strings *globs)
{
    const Scheme *scheme = is_url(location) ? find_scheme(network, location) : NULL;
    if (!scheme || !scheme->open_revisions) {
        network_fail(network, "--revisions needs a repository that has them, such as hf://OWNER/NAME");
        return NULL;
    }
    RemotePlace place = {0};
    bool is_open = network_start(network) && scheme->open_revisions(network, location, globs, &place);
    return remember(network, NULL, is_open ? &place : NULL);
}
