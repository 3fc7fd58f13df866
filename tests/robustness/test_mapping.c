/* A mapped file that shrinks is a file that changed, and ends no process. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/local.h"
#include "store/read.h"
#include "support/outcome.h"
#include "support/release.h"

enum { FILE_BYTES = 11 << 20, EXIT_OF_EARLIER_HANDLER = 42 };

typedef struct {
    Store *store;
    StoreFile file;
    StoreCursor cursor;
    Bytes content;
    uint8_t buffer[CHUNK];
} MappedFile;

/* Skips the test where the file system cannot say what is cached, and so is never mapped. */
static Chunk start_reading(MappedFile *mapped, uint64_t offset)
{
    static Node root = {.name = ""};
    static const Node node = {.name = "file", .parent = &root};
    mapped->content = make_model(&(uint64_t){1}, "weight", FILE_BYTES / 4, "");
    write_file("root/file", mapped->content);
    assert_int_equal(local_store_open(test_arena, "root", &mapped->store), 0);
    assert_int_equal(store_open(&(StoreSession){mapped->store, test_arena, NULL}, &node, &mapped->file), 0);
    mapped->cursor = store_cursor(&mapped->file, (ByteRange){offset, mapped->file.size - offset}, 0);
    Chunk chunk;
    assert_int_equal(store_read_next(&mapped->cursor, mapped->buffer, CHUNK, &chunk), 0);
    if (chunk.data == mapped->buffer)
        skip();
    return chunk;
}

static int stop_reading(MappedFile *mapped)
{
    int error = store_close_cursor(&mapped->cursor);
    store_close_file(&mapped->file);
    store_close(mapped->store);
    return error;
}

TEST(chunks_outlast_their_window_for_as_long_as_promised)
{
    MappedFile *mapped = NEW(test_arena, MappedFile);
    uint64_t oldest_offset = (3 << 20) + 64;
    VEC(Chunk) chunks = {0};
    Chunk chunk = start_reading(mapped, oldest_offset);
    for (size_t oldest = 0; mapped->cursor.position < mapped->cursor.end;) {
        PUSH(test_arena, &chunks, chunk);
        assert_int_equal(store_read_next(&mapped->cursor, mapped->buffer, CHUNK, &chunk), 0);
        while (mapped->cursor.position - oldest_offset > CHUNK_LIFE_BYTES)
            oldest_offset += chunks.items[oldest++].length;
        assert_memory_equal(chunks.items[oldest].data, mapped->content.data + oldest_offset,
                            chunks.items[oldest].length);
    }
    assert_int_equal(stop_reading(mapped), 0);
}

static int exit_status_of(int (*work)(void))
{
    pid_t child = fork();
    if (!child)
        _exit(work());
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static MappedFile *shrinking;
static Chunk shrinking_chunk;
static struct sigaction our_handler;

/* In a child, since CMocka puts its own handler in place for each test. */
static int read_after_shrinking(void)
{
    sigaction(SIGBUS, &our_handler, NULL);
    bool shows_zeros =
        truncate("root/file", 100) == 0 && *(const volatile uint8_t *)&shrinking_chunk.data[CHUNK - 1] == 0;
    return shows_zeros && stop_reading(shrinking) == STORE_SHRANK ? 0 : 1;
}

TEST(a_file_that_shrinks_under_its_window)
{
    shrinking = NEW(test_arena, MappedFile);
    shrinking_chunk = start_reading(shrinking, 0);
    assert_int_equal(exit_status_of(read_after_shrinking), 0);
    stop_reading(shrinking);
}

static void earlier_handler(int number)
{
    (void)number;
    _exit(EXIT_OF_EARLIER_HANDLER);
}

static int fault_elsewhere(void)
{
    sigaction(SIGBUS, &our_handler, NULL);
    const volatile uint8_t *nothing = mmap(NULL, 1, PROT_READ, MAP_SHARED, open("empty", O_RDONLY), 0);
    return *nothing;
}

TEST(any_other_bus_error_goes_to_the_earlier_handler)
{
    write_text("empty", "");
    assert_int_equal(exit_status_of(fault_elsewhere), EXIT_OF_EARLIER_HANDLER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(chunks_outlast_their_window_for_as_long_as_promised),
        SANDBOXED(a_file_that_shrinks_under_its_window),
        SANDBOXED(any_other_bus_error_goes_to_the_earlier_handler),
    };
    signal(SIGBUS, earlier_handler);
    ckptcheck_allow_mapping();
    sigaction(SIGBUS, NULL, &our_handler);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
