/* Our own trouble, a file system's whims and the caller's callbacks decide no verdict. */
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "support/intercept.h"
#include "support/release.h"

static void write_release(void)
{
    uint64_t seed = 1;
    remove_tree("root");
    write_listed("root", "a/small.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    write_listed("root", "b/large.safetensors", make_model(&seed, "weight", LARGE_MODEL, ""));
    make_link("root/link", "a");
}

/* ---- Running out of descriptors or kernel memory ---- */

typedef struct {
    int error;
    size_t countdown;
    bool has_begun;
} Shortage;

static int run_short(const Call *call, void *context)
{
    Shortage *shortage = context;
    bool opens = call->kind == CALL_OPEN || call->kind == CALL_OPENAT;
    if (!opens && (shortage->error != ENOMEM || call->kind < CALL_OPEN || call->kind > CALL_PREAD))
        return 0;
    shortage->has_begun = shortage->has_begun || !shortage->countdown--;
    return shortage->has_begun ? shortage->error : 0;
}

TEST(a_shortage_of_our_own_is_never_a_finding)
{
    static const int errors[] = {EMFILE, ENFILE, ENOMEM};
    write_release();
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        for (size_t moment = 0;; moment++) {
            Shortage shortage = {.error = errors[i], .countdown = moment};
            Outcome outcome = run_intercepted((Interception){.hook = run_short, .context = &shortage}, ckptcheck_verify,
                                              "root", "jobs=1");
            EXPECT(outcome.status == (shortage.has_begun ? CKPTCHECK_ERROR : CKPTCHECK_PASS), &outcome,
                   "error %d from call %zu on", errors[i], moment);
            if (!shortage.has_begun)
                break;
        }
    }
}

/* ---- Times that move by themselves ---- */

typedef struct {
    bool is_due; /* at the second look at a file, which follows its first reading */
    size_t looks;
} LateWrite;

static int write_after_reading(const Call *call, void *context)
{
    LateWrite *late = context;
    late->looks += call->kind == CALL_FSTAT;
    if (late->is_due && late->looks == 2) {
        flip_bits("root/b/large.safetensors", 20, 1);
        late->is_due = false;
    }
    return 0;
}

TEST(unsteady_times_pass_a_sound_file_and_fail_a_changed_one)
{
    for (Times times = TIMES_CHANGE_TIME_RUNS; times <= TIMES_WAVER; times++) {
        write_release();
        Interception unsteady = {.times = times};
        static const char *const modes[] = {"", "quick", "jobs=1"};
        for (size_t i = 0; i < COUNT_OF(modes); i++) {
            Outcome outcome = run_intercepted(unsteady, ckptcheck_verify, "root", modes[i]);
            EXPECT(outcome.status == CKPTCHECK_PASS, &outcome, "times %d, \"%s\"", times, modes[i]);
        }
        Outcome outcome = run_intercepted(unsteady, ckptcheck_create, "root/b", "");
        EXPECT(outcome.status == CKPTCHECK_PASS, &outcome, "times %d, create", times);

        LateWrite late = {.is_due = true};
        outcome = run_intercepted((Interception){write_after_reading, &late, .times = times}, ckptcheck_inspect,
                                  "root/b/large.safetensors", "jobs=1");
        EXPECT(!late.is_due && strstr(outcome.text, "written to"), &outcome, "times %d, a write", times);

        outcome = run_intercepted(unsteady, ckptcheck_verify, "root", "");
        EXPECT(has_error(&outcome, "digest-mismatch", "b/large.safetensors"), &outcome, "times %d, damage", times);
    }
}

/* ---- Cancellation ---- */

typedef struct {
    ckptcheck_options *options;
    size_t countdown, reads_after;
    bool is_cancelled;
} Cancellation;

static int cancel_in_time(const Call *call, void *context)
{
    Cancellation *cancellation = context;
    if (call->kind != CALL_PREAD)
        return 0;
    cancellation->reads_after += cancellation->is_cancelled;
    if (!cancellation->is_cancelled && !cancellation->countdown--) {
        ckptcheck_cancel(cancellation->options);
        cancellation->is_cancelled = true;
    }
    return 0;
}

static Outcome run_with(Interception interception, Command command, const char *path, ckptcheck_options *options)
{
    size_t descriptors = count_descriptors();
    intercept_start(interception);
    ckptcheck_result *result = command(path, options);
    intercept_stop();
    assert_int_equal(count_descriptors(), descriptors);
    return outcome_of(result);
}

static void cancel_at_each_read(Command command, const char *path, unsigned jobs)
{
    for (size_t moment = 0;; moment++) {
        Cancellation cancellation = {options_from(FORMAT("jobs=%u", jobs)), .countdown = moment};
        Interception interception = {.hook = cancel_in_time, .context = &cancellation};
        Outcome outcome = run_with(interception, command, path, cancellation.options);
        if (cancellation.is_cancelled) {
            EXPECT(outcome.status == CKPTCHECK_ERROR && text_is(outcome.text, "cancelled") &&
                       cancellation.reads_after < jobs && !exists("root/manifest.json"),
                   &outcome, "cancelled at read %zu", moment);
            outcome = run_with(interception, command, path, cancellation.options);
            EXPECT(text_is(outcome.text, "cancelled"), &outcome, "a later run");
        }
        ckptcheck_options_free(cancellation.options);
        if (!cancellation.is_cancelled) {
            EXPECT(outcome.status == CKPTCHECK_PASS && moment > 3, &outcome, "never cancelled");
            remove_tree("root/manifest.json");
            return;
        }
    }
}

TEST(a_cancelled_command_reads_no_further)
{
    write_release();
    remove_tree("root/link");
    for (unsigned jobs = 1; jobs <= 3; jobs += 2) {
        cancel_at_each_read(ckptcheck_verify, "root", jobs);
        cancel_at_each_read(ckptcheck_inspect, "root/b/large.safetensors", jobs);
        cancel_at_each_read(ckptcheck_create, "root", jobs);
    }
}

/* ---- A slow progress function ---- */

enum { PATIENCE_IN_MILLISECONDS = 60000 };

/* The second chunk waits for the function to be called, and the function waits for the last chunk to be read. */
typedef struct {
    atomic_bool is_called, is_read;
    bool saw_the_end;
} Standoff;

static bool await(const atomic_bool *flag)
{
    for (int waited = 0; !*flag && waited < PATIENCE_IN_MILLISECONDS; waited++)
        usleep(1000);
    return *flag;
}

static void dawdle(uint64_t done, uint64_t total, void *context)
{
    Standoff *standoff = context;
    standoff->is_called = true;
    standoff->saw_the_end = done <= total && await(&standoff->is_read);
}

static int hold_reading(const Call *call, void *context)
{
    Standoff *standoff = context;
    if (call->kind == CALL_PREAD && call->offset == CHUNK)
        await(&standoff->is_called);
    if (call->kind == CALL_PREAD && call->offset + call->length > 4 * LARGE_MODEL)
        standoff->is_read = true;
    return 0;
}

TEST(hashing_goes_on_while_the_progress_function_runs)
{
    write_release();
    Standoff standoff = {0};
    ckptcheck_options *options = options_from("jobs=1");
    ckptcheck_options_set_progress(options, dawdle, &standoff);
    Outcome outcome =
        run_with((Interception){.hook = hold_reading, .context = &standoff}, ckptcheck_verify, "root", options);
    ckptcheck_options_free(options);
    EXPECT(outcome.status == CKPTCHECK_PASS && standoff.saw_the_end, &outcome, "a function that waits");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_shortage_of_our_own_is_never_a_finding),
        SANDBOXED(unsteady_times_pass_a_sound_file_and_fail_a_changed_one),
        SANDBOXED(a_cancelled_command_reads_no_further),
        SANDBOXED(hashing_goes_on_while_the_progress_function_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
