#include <inttypes.h>

#include "net/headers.h"
#include "net/url.h"
#include "store/catalog.h"
#include "store/hub/address.h"
#include "store/hub/listing.h"
#include "syntax/json.h"

#include "support/unit.h"

enum { ROUNDS = 2000 };

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

static const char *random_text(uint64_t *seed, const char *alphabet, size_t longest)
{
    char text[32] = "";
    size_t length = 1 + next_random(seed) % longest;
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[next_random(seed) % strlen(alphabet)];
    return text_clone(test_arena, text);
}

static Strings one_header(const char *line)
{
    Strings headers = {0};
    PUSH(test_arena, &headers, line);
    return headers;
}

TEST(references_resolve_or_are_refused)
{
    static const char *const cases[][2] = {
        {"HTTP://Host:80", "http://host/"},
        {"https://[::1]:8443/a b?c=%2f#d", "https://[::1]:8443/a%20b?c=%2f"},
        {"//other/a", "https://other/a"},
        {"/a?b", "https://host/a?b"},
        {"?page=2", "https://host/folder/file?page=2"},
        {"a/b:c", "https://host/folder/a/b:c"},
        {"file:///a", "refused"},
        {"https://host@other/", "refused"},
        {"https://host\\other/", "refused"},
        {"https://host:65536/", "refused"},
        {"https:///a", "refused"},
        {"/a\r\nb", "refused"},
    };
    const Url base = {true, "host", "/folder/file", "query"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Url url;
        bool is_resolved = url_resolve(test_arena, &base, cases[i][0], &url);
        assert_string_equal(is_resolved ? url_text(test_arena, &url) : "refused", cases[i][1]);
    }
}

TEST(any_name_survives_as_a_path)
{
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        const char *name = random_text(&seed, "a/%2F0 +?#@:\\\n\xc3\xa9", 20);
        Url url;
        const char *text = text_format(test_arena, "http://host/%s", url_escape(test_arena, name, "/"));
        assert_true(url_parse(test_arena, text, &url));
        assert_string_equal(url.host, "host");
        assert_string_equal(url_unescape(test_arena, url.path + 1), name);
    }
}

TEST(a_content_range_is_read_only_within_its_size)
{
    ByteRange range;
    uint64_t size;
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        uint64_t first = next_random(&seed) % 8;
        uint64_t last = next_random(&seed) % 8;
        uint64_t total = next_random(&seed) % 8;
        const char *text = text_format(test_arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first, last, total);
        bool is_read = header_content_range(text, &range, &size);
        assert_int_equal(is_read, first <= last && last < total);
        assert_true(!is_read || (range.offset == first && range_end(range) == last + 1 && size == total));
    }
    for (const char *const *bad = WORDS("bytes 0-1/*", "bytes 0-1", "bytes 0-1/2x", "bytes 0-1/99999999999999999999");
         *bad; bad++)
        assert_false(header_content_range(*bad, &range, &size));
}

TEST(the_next_link_is_found_among_others)
{
    static const char *const others[] = {"", "<x>; rel=prev, ", "<a,b>; title=\"next, rel=next\", ",
                                         "<x>; relative=next,"};
    static const char *const relations[] = {"; rel=\"next\"", ";REL=next", "; a=b; rel = \"last next\", <y>; rel=next"};
    for (uint64_t round = 0, seed = 3; round < ROUNDS; round++) {
        const char *target = random_text(&seed, "a/?=;,\"", 12);
        const char *other = others[next_random(&seed) % COUNT_OF(others)];
        Strings headers = one_header(text_format(test_arena, "link: %s", other));
        const char *next;
        assert_true(header_next_link(test_arena, &headers, &next) && !next);
        PUSH(test_arena, &headers,
             text_format(test_arena, "Link:%s<%s>%s", other, target, relations[round % COUNT_OF(relations)]));
        assert_true(header_next_link(test_arena, &headers, &next));
        assert_string_equal(next, target);
    }
}

TEST(only_a_spent_limit_asks_for_a_wait)
{
    Strings headers = one_header("RateLimit: \"api\";r=5;t=90");
    assert_false(header_wait(&headers).known);
    PUSH(test_arena, &headers, "Retry-After: 7");
    assert_true(count_is(header_wait(&headers), 7));
    headers.items[0] = "RateLimit: \"api\"; r=0; t=90";
    assert_true(count_is(header_wait(&headers), 90));
}

TEST(an_address_reads_back_as_it_was_written)
{
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        HubAddress address = {round % 2 ? "models" : "spaces", "a-1/b.c", random_text(&seed, "ab/@%2*", 6),
                              random_text(&seed, "ab/@% .", 6)};
        HubAddress read;
        if (!catalog_accepts_path(address.revision) || !catalog_accepts_path(address.path))
            continue;
        assert_true(hub_address_parse(test_arena, hub_address_text(test_arena, &address), &read));
        assert_string_equal(read.type, address.type);
        assert_string_equal(read.repository, address.repository);
        assert_string_equal(read.revision, address.revision);
        assert_string_equal(read.path, address.path);
    }
}

TEST(a_listing_gives_only_paths_that_stay_beneath_the_root)
{
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        const char *path = random_text(&seed, "a./", 6);
        const char *framed = text_format(test_arena, "/%s/", path);
        const char *page =
            text_format(test_arena, "[{\"type\":\"file\",\"size\":%" PRIu64 ",\"path\":\"%s\"}]", round, path);
        HubEntries entries = {0};
        Fault fault = {0};
        bool is_read =
            hub_read_tree(test_arena, json_parse(test_arena, page, strlen(page), true, &fault), &entries, &fault);
        assert_int_equal(is_read, !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../"));
        assert_true(!is_read || (entries.items->size == round && !entries.items->digest.known));
    }
}

TEST(a_catalog_finds_a_file_that_is_also_a_folder)
{
    Catalog catalog = {0};
    for (const char *const *path = WORDS("a/b", "a.txt", "a-b/c", "b"); *path; path++)
        PUSH(test_arena, &catalog.files, (CatalogFile){.path = *path});
    assert_null(catalog_sort(&catalog));
    assert_true(catalog_find(&catalog, "a/b") && !catalog_find(&catalog, "a"));
    PUSH(test_arena, &catalog.files, (CatalogFile){.path = "a"});
    assert_string_equal(catalog_sort(&catalog), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(references_resolve_or_are_refused),
        CASE(any_name_survives_as_a_path),
        CASE(a_content_range_is_read_only_within_its_size),
        CASE(the_next_link_is_found_among_others),
        CASE(only_a_spent_limit_asks_for_a_wait),
        CASE(an_address_reads_back_as_it_was_written),
        CASE(a_listing_gives_only_paths_that_stay_beneath_the_root),
        CASE(a_catalog_finds_a_file_that_is_also_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
