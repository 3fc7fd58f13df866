/* SHA256SUMS and its kin, as GNU and BSD tools, shasum and OpenSSL write them. */
#include "base/path.h"
#include "dialect/dialect.h"
#include "dialect/guess.h"
#include "names/classify.h"

enum { FEWEST_DIGITS = 16, FEWEST_DIGITS_TO_BID = 32, LONGEST_FIRST_LINE = 2 * LONGEST_PATH };

typedef struct {
    const char *digest, *name;
    const HashKind *tag; /* of `SHA256 (NAME) = DIGEST` */
    bool has_mode;       /* a space or a star before the name, where `md5 -r` has nothing */
    bool is_plain_sha256;
} ListLine;

typedef struct {
    Loader *loader;
    const HashKind *named;     /* by the list's own name */
    const HashKind *commented; /* by the last comment to name one */
    bool has_no_modes;         /* so that a U is part of a name */
} ChecksumList;

/* `model.pt.sha256`, `MD5SUMS`; but a `.b3` only as an ending, since models are named so too. */
static const HashKind *hash_of_list(const char *path)
{
    const char *extension = path_extension(path);
    if (word_in_nocase(extension, "b2 b3"))
        return hash_named_in(extension[1] == '2' ? "blake2" : "blake3");
    return hash_named_in(path_basename(path));
}

static const char *after_tag(const char *line, const HashKind **tag)
{
    *tag = hash_named_at(&line);
    /* b2sum adds a length: BLAKE2b-384. */
    if (*tag && !(*tag)->is_computed)
        line += strspn(line, "-0123456789");
    line += *line == ' ';
    return *tag && *line == '(' ? line + 1 : NULL;
}

/* A mistyped digest still belongs to its file, wherever the slip is. */
static bool looks_like_digest(const char *text)
{
    SpeltDigest spelt = digest_spelt(text, NULL);
    size_t digits = 0;
    for (const char *at = spelt.digits; *at && digits < FEWEST_DIGITS; at++)
        digits += hex_digit(*at) >= 0;
    return spelt.is_whole || digits >= FEWEST_DIGITS;
}

static bool split_line(Arena *arena, const char *text, ListLine *line)
{
    const HashKind *tag;
    const char *name = after_tag(text, &tag);
    if (name) {
        const char *close = strrchr(name, ')');
        const char *equals = close ? close + 1 + strspn(close + 1, " ") : "";
        if (*equals != '=')
            return false;
        *line = (ListLine){equals + 1, text_copy(arena, name, (size_t)(close - name)), tag, true, false};
        return true;
    }
    size_t length = strcspn(text, " \t");
    name = text + length + (text[length] != '\0');
    bool has_mode = *name == ' ' || *name == '*';
    size_t digits = hex_run(text);
    bool is_plain_sha256 = digits == DIGEST_DIGITS && length == digits;
    *line = (ListLine){text_copy(arena, text, length), name + has_mode, NULL, has_mode, is_plain_sha256};
    return digits >= FEWEST_DIGITS || looks_like_digest(line->digest);
}

static bool opens_list(const char *line, size_t length)
{
    const HashKind *tag;
    char first[LONGEST_FIRST_LINE + 1] = {0};
    memcpy(first, line, (size_t)min_u64(length, LONGEST_FIRST_LINE));
    char *start = first + (*first == '\\');
    size_t digest_length = strcspn(start, " \t");
    if (after_tag(start, &tag))
        return true;
    /* With a third column it is a table. */
    if (!start[digest_length] || (start[digest_length] == '\t' && strchr(start + digest_length + 1, '\t')))
        return false;
    start[digest_length] = '\0';
    return (digest_length >= FEWEST_DIGITS_TO_BID && hex_run(start) == digest_length) ||
           (digest_spelt(start, NULL).is_whole && start[digest_length - 1] != ':');
}

static bool bid_on_text(const char *path, const TextFile *file)
{
    if (file->may_be_json)
        return false;
    const char *line = file->text;
    while (*(line += strspn(line, " \t\n")) == '#')
        line += span_until(line, '\n');
    if (opens_list(line, span_until(line, '\n')))
        return true;
    return hash_of_list(path) && !name_has(classify(path), NAME_CONFIG_ENDING) &&
           !word_in_nocase(path_extension(path), "csv tsv md toml");
}

/* `sha256sum -z` ends its lines with NUL and escapes nothing. This gives what it writes without -z. */
static const char *as_text(Arena *arena, const uint8_t *bytes, size_t length)
{
    const char *in = (const char *)bytes;
    if (!length || in[length - 1] || !opens_list(in, strlen(in)))
        return NULL;
    /* A list of lines whose end was overwritten with zeros is damaged. */
    for (size_t i = 1; i < length; i++)
        if (!in[i] && (!in[i - 1] || in[i - 1] == '\n'))
            return NULL;
    char *text = arena_alloc(arena, length + 1, 2);
    char *out = text;
    for (size_t i = 0; text && i < length; i++) {
        if (!i || !in[i - 1])
            *out++ = '\\';
        if (in[i] == '\\' || in[i] == '\n' || in[i] == '\r') {
            *out++ = '\\';
            *out++ = (char)(in[i] == '\n' ? 'n' : in[i] == '\r' ? 'r' : '\\');
        } else {
            *out++ = (char)(in[i] ? in[i] : '\n');
        }
    }
    return text;
}

/* A line that starts with a backslash has \\, \n and \r in its name. NULL for any other escape. */
static const char *unescape(Arena *arena, const char *name)
{
    char *plain = arena_alloc(arena, strlen(name) + 1, 1);
    for (char *out = plain; plain && *name; name++) {
        if (*name != '\\')
            *out++ = *name;
        else if (*++name == '\\' || *name == 'n' || *name == 'r')
            *out++ = (char)(*name == 'n' ? '\n' : *name == 'r' ? '\r' : '\\');
        else
            return NULL;
    }
    return plain;
}

/* A digest of no usual length is a SHA-256 that was cut. */
static const HashKind *hash_of_line(const ChecksumList *list, const ListLine *line)
{
    if (line->tag)
        return line->tag;
    if (line->is_plain_sha256 && !list->commented)
        return list->named ? list->named : hash_kind(DIGEST_SHA256);
    SpeltDigest spelt = digest_spelt(line->digest, list->named);
    if (spelt.has_prefix || list->named)
        return spelt.hash;
    if (list->commented && digest_spelt(line->digest, list->commented).is_whole)
        return list->commented;
    return spelt.hash ? spelt.hash : hash_kind(DIGEST_SHA256);
}

/* `model.pt.sha256` may hold a digest alone, or with the name that the file had where it was hashed. */
static const char *name_in_sidecar(const Loader *loader, const char *name)
{
    const char *path = loader->manifest->path;
    if (ends_with_nocase(path, ".txt"))
        path = path_stem(loader->arena, path);
    if (!hash_named_in(path_extension(path)))
        return name;
    const char *stem = path_stem(loader->arena, path);
    bool is_foreign_path = *name == '/' && text_is(path_basename(name), stem);
    return !*name || text_is(name, "-") || is_foreign_path ? stem : name;
}

/* An editor left them, unless a file's name really ends so. */
static void drop_trailing_blanks(Arena *arena, FileClaim *claim)
{
    size_t length = strlen(claim->path);
    while (length && (claim->path[length - 1] == ' ' || claim->path[length - 1] == '\t'))
        length--;
    if (!length || !claim->path[length])
        return;
    claim->likelier_path = claim->path;
    claim->path = text_copy(arena, claim->path, length);
}

static bool load_line(const ChecksumList *list, Arena *scratch, const char *text, uint32_t number)
{
    Loader *loader = list->loader;
    bool is_escaped = *text == '\\';
    ListLine line = {0};
    const char *name = split_line(scratch, text + is_escaped, &line) ? line.name : NULL;
    if (name && (!*name || *name == '-' || *name == '/'))
        name = name_in_sidecar(loader, name);
    if (name && is_escaped)
        name = unescape(scratch, name);
    FileClaim claim = {.path = name ? claimed_path(loader->arena, name, !is_escaped) : "", .line = number};
    /* `shasum -U` has a U for its mode. */
    if (name && *name == 'U' && name[1] && !line.has_mode && !list->has_no_modes) {
        claim.likelier_path = claim.path;
        claim.path = claimed_path(loader->arena, name + 1, !is_escaped);
        claim.ignores_line_ends = true;
    }
    if (!claim.likelier_path)
        drop_trailing_blanks(loader->arena, &claim);
    if (!*claim.path) {
        loader_invalid(loader, NULL, number, "line %u is not \"DIGEST  NAME\" or \"SHA256 (NAME) = DIGEST\"", number);
        return true;
    }
    Entry *entry = loader_entry(loader, claim.path, number);
    if (!entry)
        return false;
    const Doc digest = {.kind = DOC_TEXT, .line = number, .text = line.digest};
    read_digest_of(loader, entry, &digest, hash_of_line(list, &line), "the digest", &claim);
    loader_claim(loader, entry, claim);
    return true;
}

static const char *next_line(const char *line)
{
    line += span_until(line, '\n');
    return line + (*line == '\n');
}

static bool has_line_without_mode(const char *text)
{
    for (const char *line = text; *line; line = next_line(line)) {
        size_t digits = hex_run(line);
        if (digits >= FEWEST_DIGITS &&
            (line[digits] == '\t' || (line[digits] == ' ' && !strchr(" *U", line[digits + 1]))))
            return true;
    }
    return false;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (const char *line = text; *line; line = next_line(line))
        count += span_until(line, '\n') > FEWEST_DIGITS;
    return count;
}

static bool load_lines(Loader *loader, Arena *scratch)
{
    enum { MOST_SCRATCH = 3 << 10 };
    const char *text = loader->file->text;
    loader_expect_entries(loader, count_lines(text));
    ChecksumList list = {.loader = loader, .named = hash_of_list(loader->manifest->path)};
    list.has_no_modes = strstr(text, " U") && has_line_without_mode(text);
    uint32_t number = 1;
    for (const char *line = text; *line; line = next_line(line), number++) {
        line += strspn(line, " \t");
        size_t length = span_until(line, '\n');
        /* Unwrapping a table leaves blanks where its bars were. */
        while (loader->file->wrapping && length && line[length - 1] == ' ')
            length--;
        const char *copy = text_copy(scratch, line, length);
        if (*copy == '#' && hash_named_in(copy))
            list.commented = hash_named_in(copy);
        if (*copy && *copy != '#' && !load_line(&list, scratch, copy, number))
            return false;
        if (scratch->used > MOST_SCRATCH)
            arena_discard(scratch, loader->arena);
    }
    return true;
}

static bool load(Loader *loader)
{
    Arena scratch = {0};
    bool is_loaded = load_lines(loader, &scratch);
    arena_discard(&scratch, loader->arena);
    return is_loaded;
}

static const ManifestName names[] = {
    {"sha256sums", RANK_COMMON},
    {"sha256 sha256sum *sha256sums *sha256sum.txt *sha256sums.txt sha256.txt *-sha256.txt *_sha256.txt "
     "checksums.sha256 "
     "manifest.sha256 sha256sums.sha256",
     RANK_SHA256_LIST},
    {"sha512sum *sha512sums *sha512sum.txt *sha512sums.txt sha512.txt checksums.sha512", RANK_SHA512_LIST},
    {"checksum checksums *checksum.txt *checksums.txt *hashes.txt shasums shasums.txt shasums256.txt", RANK_LIST},
    {"*sums.asc *sums.txt.asc *sum.txt.asc *-checksum", RANK_SIGNED_LIST},
    {"sha1sum *sha1sums *sha1sum.txt *sha1sums.txt", RANK_SHA1_LIST},
    {"md5sum *md5sums *md5sum.txt *md5sums.txt md5.txt *-md5.txt *_md5.txt checksums.md5 *checklist.chk",
     RANK_MD5_LIST},
    {"*.sha256 *.sha256.txt *.sha256sum *.sha512 *.sha512sum *.sha1 *.sha1sum *.md5 *.md5sum", RANK_SIDECAR},
    {"b2sums b3sums b2sums.txt b3sums.txt blake3sums sha384sums *.b3 *.blake3", RANK_UNREAD},
    {0},
};

const Dialect dialect_checksums = {
    .name = "sha256sums",
    .traits = {.root_rule = ROOT_MAYBE_ABOVE},
    .found_as = names,
    .as_text = as_text,
    .bid_on_text = bid_on_text,
    .load = load,
};
