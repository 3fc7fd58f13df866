/* A sound release passes. With one byte of a file or one claim changed, it fails and names the entry. */
#include <stdlib.h>

#include "support/outcome.h"
#include "support/release.h"

enum { MODELS = 3, SEEDS = 2, SMALL_ENOUGH_FOR_EVERY_BYTE = 256, RANDOM_PLACES = 8 };

/*
 * A manifest is `head`, a record for each model, and `tail`. In a record, %p, %d and %b are the model's path, digest
 * and bytes, and the capitals are its config's; %s, %e, %n and %c are its step, epoch, elements and scale; %l is its
 * folder as a claim, and %f its folder as a mere name. %v is its bytes under `size`, which is a claim only when
 * it is near enough to be one: it may count pixels.
 */
typedef struct {
    const char *file, *head, *record, *separator, *tail;
    enum { BY_PATH, BY_SCALE, BY_STEP } naming;
} Shape;

static const Shape shapes[] = {
    {"manifest.json", "{'format_version': 1, 'models': {",
     "'%f': {'checkpoint': '%p', 'checkpoint_bytes': %b, 'checkpoint_sha256': '%d', 'config': '%P',"
     " 'config_bytes': %B, 'config_sha256': '%D', 'step': %s, 'epoch': %e, 'state_tensor_elements': %n}",
     ",\n", "}}", BY_SCALE},
    {"manifest.yaml", "models:\n",
     "  %f:\n    checkpoint: %p\n    checkpoint_sha256: %d\n    scale: %c\n    step: %s\n"
     "    files:\n      - {path: %P, role: config, bytes: %B, sha256: %D}\n",
     "", "", BY_STEP},
    {"manifest.json", "{'checkpoint_files': [",
     "{'checkpoint': '%l', 'model_bytes': %b, 'model_sha256': '%d', 'config_bytes': %B, 'config_sha256': '%D'}", ",\n",
     "]}", BY_STEP},
    {"SHA256SUMS", "", "%d  %p\n%D *%P\n", "", "", BY_PATH},
    {"SHA256SUMS", "", "SHA256 (%p) = %d\r\nSHA256 (%P) = %D\r\n", "", "", BY_PATH},
    {"checksums.json", "{", "'%p': '%d', '%P': 'sha256:%D'", ",\n", "}", BY_PATH},
    {"manifest.json", "{'files': {", "'%p': {'sha256': '%d', 'bytes': %b}", ",\n", "}}", BY_PATH},
    {"manifest.json", "[", "{'path': '%p', 'sha256': '%d', 'size': %v}", ",\n", "]", BY_PATH},
    {"manifest.json", "{'runs': [", "{'weights': '%p', 'hash': '%d', 'sizeBytes': %b}", ",\n", "]}", BY_PATH},
    {"manifest.json", "{",
     "'%f': {'model_path': '%p', 'model_sha256': '%d', 'model_bytes': %b,"
     " 'config_path': '%P', 'config_sha256': '%D'}",
     ",\n", "}", BY_PATH},
    {"manifest.json", "[", "{'file': '%p', 'hashes': {'sha256': '%d'}}", ",\n", "]", BY_PATH},
    {"manifest.json", "[", "{'filename': '%p', 'checksum': {'algorithm': 'SHA-256', 'value': '%d'}}", ",\n", "]",
     BY_PATH},
    {"manifest.json", "{'siblings': [", "{'rfilename': '%p', 'size': %v, 'lfs': {'sha256': '%d'}}", ",\n", "]}",
     BY_PATH},
    {"manifest.json", "[", "{'model': '%p', 'export': {'artifact_sha256': '%d'}}", ",\n", "]", BY_PATH},
    {"model_manifest.yml", "artifacts:\n", "  - path: %p\n    sha256: %d\n    size_bytes: %b\n", "", "", BY_PATH},
};

typedef enum { CLAIM_DIGEST, CLAIM_NUMBER, CLAIM_VAGUE_SIZE, CLAIM_NAME } ClaimKind;

typedef struct {
    ClaimKind kind;
    size_t offset;
    const char *text, *entry;
} Claim;

typedef struct {
    const char *path, *entry;
} Listed;

typedef struct {
    const char *manifest_path;
    Bytes manifest;
    VEC(Claim) claims;
    VEC(Listed) files;
    uint64_t seed;
    size_t first_elements;
} Sample;

typedef struct {
    const char *folder, *scale, *paths[2];
    Bytes contents[2]; /* the model's, and its config's */
    size_t step, epoch, elements;
} Model;

static size_t bytes_changed, claims_changed;

static size_t below(Sample *sample, size_t bound)
{
    return bound ? (size_t)(random_next(&sample->seed) % bound) : 0;
}

static Model write_model(Sample *sample, const Shape *shape, size_t index, bool is_large)
{
    /* The sizes are random, and these names imply no order. */
    static const char *const scales[MODELS] = {"micro", "mini", "tiny"};
    Model model = {
        .scale = scales[index], .step = 1000 * (index + 1) + below(sample, 900), .epoch = 1 + below(sample, 50)};
    model.elements = is_large ? CHUNK / 4 + below(sample, CHUNK / 2) : 2 + below(sample, SMALL_MODEL);
    /* The steps of a series have one shape. */
    if (index == 0)
        sample->first_elements = model.elements;
    else if (shape->naming != BY_SCALE)
        model.elements = sample->first_elements;
    model.folder = shape->naming == BY_SCALE ? model.scale : FORMAT("step_%zu", model.step);
    model.paths[0] = FORMAT("%s/model.safetensors", model.folder);
    model.paths[1] = FORMAT("%s/config.yaml", model.folder);
    model.contents[0] = make_model(&sample->seed, "weight", model.elements, FORMAT("\"step\":\"%zu\"", model.step));
    model.contents[1] = new_bytes();
    put_text(&model.contents[1], FORMAT("scale: %s\nstep: %zu\nepoch: %zu\n", model.scale, model.step, model.epoch));
    return model;
}

static Claim claim_for(const Model *model, char letter)
{
    size_t file = letter != ascii_lower(letter);
    switch (ascii_lower(letter)) {
    case 'd':
        return (Claim){CLAIM_DIGEST, .text = digest_of(model->contents[file])};
    case 'b':
        return (Claim){CLAIM_NUMBER, .text = FORMAT("%zu", model->contents[file].length)};
    case 'v':
        return (Claim){CLAIM_VAGUE_SIZE, .text = FORMAT("%zu", model->contents[file].length)};
    case 's':
        return (Claim){CLAIM_NUMBER, .text = FORMAT("%zu", model->step)};
    case 'e':
        return (Claim){CLAIM_NUMBER, .text = FORMAT("%zu", model->epoch)};
    case 'n':
        return (Claim){CLAIM_NUMBER, .text = FORMAT("%zu", model->elements)};
    case 'p':
        return (Claim){CLAIM_NAME, .text = model->paths[file]};
    case 'c':
        return (Claim){CLAIM_NAME, .text = model->scale};
    default:
        return (Claim){CLAIM_NAME, .text = model->folder};
    }
}

static void expand(Sample *sample, const Shape *shape, const char *text, const Model *model)
{
    for (; *text; text++) {
        if (*text != '%' || !model) {
            put(&sample->manifest, *text == '\'' ? "\"" : text, 1);
            continue;
        }
        char letter = *++text;
        size_t file = letter != ascii_lower(letter);
        Claim claim = claim_for(model, letter);
        claim.offset = sample->manifest.length;
        claim.entry = shape->naming == BY_PATH ? model->paths[file] : model->folder;
        put_text(&sample->manifest, claim.text);
        if (letter != 'f')
            PUSH(test_arena, &sample->claims, claim);
        if (claim.kind == CLAIM_DIGEST) {
            Listed listed = {FORMAT("root/%s", model->paths[file]), claim.entry};
            write_file(listed.path, model->contents[file]);
            PUSH(test_arena, &sample->files, listed);
        }
    }
}

static Sample write_release(const Shape *shape, uint64_t seed)
{
    remove_tree("root");
    Sample sample = {.manifest_path = FORMAT("root/%s", shape->file), .manifest = new_bytes(), .seed = seed};
    size_t large = below(&sample, MODELS);
    expand(&sample, shape, shape->head, NULL);
    for (size_t i = 0; i < MODELS; i++) {
        Model model = write_model(&sample, shape, i, i == large);
        expand(&sample, shape, shape->record, &model);
        expand(&sample, shape, i + 1 < MODELS ? shape->separator : shape->tail, NULL);
    }
    write_file(sample.manifest_path, sample.manifest);
    return sample;
}

/* One fault gives no cascade, so no other entry may be blamed. */
static bool blames_only(const Outcome *outcome, const char *entry)
{
    EACH (const Complaint, error, &outcome->errors)
        if (!text_is(error->entry, entry))
            return false;
    return has_error(outcome, NULL, entry);
}

static void change_byte(Sample *sample, const Listed *file, size_t offset)
{
    uint8_t bits = (uint8_t)(1 + below(sample, UINT8_MAX));
    flip_bits(file->path, offset, bits);
    Outcome outcome = run(ckptcheck_verify, "root", offset % 8 ? "jobs=1" : "jobs=2");
    EXPECT(blames_only(&outcome, file->entry) && has_error(&outcome, "digest-mismatch", file->entry), &outcome,
           "byte %zu of %s ^ %u, under\n%s\n", offset, file->path, bits, sample->manifest.data);
    flip_bits(file->path, offset, bits);
    bytes_changed++;
}

static void change_bytes(Sample *sample, const Listed *file, bool thoroughly)
{
    size_t size = read_file(file->path).length;
    if (thoroughly && size <= SMALL_ENOUGH_FOR_EVERY_BYTE) {
        for (size_t offset = 0; offset < size; offset++)
            change_byte(sample, file, offset);
        return;
    }
    for (size_t edge = 0; edge < size; edge += CHUNK) {
        change_byte(sample, file, edge);
        change_byte(sample, file, (edge ? edge : size) - 1);
    }
    for (size_t i = 0; i < RANDOM_PLACES; i++)
        change_byte(sample, file, below(sample, size));
}

static void restate(const Sample *sample, const Claim *claim, const char *text)
{
    const char *manifest = (const char *)sample->manifest.data;
    const char *changed =
        FORMAT("%.*s%s%s", (int)claim->offset, manifest, text, manifest + claim->offset + strlen(claim->text));
    write_text(sample->manifest_path, changed);
    Outcome outcome = run(ckptcheck_verify, "root", "jobs=1");
    const char *entry = text_is(claim->entry, claim->text) ? text : claim->entry;
    EXPECT(blames_only(&outcome, entry), &outcome, "%s for %s in\n%s\n", text, claim->text, changed);
    claims_changed++;
}

static const char *splice(const char *text, size_t at, const char *replacement)
{
    return FORMAT("%.*s%s%s", (int)at, text, replacement, text + at + 1);
}

static void change_digest(Sample *sample, const Claim *claim, bool thoroughly)
{
    static const char digits[] = "0123456789abcdef";
    size_t length = strlen(claim->text);
    for (size_t at = thoroughly ? 0 : below(sample, length); at < length; at += thoroughly ? 1 : length) {
        size_t other = ((size_t)(strchr(digits, claim->text[at]) - digits) + 1 + below(sample, 15)) % 16;
        restate(sample, claim, splice(claim->text, at, FORMAT("%c", digits[other])));
    }
    /* A digest that is no longer one must not turn into a file with no digest. */
    restate(sample, claim, splice(claim->text, below(sample, length), ""));
    restate(sample, claim, splice(claim->text, below(sample, length), "00"));
    restate(sample, claim, splice(claim->text, below(sample, length), "x"));
}

static void change_claim(Sample *sample, const Claim *claim, bool thoroughly)
{
    if (claim->kind == CLAIM_DIGEST) {
        change_digest(sample, claim, thoroughly);
    } else if (claim->kind != CLAIM_NAME) {
        unsigned long long value = strtoull(claim->text, NULL, 10);
        restate(sample, claim, FORMAT("%llu", value + 1));
        restate(sample, claim, FORMAT("%llu", value - 1));
        if (claim->kind == CLAIM_NUMBER)
            restate(sample, claim, FORMAT("%llu", value + (1ULL << 32)));
    } else {
        restate(sample, claim, splice(claim->text, below(sample, strcspn(claim->text, "/._")), "q"));
    }
}

/* With `thoroughly`, one file has each of its bytes changed, and one digest each of its digits. */
static void change_everything(Sample *sample, bool thoroughly)
{
    assert_passes(ckptcheck_verify, "root", "strict complete");
    size_t chosen = below(sample, sample->files.count);
    for (size_t i = 0; i < sample->files.count; i++)
        change_bytes(sample, &sample->files.items[i], thoroughly && i == chosen);
    size_t digests = 0;
    EACH (const Claim, claim, &sample->claims)
        change_claim(sample, claim, claim->kind == CLAIM_DIGEST && digests++ == chosen && thoroughly);
    write_file(sample->manifest_path, sample->manifest);
    assert_passes(ckptcheck_verify, "root", "strict complete");
}

TEST(any_change_fails_in_every_dialect)
{
    for (size_t i = 0; i < COUNT_OF(shapes) * SEEDS; i++) {
        Sample sample = write_release(&shapes[i / SEEDS], i + 1);
        change_everything(&sample, i % SEEDS == 0);
        arena_free(test_arena);
    }
}

TEST(what_create_writes_passes)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Sample sample = write_release(&shapes[i], 100 + i);
        remove_tree(sample.manifest_path);
        assert_passes(ckptcheck_create, "root", "strict");
        assert_passes(ckptcheck_verify, "root", "strict complete");
        EACH (const Listed, file, &sample.files)
            assert_non_null(
                strstr((const char *)read_file("root/manifest.json").data, digest_of(read_file(file->path))));
    }
}

static void find_claims(Sample *sample, const char *key_end, ClaimKind kind, const char *const entries[2])
{
    const char *manifest = (const char *)sample->manifest.data;
    const char *second = strstr(manifest, entries[1]);
    size_t before = sample->claims.count;
    for (const char *at = manifest; (at = strstr(at, key_end));) {
        at += strlen(key_end);
        const char *text = text_copy(test_arena, at, strcspn(at, "\",\n}"));
        PUSH(test_arena, &sample->claims, (Claim){kind, (size_t)(at - manifest), text, entries[at > second]});
    }
    assert_true(sample->claims.count > before);
}

TEST(any_change_fails_in_a_sealed_sharded_model)
{
    static const char *const entries[] = {"step_100", "step_200"};
    Sample sample = {.manifest_path = "root/manifest.json", .seed = 200};
    for (unsigned i = 0; i < COUNT_OF(entries); i++) {
        Strings names = write_sharded_model(&sample.seed, FORMAT("root/%s", entries[i]), 100 * (i + 1));
        EACH (const char *, name, &names)
            PUSH(test_arena, &sample.files, (Listed){FORMAT("root/%s/%s", entries[i], *name), entries[i]});
    }
    assert_passes(ckptcheck_create, "root", "strict");
    sample.manifest = read_file(sample.manifest_path);
    /* weights_sha256 is no claim: verify never confirms it. */
    find_claims(&sample, "checkpoint_sha256\": \"", CLAIM_DIGEST, entries);
    find_claims(&sample, "config_sha256\": \"", CLAIM_DIGEST, entries);
    find_claims(&sample, "\"sha256\": \"", CLAIM_DIGEST, entries);
    assert_int_equal(sample.claims.count, sample.files.count);
    find_claims(&sample, "bytes\": ", CLAIM_NUMBER, entries);
    find_claims(&sample, "\"step\": ", CLAIM_NUMBER, entries);
    find_claims(&sample, "elements\": ", CLAIM_NUMBER, entries);
    find_claims(&sample, "\"path\": \"", CLAIM_NAME, entries);
    find_claims(&sample, "\"checkpoint\": \"", CLAIM_NAME, entries);
    change_everything(&sample, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(any_change_fails_in_every_dialect),
        SANDBOXED(what_create_writes_passes),
        SANDBOXED(any_change_fails_in_a_sealed_sharded_model),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    print_message("%zu bytes and %zu claims changed\n", bytes_changed, claims_changed);
    return failures;
}
