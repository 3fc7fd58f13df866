/* A file that changes while it is read is `file-changed`, at whichever read that happens. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/intercept.h"
#include "support/release.h"

#define VICTIM "root/model.safetensors"

/* A digit of the step in the header, which is both probed and hashed. */
enum { STEP_OFFSET = sizeof "12345678{\"__metadata__\":{\"step\":\"" - 1 };

typedef struct {
    void (*change)(void);
    size_t countdown;
    struct stat victim;
    bool was_measured, has_changed;
    size_t reads_of_the_header; /* before the change */
} Race;

static struct stat status_of(const char *path)
{
    struct stat status = {0};
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void grow(void)
{
    assert_int_equal(truncate(VICTIM, status_of(VICTIM).st_size + 1), 0);
}

static void shrink(void)
{
    assert_int_equal(truncate(VICTIM, status_of(VICTIM).st_size - 1), 0);
}

static void empty(void)
{
    assert_int_equal(truncate(VICTIM, 0), 0);
}

static void rewrite(void)
{
    flip_bits(VICTIM, STEP_OFFSET, 2);
}

static void rewrite_and_backdate(void)
{
    struct stat before = status_of(VICTIM);
    rewrite();
    assert_int_equal(utimensat(AT_FDCWD, VICTIM, (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
}

static void replace(void)
{
    write_text("other", "other");
    assert_int_equal(rename("other", VICTIM), 0);
}

static void move_away(void)
{
    assert_int_equal(rename(VICTIM, "moved"), 0);
    write_text(VICTIM, "other");
}

static void delete_it(void)
{
    remove_tree(VICTIM);
}

/* The clock of file times is coarse, and a change within its tick would leave them as they were. */
static void pass_the_tick_of(const struct stat *victim)
{
    struct timespec now;
    do {
        write_text("clock", "");
        now = status_of("clock").st_ctim;
    } while (now.tv_sec == victim->st_ctim.tv_sec && now.tv_nsec == victim->st_ctim.tv_nsec);
}

static int change_in_time(const Call *call, void *context)
{
    Race *race = context;
    struct stat status;
    if (race->has_changed || (call->kind != CALL_PREAD && call->kind != CALL_FSTAT) || fstat(call->fd, &status) != 0 ||
        status.st_ino != race->victim.st_ino)
        return 0;
    if (!race->was_measured) {
        race->was_measured = true;
    } else if (race->countdown--) {
        race->reads_of_the_header += call->offset <= STEP_OFFSET && STEP_OFFSET < call->offset + call->length;
    } else {
        race->change();
        race->has_changed = true;
    }
    return 0;
}

static void write_release(size_t elements)
{
    uint64_t seed = 1;
    remove_tree("root");
    write_listed("root", "model.safetensors", make_model(&seed, "weight", elements, "\"step\":\"100\""));
    write_listed("root", "bystander.safetensors", make_model(&seed, "weight", elements, ""));
}

static Outcome run_race(Race *race, Command command, const char *options, bool freezes_times)
{
    race->victim = status_of(VICTIM);
    if (!freezes_times)
        pass_the_tick_of(&race->victim);
    return run_intercepted((Interception){change_in_time, race, .times = freezes_times ? TIMES_FROZEN : TIMES_TRUE},
                           command, command == ckptcheck_inspect ? VICTIM : "root", options);
}

static void change_at_each_read(void (*change)(void), size_t elements, Command command, const char *options)
{
    for (size_t moment = 0;; moment++) {
        write_release(elements);
        Race race = {.change = change, .countdown = moment};
        Outcome outcome = run_race(&race, command, options, false);
        if (!race.has_changed) {
            EXPECT(outcome.status == CKPTCHECK_PASS && moment >= 2, &outcome, "with no change");
            return;
        }
        const char *what = FORMAT("%zu elements, \"%s\", moment %zu", elements, options, moment);
        if (command == ckptcheck_inspect)
            EXPECT(outcome.status == CKPTCHECK_ERROR && strstr(outcome.text, VICTIM), &outcome, "%s", what);
        else
            EXPECT(has_error(&outcome, "file-changed", NULL) && outcome.errors.count == 1 &&
                       text_is(outcome.errors.items[0].path, "model.safetensors"),
                   &outcome, "%s", what);
        assert_false(exists("root/manifest.json"));
    }
}

static void assert_noticed(void (*change)(void))
{
    static const size_t sizes[] = {SMALL_MODEL, LARGE_MODEL};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        change_at_each_read(change, sizes[i], ckptcheck_verify, "jobs=1");
        change_at_each_read(change, sizes[i], ckptcheck_verify, "jobs=4");
        change_at_each_read(change, sizes[i], ckptcheck_verify, "quick");
        change_at_each_read(change, sizes[i], ckptcheck_inspect, "");
        change_at_each_read(change, sizes[i], ckptcheck_create, "");
    }
}

TEST(a_file_that_grows)
{
    assert_noticed(grow);
}

TEST(a_file_that_shrinks)
{
    assert_noticed(shrink);
    assert_noticed(empty);
}

TEST(a_file_that_is_rewritten)
{
    assert_noticed(rewrite);
    assert_noticed(rewrite_and_backdate);
}

TEST(a_file_that_is_replaced)
{
    assert_noticed(replace);
    assert_noticed(move_away);
    assert_noticed(delete_it);
}

/* The probe sees a false header, the hash sees the true one, and no time tells: only the CRC of the probed bytes. */
TEST(what_was_parsed_is_what_was_hashed)
{
    size_t caught = 0;
    for (size_t moment = 0;; moment++) {
        write_release(LARGE_MODEL);
        rewrite();
        Race race = {.change = rewrite, .countdown = moment};
        Outcome outcome = run_race(&race, ckptcheck_verify, "jobs=1", true);
        if (!race.reads_of_the_header)
            EXPECT(outcome.status == CKPTCHECK_PASS, &outcome, "mended before the first read");
        else
            EXPECT(has_error(&outcome, "file-changed", NULL) || has_error(&outcome, "digest-mismatch", NULL), &outcome,
                   "moment %zu", moment);
        caught += has_error(&outcome, "file-changed", "model.safetensors");
        if (!race.has_changed)
            break;
    }
    assert_true(caught > 0);
}

/* A small file is read once, so its hash shows any change that its probe could have seen. */
TEST(a_small_file_is_parsed_and_hashed_from_one_read)
{
    write_release(SMALL_MODEL);
    Race race = {.change = rewrite};
    Outcome outcome = run_race(&race, ckptcheck_verify, "jobs=1", true);
    EXPECT(has_error(&outcome, "digest-mismatch", "model.safetensors"), &outcome, "rewritten before the read");

    write_release(SMALL_MODEL);
    race = (Race){.change = rewrite, .countdown = SIZE_MAX};
    run_race(&race, ckptcheck_verify, "jobs=1", true);
    assert_int_equal(race.reads_of_the_header, 1);
}

enum { MANY = 30 };

static void write_many_then_victim(void)
{
    uint64_t seed = 1;
    remove_tree("root");
    for (size_t i = 0; i < MANY; i++)
        write_listed("root", FORMAT("a%02zu.safetensors", i), make_model(&seed, "weight", SMALL_MODEL, ""));
    write_listed("root", "model.safetensors", make_model(&seed, "weight", SMALL_MODEL, "\"step\":\"100\""));
}

static int count_looks(const Call *call, void *context)
{
    *(size_t *)context += call->kind == CALL_FSTAT;
    return 0;
}

static size_t looks_with(Times times, const char *options)
{
    size_t looks = 0;
    Outcome outcome =
        run_intercepted((Interception){count_looks, &looks, .times = times}, ckptcheck_verify, "root", options);
    EXPECT(outcome.status == CKPTCHECK_PASS, &outcome, "%s", options);
    return looks;
}

TEST(many_small_files_are_looked_at_once_only_if_old_and_hashed)
{
    write_many_then_victim();
    assert_true(looks_with(TIMES_FROZEN, "jobs=1") < 2 * MANY);
    assert_true(looks_with(TIMES_FROZEN, "jobs=1 quick") > 2 * MANY);
    assert_true(looks_with(TIMES_CHANGE_TIME_RUNS, "jobs=1") > 2 * MANY);
}

/* The first call on the file is then its read, and the change comes between that and its measure. */
TEST(one_that_changes_size_between_its_read_and_its_measure_fails)
{
    static void (*const changes[])(void) = {grow, shrink, empty};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        write_many_then_victim();
        Race race = {.change = changes[i]};
        Outcome outcome = run_race(&race, ckptcheck_verify, "jobs=1", true);
        EXPECT(race.has_changed && has_error(&outcome, "digest-mismatch", "model.safetensors"), &outcome, "%zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_file_that_grows),
        SANDBOXED(a_file_that_shrinks),
        SANDBOXED(a_file_that_is_rewritten),
        SANDBOXED(a_file_that_is_replaced),
        SANDBOXED(what_was_parsed_is_what_was_hashed),
        SANDBOXED(a_small_file_is_parsed_and_hashed_from_one_read),
        SANDBOXED(many_small_files_are_looked_at_once_only_if_old_and_hashed),
        SANDBOXED(one_that_changes_size_between_its_read_and_its_measure_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
