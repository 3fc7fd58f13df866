#include "observe/tree.h"
#include "store/memory.h"
#include "store/read.h"
#include "support/unit.h"

static const Digest advertised = {.known = true};
static const MemoryFile files[] = {
    {"a.bin", (const uint8_t *)"0123456789", 10, &advertised},
    {"a/b/c", (const uint8_t *)"deep", 4, NULL},
    {"a/b/d", NULL, 0, NULL},
    {"ab", (const uint8_t *)"x", 1, NULL},
};

TEST(paths_in_memory_imply_their_folders)
{
    MemoryStore memory = memory_store(files, COUNT_OF(files));
    Tree tree;
    tree_open_store(&tree, test_arena, &(Options){.jobs = 1}, &memory.store);
    Node *folder = tree_resolve(&tree, "a/b", false).node;
    assert_int_equal(folder->kind, NODE_FOLDER);
    tree_list(&tree, folder);
    assert_int_equal(folder->count, 2);
    assert_int_equal(tree.root.count, 3);
    assert_int_equal(tree_resolve(&tree, "a/c", false).presence, PRESENCE_MISSING);

    size_t length;
    Fault fault = {0};
    const Node *file = tree_resolve(&tree, "A/b/c", false).node;
    assert_string_equal(tree_read_file(&tree, file, LIMIT_MANIFEST_BYTES, &length, &fault), "deep");
    assert_null(tree_read_file(&tree, tree_resolve(&tree, "a", false).node, LIMIT_MANIFEST_BYTES, &length, &fault));
    assert_fault(&fault, FAULT_IO, "changed");
    tree_close(&tree);
}

TEST(reading_in_batches_and_in_order)
{
    MemoryStore memory = memory_store(files, COUNT_OF(files));
    memory.store.largest_read = 4;
    StoreSession session = {.store = &memory.store, .arena = test_arena};
    Node root = {.name = ""};
    Node node = {.name = "a.bin", .parent = &root};
    StoreFile file;
    assert_int_equal(store_open(&session, &node, &file), 0);
    assert_true(file.size == 10 && file.advertised == &advertised);

    uint8_t text[8] = {0};
    assert_int_equal(store_read_at(&file, (ReadRequest[]){{{1, 2}, text}, {{7, 3}, text + 2}}, 2), 0);
    assert_string_equal(text, "12789");
    assert_int_equal(store_read_at(&file, &(ReadRequest){{7, 4}, text}, 1), STORE_SHRANK);

    StoreCursor cursor = store_cursor(&file, (ByteRange){2, 7}, 0);
    Bytes read = new_bytes();
    for (Chunk chunk; read.length < 7; put(&read, chunk.data, chunk.length)) {
        assert_int_equal(store_read_next(&cursor, text, sizeof text, &chunk), 0);
        assert_in_range(chunk.length, 1, 4);
    }
    assert_memory_equal(read.data, "2345678", 7);
    store_close_cursor(&cursor);
    store_close_file(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(paths_in_memory_imply_their_folders),
        CASE(reading_in_batches_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
