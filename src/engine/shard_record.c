#include "engine/shard_record.h"

#include "digest/sha256.h"

static void feed_text(Sha256 *hash, const char *text)
{
    text = text ? text : "";
    sha256_feed(hash, (const uint8_t *)text, strlen(text) + 1);
}

/* Of what it says rather than of its bytes, since a manifest may be several files. */
static Digest digest_of_manifest(const Manifest *manifest)
{
    Sha256 hash;
    sha256_start(&hash);
    feed_text(&hash, show_plain(manifest->document_crc).text);
    for (size_t i = 0; i < manifest->entries.count; i++) {
        feed_text(&hash, manifest->entries.items[i]->name);
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files) {
            feed_text(&hash, claim->path);
            feed_text(&hash, show_plain(claim->line).text);
            feed_text(&hash, claim->bytes.known ? show_plain(claim->bytes.value).text : NULL);
            feed_text(&hash, claim->digest.known ? show_digest(&claim->digest).text : NULL);
        }
    }
    feed_text(&hash, show_plain(manifest->defects.count).text);
    return sha256_finish(&hash);
}

/* In the order of the option table, as `name` or `name=value`. A baseline counts by what it says, not where it lies. */
static void list_options(Arena *arena, const Options *options, const Manifests *baselines, Strings *listed)
{
    const ckptcheck_option_info *row;
    for (size_t i = 0; (row = ckptcheck_option("verify", i)); i++) {
        if (word_in(row->name, "shard jobs no-pairing root baseline settings"))
            continue;
        EACH (const Setting, setting, &options->settings)
            if (text_is(setting->name, row->name))
                PUSH(arena, listed,
                     *setting->value ? text_format(arena, "%s=%s", row->name, setting->value) : row->name);
    }
    for (size_t i = 0; i < baselines->count; i++) {
        Digest digest = digest_of_manifest(baselines->items[i]);
        PUSH(arena, listed, text_format(arena, "baseline=%.16s", show_digest(&digest).text));
    }
}

void record_shard(Arena *arena, Report *report, const Options *options, const Manifest *manifest,
                  const Manifests *baselines)
{
    ShardRecord record = {
        .number = options->shard.number,
        .count = options->shard.count,
        .release_entries = manifest->entries.count,
        .manifest_digest = digest_of_manifest(manifest),
    };
    list_options(arena, options, baselines, &record.options);
    report->shard = arena_copy(arena, &record, 1, sizeof record);
    /* The files of other shards are the release's too. */
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            PUSH(arena, &report->unopened, text_clone(arena, claim->path));
}
