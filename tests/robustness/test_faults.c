/* Fails each call of a command in turn. What comes out is an error, or a failure that blames the right thing. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cpus.h"
#include "support/intercept.h"
#include "support/release.h"

#define MANIFEST "root/manifest.json"

typedef struct {
    Command command;
    const char *path, *options;
    ckptcheck_status status;  /* without a fault */
    const char *old_manifest; /* for create: put back before each run */
    bool hides_types;
} Scenario;

typedef struct {
    CallKind kind;
    size_t countdown;
    int error;
    bool persists; /* every later call of that kind fails too */
    bool was_injected, is_harmless;
} Injection;

static size_t injected[CALL_COUNT];

static bool is_folder(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The only faults after which a command may answer as if there had been none. */
static bool is_harmless(const Call *call, int error)
{
    switch (call->kind) {
    case CALL_PTHREAD_CREATE: /* fewer workers do the same work */
    case CALL_FOPEN:          /* only the cgroup's CPU quota is read so */
    case CALL_LINK:           /* rename does the job, as where there are no hard links */
        return true;
    case CALL_READ:
    case CALL_PREAD: /* tried again */
        return error == EINTR || error == SHORT_READ;
    case CALL_OPEN: /* the folder is synced once the manifest is whole */
        return text_is(call->path, "root/.");
    case CALL_FSYNC:
        return is_folder(call->fd);
    case CALL_STAT: /* for the permissions of the manifest that is replaced */
        return text_is(call->path, MANIFEST);
    default:
        return false;
    }
}

static int inject(const Call *call, void *context)
{
    Injection *injection = context;
    if (call->kind != injection->kind)
        return 0;
    if (injection->was_injected)
        return injection->persists ? injection->error : 0;
    if (injection->countdown--)
        return 0;
    injection->was_injected = true;
    injection->is_harmless = is_harmless(call, injection->error);
    return injection->error;
}

static Outcome attempt(const Scenario *scenario, Injection *injection)
{
    if (scenario->old_manifest)
        write_text(MANIFEST, scenario->old_manifest);
    else if (scenario->command == ckptcheck_create)
        remove_tree(MANIFEST);
    return run_intercepted((Interception){inject, injection, .hides_types = scenario->hides_types}, scenario->command,
                           scenario->path, scenario->options);
}

static const char *manifest_now(void)
{
    return exists(MANIFEST) ? (const char *)read_file(MANIFEST).data : "";
}

typedef struct {
    Outcome outcome;
    const char *manifest;
    size_t other_names; /* in the root, beside the manifest */
} Clean;

/* A file that could not be read is never called missing, corrupt or different. */
static bool blames_the_fault(const Outcome *outcome, const Outcome *clean)
{
    EACH (const Complaint, error, &outcome->errors)
        if (!word_in(error->rule, "file-unreadable nothing-verified") && !has_error(clean, error->rule, error->entry))
            return false;
    return has_error(outcome, "file-unreadable", NULL);
}

static void judge(const Scenario *scenario, const Clean *clean, const Injection *injection, const Outcome *outcome,
                  const char *what)
{
    bool is_as_clean = outcome->status == clean->outcome.status && text_is(outcome->text, clean->outcome.text);
    if (injection->kind == CALL_PTHREAD_CREATE || injection->error == EINTR || injection->error == SHORT_READ)
        EXPECT(is_as_clean, outcome, "%s", what);
    else if (injection->error == ENOMEM)
        EXPECT(outcome->status == CKPTCHECK_ERROR && strstr(outcome->text, "out of memory"), outcome, "%s", what);
    else if (outcome->status == CKPTCHECK_ERROR)
        EXPECT(strstr(outcome->text, strerror(injection->error)), outcome, "%s", what);
    else if (!is_as_clean || !injection->is_harmless)
        EXPECT(blames_the_fault(outcome, &clean->outcome), outcome, "%s", what);

    const char *wanted = clean->manifest;
    if (scenario->command == ckptcheck_create && outcome->status != CKPTCHECK_PASS)
        wanted = scenario->old_manifest ? scenario->old_manifest : "";
    EXPECT(text_is(manifest_now(), wanted) && exists(MANIFEST) == (*wanted != '\0'), outcome, "%s", what);
    EXPECT(count_names("root") - exists(MANIFEST) == clean->other_names, outcome, "%s", what);
}

static void fail_each(const Scenario *scenario, const Clean *clean, Injection model)
{
    for (size_t index = 0;; index++) {
        /* Thousands of runs would otherwise keep all their reports. */
        Arena kept = *test_arena;
        *test_arena = (Arena){0};
        Injection injection = model;
        injection.countdown = index;
        Outcome outcome = attempt(scenario, &injection);
        if (injection.was_injected)
            judge(scenario, clean, &injection, &outcome,
                  FORMAT("%s number %zu gave error %d%s", call_name(model.kind), index, model.error,
                         model.persists ? " from then on" : ""));
        arena_free(test_arena);
        *test_arena = kept;
        if (!injection.was_injected)
            return;
        injected[model.kind]++;
    }
}

static void fail_every_call(Scenario scenario)
{
    Clean clean = {.outcome = attempt(&scenario, &(Injection){.kind = CALL_COUNT})};
    EXPECT(clean.outcome.status == scenario.status, &clean.outcome, "without a fault");
    clean.manifest = manifest_now();
    clean.other_names = count_names("root") - exists(MANIFEST);
    for (CallKind kind = 0; kind < CALL_COUNT; kind++) {
        int error = (int)kind < FIRST_SYSTEM_CALL ? ENOMEM : kind >= CALL_WRITE ? ENOSPC : EIO;
        fail_each(&scenario, &clean, (Injection){.kind = kind, .error = error});
        if (error != ENOMEM)
            fail_each(&scenario, &clean, (Injection){.kind = kind, .error = error, .persists = true});
        if (kind == CALL_READ || kind == CALL_PREAD) {
            fail_each(&scenario, &clean, (Injection){.kind = kind, .error = EINTR});
            fail_each(&scenario, &clean, (Injection){.kind = kind, .error = SHORT_READ, .persists = true});
        }
    }
}

static void fail_verify(const char *path, const char *options, ckptcheck_status status)
{
    fail_every_call((Scenario){ckptcheck_verify, path, options, .status = status});
}

static void write_torch_entry(void)
{
    copy_fixture("release/small/model.pt", "root/small/model.pt");
    copy_fixture("release/small/config.yaml", "root/small/config.yaml");
}

static void list_fixture(const char *path, const char *fixture)
{
    write_listed("root", path, read_file(FORMAT("%s/checkpoints/%s", FIXTURES, fixture)));
}

TEST(verify_a_checkpoint_with_its_yaml_config)
{
    write_torch_entry();
    assert_passes(ckptcheck_create, "root", "");
    fail_verify("root", "jobs=1 strict", CKPTCHECK_PASS);
}

TEST(verify_a_broken_release)
{
    uint64_t seed = 1;
    Bytes text = new_bytes();
    put_text(&text, "one\ntwo\n");
    write_listed("root", "notes.txt", text);
    write_text("root/notes.txt", "one\r\ntwo\r\n");
    write_listed("root", "changed.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    flip_bits("root/changed.safetensors", 90, 1);
    write_listed("root", "pointer.pt", make_model(&seed, "weight", SMALL_MODEL, ""));
    copy_fixture("broken/base/model.pt", "root/pointer.pt");
    write_listed("root", "missing.onnx", make_model(&seed, "weight", SMALL_MODEL, ""));
    remove_tree("root/missing.onnx");
    list_fixture("nan.gguf", "gguf/q8_0_nan.gguf");
    fail_verify("root", "jobs=1 complete", CKPTCHECK_FAIL);
}

/* Its one fault is found by looking around, which must not be given up in silence. */
TEST(verify_a_release_with_a_stray)
{
    list_fixture("model.npy", "numpy/plain.npy");
    copy_fixture("checkpoints/onnx/raw_data.onnx", "root/old/stray.onnx");
    fail_verify("root", "jobs=1 complete", CKPTCHECK_FAIL);
    fail_verify("root", "jobs=1 strict", CKPTCHECK_FAIL);
    fail_verify("root", "jobs=1 deny=file-unlisted", CKPTCHECK_FAIL);
}

TEST(verify_steps_whose_files_must_be_found)
{
    uint64_t seed = 2;
    Bytes model = make_model(&seed, "weight", SMALL_MODEL, "\"step\":\"100\"");
    write_file("root/step_100/policy.safetensors", model);
    write_text(MANIFEST, FORMAT("{\"checkpoint_files\": [{\"checkpoint\": \"step_100\", \"model_bytes\": %zu,"
                                " \"model_sha256\": \"%s\"}]}",
                                model.length, digest_of(model)));
    fail_verify("root", "jobs=1", CKPTCHECK_PASS);
}

TEST(verify_a_shard_index)
{
    uint64_t seed = 3;
    write_sharded_model(&seed, "root", 100);
    fail_verify("root/model.safetensors.index.json", "jobs=1 strict", CKPTCHECK_PASS);
}

static void list_config(const char *text)
{
    Bytes config = new_bytes();
    put_text(&config, text);
    write_listed("root", "config.json", config);
}

TEST(verify_a_config_that_does_not_fit)
{
    uint64_t seed = 5;
    write_listed("root", "model.safetensors", make_model(&seed, "norm.weight", SMALL_MODEL, ""));
    list_config("{\"model_type\": \"llama\", \"hidden_size\": 16, \"auto_map\": {\"AutoProcessor\": \"a.B\"}}");
    fail_verify("root", "jobs=1", CKPTCHECK_FAIL);
}

TEST(verify_onnx_with_its_data)
{
    list_fixture("external.onnx", "onnx/external.onnx");
    copy_fixture("checkpoints/onnx/external.data", "root/external.data");
    fail_verify("root", "jobs=1 complete", CKPTCHECK_PASS);
}

TEST(verify_deflated_zips)
{
    list_fixture("model.pt", "torch/deflated.pt");
    list_fixture("arrays.npz", "numpy/compressed.npz");
    fail_verify("root", "jobs=1", CKPTCHECK_PASS);
}

static void list_framework_fixture(const char *path)
{
    write_listed("root", path, read_file(FORMAT("%s/frameworks/%s", FIXTURES, path)));
}

TEST(verify_keras_flax_and_tflite)
{
    list_framework_fixture("keras/keras3.keras");
    list_framework_fixture("hdf5/latest.h5");
    list_framework_fixture("flax/train_state.msgpack");
    list_framework_fixture("tflite/int8.tflite");
    fail_verify("root", "jobs=1", CKPTCHECK_PASS);
}

TEST(verify_a_saved_model_that_lacks_an_asset)
{
    list_framework_fixture("saved_model/saved_model.pb");
    list_framework_fixture("saved_model/variables/variables.index");
    list_framework_fixture("saved_model/variables/variables.data-00000-of-00001");
    fail_verify("root", "jobs=1", CKPTCHECK_FAIL);
}

TEST(verify_large_files)
{
    uint64_t seed = 4;
    for (size_t i = 0; i < 3; i++)
        write_listed("root", FORMAT("%zu.safetensors", i), make_model(&seed, "weight", LARGE_MODEL + i, ""));
    fail_verify("root", "", CKPTCHECK_PASS);
    fail_verify("root", "jobs=4", CKPTCHECK_PASS);
    fail_verify("root", "jobs=1 quick", CKPTCHECK_PASS);
}

TEST(verify_a_training_run)
{
    write_training_run("root");
    fail_verify("root", "jobs=1 complete", CKPTCHECK_PASS);
}

TEST(verify_against_a_baseline)
{
    uint64_t seed = 5;
    write_listed("published", "model.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    Bytes model = make_model(&seed, "weight", SMALL_MODEL, "");
    write_file("root/model.safetensors", model);
    write_text("root/manifest.yaml", FORMAT("files:\n  - path: model.safetensors\n    sha256: %s\n", digest_of(model)));
    fail_verify("root", "jobs=1 baseline=published/SHA256SUMS", CKPTCHECK_FAIL);
}

TEST(verify_through_links_and_other_spellings)
{
    list_fixture("Model.npy", "numpy/plain.npy");
    list_fixture("other.gguf", "gguf/f16.gguf");
    assert_int_equal(rename("root/other.gguf", "root/stored"), 0);
    assert_int_equal(rename("root/Model.npy", "root/model.npy"), 0);
    make_link("root/other.gguf", "../root/stored");
    fail_verify("root", "jobs=1", CKPTCHECK_PASS);
}

TEST(verify_where_a_listing_gives_no_types)
{
    list_fixture("folder/model.npy", "numpy/plain.npy");
    copy_fixture("checkpoints/onnx/raw_data.onnx", "root/old/stray.onnx");
    fail_every_call((Scenario){ckptcheck_verify, "root", "jobs=1 strict", CKPTCHECK_FAIL, .hides_types = true});
}

TEST(inspect_checkpoints)
{
    copy_fixture("checkpoints/torch/legacy.pt", "root/legacy.pt");
    copy_fixture("checkpoints/onnx/external.onnx", "root/external.onnx");
    copy_fixture("checkpoints/onnx/external.data", "root/external.data");
    fail_every_call((Scenario){ckptcheck_inspect, "root/legacy.pt", "jobs=1", .status = CKPTCHECK_PASS});
    fail_every_call((Scenario){ckptcheck_inspect, "root/external.onnx", "jobs=1", .status = CKPTCHECK_PASS});
}

TEST(inspect_nested_archives_and_odd_pickles)
{
    static const char *const paths[] = {"distributed/exported/model.pt2", "distributed/stable-baselines/model.zip",
                                        "pickles/healthy/package.pt", "pickles/healthy/training.pt"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        copy_fixture(paths[i], "root/model");
        fail_every_call((Scenario){ckptcheck_inspect, "root/model", "jobs=1", .status = CKPTCHECK_PASS});
    }
}

TEST(create_from_several_ranks)
{
    static const char *const paths[] = {
        "dcp/.metadata",
        "dcp/__0_0.distcp",
        "dcp/__1_0.distcp",
        "dcp-safetensors/shard-00001-model-00001-of-00001.safetensors",
        "dcp-safetensors/shard-00002-model-00001-of-00001.safetensors",
        "fsdp/model_world_size_2_rank_0.pt",
        "fsdp/model_world_size_2_rank_1.pt",
    };
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        copy_fixture(FORMAT("distributed/%s", paths[i]), FORMAT("root/%s", paths[i]));
    fail_every_call((Scenario){ckptcheck_create, "root", "jobs=1", .status = CKPTCHECK_PASS});
}

static ckptcheck_result *diff_with_other(const char *path, const ckptcheck_options *options)
{
    return ckptcheck_diff(path, "other", options);
}

TEST(diff_models_and_releases)
{
    uint64_t seed = 6;
    copy_fixture("checkpoints/torch/views.pt", "root/a/model.pt");
    copy_fixture("checkpoints/torch/deflated.pt", "other/a/model.pt");
    write_file("root/b/model.safetensors", make_model(&seed, "weight", SMALL_MODEL, "\"note\":\"a\""));
    write_file("other/b/model.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    fail_every_call((Scenario){diff_with_other, "root", "jobs=1", .status = CKPTCHECK_FAIL});
}

TEST(create_a_manifest)
{
    uint64_t seed = 6;
    write_sharded_model(&seed, "root/step_100", 100);
    write_file("root/step_200/model.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    fail_every_call((Scenario){ckptcheck_create, "root", "jobs=1", .status = CKPTCHECK_PASS});
}

TEST(create_over_an_old_manifest)
{
    uint64_t seed = 7;
    write_file("root/base/model.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    write_text("root/base/config.yaml", "scale: base\nstep: 100\n");
    fail_every_call((Scenario){ckptcheck_create, "root", "jobs=1 force", CKPTCHECK_PASS,
                               .old_manifest = "{\"licence\": \"MIT\", \"models\": {\"gone\": {}, \"base\": "
                                               "{\"step\": 5, \"note\": \"kept\", \"files\": [{\"path\": \"a\"}]}}}"});
}

/* base holds a NaN that was waived, and is then only a pointer. Returns the manifest. */
static const char *write_clone_of_pointers(void)
{
    uint64_t seed = 8;
    Bytes model = make_model(&seed, "weight", SMALL_MODEL, "");
    write_file("root/base/model.safetensors", model);
    write_text("root/base/notes.txt", "old");
    for (size_t at = model.length - 2; at < model.length; at++)
        flip_bits("root/base/model.safetensors", at, (uint8_t)~model.data[at]);
    assert_passes(ckptcheck_create, "root", "allow=tensor-nan");
    write_text("root/base/model.safetensors",
               FORMAT("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %zu\n",
                      digest_of(read_file("root/base/model.safetensors")), model.length));
    assert_non_null(strstr(manifest_now(), "waived_findings"));
    return manifest_now();
}

TEST(verify_a_waived_finding_behind_a_pointer)
{
    write_clone_of_pointers();
    fail_verify("root", "jobs=1 lfs-pointers", CKPTCHECK_FAIL);
}

TEST(create_in_a_clone_of_pointers)
{
    uint64_t seed = 9;
    const char *old = write_clone_of_pointers();
    write_text("root/base/notes.txt", "new");
    write_file("root/large/model.safetensors", make_model(&seed, "weight", SMALL_MODEL, ""));
    write_text("team.yaml", "force: true\nallow: [tensor-nan]\ncreate: {lfs-pointers: true}\n");
    fail_every_call(
        (Scenario){ckptcheck_create, "root", "jobs=1 settings=team.yaml", CKPTCHECK_PASS, .old_manifest = old});
}

/* A file that could not be read whole must never count as one with fewer settings. */
TEST(read_a_settings_file)
{
    write_text("team.yaml", "strict: true\nallow:\n  - tensor-nan:base\nverify: {only: [a, b], baseline: old.json}\n");
    for (CallKind kind = 0; kind < CALL_COUNT; kind++) {
        int error = (int)kind < FIRST_SYSTEM_CALL ? ENOMEM : EIO;
        for (size_t index = 0;; index++) {
            Injection injection = {.kind = kind, .countdown = index, .error = error};
            ckptcheck_options *options = ckptcheck_options_new();
            intercept_start((Interception){.hook = inject, .context = &injection});
            const char *complaint = ckptcheck_options_set(options, "settings", "team.yaml");
            intercept_stop();
            assert_int_equal(complaint != NULL, injection.was_injected);
            assert_true(!complaint || strstr(complaint, error == ENOMEM ? "out of memory" : strerror(error)));
            ckptcheck_options_free(options);
            if (!injection.was_injected)
                break;
        }
    }
}

/* A call that the compiler gave another name would slip past its wrapper, and be tested by nothing. */
TEST(every_wrapper_was_reached)
{
    size_t total = 0;
    for (CallKind kind = 0; kind < CALL_COUNT; kind++) {
        print_message("%8zu %s\n", injected[kind], call_name(kind));
        total += injected[kind];
    }
    print_message("%8zu faults injected\n", total);
    for (CallKind kind = 0; kind < CALL_COUNT; kind++)
        /* With one CPU, no quota is read. */
        if (!injected[kind] && (kind != CALL_FOPEN || cpus_available() > 1))
            fail_msg("no fault was injected into %s", call_name(kind));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(verify_a_checkpoint_with_its_yaml_config),
        SANDBOXED(verify_a_broken_release),
        SANDBOXED(verify_a_release_with_a_stray),
        SANDBOXED(verify_steps_whose_files_must_be_found),
        SANDBOXED(verify_a_shard_index),
        SANDBOXED(verify_a_config_that_does_not_fit),
        SANDBOXED(verify_onnx_with_its_data),
        SANDBOXED(verify_deflated_zips),
        SANDBOXED(verify_keras_flax_and_tflite),
        SANDBOXED(verify_a_saved_model_that_lacks_an_asset),
        SANDBOXED(verify_large_files),
        SANDBOXED(verify_a_training_run),
        SANDBOXED(verify_against_a_baseline),
        SANDBOXED(verify_through_links_and_other_spellings),
        SANDBOXED(verify_where_a_listing_gives_no_types),
        SANDBOXED(inspect_checkpoints),
        SANDBOXED(inspect_nested_archives_and_odd_pickles),
        SANDBOXED(create_from_several_ranks),
        SANDBOXED(diff_models_and_releases),
        SANDBOXED(create_a_manifest),
        SANDBOXED(create_over_an_old_manifest),
        SANDBOXED(verify_a_waived_finding_behind_a_pointer),
        SANDBOXED(create_in_a_clone_of_pointers),
        SANDBOXED(read_a_settings_file),
        CASE(every_wrapper_was_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
