/*
 * A strided tensor is gathered a block at a time. A block is a box of consecutive elements: one index of each leading
 * axis, a range of the next, and all of the rest. The box is walked in the order of the file, so that reads go forward.
 */
#include "observe/elements.h"

#include "base/limit.h"
#include "base/text.h"

/* Work is counted in bytes of a plain read. A gap of less than a read's cost is read through. */
enum { WINDOW_BYTES = 64 << 10, COST_OF_A_READ = 4096, COST_OF_GATHERING = 8, PAGE_BYTES = 4096 };
enum { AHEAD_BYTES = 8 * ELEMENT_CHUNK_BYTES };

typedef struct {
    uint64_t count;
    uint64_t from, to; /* strides in bytes: in the file, and in the block */
} BoxAxis;

typedef struct {
    BoxAxis axes[MOST_DIMENSIONS + 1]; /* by falling stride in the file */
    size_t rank;
    uint64_t offset; /* of its first element, within the placement */
    uint64_t elements;
} Box;

static bool spend(ElementReader *reader, uint64_t work)
{
    uint64_t before = atomic_fetch_add_explicit(&reader->work->done, work, memory_order_relaxed);
    return saturating_add(before, work) <= reader->work->allowed || fail_limit(reader->fault, LIMIT_WEIGHTS_WORK);
}

/* Tensors that share a deflated member are usually read in order, so the stream goes on where it can. */
static bool read_deflated(ElementReader *reader, uint64_t offset, uint8_t *out, size_t length)
{
    const Placement *placement = reader->tensor->placement;
    Stream *stream = &reader->inflating;
    Region region = {placement->deflated.offset, placement->deflated.length, placement->inflated_length, true};
    bool goes_on = stream->region.deflated && stream->region.offset == region.offset && stream->position <= offset;
    if (!goes_on && !stream_enter(stream, region))
        return false;
    return spend(reader, offset - stream->position) && stream_skip(stream, offset - stream->position) &&
           stream_read(stream, out, length);
}

/* The range fits the file, and is no longer than a chunk. */
static bool read_with_what_follows(ElementReader *reader, uint64_t offset, uint8_t *out, size_t length)
{
    if (!reader->ahead)
        reader->ahead = arena_alloc(reader->arena, AHEAD_BYTES, 1);
    uint8_t *ahead = reader->ahead;
    if (!ahead)
        return false;
    if (offset < reader->ahead_range.offset || offset + length > range_end(reader->ahead_range)) {
        uint64_t end = min_u64(range_end(tensor_range(reader->tensor)), reader->source->size);
        size_t wanted = (size_t)min_u64(max_u64(end, offset + length) - offset, AHEAD_BYTES);
        reader->ahead_range = (ByteRange){0};
        if (!reader->source->read_at(reader->source, offset, ahead, wanted, reader->fault))
            return false;
        reader->ahead_range = (ByteRange){offset, wanted};
    }
    memcpy(out, ahead + (offset - reader->ahead_range.offset), length);
    return true;
}

static bool read_placed(ElementReader *reader, uint64_t offset, uint8_t *out, size_t length)
{
    const Placement *placement = reader->tensor->placement;
    offset += reader->tensor->offset;
    if (!spend(reader, length))
        return false;
    if (placement->deflated.length)
        return read_deflated(reader, offset, out, length);
    if (!range_fits(offset, length, reader->source->size))
        return fail(reader->fault, FAULT_TRUNCATED, "it ends before the tensor %.200s", reader->tensor->name);
    if (reader->reads_ahead && !placement->strides)
        return read_with_what_follows(reader, offset, out, length);
    return reader->source->read_at(reader->source, offset, out, length, reader->fault);
}

static void add_axis(Box *box, BoxAxis axis)
{
    box->elements *= axis.count;
    if (axis.count == 1)
        return;
    size_t at = box->rank++;
    for (; at && box->axes[at - 1].from < axis.from; at--)
        box->axes[at] = box->axes[at - 1];
    box->axes[at] = axis;
}

/* The largest box that starts at element `first` and fits the block. */
static void plan_box(const ElementReader *reader, uint64_t first, Box *box)
{
    const Tensor *tensor = reader->tensor;
    uint64_t width = tensor->dtype->unit_bytes;
    uint64_t room = reader->block_bytes / width;
    *box = (Box){.elements = 1};
    bool is_whole = true;
    for (size_t axis = tensor->rank; axis--;) {
        uint64_t size = tensor->shape[axis];
        uint64_t index = first % size;
        uint64_t stride = size > 1 ? tensor->placement->strides[axis] * width : 0;
        uint64_t count = is_whole ? min_u64(size - index, room / box->elements) : 1;
        box->offset += index * stride;
        add_axis(box, (BoxAxis){count, stride, box->elements * width});
        is_whole = is_whole && count == size;
        first /= size;
    }
    if (!box->rank)
        box->axes[box->rank++] = (BoxAxis){1, width, width};
}

/* How far the box's elements lie close together, from its first. */
static size_t useful_window(const Box *box, uint64_t width)
{
    uint64_t extent = width;
    for (size_t i = box->rank; i-- && extent < WINDOW_BYTES && box->axes[i].from <= extent + COST_OF_A_READ;)
        extent += (box->axes[i].count - 1) * box->axes[i].from;
    return (size_t)min_u64(extent, WINDOW_BYTES);
}

static bool move_window(ElementReader *reader, uint64_t offset)
{
    size_t length = (size_t)min_u64(reader->window_bytes, tensor_range(reader->tensor).length - offset);
    reader->window_range = (ByteRange){offset, length};
    return read_placed(reader, offset, reader->window, length);
}

static void copy_element(uint8_t *to, const uint8_t *from, size_t width)
{
    /* A copy of a constant size is one instruction. */
    if (width == 4)
        memcpy(to, from, 4);
    else if (width == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, width);
}

static bool gather(ElementReader *reader, const Box *box, size_t depth, uint64_t offset, uint8_t *out)
{
    BoxAxis axis = box->axes[depth];
    size_t width = reader->tensor->dtype->unit_bytes;
    for (uint64_t i = 0; i < axis.count; i++, offset += axis.from) {
        if (depth + 1 < box->rank) {
            if (!gather(reader, box, depth + 1, offset, out + i * axis.to))
                return false;
            continue;
        }
        bool is_at_hand = offset >= reader->window_range.offset && offset + width <= range_end(reader->window_range);
        if (!is_at_hand && !move_window(reader, offset))
            return false;
        copy_element(out + i * axis.to, reader->window + (offset - reader->window_range.offset), width);
    }
    return true;
}

static bool fill_block(ElementReader *reader)
{
    if (!reader->block) {
        reader->block = arena_alloc(reader->arena, reader->block_bytes, 1);
        reader->window = arena_alloc(reader->arena, WINDOW_BYTES, 1);
    }
    Box box;
    plan_box(reader, reader->block_end, &box);
    reader->block_first = reader->block_end;
    reader->block_end += box.elements;
    reader->window_bytes = useful_window(&box, reader->tensor->dtype->unit_bytes);
    return reader->block && reader->window && spend(reader, box.elements * COST_OF_GATHERING) &&
           gather(reader, &box, 0, box.offset, reader->block);
}

static bool read_strided(ElementReader *reader, size_t count)
{
    size_t width = reader->tensor->dtype->unit_bytes;
    for (size_t done = 0, part; done < count; done += part) {
        uint64_t next = reader->next + done;
        if (next == reader->block_end && !fill_block(reader))
            return false;
        part = (size_t)min_u64(count - done, reader->block_end - next);
        memcpy(reader->chunk + done * width, reader->block + (next - reader->block_first) * width, part * width);
    }
    return true;
}

static void swap_bytes(const Dtype *dtype, uint8_t *data, size_t length)
{
    size_t width = dtype->encoding == ENCODING_COMPLEX ? dtype->unit_bytes / 2U : dtype->unit_bytes;
    for (size_t at = 0; at < length; at += width) {
        for (uint8_t *low = data + at, *high = low + width - 1; low < high; low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

void elements_start(ElementReader *reader, Source *source, const Tensor *tensor)
{
    if (!reader->tensor)
        reader->inflating = stream_over(source, reader->arena, reader->fault);
    else if (reader->tensor->placement->path != tensor->placement->path)
        reader->inflating.region = (Region){0};
    reader->inflating.source = reader->source = source;
    reader->tensor = tensor;
    reader->next = reader->block_first = reader->block_end = 0;
    reader->window_range = reader->ahead_range = (ByteRange){0};
}

const uint8_t *elements_next(ElementReader *reader, size_t count)
{
    if (!reader->chunk) {
        /* The kernel copies fastest to the start of a page. */
        uint8_t *memory = arena_alloc(reader->arena, ELEMENT_CHUNK_BYTES + PAGE_BYTES, 1);
        if (!memory)
            return NULL;
        reader->chunk = memory + (PAGE_BYTES - (uintptr_t)memory % PAGE_BYTES);
    }
    const Tensor *tensor = reader->tensor;
    size_t width = tensor->dtype->unit_bytes;
    bool is_read = tensor->placement->strides ? read_strided(reader, count)
                                              : read_placed(reader, reader->next * width, reader->chunk, count * width);
    if (!is_read)
        return NULL;
    if (tensor->placement->big_endian)
        swap_bytes(tensor->dtype, reader->chunk, count * width);
    reader->next += count;
    return reader->chunk;
}
