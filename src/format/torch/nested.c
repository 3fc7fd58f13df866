#include "format/torch/nested.h"

#include "base/limit.h"
#include "format/torch/describe.h"
#include "format/torch/members.h"

typedef struct {
    Source source;
    Source *outer;
    uint64_t offset;
} RangeSource;

typedef struct {
    TorchReader *reader;
    const char *label;
    NestedVisitor visit;
    const void *context;
} NestedReading;

typedef struct {
    const char *prefix;
    Within within;
} OthersRequest;

static bool read_range(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    const RangeSource *range = (const RangeSource *)source;
    return range->outer->read_at(range->outer, range->offset + offset, buffer, length, fault);
}

static bool read_archive(const NestedReading *reading)
{
    Zip zip = {0};
    TorchArchive archive;
    SavedObjects objects = {0};
    if (!zip_read_directory(&reading->reader->probe->stream, &zip) ||
        !torch_archive_open(&archive, reading->reader, &zip) || !torch_archive_load_all(&archive, &objects) ||
        !reading->visit(objects.items[0], reading->context))
        return false;
    for (size_t i = 1; i < objects.count; i++)
        if (!saved_add_others(objects.items[i], reading->label, WITHIN_DATA))
            return false;
    return true;
}

/* While the archive is read, the probe's stream and plan are its alone. Returns that plan, counted from its start. */
static bool read_from(const NestedReading *reading, Source *source, Arena *temporary, PassPlan *plan)
{
    Probe *probe = reading->reader->probe;
    Stream outer_stream = probe->stream;
    PassPlan outer_plan = probe->pass;
    uint64_t outer_memory = reading->reader->cost.memory;
    probe->stream = stream_over(source, temporary, &probe->fault);
    probe->stream.secret = outer_stream.secret;
    probe->pass = (PassPlan){0};

    bool is_read = read_archive(reading);

    *plan = probe->pass;
    outer_stream.secret = probe->stream.secret;
    probe->stream = outer_stream;
    probe->pass = outer_plan;
    reading->reader->cost.memory = outer_memory;
    return is_read;
}

static bool adopt_spans(Probe *probe, const PassPlan *plan, uint64_t offset, const char *label)
{
    for (size_t i = 0; i < plan->spans.count; i++) {
        Span *span = plan->spans.items[i];
        span->offset += offset;
        span->label = label;
        span->is_labelled_by_tensor = false;
        if (!PUSH(probe->scratch, &probe->pass.spans, span))
            return false;
    }
    return true;
}

static bool adopt_views(TorchReader *reader, const PassPlan *plan, FilePart part)
{
    EACH (const View, view, &plan->views)
        if (!torch_add_view(reader, part, *view))
            return false;
    return true;
}

static bool read_stored(const NestedReading *reading, FilePart part, Arena *temporary)
{
    Probe *probe = reading->reader->probe;
    RangeSource range = {{.size = part.region.length, .read_at = read_range}, probe->source, part.region.offset};
    PassPlan plan;
    bool is_read = read_from(reading, &range.source, temporary, &plan);
    /* A failed CRC-32 may explain a fault, so the spans count even after one. */
    return adopt_spans(probe, &plan, part.region.offset, reading->label) && is_read &&
           adopt_views(reading->reader, &plan, part);
}

/* A zip is read from its end, so one that was deflated is inflated whole. The outer CRC-32 stands in for its own. */
static bool read_deflated(const NestedReading *reading, FilePart part, Arena *temporary)
{
    Probe *probe = reading->reader->probe;
    if (part.region.length > limit_value(LIMIT_PICKLE_BYTES)) {
        probe_skip(probe, "%.200s is deflated, and too large to be inflated whole", reading->label);
        probe->inventory->code_unchecked = probe->inventory->unchecked;
        return true;
    }
    size_t length = (size_t)part.region.length;
    uint8_t *bytes = arena_alloc(temporary, length, 1);
    if (!bytes || !stream_enter(&probe->stream, part.region) || !stream_read(&probe->stream, bytes, length))
        return false;
    MemorySource memory = memory_source(bytes, length);
    PassPlan plan;
    return read_from(reading, &memory.source, temporary, &plan) && adopt_views(reading->reader, &plan, part);
}

static void name_in_fault(Fault *fault, const char *label)
{
    Fault inner = *fault;
    if (!inner.kind || fault_is_of_reading(fault))
        return;
    *fault = (Fault){0};
    fail(fault, inner.kind, "in %.100s, %.280s", label, inner.text);
}

bool nested_read(TorchReader *reader, FilePart part, const char *label, NestedVisitor visit, const void *context)
{
    NestedReading reading = {reader, label, visit, context};
    Arena temporary = {0};
    bool is_read =
        part.region.deflated ? read_deflated(&reading, part, &temporary) : read_stored(&reading, part, &temporary);
    arena_discard(&temporary, reader->probe->scratch);
    name_in_fault(&reader->probe->fault, label);
    return is_read;
}

bool nested_describe(SavedObject *saved, const void *context)
{
    (void)context;
    return saved_describe(saved, saved->roots.items[0]);
}

static bool add_others(SavedObject *saved, const void *context)
{
    const OthersRequest *request = context;
    return saved_add_others(saved, request->prefix, request->within);
}

bool nested_read_others(TorchReader *reader, FilePart part, const char *label, Within within)
{
    return nested_read(reader, part, label, add_others, &(OthersRequest){label, within});
}
