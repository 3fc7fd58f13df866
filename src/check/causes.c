/* Why a file is missing or wrong, and what to do about it, from the evidence that was gathered while reading. */
#include "base/path.h"
#include "check/check.h"
#include "model/agreement.h"
#include "names/classify.h"

typedef struct {
    Checker *checker;
    const Binding *binding;
    const FileClaim *claim;
    const File *file;
    Finding *finding;
} Case;

PRINTF_LIKE(4, 5) static bool conclude(const Case *c, const char *cause, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    c->finding->message =
        text_format(c->checker->arena, "%s %s", c->binding->path, text_vformat(c->checker->arena, format, arguments));
    va_end(arguments);
    c->finding->cause = cause;
    c->finding->hint = hint ? hint : c->finding->hint;
    return true;
}

static bool is_declared(const Case *c, bool as_pointer)
{
    if (c->claim->digest.known && digest_for_claim(c->claim, c->file, as_pointer)->known)
        return has_claimed_digest(c->claim, c->file, as_pointer);
    return count_is(c->claim->bytes, file_identity(c->file, as_pointer)->bytes);
}

/* Each explain_ function rewrites the finding and returns true if its cause fits. */
static bool explain_pointer(const Case *c)
{
    const Identity *pointee = c->file->pointee;
    if (c->file->content != CONTENT_POINTER)
        return false;
    if (!pointee)
        return conclude(c, "lfs-pointer",
                        "look in it for a merge conflict, restore it from the history, then run: git lfs pull",
                        "is a Git LFS pointer that git-lfs would refuse");
    if (c->claim->digest.algorithm != DIGEST_SHA256 && !c->claim->bytes.known)
        return conclude(c, "lfs-pointer", "run: git lfs pull", "is a Git LFS pointer, not the file itself");
    if (!is_declared(c, true))
        return conclude(
            c, "lfs-pointer",
            "the manifest is stale, or another file was committed: make the two agree, then run: git lfs pull",
            "is a Git LFS pointer to another file than the declared one (%s bytes, SHA-256 %.12s...)",
            show_grouped(pointee->bytes).text, show_digest(&pointee->sha256).text);
    if (c->checker->options->mode == MODE_LFS_POINTERS)
        return conclude(c, "lfs-pointer", "correct the size in the manifest",
                        "is a Git LFS pointer with the declared SHA-256 but another size");
    return conclude(c, "lfs-pointer", "run: git lfs pull (or pass --lfs-pointers to check the pointers alone)",
                    "is a Git LFS pointer to the declared file, not the file itself");
}

static bool explain_no_content(const Case *c)
{
    if (c->file->content == CONTENT_WEB_PAGE && !is_declared(c, false) && !name_has(c->file->name, NAME_WEB_ENDING))
        return conclude(
            c, "html-page",
            "the download gave a login, quota or error page: open the file to see which, and use the raw link",
            "is a web page, not the declared file");
    return c->file->content == CONTENT_EMPTY &&
           conclude(c, "empty", "the download or copy never got going: check the disk's free space, and fetch it again",
                    "is empty");
}

static bool explain_line_ends(const Case *c)
{
    static const char hint[] =
        "Git, FTP or an editor converted it: mark it -text in .gitattributes or copy it as binary, and fetch it again";
    if (!c->file->line_ends)
        return false;
    const char *now = c->file->line_ends == LINE_ENDS_LF ? "LF" : "CRLF";
    const char *before = c->file->line_ends == LINE_ENDS_LF ? "CRLF" : "LF";
    if (c->file->line_ends_are_proven)
        return conclude(c, "line-endings", hint, "has %s line ends; with %s it would have the declared digest", now,
                        before);
    return conclude(c, "line-endings", hint, "is binary, yet seems to have been copied as text, with each %s made %s",
                    before, now);
}

static const FileClaim *claim_that_declares(Checker *checker, const Digest *digest)
{
    Map *index = &checker->claims_by_digest;
    bool is_new = map_add(checker->arena, index, "built");
    for (size_t i = 0; is_new && i < checker->manifest->entries.count; i++)
        EACH (const FileClaim, claim, &checker->manifest->entries.items[i]->files)
            if (claim->digest.known && *claim->path)
                map_put_bytes(checker->arena, index, claim->digest.bytes, DIGEST_BYTES, claim);
    return digest->known ? map_get_bytes(index, digest->bytes, DIGEST_BYTES) : NULL;
}

/* Whether the other file has this one's bytes in turn is left to swaps.c, since it may not have been read here. */
static bool explain_swap(const Case *c)
{
    if (has_claimed_digest(c->claim, c->file, false))
        return conclude(c, NULL, "the file is right: correct the size in the manifest",
                        "has the declared %s but not the declared size", claimed_algorithm(c->claim));
    const FileClaim *other = claim_that_declares(c->checker, digest_for_claim(c->claim, c->file, false));
    if (!other || text_is(other->path, c->claim->path))
        return false;
    return conclude(c, "swapped", "it was copied to the wrong place: put the right file here",
                    "has the bytes that are declared for %s", other->path);
}

static const char *tensors_cut_off(const Case *c)
{
    Strings names = {0};
    EACH (const View, view, c->claim->table)
        if (view->offset + view->length > c->file->found.bytes)
            PUSH(c->checker->arena, &names, view->tensor->name);
    return text_list(c->checker->arena, &names, 8);
}

static bool explain_early_end(const Case *c)
{
    static const char hint[] = "a download or copy stopped early: resume it or fetch the file again";
    const File *file = c->file;
    bool is_shorter = c->claim->bytes.known && file->found.bytes < c->claim->bytes.value;
    if (is_shorter && c->claim->table)
        return conclude(c, "truncated", hint, "is too short for its table, and cuts off %s", tensors_cut_off(c));
    bool is_whole = (file->inventory || file->config) && !file->damage;
    if (is_shorter && !is_whole)
        return conclude(c, "truncated", hint, "is cut short, at %d%% of the declared size",
                        (int)(100.0 * (double)file->found.bytes / (double)c->claim->bytes.value));
    /* Where the size is right, the pieces that failed say more. */
    bool has_ranges = file->pieces && count_is(c->claim->bytes, file->found.bytes);
    return !has_ranges && file->damage && file->damage->kind == FAULT_TRUNCATED &&
           conclude(c, "truncated", hint, "is cut short: %s", file->damage->text);
}

/* The model's weights_sha256, if it was taken and the file holds some of those weights. */
static const Digest *weights_found(const Case *c)
{
    const Model *model = c->checker->bound->model ? model_outermost(c->checker->bound->model) : NULL;
    bool is_taken = model && model->weights_sha256.known && c->checker->entry->weights_sha256.known;
    return is_taken && model_has_weights_in(model, c->file) ? &model->weights_sha256 : NULL;
}

static bool explain_same_weights(const Case *c)
{
    return weights_found(c) && digest_equal(weights_found(c), &c->checker->entry->weights_sha256) &&
           conclude(c, "same-weights", "restore the old file, or seal this one with 'ckptcheck create --force'",
                    "has other bytes than declared, but the same weights: it was saved again, or something beside them "
                    "changed");
}

static bool explain_by_content(const Case *c)
{
    const File *file = c->file;
    const char *message = c->finding->message + strlen(c->binding->path) + 1;
    if (!file->inventory || c->claim->table || c->checker->arena->failed)
        return false;
    if (file->damage)
        return conclude(c, NULL, "it was damaged after the manifest was made: fetch it again", "%s, and is damaged: %s",
                        message, file->damage->text);
    /* Only a CRC can show that every byte is as its writer left it. */
    bool is_proven = format_has(file->inventory->format, FORMAT_CRCS_COVER_ALL) && !file->inventory->lacks_crc &&
                     file->found.sha256.known;
    return is_proven && conclude(c, NULL,
                                 "fetching it again will not help: it was saved again or replaced, so update the "
                                 "manifest or restore the old file",
                                 "%s, but is an undamaged checkpoint", message);
}

void explain_mismatch(Checker *checker, const Binding *binding, Finding *finding)
{
    static bool (*const causes[])(const Case *) = {explain_pointer,   explain_no_content,   explain_line_ends,
                                                   explain_swap,      explain_same_weights, explain_early_end,
                                                   explain_by_content};
    /* A pointer's own digest would tell nobody anything. */
    const Identity *pointee = binding->file->pointee;
    if (pointee && finding->rule == RULE_DIGEST_MISMATCH)
        finding->found = text_format(checker->arena, "a pointer to %s", show_digest(&pointee->sha256).text);
    const Case c = {checker, binding, binding->listing, binding->file, finding};
    for (size_t i = 0; i < COUNT_OF(causes) && !checker->arena->failed && !causes[i](&c); i++)
        continue;
    if (checker->release->is_remote && (!finding->cause || word_in(finding->cause, "empty truncated")))
        finding->hint = "upload the file again; if it was changed on purpose, update the manifest";
    if (!finding->cause && weights_found(&c) && !digest_equal(weights_found(&c), &checker->entry->weights_sha256))
        finding->message =
            text_format(checker->arena, "%s; the weights differ from the recorded ones too", finding->message);
}

static void index_digests(Arena *arena, Map *index, const File *file)
{
    for (DigestAlgorithm algorithm = 0; algorithm < DIGEST_ALGORITHM_COUNT; algorithm++) {
        const Digest *found = file->pointee ? &file->pointee->sha256 : file_digest(file, algorithm);
        if (found->known)
            map_put_bytes(arena, index, found->bytes, DIGEST_BYTES, file);
    }
}

static const File *stray_with_digest(Checker *checker, const Digest *digest)
{
    Map *index = &checker->files_by_digest;
    if (map_add(checker->arena, index, "built")) {
        Map strays = {0};
        EACH (const Stray, stray, &checker->release->strays)
            map_add(checker->arena, &strays, stray->path);
        for (size_t i = 0; i < checker->release->files.count; i++) {
            const File *file = checker->release->files.items[i];
            if (map_get(&strays, file->path))
                index_digests(checker->arena, index, file);
        }
    }
    return digest->known ? map_get_bytes(index, digest->bytes, DIGEST_BYTES) : NULL;
}

/* A download is named for its file, with one or more endings: `model.pt.part`, `model.pt.1a2b.incomplete`. */
static const char *partial_download_of(Checker *checker, const char *path)
{
    Map *index = &checker->downloads_by_path;
    if (map_add(checker->arena, index, "")) {
        EACH (const Stray, stray, &checker->release->strays) {
            const char *dot = name_has(stray->name, NAME_PARTIAL_DOWNLOAD) ? path_basename(stray->path) : "";
            while (*dot && (dot = strchr(dot + 1, '.')))
                map_put_bytes(checker->arena, index, stray->path, (size_t)(dot - stray->path), stray->path);
        }
    }
    return path && *path ? map_get(index, path) : NULL;
}

/* A stray that was hashed only for the sake of another entry would not be on another machine. */
static const File *renamed_file(Checker *checker, const FileClaim *claim)
{
    const File *stray = stray_with_digest(checker, &claim->digest);
    if (!stray || (claim->bytes.known && !claim->bytes_are_vague))
        return stray;
    return text_is(path_extension(stray->path), path_extension(claim->path)) ? stray : NULL;
}

static bool explain_by_stray(Checker *checker, const Binding *binding, Finding *finding)
{
    const File *renamed = renamed_file(checker, binding->claim);
    const char *stray = renamed ? renamed->path : NULL;
    if (renamed) {
        finding->cause = "renamed";
        finding->message = text_format(checker->arena, "%s; %s has the declared %s", finding->message, stray,
                                       claimed_algorithm(binding->claim));
        size_t folder_length = binding->path ? strlen(stray) - min_u64(strlen(stray), strlen(binding->path)) : 0;
        const char *folder = text_copy(checker->arena, stray, folder_length ? folder_length - 1 : 0);
        bool is_deeper = folder_length && text_is(path_join(checker->arena, folder, binding->path), stray);
        finding->hint = is_deeper ? text_format(checker->arena,
                                                "if the manifest's paths start at %s, pass that as --root; "
                                                "otherwise move the file, or correct its path",
                                                path_join(checker->arena, checker->release->root, folder))
                                  : "rename that file, or correct the path in the manifest";
    }
    if (!stray && (stray = partial_download_of(checker, binding->path))) {
        finding->cause = "partial-download";
        finding->message = text_format(checker->arena, "%s; its download, %s, is unfinished", finding->message, stray);
        finding->hint = "let the download finish, or start it again";
    }
    if (stray)
        map_add(checker->arena, &checker->explained_strays, stray);
    return stray != NULL;
}

static const Strings *stray_checkpoints_in(Checker *checker, const char *folder)
{
    Map *index = &checker->strays_by_folder;
    if (map_add(checker->arena, index, "/built")) {
        EACH (const Stray, stray, &checker->release->strays) {
            const char *its_folder = path_dirname(checker->arena, stray->path);
            Strings *paths = map_get(index, its_folder);
            if (!paths && (paths = NEW(checker->arena, Strings)))
                map_put(checker->arena, index, its_folder, paths);
            if (paths && stray->name.role == ROLE_CHECKPOINT)
                PUSH(checker->arena, paths, stray->path);
        }
    }
    return *folder == '/' ? NULL : map_get(index, folder);
}

/* Where an index names shards that do not exist, the ones that do are usually those of another save. */
static bool explain_by_other_shards(Checker *checker, const Binding *binding, Finding *finding)
{
    const Strings *others =
        binding->role == ROLE_SHARD ? stray_checkpoints_in(checker, path_dirname(checker->arena, binding->path)) : NULL;
    if (!others || !others->count)
        return false;
    EACH (const Binding, sibling, &checker->bound->files)
        if (sibling->role == ROLE_SHARD && sibling->file->presence != PRESENCE_MISSING)
            return false;
    for (size_t i = 0; i < others->count; i++)
        map_add(checker->arena, &checker->explained_strays, others->items[i]);
    finding->hint =
        text_format(checker->arena, "none of the named shards exists, but these do: %s; the index is from another save",
                    text_list(checker->arena, others, 6));
    return true;
}

static bool nothing_is_there(Checker *checker)
{
    const Release *release = checker->release;
    for (; checker->files_not_there < release->files.count; checker->files_not_there++) {
        if (release->files.items[checker->files_not_there]->presence == PRESENCE_READ)
            return false;
    }
    return !release->has_files_elsewhere;
}

void explain_missing(Checker *checker, const Binding *binding, Finding *finding)
{
    if (explain_by_stray(checker, binding, finding) || explain_by_other_shards(checker, binding, finding))
        return;
    if (binding->claim->locate == LOCATE_BLOB) {
        finding->hint = "put the blob beside the table, or name it with --blob";
    } else if (checker->bound->is_absent) {
        bool doubts_root = checker->manifest->traits.root_rule != ROOT_BESIDE || nothing_is_there(checker);
        finding->hint = "if it was left out on purpose, pass --ignore-missing, or choose entries with --only";
        if (doubts_root)
            finding->hint =
                text_format(checker->arena, "the root tried was %s; if the paths start elsewhere, pass --root; %s",
                            checker->release->root, finding->hint);
    }
}
