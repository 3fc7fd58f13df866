/* What a server or a user can say about a remote place: URLs, a reply's headers, and the Hub's listings. */
#include "harness.h"
#include "net/headers.h"
#include "net/url.h"
#include "store/catalog.h"
#include "store/hub/address.h"
#include "store/hub/listing.h"
#include "syntax/json.h"

static void try_url(Arena *arena, const char *text)
{
    const Url base = {true, "host", "/folder/file", "query"};
    Url url, again;
    REQUIRE(text_is(url_unescape(arena, url_escape(arena, text, "")), text));
    if (!url_resolve(arena, &base, text, &url))
        return;
    const char *whole = url_text(arena, &url);
    REQUIRE(*url.host && !strpbrk(url.host, "@/\\") && *url.path == '/' && !strpbrk(whole, " \r\n#"));
    if (url_parse(arena, whole, &again))
        REQUIRE(url_same_origin(&url, &again) && text_is(url_text(arena, &again), whole));
}

static void try_address(Arena *arena, const char *text)
{
    HubAddress address, again;
    if (!starts_with(text, "hf://") || !hub_address_parse(arena, text, &address))
        return;
    REQUIRE(hub_address_parse(arena, hub_address_text(arena, &address), &again));
    REQUIRE(text_is(address.repository, again.repository) && text_is(address.path, again.path));
}

static void try_headers(Arena *arena, const Strings *headers)
{
    ByteRange range;
    uint64_t size;
    if (header_content_range(header_value(headers, "content-range"), &range, &size))
        REQUIRE(range.length && range_fits(range.offset, range.length, size));
    const char *next;
    if (header_next_link(arena, headers, &next) && next)
        try_url(arena, next);
    REQUIRE(!header_wait(headers).known || headers->count);
}

static void try_listing(Arena *arena, const Doc *doc)
{
    HubEntries entries = {0};
    Revisions revisions = {0};
    Fault of_tree = {0};
    Fault of_refs = {0};
    REQUIRE(hub_read_tree(arena, doc, &entries, &of_tree) == !of_tree.kind);
    REQUIRE(hub_read_refs(arena, doc, &revisions, &of_refs) == !of_refs.kind);
    Catalog catalog = {0};
    EACH (const HubEntry, entry, &entries)
        PUSH(arena, &catalog.files, (CatalogFile){.path = entry->path});
    catalog_sort(&catalog);
    EACH (const HubEntry, entry, &entries)
        REQUIRE(catalog_find(&catalog, entry->path));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Strings lines = {0};
    for (const char *rest = text_copy(&arena, (const char *)data, size); *rest;) {
        const char *line = text_copy(&arena, rest, span_until(rest, '\n'));
        PUSH(&arena, &lines, line);
        try_url(&arena, line);
        try_address(&arena, line);
        rest += strlen(line);
        rest += *rest == '\n';
    }
    try_headers(&arena, &lines);
    try_listing(&arena, json_parse(&arena, (const char *)data, size, true, &(Fault){0}));
    REQUIRE(!arena.failed);
    arena_free(&arena);
    return 0;
}
