/* Whatever states a manifest declares, the digest is OpenSSL's and every other fact is that of a plain reading. */
#include "names/classify.h"
#include "observe/pieces.h"
#include "observe/read_files.h"
#include "store/memory.h"
#include "support/release.h"

typedef enum {
    STATES_RIGHT,
    STATES_FORGED_TO_FIT,
    STATES_FLIPPED,
    STATES_SWAPPED,
    STATES_MISCOUNTED,
    STATES_KINDS
} States;

static StoreType counting_type;
static int (*read_uncounted)(const StoreFile *file, ByteRange range, uint8_t *buffer);
static _Atomic uint64_t bytes_read;

static int read_and_count(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    atomic_fetch_add_explicit(&bytes_read, range.length, memory_order_relaxed);
    return read_uncounted(file, range, buffer);
}

static const File *read_under(const char *path, Bytes content, const FileClaim *claim, Options options)
{
    const MemoryFile file = {path, content.data, content.length, NULL};
    MemoryStore memory = memory_store(&file, 1);
    counting_type = *memory.store.type;
    read_uncounted = counting_type.read;
    counting_type.read = read_and_count;
    memory.store.type = &counting_type;
    bytes_read = 0;

    Tree tree;
    tree_open_store(&tree, test_arena, &options, &memory.store);
    Job *job = NEW(test_arena, Job);
    job->file = (File){.path = path, .name = classify(path), .listing = claim};
    job->node = tree_resolve(&tree, path, false).node;
    job->expected = claim ? &claim->digest : NULL;
    read_files(&tree, &job, 1);
    tree_close(&tree);
    assert_false(test_arena->failed);
    assert_int_equal(job->file.presence, PRESENCE_READ);
    return &job->file;
}

static uint8_t *states_of(Bytes content, size_t piece_bytes)
{
    uint8_t *states = arena_alloc(test_arena, content.length / piece_bytes + 1, DIGEST_BYTES);
    Sha256 hash;
    sha256_start(&hash);
    for (size_t i = 0; (i + 1) * piece_bytes < content.length; i++) {
        sha256_feed(&hash, content.data + i * piece_bytes, piece_bytes);
        sha256_save(&hash, states + i * DIGEST_BYTES);
    }
    return states;
}

static Pieces declare(States kind, Bytes published, Bytes present, size_t piece_bytes, uint64_t *seed)
{
    uint8_t *states = states_of(kind == STATES_FORGED_TO_FIT ? present : published, piece_bytes);
    Pieces pieces = {piece_bytes, states, (published.length - 1) / piece_bytes};
    if (kind == STATES_FLIPPED)
        states[random_next(seed) % (pieces.count * DIGEST_BYTES)] ^= 1;
    if (kind == STATES_SWAPPED)
        memmove(states, states + DIGEST_BYTES, pieces.count * DIGEST_BYTES);
    if (kind == STATES_MISCOUNTED) {
        const Pieces misfits[] = {{0},
                                  {piece_bytes + 1, states, pieces.count},
                                  {piece_bytes, states, pieces.count - 1},
                                  {piece_bytes, states, pieces.count + 1},
                                  {UINT64_MAX - 63, states, 1}};
        pieces = misfits[random_next(seed) % COUNT_OF(misfits)];
    }
    return pieces;
}

static void assert_same_tensors(const Tensors *found, const Tensors *plain)
{
    assert_int_equal(found->count, plain->count);
    for (size_t i = 0; i < found->count; i++) {
        const Tensor *a = found->items[i];
        const Tensor *b = plain->items[i];
        assert_int_equal(a->scanned, b->scanned);
        assert_tally(a->tally, b->tally.nan, b->tally.inf, b->tally.nonzero);
        assert_memory_equal(&a->fingerprint, &b->fingerprint, sizeof a->fingerprint);
    }
}

static void assert_same_facts(const File *found, const File *plain)
{
    assert_string_equal(found->damage ? found->damage->text : "", plain->damage ? plain->damage->text : "");
    assert_int_equal(found->inventory != NULL, plain->inventory != NULL);
    if (!found->inventory || !plain->inventory)
        return;
    assert_same_tensors(&found->inventory->tensors, &plain->inventory->tensors);
    assert_same_tensors(&found->inventory->other_tensors, &plain->inventory->other_tensors);
}

static void assert_broken(const File *file, uint64_t offset, size_t piece_bytes)
{
    assert_int_equal(file->pieces->broken.count, 1);
    ByteRange broken = file->pieces->broken.items[0];
    assert_int_equal(broken.offset, offset - offset % piece_bytes);
    assert_int_equal(range_end(broken), min_u64(broken.offset + piece_bytes, file->found.bytes));
}

static void try_once(const char *path, Bytes published, uint64_t seed)
{
    Bytes present = new_bytes();
    put(&present, published.data, published.length);
    bool is_damaged = random_next(&seed) % 2;
    size_t damage_at = (size_t)(random_next(&seed) % present.length);
    present.data[damage_at] ^= is_damaged ? 0x40 : 0;

    size_t piece_bytes =
        SHA256_BLOCK_BYTES * (1 + (size_t)(random_next(&seed) % (present.length / 3 / SHA256_BLOCK_BYTES)));
    piece_bytes = random_next(&seed) % 8 ? piece_bytes : SHA256_BLOCK_BYTES;
    States kind = (States)(random_next(&seed) % STATES_KINDS);
    Pieces pieces = declare(kind, published, present, piece_bytes, &seed);
    FileClaim claim = {.digest = digest_parse(digest_of(published)), .pieces = &pieces};
    Options options = {.jobs = 1 + (size_t)(random_next(&seed) % 5), .no_pairing = random_next(&seed) % 4 == 0};

    const File *plain = read_under(path, present, NULL, (Options){.jobs = 1});
    const File *file = read_under(path, present, &claim, options);
    assert_string_equal(show_digest(&file->found.sha256).text, digest_of(present));
    assert_same_facts(file, plain);

    bool states_are_right = kind <= STATES_FORGED_TO_FIT;
    assert_int_equal(file->pieces && file->pieces->were_unusable, !is_damaged && !states_are_right);
    if (is_damaged && states_are_right)
        assert_broken(file, kind == STATES_RIGHT ? damage_at : present.length - 1, piece_bytes);
}

/* The header's length is odd, so that elements straddle the pieces. Some are NaN. */
static Bytes model_with_nans(void)
{
    uint64_t seed = 1;
    Bytes model = make_model(&seed, "weight", 90000, "\"a\":\"b\"");
    assert_true(model.length % 4 != 0);
    for (size_t element = 1; element < 90000; element += 1 + (size_t)(random_next(&seed) % 9))
        memset(model.data + model.length - 4 * element, 0xff, 4);
    return model;
}

TEST(no_states_change_a_digest_or_a_scan)
{
    Bytes model = model_with_nans();
    for (uint64_t seed = 0; seed < 200; seed++) {
        Arena kept = *test_arena;
        *test_arena = (Arena){0};
        try_once("model.safetensors", model, seed);
        arena_free(test_arena);
        *test_arena = kept;
    }
}

TEST(nor_a_crc_nor_what_is_inflated)
{
    static const char *const fixtures[] = {"release/huge/model.pt", "checkpoints/torch/many_tensors.pt",
                                           "checkpoints/torch/deflated.pt", "checkpoints/numpy/compressed.npz"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++)
        for (uint64_t seed = 0; seed < 60; seed++)
            try_once(strrchr(fixtures[i], '/') + 1, read_file(FORMAT("%s/%s", FIXTURES, fixtures[i])), seed);
}

TEST(right_states_need_one_reading_and_wrong_ones_two)
{
    Bytes model = model_with_nans();
    for (States kind = STATES_RIGHT; kind <= STATES_FLIPPED; kind += STATES_FLIPPED) {
        Pieces pieces = declare(kind, model, model, 8192, &(uint64_t){1});
        FileClaim claim = {.digest = digest_parse(digest_of(model)), .pieces = &pieces};
        read_under("model.safetensors", model, &claim, (Options){.jobs = 3});
        assert_int_equal(bytes_read / model.length, kind == STATES_RIGHT ? 1 : 2);
    }
}

TEST(the_size_of_a_piece_depends_on_the_file_s_alone)
{
    static const uint64_t sizes[][2] = {{64 * MIB - 1, 0},
                                        {64 * MIB, 8 * MIB},
                                        {2048 * MIB, 8 * MIB},
                                        {2048 * MIB + 1, 16 * MIB},
                                        {50000 * MIB, 256 * MIB}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        PieceChain chain = chain_to_record(test_arena, sizes[i][0]);
        assert_int_equal(chain.piece_bytes, sizes[i][1]);
        assert_in_range(chain.count, 0, 256);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(no_states_change_a_digest_or_a_scan),
        CASE(nor_a_crc_nor_what_is_inflated),
        CASE(right_states_need_one_reading_and_wrong_ones_two),
        CASE(the_size_of_a_piece_depends_on_the_file_s_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
