#include "support/examine.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/limit.h"
#include "digest/sha256.h"
#include "names/classify.h"
#include "observe/read_files.h"
#include "store/memory.h"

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
    for (size_t i = 0; inventory->weight_map && i < inventory->weight_map->tensors.count; i++) {
        const MappedTensor *tensor = inventory->weight_map->tensors.items[i];
        read_text(tensor->shard);
        REQUIRE(weight_map_find(inventory->weight_map, tensor->name) == i);
    }
}

static void expect_scan(const Views *views, uint64_t size)
{
    EACH (const View, view, views) {
        REQUIRE(range_fits(view->offset, view->length, size));
        view->tensor->scanned = true;
    }
}

static void require_scanned_alike(const Tensors *found, const Tensors *expected)
{
    REQUIRE(found->count == expected->count);
    for (size_t i = 0; i < found->count; i++)
        REQUIRE(found->items[i]->scanned == expected->items[i]->scanned);
}

/* The job keeps its plan to itself, so a second probe shows what it was. */
static void require_plan_kept(const Job *job, const uint8_t *bytes, size_t size)
{
    Arena arena = {0};
    MemorySource memory = memory_source(bytes, size);
    Probe probe = {
        .source = &memory.source,
        .path = job->file.path,
        .is_model = job->wants & WANT_MODEL,
        .name = job->file.name,
        .head = bytes,
        .head_length = (size_t)min_u64(size, HEAD_BYTES),
        .arena = &arena,
        .scratch = &arena,
    };
    const Inventory *expected = format_probe(&probe);
    REQUIRE(expected);
    for (size_t i = 0; i < probe.pass.spans.count; i++) {
        const Span *span = probe.pass.spans.items[i];
        read_text(span->label);
        REQUIRE(range_fits(span->offset, span->length, size));
        if (!job->file.damage)
            expect_scan(&span->views, span->inflated_length);
    }
    if (!job->file.damage) {
        expect_scan(&probe.pass.views, size);
        require_scanned_alike(&job->file.inventory->tensors, &expected->tensors);
        require_scanned_alike(&job->file.inventory->other_tensors, &expected->other_tensors);
    }
    arena_free(&arena);
}

Examined examine(Arena *arena, Approach approach, const uint8_t *bytes, size_t size)
{
    const MemoryFile file = {.path = approach.path, .bytes = bytes, .size = size};
    MemoryStore memory = memory_store(&file, 1);
    /* The size picks the chunks' length, so that a fuzzer varies where they fall. */
    memory.store.largest_read = approach.chunk ? approach.chunk + size * 37 % 211 : 0;
    const Options options = {.jobs = 1};
    Tree tree;
    tree_open_store(&tree, arena, &options, &memory.store);
    Job job = {
        .file = {.path = approach.path, .name = classify(approach.path)},
        .node = tree_resolve(&tree, approach.path, false).node,
        .wants = approach.is_companion ? 0 : WANT_MODEL,
    };
    REQUIRE(job.node);
    read_files(&tree, (Job *[]){&job}, 1);
    tree_close(&tree);

    Digest digest = sha256_of(bytes, size);
    REQUIRE(!arena->failed && job.file.presence == PRESENCE_READ && digest_equal(&job.file.found.sha256, &digest));
    REQUIRE(job.file.inventory || !job.file.damage);
    if (job.file.inventory) {
        require_plan_kept(&job, bytes, size);
        walk_inventory(job.file.inventory);
    }
    return (Examined){job.file.inventory, job.file.damage ? *job.file.damage : (Fault){0}};
}
