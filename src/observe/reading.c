#include "observe/reading.h"

#include "digest/hasher.h"
#include "format/format.h"
#include "model/signature.h"
#include "observe/consumers.h"
#include "observe/line_ends.h"
#include "observe/pass_plan.h"
#include "observe/placement.h"
#include "observe/probe_source.h"
#include "observe/recheck.h"
#include "observe/text_facts.h"

static bool is_quick(const JobContext *context)
{
    return context->options->mode == MODE_QUICK;
}

/* Pieces lead to a declared SHA-256, and are of no use without one. */
static const Pieces *pieces_of(const Job *job)
{
    const FileClaim *claim = job->file.listing;
    return claim && job->expected && job->expected->algorithm == DIGEST_SHA256 ? claim->pieces : NULL;
}

bool reading_is_whole(const OpenJob *open)
{
    uint64_t size = open->file.size;
    size_t largest_read = open->file.store->largest_read;
    return size <= (largest_read ? min_u64(largest_read, CHUNK_BYTES) : CHUNK_BYTES) && !pieces_of(open->job);
}

uint64_t reading_longest_section(const OpenJob *open)
{
    const Pieces *pieces = pieces_of(open->job);
    uint64_t size = open->file.size;
    if (!pieces || !pieces_fit(pieces, size))
        return size;
    return min_u64(section_bytes(pieces->bytes, size, open->file.store->is_remote), size);
}

/* ---- The steps of every reading ---- */

static void begin(JobContext *context, Reading *reading, const OpenJob *open)
{
    *reading = (Reading){.job = open->job, .pass = {.arena = &reading->scratch}};
    file_source_start(&reading->source, &open->file, context->options);
}

static void probe_content(JobContext *context, Reading *reading, Source *source, const uint8_t *head)
{
    Job *job = reading->job;
    size_t head_length = (size_t)min_u64(source->size, HEAD_BYTES);
    Identity pointee = {0};
    job->file.content = content_kind(head, head_length, &pointee);
    if (pointee.sha256.known)
        job->file.pointee = arena_copy(&context->arena, &pointee, 1, sizeof pointee);
    if (job->given_views) {
        reading->plan = (PassPlan){.spans = job->given_spans ? *job->given_spans : (Spans){0}, *job->given_views};
        return;
    }
    if (job->file.content != CONTENT_OTHER)
        return;
    Probe probe = {
        .source = source,
        .path = job->file.path,
        .name = job->file.name,
        .is_model = job->wants & WANT_MODEL,
        .skip_values = is_quick(context),
        .head = head,
        .head_length = head_length,
        .arena = &context->arena,
        .scratch = &reading->scratch,
    };
    job->file.inventory = format_probe(&probe);
    reading->damage = probe.fault;
    reading->plan = probe.pass;
}

static void parse(JobContext *context, Reading *reading, Source *source, const uint8_t *head)
{
    Job *job = reading->job;
    probe_content(context, reading, source, head);
    bool is_document = (job->wants & WANT_CONFIG) && !job->file.inventory;
    if (is_document)
        read_config(&context->arena, source, &job->file, &reading->damage);
    bool is_unread_text = !is_document && !job->file.inventory && !job->given_views;
    /* The summary of a vocabulary passes over most of its text. */
    if (is_unread_text || (is_document && name_has(job->file.name, NAME_VOCABULARY)))
        search_text_for_secrets(&context->arena, source, head, (size_t)min_u64(source->size, HEAD_BYTES), &job->file);
    place_tensors(&context->arena, job->file.path, &reading->plan);
}

static void add_other_digests(JobContext *context, Reading *reading)
{
    const Job *job = reading->job;
    unsigned algorithms = job->algorithms | (job->expected ? 1U << job->expected->algorithm : 0);
    algorithms &= ~(1U << DIGEST_SHA256);
    reading->other_digests = algorithms ? NEW_ARRAY(&context->arena, Digest, DIGEST_ALGORITHM_COUNT) : NULL;
    for (size_t i = 0; reading->other_digests && i < DIGEST_ALGORITHM_COUNT; i++) {
        reading->other_digests[i].algorithm = (uint8_t)i;
        if (algorithms & 1U << i)
            consume_digest(&reading->pass, &reading->other_digests[i], (ByteRange){0, reading->source.file.size});
    }
    for (size_t i = 0; job->range_digests && i < job->range_digests->count; i++) {
        RangeDigest *part = &job->range_digests->items[i];
        part->found = (Digest){0};
        if (range_fits(part->range.offset, part->range.length, reading->source.file.size))
            consume_digest(&reading->pass, &part->found, part->range);
    }
}

static void add_consumers(JobContext *context, Reading *reading)
{
    pass_add_plan(&reading->pass, &reading->plan, reading->source.file.size);
    EACH (ParsedRange, parsed, &reading->parsed)
        consume_parsed(&reading->pass, parsed);
    add_other_digests(context, reading);
}

static void start_pass(Reading *reading)
{
    const StoreFile *file = &reading->source.file;
    if (!pass_start(&reading->pass, file->size, chain_stride(&reading->chain, file->store->is_remote)))
        pass_discard(&reading->pass);
}

/* A failed CRC explains whatever the probe tripped over. */
static const Fault *choose_damage(const Fault *of_probe, const Fault *of_pass)
{
    if (of_probe->kind && (of_pass->kind != FAULT_CRC || of_probe->kind == FAULT_LIMIT))
        return of_probe;
    return of_pass->kind ? of_pass : NULL;
}

/* Records why a file has no facts, if it could not be read or has changed since it was opened. */
static bool confirm_reading(JobContext *context, Job *job, FileSource *source, FirstReading first)
{
    const char *change = source->error ? NULL : recheck_file(&context->session, source, first);
    if (source->error)
        job_record_error(context, job, source->error);
    else if (change)
        job_record_change(job, change);
    return !source->error && !change;
}

static bool record_facts(JobContext *context, const Reading *reading, const Fault *of_pass)
{
    Job *job = reading->job;
    const StoreFile *file = &reading->source.file;
    if (of_pass->kind == FAULT_CHANGED) {
        job_record_change(job, "it was written to");
        return false;
    }
    const Fault *damage = choose_damage(&reading->damage, of_pass);
    job->file.presence = PRESENCE_READ;
    job->file.found = (Identity){file->size, reading->sha256};
    if (job->file.inventory || job->given_views)
        job->as_read = arena_copy(&context->arena, file, 1, sizeof *file);
    job->file.other_digests = reading->other_digests;
    job->file.listed_digest = is_quick(context) ? file->advertised : NULL;
    job->file.damage = damage ? arena_copy(&context->arena, damage, 1, sizeof *damage) : NULL;
    return true;
}

static void end(JobContext *context, Reading *reading)
{
    store_close_file(&reading->source.file);
    arena_discard(&reading->scratch, &context->arena);
}

static void look_for_converted_line_ends(JobContext *context, Job *job, Source *content)
{
    const FileClaim *claim = job->file.listing;
    Count bytes = claim && !claim->bytes_are_vague && !claim->ignores_line_ends ? claim->bytes : (Count){0};
    const Digest *found = job->expected ? file_digest(&job->file, job->expected->algorithm) : NULL;
    bool is_hashed = found && found->known;
    bool is_as_declared = is_hashed ? digest_equal(found, job->expected) : !bytes.known;
    if (!is_as_declared && !count_is(bytes, content->size) && job->file.content == CONTENT_OTHER)
        find_line_end_conversion(&context->arena, content, bytes, is_hashed ? job->expected : NULL, &job->file);
}

/* ---- Files that are read whole ---- */

static size_t size_of(const LoadedFile *file)
{
    return (size_t)file->closed.file.size;
}

static void record_digest(JobContext *context, const LoadedFile *file, Digest digest)
{
    Job *job = file->closed.job;
    if (job->file.presence != PRESENCE_READ)
        return;
    job->file.found.sha256 = digest;
    MemorySource memory = memory_source(file->bytes, size_of(file));
    look_for_converted_line_ends(context, job, &memory.source);
}

static Digest hash_alone(const JobContext *context, const LoadedFile *file)
{
    Hasher hasher;
    if ((!context->options->no_pairing && sha256_lone_kernel() != sha256_portable_kernel()) ||
        !hasher_start(&hasher, DIGEST_SHA256))
        return sha256_of(file->bytes, size_of(file));
    hasher_feed(&hasher, file->bytes, size_of(file));
    Digest digest = hasher_finish(&hasher);
    return digest.known ? digest : sha256_of(file->bytes, size_of(file));
}

/*
 * --quick confirms no digest. But where a server lists one that cannot be compared with the claim, the bytes are here
 * already, and can show a stale file of the right size as a listed digest would.
 */
static Digest hash_to_refute(const JobContext *context, const LoadedFile *file)
{
    const Digest *listed = file->closed.job->file.listed_digest;
    const Digest *expected = file->closed.job->expected;
    if (!listed || !expected || expected->algorithm != DIGEST_SHA256 || listed->algorithm == DIGEST_SHA256)
        return (Digest){0};
    Digest found = hash_alone(context, file);
    return digest_equal(&found, expected) ? (Digest){0} : found;
}

static void hash_pair(JobContext *context, const LoadedFile files[2])
{
    Sha256 a;
    Sha256 b;
    sha256_start(&a);
    sha256_start(&b);
    sha256_feed_pair((Sha256Feed){&a, files[0].bytes, size_of(&files[0])},
                     (Sha256Feed){&b, files[1].bytes, size_of(&files[1])});
    record_digest(context, &files[0], sha256_finish(&a));
    record_digest(context, &files[1], sha256_finish(&b));
}

static void examine_whole(JobContext *context, const LoadedFile *file)
{
    Reading reading;
    begin(context, &reading, &file->closed);
    MemorySource memory = memory_source(file->bytes, size_of(file));
    parse(context, &reading, &memory.source, file->bytes);
    if (!is_quick(context))
        add_consumers(context, &reading);
    if (reading.pass.feedings.count)
        start_pass(&reading);
    if (reading.pass.section_count)
        pass_feed(reading.pass.sections, file->bytes, size_of(file));
    Fault of_pass = {0};
    pass_finish(&reading.pass, &context->arena, &of_pass);
    record_facts(context, &reading, &of_pass);
    end(context, &reading);
}

bool reading_load(JobContext *context, OpenJob *open, uint8_t *buffer)
{
    static const Digest not_yet;
    static const ParsedRanges none;
    FileSource source;
    file_source_start(&source, &open->file, context->options);
    file_source_read(&source, (ByteRange){0, open->file.size}, buffer);
    FirstReading first = {buffer, &not_yet, &none, open->job->expected};
    bool is_loaded = confirm_reading(context, open->job, &source, first);
    store_close_file(&source.file);
    open->file = source.file;
    return is_loaded;
}

void reading_examine(JobContext *context, const LoadedFile *files, size_t count, bool pairs)
{
    const LoadedFile *last = files + count;
    for (const LoadedFile *file = files; file < last; file++)
        examine_whole(context, file);
    for (; pairs && last - files >= 2; files += 2)
        hash_pair(context, files);
    for (; files < last; files++)
        record_digest(context, files, is_quick(context) ? hash_to_refute(context, files) : hash_alone(context, files));
}

/* ---- Files that are read in sections ---- */

static PieceChain choose_chain(JobContext *context, Reading *reading)
{
    const Pieces *pieces = pieces_of(reading->job);
    uint64_t size = reading->source.file.size;
    if (context->options->records_pieces)
        return chain_to_record(&context->arena, size);
    return pieces && pieces_fit(pieces, size) ? chain_to_check(&reading->scratch, pieces, size) : (PieceChain){0};
}

void reading_start(JobContext *context, Reading *reading, const OpenJob *open)
{
    begin(context, reading, open);
    ProbeSource probed = probe_source(&reading->source, &reading->scratch);
    uint8_t head[HEAD_BYTES];
    if (probed.source.read_at(&probed.source, 0, head, (size_t)min_u64(sizeof head, open->file.size), &(Fault){0}))
        parse(context, reading, &probed.source, head);
    reading->parsed = probe_source_finish(&probed);
    if (is_quick(context) || reading->source.error)
        return;
    reading->chain = choose_chain(context, reading);
    add_consumers(context, reading);
    start_pass(reading);
}

static void record_pieces(JobContext *context, const Reading *reading)
{
    const PieceChain *chain = &reading->chain;
    Job *job = reading->job;
    PieceFacts facts = {0};
    if (chain->recorded)
        facts.recorded = (Pieces){chain->piece_bytes, chain->recorded, chain->count - 1};
    else if (!pieces_of(job) || chain->count || !reading->sha256.known)
        return;
    else if (digest_equal(&reading->sha256, job->expected))
        facts.were_unusable = true;
    else
        chain_locate_damage(&context->arena, &reading->broken_chain, &reading->plan, &facts);
    job->file.pieces = arena_copy(&context->arena, &facts, 1, sizeof facts);
}

bool reading_finish(JobContext *context, Reading *reading)
{
    Job *job = reading->job;
    /* The true digest needs a second read, and what is scanned and parsed must be what that one hashes. */
    if (reading->pass.section_count && !reading->source.error &&
        chain_close(&reading->chain, &reading->sha256, job->expected)) {
        reading->broken_chain = reading->chain;
        reading->chain = (PieceChain){0};
        reading->sha256 = (Digest){0};
        pass_discard(&reading->pass);
        add_consumers(context, reading);
        start_pass(reading);
        if (reading->pass.section_count)
            return false;
    }
    Fault of_pass = {0};
    pass_finish(&reading->pass, &context->arena, &of_pass);
    FirstReading first = {NULL, &reading->sha256, &reading->parsed, job->expected};
    if (confirm_reading(context, job, &reading->source, first) && record_facts(context, reading, &of_pass)) {
        record_pieces(context, reading);
        look_for_converted_line_ends(context, job, &reading->source.source);
        store_fail_if_own_trouble(&context->arena, reading->source.error);
    }
    end(context, reading);
    return true;
}
