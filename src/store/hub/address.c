#include "store/hub/address.h"

#include "base/path.h"
#include "net/url.h"
#include "store/catalog.h"

enum { LONGEST_NAME = 96 };

/* The length of the owner's or the repository's name that the text starts with; 0 if there is none. */
static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_ascii_letter(text[length]) || is_ascii_digit(text[length]) ||
           (text[length] && strchr("_-.", text[length])))
        length++;
    return length <= LONGEST_NAME && *text != '.' ? length : 0;
}

static size_t revision_length(const char *text)
{
    size_t fixed = 0;
    if (starts_with(text, "refs/pr/"))
        fixed = strlen("refs/pr/");
    else if (starts_with(text, "refs/convert/"))
        fixed = strlen("refs/convert/");
    return fixed + span_until(text + fixed, '/');
}

bool hub_address_parse(Arena *arena, const char *location, HubAddress *address)
{
    const char *text = location + strlen("hf://");
    const char *first = text_copy(arena, text, span_until(text, '/'));
    *address = (HubAddress){.type = "models"};
    if (word_in(first, "models datasets spaces") && text[strlen(first)]) {
        address->type = first;
        text += strlen(first) + 1;
    }
    size_t owner = name_length(text);
    size_t name = owner && text[owner] == '/' ? name_length(text + owner + 1) : 0;
    if (!name || word_in(first, "buckets kernels"))
        return false;
    address->repository = text_copy(arena, text, owner + 1 + name);
    text += owner + 1 + name;
    if (*text == '@') {
        size_t length = revision_length(++text);
        address->revision = url_unescape(arena, text_copy(arena, text, length));
        text += length;
        if (!catalog_accepts_path(address->revision))
            return false;
    }
    if (*text && *text != '/')
        return false;
    address->path = path_normalise(arena, text + strspn(text, "/"), false);
    return !arena->failed && (!*address->path || catalog_accepts_path(address->path));
}

const char *hub_address_repository(Arena *arena, const HubAddress *address)
{
    return path_join(arena, text_is(address->type, "models") ? "" : address->type, address->repository);
}

const char *hub_address_text(Arena *arena, const HubAddress *address)
{
    return text_format(arena, "hf://%s%s%s%s%s", hub_address_repository(arena, address), address->revision ? "@" : "",
                       address->revision ? url_escape(arena, address->revision, "*?[],") : "",
                       *address->path ? "/" : "", address->path);
}
