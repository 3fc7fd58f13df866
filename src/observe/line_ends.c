/*
 * Converting a file back and finding the declared digest is proof. That rarely works for binary data, which held both
 * kinds of line end by chance; but conversion leaves it with only one kind, which chance would not.
 */
#include "observe/line_ends.h"

#include "digest/hasher.h"

enum { BLOCK_BYTES = 64 << 10, SAMPLE_BYTES = 4 << 20, SEARCH_BYTES = 128 << 20, MOST_SOUGHT = 3 };

typedef struct {
    Arena arena;
    Source *content;
    Count declared_bytes;
    const Digest *declared;
    const uint8_t *sample; /* the first bytes, or all */
    size_t sample_bytes;
    uint64_t bare, paired; /* the sample's LFs, without and with a CR before them */
    uint64_t chance_pairs; /* the CRLFs that such data would hold */
    bool is_text;
} Evidence;

static int compare_counts(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void count_line_ends(Evidence *evidence)
{
    /* In numbers, the bytes next in value to LF follow a CR as often as LF does. */
    uint64_t after_cr[256] = {0};
    uint64_t feeds = 0;
    for (size_t i = 0; i < evidence->sample_bytes; i++) {
        feeds += evidence->sample[i] == '\n';
        if (i && evidence->sample[i - 1] == '\r')
            after_cr[evidence->sample[i]]++;
    }
    uint64_t neighbours[] = {after_cr[6],  after_cr[7],  after_cr[8], after_cr[9],
                             after_cr[11], after_cr[12], after_cr[14]};
    vec_sort(neighbours, COUNT_OF(neighbours), sizeof *neighbours, compare_counts);
    evidence->chance_pairs = neighbours[COUNT_OF(neighbours) / 2];
    evidence->paired = after_cr['\n'];
    evidence->bare = feeds - evidence->paired;
    evidence->is_text = !memchr(evidence->sample, '\0', evidence->sample_bytes);
}

static bool sample_is_whole(const Evidence *evidence)
{
    return evidence->sample_bytes == evidence->content->size;
}

/* From a count in the sample to one for the file. */
static double in_all(const Evidence *evidence, uint64_t count)
{
    return (double)count * (double)evidence->content->size / (double)evidence->sample_bytes;
}

/* How many bytes the conversion would have added or removed. Negative if the size went the other way. */
static double size_change(const Evidence *evidence, LineEnds made)
{
    double growth = (double)evidence->content->size - (double)evidence->declared_bytes.value;
    return made == LINE_ENDS_CRLF ? growth : -growth;
}

static bool is_worth_undoing(const Evidence *evidence, LineEnds made)
{
    double undone = in_all(evidence, made == LINE_ENDS_CRLF ? evidence->paired : evidence->bare);
    if (!evidence->declared || undone == 0)
        return false;
    if (!evidence->declared_bytes.known)
        return sample_is_whole(evidence) || evidence->is_text;
    double change = size_change(evidence, made);
    if (sample_is_whole(evidence))
        return change == undone;
    return evidence->is_text ? change > 0 : change > undone * 0.9 && change < undone * 1.1;
}

/* Gives each line the other ending. `out` has room for twice the length and one. A last CR is held back. */
static size_t undo_block(LineEnds made, const uint8_t *in, size_t length, uint8_t *out, bool *holds_cr)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        if (in[i] == '\n' ? made == LINE_ENDS_LF : *holds_cr)
            out[count++] = '\r';
        *holds_cr = in[i] == '\r';
        if (!*holds_cr)
            out[count++] = in[i];
    }
    return count;
}

static bool undo_and_compare(Evidence *evidence, LineEnds made)
{
    Source *content = evidence->content;
    uint8_t *block = arena_alloc(&evidence->arena, 3 * BLOCK_BYTES + 1, 1);
    Hasher hasher;
    if (!block || !hasher_start(&hasher, evidence->declared->algorithm))
        return false;
    bool holds_cr = false;
    for (uint64_t at = 0; at < content->size; at += BLOCK_BYTES) {
        size_t length = (size_t)min_u64(content->size - at, BLOCK_BYTES);
        if (!content->read_at(content, at, block, length, &(Fault){0}))
            break;
        hasher_feed(&hasher, block + BLOCK_BYTES, undo_block(made, block, length, block + BLOCK_BYTES, &holds_cr));
    }
    hasher_feed(&hasher, (const uint8_t *)"\r", holds_cr);
    Digest digest = hasher_finish(&hasher);
    return digest_equal(&digest, evidence->declared);
}

/* Whether a few CRs are missing from a file that is small enough to try them before every choice of LFs. */
static bool can_search(const Evidence *evidence)
{
    double missing = size_change(evidence, LINE_ENDS_LF);
    if (!evidence->declared || !evidence->declared_bytes.known || !sample_is_whole(evidence) || evidence->paired ||
        missing < 1 || missing > MOST_SOUGHT)
        return false;
    double work = (double)evidence->sample_bytes + 1000;
    for (int i = 0; i < (int)missing; i++)
        work *= ((double)evidence->bare - i) / (i + 1);
    return work <= SEARCH_BYTES;
}

/* Tries each place from `from` on for CR number `placed`. */
static bool search(const Evidence *evidence, size_t places[MOST_SOUGHT], size_t placed, size_t from)
{
    if (placed < MOST_SOUGHT && evidence->sample_bytes + placed < evidence->declared_bytes.value) {
        for (places[placed] = from; places[placed] < evidence->sample_bytes; places[placed]++)
            if (evidence->sample[places[placed]] == '\n' && search(evidence, places, placed + 1, places[placed] + 1))
                return true;
        return false;
    }
    Hasher hasher;
    hasher_start(&hasher, evidence->declared->algorithm);
    size_t done = 0;
    for (size_t i = 0; i < placed; done = places[i++]) {
        hasher_feed(&hasher, evidence->sample + done, places[i] - done);
        hasher_feed(&hasher, (const uint8_t *)"\r", 1);
    }
    hasher_feed(&hasher, evidence->sample + done, evidence->sample_bytes - done);
    Digest digest = hasher_finish(&hasher);
    return digest_equal(&digest, evidence->declared);
}

static bool seems_made_crlf(const Evidence *evidence, const File *file)
{
    if (evidence->bare || evidence->paired < 2)
        return false;
    if (!evidence->declared_bytes.known)
        return file->damage && evidence->paired >= 16;
    double added = size_change(evidence, LINE_ENDS_CRLF);
    return added > 0 && added <= 2 * in_all(evidence, evidence->paired);
}

/* CR CR LF becomes CR LF, so a few pairs may be left. */
static bool seems_made_lf(const Evidence *evidence, const File *file)
{
    if (evidence->paired > evidence->chance_pairs / 8)
        return false;
    if (!evidence->declared_bytes.known)
        return file->damage && evidence->chance_pairs >= 12;
    double removed = size_change(evidence, LINE_ENDS_LF);
    double expected = in_all(evidence, evidence->chance_pairs);
    /* Damage of another kind than an early end shows that the bytes went from the middle. */
    if (file->damage && file->damage->kind != FAULT_TRUNCATED && file->damage->kind != FAULT_LIMIT && removed > 0 &&
        removed <= (double)evidence->bare)
        return true;
    return expected > 0 && removed >= expected / 4 && removed <= 3 * expected + 3;
}

static void weigh(Evidence *evidence, File *file)
{
    count_line_ends(evidence);
    for (LineEnds made = LINE_ENDS_LF; made <= LINE_ENDS_CRLF && !file->line_ends; made++)
        if (is_worth_undoing(evidence, made) && undo_and_compare(evidence, made))
            file->line_ends = made;
    bool is_searched = !file->line_ends && !evidence->is_text && can_search(evidence);
    if (is_searched && search(evidence, (size_t[MOST_SOUGHT]){0}, 0, 0))
        file->line_ends = LINE_ENDS_LF;
    file->line_ends_are_proven = file->line_ends != LINE_ENDS_UNTOUCHED;

    bool is_whole = file->inventory && !file->damage;
    if (file->line_ends || is_searched || evidence->is_text || is_whole)
        return;
    if (seems_made_crlf(evidence, file))
        file->line_ends = LINE_ENDS_CRLF;
    else if (seems_made_lf(evidence, file))
        file->line_ends = LINE_ENDS_LF;
}

void find_line_end_conversion(Arena *arena, Source *content, Count declared_bytes, const Digest *declared, File *file)
{
    Evidence evidence = {.content = content, .declared_bytes = declared_bytes, .declared = declared};
    evidence.sample_bytes = (size_t)min_u64(content->size, SAMPLE_BYTES);
    uint8_t *sample = arena_alloc(&evidence.arena, evidence.sample_bytes, 1);
    evidence.sample = sample;
    if (sample && content->size && content->read_at(content, 0, sample, evidence.sample_bytes, &(Fault){0}))
        weigh(&evidence, file);
    arena_discard(&evidence.arena, arena);
}
