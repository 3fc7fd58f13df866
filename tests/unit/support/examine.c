#include "support/examine.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/limit.h"
#include "names/classify.h"
#include "observe/pass_plan.h"

_Noreturn void requirement_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

static void read_text(const char *text)
{
    REQUIRE(text);
    volatile size_t length = strlen(text);
    (void)length;
}

static size_t walk_from(const Doc *doc, uint64_t depth)
{
    /* A stream and a leaf are no levels of nesting. */
    REQUIRE(doc && depth <= limit_value(LIMIT_DEPTH) + 1);
    read_text(doc->text);
    size_t values = 1;
    EACH_ITEM (item, doc) {
        if (doc->kind == DOC_MAP)
            REQUIRE(item->key && doc_get(doc, item->key));
        values += walk_from(item->value, depth + 1);
    }
    return values;
}

size_t walk_doc(const Doc *doc)
{
    return doc ? walk_from(doc, 0) : 0;
}

static void walk_inventory(const Inventory *inventory)
{
    read_text(inventory->format_name);
    for (size_t i = 0; i < inventory->tensors.count; i++) {
        const Tensor *tensor = inventory->tensors.items[i];
        uint64_t elements;
        read_text(tensor->name);
        REQUIRE(tensor->rank <= MOST_DIMENSIONS && shape_elements(tensor->shape, tensor->rank, &elements));
    }
    for (size_t i = 0; i < inventory->keys.count; i++)
        read_text(inventory->keys.items[i]);
    EACH (const Import, import, &inventory->imports)
        read_text(import->name);
    EACH (const Reference, reference, &inventory->references) {
        read_text(reference->path);
        EACH (const View, view, &reference->views)
            REQUIRE(view->tensor && range_fits(view->offset, view->length, UINT64_MAX));
    }
    walk_doc(inventory->metadata);
    walk_doc(inventory->config);
    walk_doc(inventory->weight_map);
}

static void require_scanned(const Views *views, uint64_t size)
{
    EACH (const View, view, views)
        REQUIRE(range_fits(view->offset, view->length, size) && view->tensor->scanned);
}

/* Each chunk is a copy, so that a sanitizer sees a read on either side of it. */
static void feed(Pass *pass, const uint8_t *bytes, size_t size, size_t least)
{
    for (size_t at = 0, turn = 0, length; at < size; at += length, turn++) {
        length = least ? (size_t)min_u64(least + turn * turn * 37 % 701, size - at) : size;
        uint8_t *chunk = malloc(length);
        REQUIRE(chunk);
        pass_feed(pass->sections, memcpy(chunk, bytes + at, length), length);
        free(chunk);
    }
}

Examined examine(Arena *arena, Approach approach, const uint8_t *bytes, size_t size)
{
    Arena scratch = {0};
    MemorySource memory = memory_source(bytes, size);
    Probe probe = {
        .source = &memory.source,
        .path = approach.path,
        .is_model = !approach.is_companion,
        .name = classify(approach.path),
        .head = bytes,
        .head_length = (size_t)min_u64(size, HEAD_BYTES),
        .arena = arena,
        .scratch = &scratch,
    };
    const Inventory *inventory = format_probe(&probe);
    Pass pass = {.arena = &scratch};
    pass_add_plan(&pass, &probe.pass, size);
    REQUIRE(pass_start(&pass, size, UINT64_MAX));
    if (pass.feedings.count)
        feed(&pass, bytes, size, approach.chunk);
    Examined examined = {inventory, probe.fault};
    pass_finish(&pass, arena, &examined.fault);

    if (!examined.fault.kind)
        require_scanned(&probe.pass.views, size);
    for (size_t i = 0; i < probe.pass.spans.count; i++) {
        const Span *span = probe.pass.spans.items[i];
        REQUIRE(range_fits(span->offset, span->length, size));
        if (!examined.fault.kind)
            require_scanned(&span->views, span->inflated_length);
    }
    /* The inventory must outlive the scratch arena. */
    arena_discard(&scratch, arena);
    REQUIRE(!arena->failed);
    REQUIRE(inventory || !examined.fault.kind);
    if (inventory)
        walk_inventory(inventory);
    return examined;
}
