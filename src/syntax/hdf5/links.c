#include "syntax/hdf5/links.h"

#include "base/limit.h"
#include "base/number.h"
#include "syntax/hdf5/heap.h"

#define WHAT "a group's list of members"

static bool add_link(Hdf5File *file, Hdf5Links *links, Hdf5Block name, uint64_t address)
{
    if (!name.length)
        return hdf5_refuse(file, WHAT);
    return hdf5_is_sound(file) && within_limit(file->stream->fault, LIMIT_TENSORS, links->count + 1) &&
           PUSH(file->stream->scratch, links, (Hdf5Link){(const char *)name.bytes, name.length, address});
}

/* ---- The older kind: a B-tree of symbol nodes, with the names in a local heap ---- */

enum { NODE_PREFIX_BYTES = 8, SYMBOL_CACHE_BYTES = 20, SYMBOL_IS_SOFT_LINK = 2, LONGEST_NAME = 65535 };

typedef struct {
    Hdf5File *file;
    Hdf5Block names;
    Hdf5Links *links;
} SymbolTable;

static Hdf5Block name_at(Hdf5Block names, uint64_t offset)
{
    hdf5_take(&names, offset);
    size_t most = (size_t)min_u64(hdf5_left(&names), LONGEST_NAME);
    return hdf5_take(&names, most ? strnlen((const char *)names.bytes + names.position, most) : 0);
}

static bool read_symbols(SymbolTable *table, uint64_t address)
{
    Hdf5File *file = table->file;
    Hdf5Block node;
    if (!hdf5_read_block(file, address, NODE_PREFIX_BYTES, &node) || !hdf5_expect_signature(&node, "SNOD", WHAT))
        return false;
    hdf5_take(&node, 2); /* version */
    uint64_t count = hdf5_take_number(&node, 2);
    size_t symbol_bytes = file->length_bytes + file->address_bytes + 4 + SYMBOL_CACHE_BYTES;
    if (!hdf5_read_block(file, address + NODE_PREFIX_BYTES, count * symbol_bytes, &node))
        return false;
    while (hdf5_left(&node)) {
        Hdf5Block name = name_at(table->names, hdf5_take_length(&node));
        uint64_t object = hdf5_take_address(&node);
        bool is_soft = hdf5_take_number(&node, 4) == SYMBOL_IS_SOFT_LINK;
        hdf5_take(&node, SYMBOL_CACHE_BYTES);
        /* Names may share their bytes, so each use counts. */
        file->bytes_read += name.length;
        if (!is_soft && !add_link(file, table->links, name, object))
            return false;
    }
    return true;
}

static bool read_symbol_tree(SymbolTable *table, uint64_t address, uint64_t level_above)
{
    Hdf5File *file = table->file;
    Hdf5Block node;
    if (!hdf5_read_block(file, address, NODE_PREFIX_BYTES, &node) || !hdf5_expect_signature(&node, "TREE", WHAT))
        return false;
    uint64_t type = hdf5_take_number(&node, 1);
    uint64_t level = hdf5_take_number(&node, 1);
    uint64_t count = hdf5_take_number(&node, 2);
    if (type != 0 || level >= level_above)
        return hdf5_refuse(file, WHAT);
    uint64_t past_siblings = address + NODE_PREFIX_BYTES + 2 * file->address_bytes;
    if (!hdf5_read_block(file, past_siblings, count * (file->length_bytes + file->address_bytes), &node))
        return false;
    while (hdf5_left(&node)) {
        hdf5_take_length(&node); /* the key */
        uint64_t child = hdf5_take_address(&node);
        bool read = level ? read_symbol_tree(table, child, level) : read_symbols(table, child);
        if (!read)
            return false;
    }
    return true;
}

bool hdf5_read_symbol_table(Hdf5Block message, Hdf5Links *links)
{
    Hdf5File *file = message.file;
    SymbolTable table = {.file = file, .links = links};
    uint64_t tree = hdf5_take_address(&message);
    Hdf5Block heap;
    size_t heap_bytes = NODE_PREFIX_BYTES + 2 * file->length_bytes + file->address_bytes;
    if (!hdf5_read_block(file, hdf5_take_address(&message), heap_bytes, &heap) ||
        !hdf5_expect_signature(&heap, "HEAP", WHAT))
        return false;
    hdf5_take(&heap, 4); /* version */
    uint64_t length = hdf5_take_length(&heap);
    hdf5_take_length(&heap); /* the free list */
    return hdf5_read_block(file, hdf5_take_address(&heap), length, &table.names) &&
           read_symbol_tree(&table, tree, limit_value(LIMIT_DEPTH));
}

/* ---- The newer kind: a message for each link, in the group's header or else in a heap ---- */

enum { LINK_NAME_WIDTH = 3, LINK_HAS_ORDER = 4, LINK_HAS_TYPE = 8, LINK_HAS_ENCODING = 16 };
enum { LINK_HARD = 0, LINK_SOFT = 1 };

bool hdf5_read_link(Hdf5Block message, Hdf5Links *links)
{
    Hdf5File *file = message.file;
    if (hdf5_take_number(&message, 1) != 1)
        return hdf5_leave_unread(file, "a link of an unknown version");
    uint64_t flags = hdf5_take_number(&message, 1);
    uint64_t type = flags & LINK_HAS_TYPE ? hdf5_take_number(&message, 1) : LINK_HARD;
    if (type != LINK_HARD)
        return type == LINK_SOFT || hdf5_leave_unread(file, "a link to another file");
    hdf5_take(&message, flags & LINK_HAS_ORDER ? 8 : 0);
    hdf5_take(&message, flags & LINK_HAS_ENCODING ? 1 : 0);
    Hdf5Block name = hdf5_take(&message, hdf5_take_number(&message, (size_t)1 << (flags & LINK_NAME_WIDTH)));
    return add_link(file, links, name, hdf5_take_address(&message));
}

enum { INDEX_HAS_ORDER = 1, INDEX_HEADER_FIXED_BYTES = 22, INDEX_NODE_FIXED_BYTES = 10, NAME_HASH_BYTES = 4 };
enum { DEEPEST_INDEX = 16 };

/* A B-tree of the second version, whose records are the hash of a name and the id of its link in the heap. */
typedef struct {
    Hdf5Heap heap;
    Hdf5Links *links;
    uint64_t record_bytes;
    size_t count_bytes;                    /* of the number of records in a child */
    size_t total_bytes[DEEPEST_INDEX + 1]; /* of the number in it and below it, by the child's depth */
} LinkIndex;

static uint64_t pointer_bytes(const LinkIndex *index, size_t depth)
{
    return depth ? index->heap.file->address_bytes + index->count_bytes + index->total_bytes[depth - 1] : 0;
}

/* A count is as wide as the most that a node of its depth could hold. */
static bool work_out_widths(LinkIndex *index, uint64_t node_bytes, size_t root_depth)
{
    uint64_t total = 0;
    for (size_t depth = 0; depth <= root_depth; depth++) {
        uint64_t pointer = pointer_bytes(index, depth);
        if (node_bytes < INDEX_NODE_FIXED_BYTES + pointer)
            return false;
        uint64_t most = (node_bytes - INDEX_NODE_FIXED_BYTES - pointer) / (index->record_bytes + pointer);
        total = saturating_add(saturating_mul(most + 1, total), most);
        if (depth)
            index->total_bytes[depth] = hdf5_width_for(total);
        else
            index->count_bytes = hdf5_width_for(most);
    }
    return true;
}

static bool read_index_node(LinkIndex *index, uint64_t address, uint64_t count, size_t depth)
{
    Hdf5File *file = index->heap.file;
    uint64_t length = INDEX_NODE_FIXED_BYTES + count * index->record_bytes + (count + 1) * pointer_bytes(index, depth);
    Hdf5Block node;
    if (!hdf5_read_block(file, address, length, &node) ||
        !hdf5_expect_signature(&node, depth ? "BTIN" : "BTLF", WHAT) || !hdf5_expect_checksum(&node, WHAT))
        return false;
    hdf5_take(&node, 2); /* version and type */
    for (uint64_t i = 0; i < count; i++) {
        Hdf5Block record = hdf5_take(&node, index->record_bytes);
        Hdf5Block message;
        hdf5_take(&record, NAME_HASH_BYTES);
        if (!hdf5_heap_find(&index->heap, record, &message) ||
            (message.length && !hdf5_read_link(message, index->links)))
            return false;
    }
    while (depth && hdf5_left(&node)) {
        uint64_t child = hdf5_take_address(&node);
        uint64_t records = hdf5_take_number(&node, index->count_bytes);
        hdf5_take(&node, index->total_bytes[depth - 1]);
        if (!read_index_node(index, child, records, depth - 1))
            return false;
    }
    return true;
}

bool hdf5_read_link_index(Hdf5Block message, Hdf5Links *links)
{
    Hdf5File *file = message.file;
    if (hdf5_take_number(&message, 1) != 0)
        return hdf5_leave_unread(file, "a group of an unknown version");
    hdf5_take(&message, hdf5_take_number(&message, 1) & INDEX_HAS_ORDER ? 8 : 0);
    uint64_t heap = hdf5_take_address(&message);
    if (heap == HDF5_NO_ADDRESS)
        return true;

    LinkIndex index = {.links = links};
    Hdf5Block header;
    size_t header_bytes = INDEX_HEADER_FIXED_BYTES + file->address_bytes + file->length_bytes;
    if (!hdf5_heap_open(file, heap, &index.heap) ||
        !hdf5_read_block(file, hdf5_take_address(&message), header_bytes, &header) ||
        !hdf5_expect_signature(&header, "BTHD", WHAT) || !hdf5_expect_checksum(&header, WHAT))
        return false;
    hdf5_take(&header, 2); /* version and type */
    uint64_t node_bytes = hdf5_take_number(&header, 4);
    index.record_bytes = hdf5_take_number(&header, 2);
    size_t depth = (size_t)hdf5_take_number(&header, 2);
    hdf5_take(&header, 2); /* when to split and to merge */
    uint64_t root = hdf5_take_address(&header);
    uint64_t count = hdf5_take_number(&header, 2);
    if (index.record_bytes <= NAME_HASH_BYTES || depth > DEEPEST_INDEX || !work_out_widths(&index, node_bytes, depth))
        return hdf5_refuse(file, WHAT);
    return root == HDF5_NO_ADDRESS || read_index_node(&index, root, count, depth);
}
