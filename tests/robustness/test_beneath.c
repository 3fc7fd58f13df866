/* Nothing that a release holds, or that is swapped into it, leads outside the root or waits on a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "store/beneath.h"
#include "support/intercept.h"
#include "support/release.h"

typedef enum { SWAP_NOTHING, SWAP_FOR_LINK, SWAP_FOR_PIPE } Swap;

typedef struct {
    Swap swap;
    const char *victim; /* beneath the root; "outside" has its twin */
    size_t countdown;   /* calls before the swap */
    bool swaps_at_open; /* instead, just before the victim is opened */
    bool has_swapped;
    const char *real_root;
    const char *trespass; /* the first thing done that must not be */
    size_t opens, pipes_opened;
} Watch;

/* Each test runs both ways. */
static bool opens_name_by_name;

static const char *real_path(const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? text_clone(test_arena, real) : "";
}

static void object(Watch *watch, const char *deed, const char *path)
{
    if (!watch->trespass)
        watch->trespass = FORMAT("%s %s", deed, path);
}

/* O_PATH shows where the same call would lead, and opens nothing. */
static int vet_open(Watch *watch, const Call *call)
{
    watch->opens++;
    int flags = O_PATH | (call->flags & (O_NOFOLLOW | O_DIRECTORY));
    int fd = call->refuses_links ? open_beneath(call->fd, call->path, flags) : openat(call->fd, call->path, flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return 0;
    const char *real = S_ISLNK(status.st_mode) ? watch->real_root : real_path(FORMAT("/proc/self/fd/%d", fd));
    close(fd);
    if (!text_is(real, watch->real_root) && !path_beneath(real, watch->real_root))
        object(watch, "opened", real);
    watch->pipes_opened += S_ISFIFO(status.st_mode);
    if (!S_ISFIFO(status.st_mode) || (call->flags & O_NONBLOCK))
        return 0;
    object(watch, "would have waited on", real);
    return EIO;
}

static void swap_victim(Watch *watch)
{
    const char *path = FORMAT("root/%s", watch->victim);
    assert_int_equal(rename(path, "root/.moved"), 0);
    if (watch->swap == SWAP_FOR_PIPE)
        make_pipe(path);
    else
        make_link(path, real_path(FORMAT("outside/%s", watch->victim)));
    watch->has_swapped = true;
}

static int watch_call(const Call *call, void *context)
{
    Watch *watch = context;
    if ((int)call->kind < FIRST_SYSTEM_CALL)
        return 0;
    if (watch->swap && !watch->has_swapped &&
        (watch->swaps_at_open
             ? call->kind == CALL_OPENAT && text_is(path_basename(call->path), path_basename(watch->victim))
             : !watch->countdown--))
        swap_victim(watch);
    if (call->kind == CALL_OPEN || call->kind == CALL_OPENAT || call->kind == CALL_FOPEN)
        return vet_open(watch, call);
    struct stat status;
    if ((call->kind != CALL_READ && call->kind != CALL_PREAD) || fstat(call->fd, &status) != 0 ||
        S_ISREG(status.st_mode))
        return 0;
    object(watch, "read", "what is no regular file");
    return EIO;
}

static Outcome run_watched(Watch *watch, Command command, const char *path, const char *options)
{
    watch->real_root = real_path("root");
    Interception interception = {.hook = watch_call, .context = watch, .lacks_open_beneath = opens_name_by_name};
    Outcome outcome = run_intercepted(interception, command, path, FORMAT("jobs=1 %s", options));
    assert_true(watch->opens > 0 || outcome.status == CKPTCHECK_ERROR);
    return outcome;
}

/* With no race, a pipe is known from the listing, and is not even opened. */
static Outcome run_beneath(Command command, const char *path, const char *options)
{
    Watch watch = {0};
    Outcome outcome = run_watched(&watch, command, path, options);
    EXPECT(!watch.trespass && !watch.pipes_opened, &outcome, "%s", watch.trespass ? watch.trespass : "opened a pipe");
    return outcome;
}

static Bytes some_model(void)
{
    return make_model(&(uint64_t){1}, "weight", SMALL_MODEL, "");
}

/* The file outside has the right digest, so that following a path there would pass. */
static void lay_bait(void)
{
    write_file("outside/m.safetensors", some_model());
    write_file("root-twin/m.safetensors", some_model());
    write_text("root/inner/README", "");
    make_link("root/up", "..");
    make_link("root/away", "../outside");
    make_link("root/file.safetensors", "../outside/m.safetensors");
    make_link("root/absolute.safetensors", real_path("outside/m.safetensors"));
    make_link("root/chain.safetensors", "inner/../file.safetensors");
    make_link("root/twin.safetensors", "../root-twin/m.safetensors");
    make_link("root/inner/self", ".");
    make_link("root/loop.safetensors", "loop.safetensors");
    make_link("root/ping.safetensors", "pong.safetensors");
    make_link("root/pong.safetensors", "ping.safetensors");
    make_link("root/round.safetensors", "../root/round.safetensors");
    make_pipe("root/pipe.safetensors");
    make_link("root/piped.safetensors", "pipe.safetensors");
}

typedef struct {
    const char *path, *rule;
} Escape;

static void try_each_escape(void (*write_naming)(const char *path), const char *manifest)
{
    lay_bait();
    const Escape escapes[] = {
        {"../outside/m.safetensors", "path-unsafe"},
        {"inner/../../outside/m.safetensors", "path-unsafe"},
        {"./..//outside/m.safetensors", "path-unsafe"},
        {real_path("outside/m.safetensors"), "path-unsafe"},
        {"up/outside/m.safetensors", "symlink-outside"},
        {"away/m.safetensors", "symlink-outside"},
        {"AWAY/m.safetensors", "symlink-outside"},
        {"file.safetensors", "symlink-outside"},
        {"absolute.safetensors", "symlink-outside"},
        {"chain.safetensors", "symlink-outside"},
        {"twin.safetensors", "symlink-outside"},
        {"inner/self/../../outside/m.safetensors", NULL},
        {"loop.safetensors", "file-unreadable"},
        {"ping.safetensors", "file-unreadable"},
        {"round.safetensors", NULL},
        {"pipe.safetensors", "file-unreadable"},
        {"piped.safetensors", "file-unreadable"},
    };
    static const char *const modes[] = {"", "quick", "complete", "ignore-missing", "lfs-pointers"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        write_naming(escapes[i].path);
        for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
            Outcome outcome = run_beneath(ckptcheck_verify, manifest, modes[mode]);
            EXPECT(has_error(&outcome, escapes[i].rule, NULL), &outcome, "%s with \"%s\"", escapes[i].path,
                   modes[mode]);
        }
    }
}

static void name_in_scales(const char *path)
{
    write_text("root/manifest.json",
               FORMAT("{\"models\": {\"a\": {\"checkpoint\": \"%s\", \"checkpoint_sha256\": \"%s\"}}}", path,
                      digest_of(some_model())));
}

static void name_in_checksums(const char *path)
{
    write_text("root/SHA256SUMS", FORMAT("%s  %s\n", digest_of(some_model()), path));
}

static void name_in_home_made(const char *path)
{
    write_text("root/manifest.yaml", FORMAT("- path: %s\n  sha256: %s\n", path, digest_of(some_model())));
}

static void name_in_steps(const char *path)
{
    write_text("root/manifest.json", FORMAT("{\"checkpoint_files\": [], \"evaluation_sources\": {\"%s\": \"%s\"}}",
                                            path, digest_of(some_model())));
}

static void name_as_shard(const char *path)
{
    write_text("root/model.safetensors.index.json", FORMAT("{\"weight_map\": {\"weight\": \"%s\"}}", path));
}

static void put_field(Bytes *message, unsigned number, const void *data, size_t length)
{
    put_number(message, number << 3 | 2, 1);
    size_t rest = length;
    for (; rest > 0x7f; rest >>= 7)
        put_number(message, (rest & 0x7f) | 0x80, 1);
    put_number(message, rest, 1);
    put(message, data, length);
}

static void name_as_onnx_data(const char *path)
{
    Bytes location = new_bytes();
    put_field(&location, 1, LITERAL("location"));
    put_field(&location, 2, path, strlen(path));
    Bytes tensor = new_bytes();
    put(&tensor, LITERAL("\x08\x02\x10\x01\x42\x01w\x70\x01")); /* two floats, named w, stored elsewhere */
    put_field(&tensor, 13, location.data, location.length);
    Bytes graph = new_bytes();
    put_field(&graph, 5, tensor.data, tensor.length);
    Bytes model = new_bytes();
    put(&model, LITERAL("\x08\x08"));
    put_field(&model, 7, graph.data, graph.length);
    put_field(&model, 8, LITERAL("\x10\x11"));
    remove_tree("root/SHA256SUMS");
    write_listed("root", "model.onnx", model);
}

TEST(paths_in_a_scales_manifest)
{
    try_each_escape(name_in_scales, "root");
}

TEST(paths_in_a_checksum_list)
{
    try_each_escape(name_in_checksums, "root/SHA256SUMS");
}

TEST(paths_in_a_home_made_manifest)
{
    try_each_escape(name_in_home_made, "root");
}

TEST(paths_in_a_steps_manifest)
{
    try_each_escape(name_in_steps, "root");
    static const char *const labels[] = {"../outside", "away", "up/outside"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        write_text("root/manifest.json",
                   FORMAT("{\"checkpoint_files\": [{\"checkpoint\": \"%s\", \"model_sha256\": \"%s\"}]}", labels[i],
                          digest_of(some_model())));
        Outcome outcome = run_beneath(ckptcheck_verify, "root", "");
        EXPECT(has_error(&outcome, i ? "symlink-outside" : "path-unsafe", NULL), &outcome, "%s", labels[i]);
    }
}

TEST(shard_names)
{
    try_each_escape(name_as_shard, "root");
}

TEST(onnx_data_locations)
{
    try_each_escape(name_as_onnx_data, "root");
    name_as_onnx_data("away/m.safetensors");
    Outcome outcome = run_beneath(ckptcheck_inspect, "root/model.onnx", "");
    EXPECT(has_error(&outcome, "symlink-outside", NULL), &outcome, "inspect");
}

TEST(create_follows_no_link_outside)
{
    lay_bait();
    Outcome outcome = run_beneath(ckptcheck_create, "root", "");
    EXPECT(outcome.status != CKPTCHECK_PASS && !exists("root/manifest.json"), &outcome, "create");
}

TEST(a_manifest_that_is_a_link_or_a_pipe)
{
    write_listed("outside", "m.safetensors", some_model());
    write_file("root/m.safetensors", some_model());
    make_link("root/SHA256SUMS", "../outside/SHA256SUMS");
    assert_int_equal(run_beneath(ckptcheck_verify, "root", "").status, CKPTCHECK_ERROR);
    make_pipe("root/manifest.json");
    assert_int_equal(run_beneath(ckptcheck_verify, "root", "").status, CKPTCHECK_ERROR);
    assert_int_equal(run_beneath(ckptcheck_create, "root", "force").status, CKPTCHECK_ERROR);
}

/* A path that starts with the folder's own names suggests a root above it. */
TEST(the_root_is_never_above_the_named_folder)
{
    static const char *const manifests[] = {"manifest.json", "run_logs/training_status.json"};
    write_file("outside/m.safetensors", some_model());
    for (size_t i = 0; i < COUNT_OF(manifests); i++) {
        remove_tree("root");
        write_text(FORMAT("root/%s", manifests[i]),
                   FORMAT("{\"root/run_logs/a.pt\": \"%s\", \"outside/m.safetensors\": \"%s\"}", digest_of(new_bytes()),
                          digest_of(some_model())));
        assert_int_equal(run_beneath(ckptcheck_verify, "root", "").status, CKPTCHECK_FAIL);
    }
}

TEST(the_watch_sees_a_link_that_is_followed_on_request)
{
    lay_bait();
    name_in_scales("file.safetensors");
    Watch watch = {0};
    assert_int_equal(run_watched(&watch, ckptcheck_verify, "root", "follow-symlinks").status, CKPTCHECK_PASS);
    assert_non_null(watch.trespass);
}

static void write_sealed(const char *folder)
{
    uint64_t seed = 1;
    write_file(FORMAT("%s/a/small.safetensors", folder), make_model(&seed, "weight", SMALL_MODEL, ""));
    write_file(FORMAT("%s/b/deep/large.safetensors", folder), make_model(&seed, "weight", CHUNK / 4, ""));
    assert_passes(ckptcheck_create, folder, "");
}

static Outcome run_with_swap(Watch *watch, void (*write)(const char *), Command command, const char *options)
{
    remove_tree("root");
    write("root");
    Outcome outcome = run_watched(watch, command, "root", options);
    EXPECT(!watch->trespass, &outcome, "with %s swapped, %s", watch->victim, watch->trespass);
    return outcome;
}

static void swap_before_each_call(void (*write)(const char *), const char *victim, Command command, const char *options)
{
    remove_tree("outside");
    write("outside");
    for (Swap swap = SWAP_FOR_LINK; swap <= SWAP_FOR_PIPE; swap++) {
        Watch watch;
        size_t moment = 0;
        size_t refusals = 0;
        do {
            watch = (Watch){.swap = swap, .victim = victim, .countdown = moment++};
            refusals += run_with_swap(&watch, write, command, options).status != CKPTCHECK_PASS;
        } while (watch.has_swapped);
        assert_in_range(refusals, 1, moment - 1);
    }
}

TEST(a_swap_at_any_moment_leads_nowhere)
{
    static const char *const victims[] = {"a/small.safetensors", "b/deep/large.safetensors", "b", "b/deep",
                                          "manifest.json"};
    for (size_t i = 0; i < COUNT_OF(victims); i++)
        swap_before_each_call(write_sealed, victims[i], ckptcheck_verify, "");
}

TEST(a_swap_of_the_folder_that_holds_the_manifest)
{
    swap_before_each_call(write_training_run, "run_logs", ckptcheck_verify, "");
}

TEST(a_swap_during_create)
{
    swap_before_each_call(write_sealed, "manifest.json", ckptcheck_create, "force");
    swap_before_each_call(write_sealed, "b/deep", ckptcheck_create, "force");
}

TEST(a_swap_between_listing_and_opening_fails_the_run)
{
    static const char *const victims[] = {"a/small.safetensors", "b/deep/large.safetensors", "b"};
    write_sealed("outside");
    for (size_t i = 0; i < COUNT_OF(victims); i++) {
        for (Swap swap = SWAP_FOR_LINK; swap <= SWAP_FOR_PIPE; swap++) {
            Watch watch = {.swap = swap, .victim = victims[i], .swaps_at_open = true};
            Outcome outcome = run_with_swap(&watch, write_sealed, ckptcheck_verify, "");
            const char *rule = *path_extension(victims[i]) ? "file-changed" : "file-unreadable";
            EXPECT(watch.has_swapped && has_error(&outcome, rule, NULL), &outcome, "%s", victims[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(paths_in_a_scales_manifest),
        SANDBOXED(paths_in_a_checksum_list),
        SANDBOXED(paths_in_a_home_made_manifest),
        SANDBOXED(paths_in_a_steps_manifest),
        SANDBOXED(shard_names),
        SANDBOXED(onnx_data_locations),
        SANDBOXED(create_follows_no_link_outside),
        SANDBOXED(a_manifest_that_is_a_link_or_a_pipe),
        SANDBOXED(the_root_is_never_above_the_named_folder),
        SANDBOXED(the_watch_sees_a_link_that_is_followed_on_request),
        SANDBOXED(a_swap_at_any_moment_leads_nowhere),
        SANDBOXED(a_swap_of_the_folder_that_holds_the_manifest),
        SANDBOXED(a_swap_during_create),
        SANDBOXED(a_swap_between_listing_and_opening_fails_the_run),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    opens_name_by_name = true;
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
