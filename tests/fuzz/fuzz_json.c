/* The JSON stream against cJSON: both take the same texts, and give the same tree. */
#include "harness.h"
#include "syntax/encoding.h"
#include "syntax/json.h"
#include "syntax/json_tree.h"

static void require_same(const Doc *a, const Doc *b)
{
    REQUIRE(a->kind == b->kind && a->line == b->line && a->count == b->count && text_is(a->text, b->text));
    for (size_t i = 0; i < a->count; i++) {
        REQUIRE(a->kind != DOC_MAP || text_is(a->items[i].key, b->items[i].key));
        require_same(a->items[i].value, b->items[i].value);
    }
}

static const Doc *read_tree(Arena *arena, const uint8_t *data, size_t size, JsonRules rules)
{
    Fault fault = {0};
    MemorySource memory = memory_source(data, size);
    Stream stream = stream_over(&memory.source, arena, &fault);
    const Doc *doc = json_read_tree(arena, &stream, rules);
    REQUIRE(doc ? !fault.kind : fault.kind && *fault.text);
    return doc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    bool names_files = size % 2;
    const Doc *streamed = read_tree(&arena, data, size, names_files ? JSON_NAMES : JSON_PYTHON);
    const Doc *strict = read_tree(&arena, data, size, JSON_STRICT);
    const char *text = text_copy(&arena, (const char *)data, size);
    /* A byte order mark is removed before json_parse sees the text. */
    if (!starts_with(text, "\xef\xbb\xbf")) {
        Fault fault = {0};
        const Doc *parsed =
            require_utf8(text, size, &fault) ? json_parse(&arena, text, size, names_files, &fault) : NULL;
        REQUIRE(!parsed == !streamed);
        if (parsed)
            require_same(parsed, streamed);
    }
    if (strict && streamed)
        require_same(strict, streamed);
    REQUIRE(!arena.failed);
    arena_free(&arena);
    return 0;
}
