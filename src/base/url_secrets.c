#include "base/url_secrets.h"

#include "base/text.h"

#define MARK "://"

/* `rest` follows the mark. A password may hold any character, so it is known by a colon that starts no port. */
static bool starts_with_user(const char *rest)
{
    size_t length = strcspn(rest, "/? ");
    if (memchr(rest, '@', length))
        return true;
    const char *colon = *rest == '[' ? NULL : memchr(rest, ':', length);
    if (!colon)
        return false;
    bool is_host = memchr(rest, '.', (size_t)(colon - rest)) || starts_with(rest, "localhost:");
    const char *after_port = colon + 1 + strspn(colon + 1, "0123456789");
    return !is_host || (*after_port && !strchr("/? :,)'", *after_port));
}

/* Returns where the query ends, short of the punctuation of a sentence. */
static const char *end_of_query(const char *query)
{
    size_t length = span_until(query, ' ');
    while (length && strchr("':;,", query[length - 1]))
        length--;
    return query + length;
}

static char *put(char *out, const char *from, const char *end)
{
    memcpy(out, from, (size_t)(end - from));
    return out + (end - from);
}

/* Writes what follows one mark, as far as the next, and moves past it. */
static char *put_rest(char *out, const char **text)
{
    const char *rest = *text;
    const char *next = strstr(rest, MARK);
    const char *end = next ? next : rest + strlen(rest);
    const char *host = starts_with_user(rest) ? end : rest;
    while (host > rest && host[-1] != '@')
        host--;
    if (host > rest)
        out = stpcpy(out, "...@");
    const char *query = memchr(host, '?', (size_t)(end - host));
    *text = query ? end_of_query(query + 1) : host;
    return query ? stpcpy(put(out, host, query), *text > query + 1 ? "?..." : "?") : out;
}

const char *url_secrets_hidden(Arena *arena, const char *text)
{
    if (!strstr(text, MARK))
        return text;
    /* At worst "://@?x" grows to "://...@?...". */
    char *hidden = arena_alloc(arena, strlen(text) + 1, 2);
    if (!hidden)
        return "";
    char *out = hidden;
    for (const char *mark; (mark = strstr(text, MARK));) {
        out = put(out, text, mark + strlen(MARK));
        text = mark + strlen(MARK);
        out = put_rest(out, &text);
    }
    put(out, text, text + strlen(text));
    return hidden;
}
