#include "store/remote.h"

#include "store/s3/s3.h"
#include "store/web.h"

/* `open` fills the place, or records trouble. */
static const struct {
    const char *prefix;
    bool (*open)(Network *network, const char *location, RemotePlace *place);
} schemes[] = {
    {"s3://", s3_open},
    {"https://", web_open},
    {"http://", web_open},
};

bool is_url(const char *location)
{
    size_t length = 0;
    while (is_ascii_letter(location[length]) || is_ascii_digit(location[length]))
        length++;
    return length > 1 && starts_with(location + length, "://");
}

static bool open_by_scheme(Network *network, const char *location, RemotePlace *place)
{
    Strings known = {0};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (starts_with_nocase(location, schemes[i].prefix))
            return network_start(network) && schemes[i].open(network, location, place);
        PUSH(&network->arena, &known, schemes[i].prefix);
    }
    return network_fail(network, "%.*s:// is not a kind of URL that can be read: use a folder, or one of %s",
                        (int)span_until(location, ':'), location, text_list(&network->arena, &known, known.count));
}

const RemotePlace *remote_open(Network *network, const char *location)
{
    Arena *arena = &network->arena;
    RemotePlace *place = map_get(&network->places, location);
    if (place)
        return place;
    place = NEW(arena, RemotePlace);
    bool is_open = place && open_by_scheme(network, location, place);
    RemotePlace *folder = is_open ? NEW(arena, RemotePlace) : NULL;
    if (folder) {
        folder->store = place->store;
        map_put(arena, &network->places, place->store->real_root, folder);
        map_put(arena, &network->places, text_clone(arena, location), place);
    }
    if (arena->failed)
        network_fail(network, "out of memory");
    return is_open && !arena->failed ? place : NULL;
}
