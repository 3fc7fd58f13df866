#include "syntax/hdf5/hdf5.h"

#include "base/limit.h"
#include "base/number.h"
#include "syntax/hdf5/links.h"

#define WHAT "its superblock"

enum { NEWEST_SUPERBLOCK = 3, SUPERBLOCK_START_BYTES = 16, OLD_WIDTHS_AT = 13, NEW_WIDTHS_AT = 9 };
enum { OPEN_FOR_WRITING = 1, OPEN_TO_READERS_TOO = 4, SHARED_IN_A_HEAP = 1 };

typedef struct {
    uint64_t address;
    Hdf5Header header;
    const Hdf5Message *datatype;
    bool is_visited;
} Hdf5Object;

typedef struct {
    Hdf5File file;
    Hdf5Contents *contents;
    Map objects; /* by address */
    uint64_t name_bytes;
} Hdf5Walk;

typedef struct {
    uint64_t base, end, root;
    bool spans_files, is_open;
} Superblock;

static bool read_superblock_bytes(Hdf5File *file, uint64_t length, Hdf5Block *block)
{
    if (length <= file->size)
        return hdf5_read_block(file, 0, length, block);
    fail(file->stream->fault, FAULT_TRUNCATED, "it ends within its superblock");
    return false;
}

static bool read_old_superblock(Hdf5File *file, uint64_t version, Superblock *superblock)
{
    size_t base_at = version ? 28 : 24;
    Hdf5Block block;
    if (!read_superblock_bytes(file, base_at + 5 * file->address_bytes + file->length_bytes, &block))
        return false;
    hdf5_take(&block, base_at);
    superblock->base = hdf5_take_address(&block);
    hdf5_take_address(&block); /* free space */
    superblock->end = hdf5_take_address(&block);
    superblock->spans_files = hdf5_take_address(&block) != HDF5_NO_ADDRESS;
    hdf5_take_length(&block); /* the root's name */
    superblock->root = hdf5_take_address(&block);
    return true;
}

static bool read_new_superblock(Hdf5File *file, uint64_t version, Superblock *superblock)
{
    Hdf5Block block;
    if (!read_superblock_bytes(file, NEW_WIDTHS_AT + 3 + 4 * file->address_bytes + HDF5_CHECKSUM_BYTES, &block) ||
        !hdf5_expect_checksum(&block, WHAT))
        return false;
    hdf5_take(&block, NEW_WIDTHS_AT + 2);
    uint64_t flags = hdf5_take_number(&block, 1) & (OPEN_FOR_WRITING | OPEN_TO_READERS_TOO);
    superblock->is_open = version == 3 && flags == OPEN_FOR_WRITING;
    superblock->base = hdf5_take_address(&block);
    hdf5_take_address(&block); /* the extension */
    superblock->end = hdf5_take_address(&block);
    superblock->root = hdf5_take_address(&block);
    return true;
}

static bool is_usual_width(size_t width)
{
    return width == 2 || width == 4 || width == 8;
}

/* Leaves `root` alone if the file is of a kind that is not read. The library ignores bytes past the stated end. */
static bool read_superblock(Hdf5File *file, uint64_t *root)
{
    Fault *fault = file->stream->fault;
    Hdf5Block start;
    if (!read_superblock_bytes(file, SUPERBLOCK_START_BYTES, &start))
        return false;
    if (memcmp(start.bytes, HDF5_MAGIC, HDF5_MAGIC_BYTES) != 0)
        return hdf5_refuse(file, WHAT);
    uint8_t version = start.bytes[HDF5_MAGIC_BYTES];
    const uint8_t *widths = start.bytes + (version < 2 ? OLD_WIDTHS_AT : NEW_WIDTHS_AT);
    file->address_bytes = widths[0];
    file->length_bytes = widths[1];
    if (version > NEWEST_SUPERBLOCK || !is_usual_width(widths[0]) || !is_usual_width(widths[1]))
        return hdf5_leave_unread(file, "an unknown version of HDF5");

    Superblock superblock = {0};
    bool read =
        version < 2 ? read_old_superblock(file, version, &superblock) : read_new_superblock(file, version, &superblock);
    if (!read)
        return false;
    if (superblock.spans_files)
        return hdf5_leave_unread(file, "HDF5 that is split over several files");
    if (superblock.is_open)
        return fail(fault, FAULT_TRUNCATED, "its writer never closed it");
    if (superblock.end < superblock.base || superblock.root == HDF5_NO_ADDRESS)
        return hdf5_refuse(file, WHAT);
    if (superblock.end - superblock.base > file->size)
        return fail(fault, FAULT_TRUNCATED, "it has %s of the %s bytes that its header describes",
                    show_grouped(file->size + superblock.base).text, show_grouped(superblock.end).text);
    file->size = superblock.end - superblock.base;
    *root = superblock.root;
    return true;
}

static Hdf5Object *load_object(Hdf5Walk *walk, uint64_t address)
{
    Arena *scratch = walk->file.stream->scratch;
    Hdf5Object *object = map_get_bytes(&walk->objects, &address, sizeof address);
    if (object)
        return object;
    object = NEW(scratch, Hdf5Object);
    if (!object || !hdf5_read_header(&walk->file, address, &object->header))
        return NULL;
    object->address = address;
    object->datatype = hdf5_find_message(&object->header, HDF5_DATATYPE);
    map_put_bytes(scratch, &walk->objects, &object->address, sizeof object->address, object);
    return object;
}

/* A dataset may borrow its type from an object that is nothing but a type. */
static const Hdf5Message *resolve_datatype(Hdf5Walk *walk, const Hdf5Message *datatype)
{
    if (!datatype || !datatype->is_shared)
        return datatype;
    Hdf5Block body = datatype->body;
    uint64_t version = hdf5_take_number(&body, 1);
    uint64_t place = hdf5_take_number(&body, 1);
    if (version != 2 && (version != 3 || place == SHARED_IN_A_HEAP))
        return NULL;
    const Hdf5Object *owner = load_object(walk, hdf5_take_address(&body));
    return owner && owner->datatype && !owner->datatype->is_shared ? owner->datatype : NULL;
}

static int compare_links(const void *a, const void *b)
{
    const Hdf5Link *x = a;
    const Hdf5Link *y = b;
    int order = memcmp(x->name, y->name, (size_t)min_u64(x->name_length, y->name_length));
    return order ? order : compare_u64(x->name_length, y->name_length);
}

static bool list_members(const Hdf5Header *header, Hdf5Links *links)
{
    EACH (const Hdf5Message, message, header) {
        bool read = true;
        if (message->type == HDF5_SYMBOL_TABLE)
            read = hdf5_read_symbol_table(message->body, links);
        else if (message->type == HDF5_LINK)
            read = hdf5_read_link(message->body, links);
        else if (message->type == HDF5_LINK_INDEX)
            read = hdf5_read_link_index(message->body, links);
        if (!read)
            return false;
    }
    return true;
}

static bool visit(Hdf5Walk *walk, uint64_t address, const char *path, size_t depth);

static bool visit_group(Hdf5Walk *walk, const Hdf5Header *header, const char *path, size_t depth)
{
    Stream *stream = walk->file.stream;
    Hdf5Links links = {0};
    walk->contents->has_mark |= hdf5_has_attribute(header, walk->contents->mark);
    if (!within_limit(stream->fault, LIMIT_DEPTH, depth + 1) || !list_members(header, &links))
        return false;
    /* Every name is counted before any is compared. */
    size_t path_length = strlen(path);
    EACH (const Hdf5Link, link, &links)
        walk->name_bytes += path_length + link->name_length + 1;
    if (!within_limit(stream->fault, LIMIT_HEADER_BYTES, walk->name_bytes))
        return false;
    SORT(&links, compare_links);
    EACH (const Hdf5Link, link, &links) {
        const char *name =
            text_format(stream->scratch, "%s%s%.*s", path, *path ? "/" : "", (int)link->name_length, link->name);
        if (!visit(walk, link->address, name, depth + 1))
            return false;
    }
    return hdf5_is_sound(&walk->file);
}

static bool visit(Hdf5Walk *walk, uint64_t address, const char *path, size_t depth)
{
    Stream *stream = walk->file.stream;
    Hdf5Object *object = load_object(walk, address);
    if (!object || object->is_visited)
        return object != NULL;
    object->is_visited = true;
    const Hdf5Header *header = &object->header;
    if (hdf5_find_message(header, HDF5_SYMBOL_TABLE) || hdf5_find_message(header, HDF5_LINK_INDEX))
        return visit_group(walk, header, path, depth);
    if (!hdf5_find_message(header, HDF5_LAYOUT) && !hdf5_find_message(header, HDF5_DATASPACE))
        return object->datatype || hdf5_leave_unread(&walk->file, "an object of an unknown kind");
    Hdf5Dataset dataset = {.name = path};
    return within_limit(stream->fault, LIMIT_TENSORS, walk->contents->datasets.count + 1) &&
           hdf5_describe_dataset(&walk->file, header, resolve_datatype(walk, object->datatype), &dataset) &&
           PUSH(stream->scratch, &walk->contents->datasets, dataset);
}

uint64_t hdf5_length(Stream *stream, Region region)
{
    Hdf5File file = {.stream = stream, .base = region.offset, .size = region.length};
    uint64_t root;
    return read_superblock(&file, &root) ? file.size : region.length;
}

bool hdf5_read(Stream *stream, Region region, Hdf5Contents *contents)
{
    Hdf5Walk walk = {.file = {.stream = stream, .base = region.offset, .size = region.length}, .contents = contents};
    uint64_t root = HDF5_NO_ADDRESS;
    bool read = read_superblock(&walk.file, &root) && (root == HDF5_NO_ADDRESS || visit(&walk, root, "", 0));
    contents->unread = walk.file.unread;
    return read && hdf5_is_sound(&walk.file);
}
