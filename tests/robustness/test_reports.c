/* A report is written whole, or the caller is told why not. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/intercept.h"
#include "support/release.h"

#define REPORT "out/report"

typedef struct {
    size_t countdown;
    bool has_opened, has_renamed;
    int error;
    CallKind kind;
} Injection;

static size_t injected;

static int inject(const Call *call, void *context)
{
    Injection *injection = context;
    /* A path that cannot be resolved is shown as it was given. */
    if (injection->error || call->kind == CALL_REALPATH)
        return 0;
    if (injection->countdown--) {
        injection->has_opened |= call->kind == CALL_OPEN;
        injection->has_renamed |= call->kind == CALL_RENAME;
        return 0;
    }
    injection->kind = call->kind;
    injection->error = (int)call->kind < FIRST_SYSTEM_CALL ? ENOMEM : ENOSPC;
    return injection->error;
}

static void save_with_each_fault(const ckptcheck_result *result, const char *format)
{
    const char *whole = report_of(result, format, CKPTCHECK_VERBOSE);
    size_t descriptors = count_descriptors();
    size_t failed_writes = 0;
    for (size_t index = 0;; index++) {
        write_text(REPORT, "old");
        Injection injection = {.countdown = index};
        intercept_start((Interception){.hook = inject, .context = &injection});
        int error = ckptcheck_report_save(result, format, CKPTCHECK_VERBOSE, REPORT);
        intercept_stop();
        /* Harmless: syncing the folder after the rename, and the look at the old file for its permissions. */
        if (error || !(injection.has_renamed || (injection.has_opened && injection.kind == CALL_STAT)))
            assert_int_equal(error, injection.error);
        assert_string_equal((const char *)read_file(REPORT).data, error ? "old" : whole);
        assert_int_equal(count_names("out"), 1);
        assert_int_equal(count_descriptors(), descriptors);
        if (!injection.error)
            break;
        failed_writes += injection.kind == CALL_WRITE;
        injected++;
    }
    assert_true(failed_writes > 0);
}

static int open_closed_pipe(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    return ends[1];
}

static void assert_write_fails(const ckptcheck_result *result, const char *format, int fd, int error)
{
    FILE *out = fdopen(fd, "w");
    assert_non_null(out);
    assert_int_equal(ckptcheck_report_write(result, format, 0, out), error);
    fclose(out);
}

static void try_format(const ckptcheck_result *result, const char *format)
{
    save_with_each_fault(result, format);
    assert_write_fails(result, format, open("/dev/full", O_WRONLY), ENOSPC);
    assert_write_fails(result, format, open_closed_pipe(), EPIPE);
}

static void try_every_format(ckptcheck_result *result, ckptcheck_status status)
{
    assert_int_equal(ckptcheck_result_status(result), status);
    for (size_t i = 0; ckptcheck_report_format(i); i++)
        try_format(result, ckptcheck_report_format(i));
    ckptcheck_result_free(result);
}

TEST(reports_of_a_healthy_release)
{
    try_every_format(ckptcheck_verify(FIXTURES "/release", NULL), CKPTCHECK_PASS);
}

TEST(reports_of_a_broken_release)
{
    try_every_format(ckptcheck_verify(FIXTURES "/broken", NULL), CKPTCHECK_FAIL);
}

TEST(reports_of_a_training_run)
{
    write_training_run("root");
    try_every_format(ckptcheck_verify("root", NULL), CKPTCHECK_PASS);
}

TEST(reports_of_an_inspection)
{
    ckptcheck_result *result = ckptcheck_inspect(FIXTURES "/release/base/model.pt", NULL);
    try_format(result, "text");
    try_format(result, "json");
    ckptcheck_result_free(result);
}

static void save_over_the_release(const char *options)
{
    static const char *const paths[] = {"root/run_logs/training_status.json", "root/Walker.onnx"};
    ckptcheck_options *parsed = options_from(options);
    ckptcheck_result *result = ckptcheck_verify("root", parsed);
    ckptcheck_options_free(parsed);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *digest = digest_of(read_file(paths[i]));
        for (size_t index = 0;; index++) {
            Injection injection = {.countdown = index};
            intercept_start((Interception){.hook = inject, .context = &injection});
            int error = ckptcheck_report_save(result, "json", 0, paths[i]);
            intercept_stop();
            assert_int_equal(error, injection.error ? injection.error : EEXIST);
            assert_string_equal(digest_of(read_file(paths[i])), digest);
            if (!injection.error)
                break;
            injected++;
        }
    }
    ckptcheck_result_free(result);
}

TEST(no_fault_lets_a_report_replace_a_file_of_the_release)
{
    write_training_run("root");
    save_over_the_release("");
    save_over_the_release("manifest-only");
}

/* Runs the program with SIGPIPE as a shell leaves it, and closes `out`. */
static void assert_program_gives_up(int out, int error)
{
    char words[][sizeof FIXTURES "/release"] = {"ckptcheck", "verify", FIXTURES "/release"};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    pid_t child = 0;
    signal(SIGPIPE, SIG_DFL);
    assert_int_equal(
        posix_spawn(&child, PROGRAM, &actions, NULL, (char *[]){words[0], words[1], words[2], NULL}, environ), 0);
    signal(SIGPIPE, SIG_IGN);
    posix_spawn_file_actions_destroy(&actions);
    close(out);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), CKPTCHECK_ERROR);
    assert_non_null(strstr((const char *)read_file("errors").data, strerror(error)));
}

TEST(the_program_does_not_pass_without_its_report)
{
    assert_program_gives_up(open("/dev/full", O_WRONLY), ENOSPC);
    assert_program_gives_up(open_closed_pipe(), EPIPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(reports_of_a_healthy_release),
        SANDBOXED(reports_of_a_broken_release),
        SANDBOXED(reports_of_a_training_run),
        SANDBOXED(reports_of_an_inspection),
        SANDBOXED(no_fault_lets_a_report_replace_a_file_of_the_release),
        SANDBOXED(the_program_does_not_pass_without_its_report),
    };
    signal(SIGPIPE, SIG_IGN);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    print_message("%zu faults injected\n", injected);
    return failures;
}
