#include "net/url.h"

#include "base/limit.h"
#include "base/number.h"

#define RESERVED "!\"#$%&'()*+,/:;<=>?@[\\]^`{|}"

static bool is_unreserved(char c)
{
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

const char *url_escape(Arena *arena, const char *text, const char *kept)
{
    static const char digits[] = "0123456789ABCDEF";
    char *escaped = arena_alloc(arena, strlen(text) + 1, 3);
    if (!escaped)
        return "";
    for (char *out = escaped; *text; text++) {
        if (is_unreserved(*text) || strchr(kept, *text)) {
            *out++ = *text;
            continue;
        }
        *out++ = '%';
        *out++ = digits[(uint8_t)*text >> 4];
        *out++ = digits[(uint8_t)*text & 15];
    }
    return escaped;
}

const char *url_unescape(Arena *arena, const char *text)
{
    char *plain = arena_alloc(arena, strlen(text) + 1, 1);
    if (!plain)
        return "";
    for (char *out = plain; *text; out++) {
        bool is_escape = *text == '%' && hex_digit(text[1]) >= 0 && hex_digit(text[2]) >= 0;
        int byte = is_escape ? hex_digit(text[1]) * 16 + hex_digit(text[2]) : 0;
        *out = (char)(byte ? byte : *text);
        text += byte ? 3 : 1;
    }
    return plain;
}

/* The length of the name or bracketed address that the text starts with. */
static size_t host_name_length(const char *text)
{
    size_t length = 0;
    if (*text == '[') {
        length = 1 + strspn(text + 1, "0123456789abcdefABCDEF:.");
        return length > 1 && text[length] == ']' ? length + 1 : 0;
    }
    while (is_unreserved(text[length]))
        length++;
    return length;
}

/* Moves past the host and its port. */
static bool parse_host(Arena *arena, const char **text, Url *url)
{
    size_t length = host_name_length(*text);
    char *name = length ? arena_alloc(arena, length + 1, 1) : NULL;
    if (!name)
        return false;
    for (size_t i = 0; i < length; i++)
        name[i] = ascii_lower((*text)[i]);
    *text += length;
    uint64_t usual = url->is_secure ? 443 : 80;
    uint64_t port = usual;
    if (**text == ':') {
        ++*text;
        if (!parse_digits(text, &port) || !port || port > UINT16_MAX)
            return false;
    }
    url->host = port == usual ? name : text_format(arena, "%s:%u", name, (unsigned)port);
    return !**text || strchr("/?#", **text);
}

bool url_parse(Arena *arena, const char *text, Url *url)
{
    *url = (Url){starts_with_nocase(text, "https://"), "", "/", ""};
    if ((!url->is_secure && !starts_with_nocase(text, "http://")) || strlen(text) > limit_value(LIMIT_URL_BYTES))
        return false;
    for (const char *c = text; *c; c++)
        if ((uint8_t)*c < ' ' || *c == 0x7f)
            return false;
    text = url_escape(arena, strchr(text, '/') + 2, RESERVED);
    if (!parse_host(arena, &text, url))
        return false;
    size_t length = strcspn(text, "?#");
    if (length)
        url->path = text_copy(arena, text, length);
    if (text[length] == '?')
        url->query = text_copy(arena, text + length + 1, span_until(text + length + 1, '#'));
    return !arena->failed;
}

bool url_resolve(Arena *arena, const Url *base, const char *reference, Url *url)
{
    const char *origin = url_origin(arena, base);
    const char *text;
    if (reference[strcspn(reference, ":/?#")] == ':')
        text = reference;
    else if (starts_with(reference, "//"))
        text = text_format(arena, "%s%s", base->is_secure ? "https:" : "http:", reference);
    else if (*reference == '/')
        text = text_format(arena, "%s%s", origin, reference);
    else if (*reference == '?')
        text = text_format(arena, "%s%s%s", origin, base->path, reference);
    else
        text = text_format(arena, "%s%.*s/%s", origin, (int)(strrchr(base->path, '/') - base->path), base->path,
                           reference);
    return url_parse(arena, text, url);
}

const char *url_origin(Arena *arena, const Url *url)
{
    return text_format(arena, "%s://%s", url->is_secure ? "https" : "http", url->host);
}

const char *url_text(Arena *arena, const Url *url)
{
    return text_format(arena, "%s%s%s%s", url_origin(arena, url), url->path, *url->query ? "?" : "", url->query);
}

bool url_same_origin(const Url *a, const Url *b)
{
    return a->is_secure == b->is_secure && text_is(a->host, b->host);
}
