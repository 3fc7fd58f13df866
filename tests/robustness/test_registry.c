/* Many releases through the library: its accessors, the threads that it uses, and every call failing in turn. */
#include <errno.h>
#include <stdatomic.h>

#include "base/crew.h"
#include "base/pool.h"
#include "support/intercept.h"
#include "support/release.h"

static void add_release(uint64_t *seed, const char *name, size_t elements)
{
    write_listed(FORMAT("root/%s", name), "model.safetensors", make_model(seed, "weight", elements, ""));
}

TEST(each_release_is_a_result)
{
    uint64_t seed = 1;
    add_release(&seed, "good", SMALL_MODEL);
    add_release(&seed, "lost", SMALL_MODEL);
    remove_tree("root/lost/model.safetensors");
    write_text("root/unread/manifest.json", "{oops");
    write_file("root/loose.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    ckptcheck_options *options = options_from("recursive");
    ckptcheck_result *result = ckptcheck_verify("root", options);
    ckptcheck_options_free(options);
    assert_int_equal(ckptcheck_result_status(result), CKPTCHECK_FAIL);
    assert_string_equal(ckptcheck_result_finding(result, 0)->path, "loose.safetensors");
    assert_null(ckptcheck_result_finding(result, 1));
    assert_null(ckptcheck_result_entry(result, 0));
    assert_null(ckptcheck_result_path(result));

    const ckptcheck_result *good = ckptcheck_result_release(result, 0);
    assert_string_equal(ckptcheck_result_path(good), "root/good");
    assert_string_equal(ckptcheck_entry_verdict(ckptcheck_result_entry(good, 0)), "pass");
    assert_string_equal(report_of(good, "json", 0), run(ckptcheck_verify, "root/good", "").text);
    assert_string_equal(ckptcheck_result_finding(ckptcheck_result_release(result, 1), 0)->rule, "file-missing");
    assert_int_equal(ckptcheck_result_status(ckptcheck_result_release(result, 2)), CKPTCHECK_ERROR);
    assert_non_null(strstr(ckptcheck_result_error(ckptcheck_result_release(result, 2)), "oops"));
    assert_null(ckptcheck_result_release(result, 3));
    assert_null(ckptcheck_result_release(good, 0));
    ckptcheck_result_free(result);

    result = ckptcheck_verify_many((const char *[]){"root/good"}, 1, NULL);
    assert_int_equal(ckptcheck_result_status(result), CKPTCHECK_PASS);
    assert_non_null(ckptcheck_result_release(result, 0));
    ckptcheck_result_free(result);
    assert_int_equal(outcome_of(ckptcheck_verify_many(NULL, 0, NULL)).status, CKPTCHECK_ERROR);
    assert_null(ckptcheck_result_release(NULL, 0));
}

static int count_threads(const Call *call, void *count)
{
    *(size_t *)count += call->kind == CALL_PTHREAD_CREATE;
    return 0;
}

TEST(the_releases_share_one_set_of_threads)
{
    uint64_t seed = 2;
    for (size_t i = 0; i < 12; i++)
        for (size_t part = 0; part <= i % 4; part++)
            write_listed(FORMAT("root/v%zu", i), FORMAT("%zu.safetensors", part),
                         make_model(&seed, "weight", LARGE_MODEL * (i + 1), ""));
    Outcome alone = run(ckptcheck_verify, "root", "recursive jobs=1");
    EXPECT(alone.status == CKPTCHECK_PASS, &alone, "one thread");
    for (size_t jobs = 2; jobs <= 32; jobs *= 4) {
        Outcome outcome = run(ckptcheck_verify, "root", FORMAT("recursive jobs=%zu", jobs));
        EXPECT(text_is(outcome.text, alone.text), &outcome, "%zu threads", jobs);
    }
    /* A file that seems slow to read is given threads that only wait, so those are not opened. */
    size_t threads = 0;
    run_intercepted((Interception){.hook = count_threads, .context = &threads}, ckptcheck_verify, "root",
                    "recursive manifest-only jobs=5");
    assert_int_equal(threads, 4);
}

typedef struct {
    pthread_barrier_t all_have_come;
    atomic_uint workers_seen;
} Meeting;

static void meet(void *context, size_t worker)
{
    Meeting *meeting = context;
    meeting->workers_seen |= 1U << worker;
    pthread_barrier_wait(&meeting->all_have_come);
}

static void share_if_first(void *meeting, size_t task)
{
    if (!task)
        pool_run(crew_size(), meet, meeting);
}

static void serve(void *crew, size_t worker)
{
    (void)worker;
    crew_serve(crew);
}

TEST(members_that_run_out_of_tasks_help_the_last)
{
    Meeting meeting = {0};
    pthread_barrier_init(&meeting.all_have_come, NULL, 4);
    Crew crew = {CREW_INITIALIZER, .size = 4, .task = share_if_first, .context = &meeting, .task_count = 100};
    pool_run(crew.size, serve, &crew);
    assert_int_equal(meeting.workers_seen, 0xf);
    crew_close(&crew);
    pthread_barrier_destroy(&meeting.all_have_come);
}

typedef struct {
    CallKind kind;
    size_t countdown;
    int error;
    bool was_injected;
} Injection;

static int inject(const Call *call, void *context)
{
    Injection *injection = context;
    if (call->kind != injection->kind || injection->was_injected || injection->countdown--)
        return 0;
    injection->was_injected = true;
    return injection->error;
}

/* `root` has one fault, which no failed call may hide. */
static void fail_every_call(const char *options)
{
    Outcome clean = run(ckptcheck_verify, "root", options);
    EXPECT(clean.status == CKPTCHECK_FAIL, &clean, "without a fault");
    for (CallKind kind = 0; kind < CALL_FDOPEN; kind++) {
        int error = (int)kind < FIRST_SYSTEM_CALL ? ENOMEM : EIO;
        bool goes_on = true;
        for (size_t index = 0; goes_on; index++) {
            Injection injection = {kind, index, error, false};
            Outcome outcome = run_intercepted((Interception){.hook = inject, .context = &injection}, ckptcheck_verify,
                                              "root", options);
            goes_on = injection.was_injected;
            EXPECT(outcome.status != CKPTCHECK_PASS, &outcome, "%s number %zu", call_name(kind), index);
            if (goes_on && error == ENOMEM)
                EXPECT(outcome.status == CKPTCHECK_ERROR && strstr(outcome.text, "out of memory"), &outcome,
                       "%s number %zu", call_name(kind), index);
        }
    }
}

TEST(no_failed_call_hides_a_release)
{
    uint64_t seed = 3;
    add_release(&seed, "outer", SMALL_MODEL);
    add_release(&seed, "outer/deep/inner", SMALL_MODEL);
    write_listed("published/outer", "model.safetensors", read_file("root/outer/model.safetensors"));
    flip_bits("root/outer/deep/inner/model.safetensors", 90, 1);
    fail_every_call("recursive jobs=1 baseline=published allow=tensor-nan:outer");
}

TEST(no_failed_call_hides_a_release_behind_a_link)
{
    uint64_t seed = 4;
    add_release(&seed, "good", SMALL_MODEL);
    write_text("root/.store/bad/manifest.json", "{oops");
    make_link("root/bad", ".store/bad");
    fail_every_call("recursive jobs=1");
}

TEST(no_failed_call_hides_a_loose_checkpoint)
{
    uint64_t seed = 5;
    add_release(&seed, "good", SMALL_MODEL);
    write_file("root/new/model.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    fail_every_call("recursive jobs=1 strict only=model.safetensors");
}

TEST(a_cancelled_run_has_no_verdict)
{
    uint64_t seed = 6;
    add_release(&seed, "good", SMALL_MODEL);
    ckptcheck_options *options = options_from("");
    ckptcheck_cancel(options);
    Outcome outcome = outcome_of(ckptcheck_verify_many((const char *[]){"root/good", "root/bad"}, 2, options));
    ckptcheck_options_free(options);
    EXPECT(outcome.status == CKPTCHECK_ERROR && text_is(outcome.text, "cancelled"), &outcome, "cancelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_release_is_a_result),
        SANDBOXED(the_releases_share_one_set_of_threads),
        CASE(members_that_run_out_of_tasks_help_the_last),
        SANDBOXED(no_failed_call_hides_a_release),
        SANDBOXED(no_failed_call_hides_a_release_behind_a_link),
        SANDBOXED(no_failed_call_hides_a_loose_checkpoint),
        SANDBOXED(a_cancelled_run_has_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
