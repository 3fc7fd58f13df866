#include "observe/text_facts.h"

#include "base/limit.h"
#include "observe/vocabulary.h"
#include "syntax/json_tree.h"
#include "syntax/text_file.h"

/* Up to here a trainer state is read like any config, in whatever encoding or wrapping. */
enum { LARGEST_STATE_IN_MEMORY = 1 << 20 };

/* Larger text is data, such as a vocabulary or a log, and only worth a second read if it is parsed. */
enum { LARGEST_SEARCHED_CONFIG = 4 << 20, LARGEST_SEARCHED_TEXT = 128 << 10 };

/* A trainer state carries the whole training log, and a run has many of them. */
static const Doc *top_level_scalars(Arena *arena, Arena *scratch, const Doc *state)
{
    DocItems items = {0};
    EACH_ITEM (item, doc_is(state, DOC_MAP) ? state : NULL) {
        const Doc *value = item->value;
        if (value->kind == DOC_NUMBER || value->kind == DOC_TEXT)
            PUSH(scratch, &items,
                 (DocItem){text_clone(arena, item->key),
                           doc_scalar(arena, value->kind, text_clone(arena, value->text), value->line)});
    }
    return doc_container(arena, DOC_MAP, items.items, items.count, 1);
}

static void keep_secret(Arena *arena, File *file, const Secret *secret)
{
    if (secret->kind && !file->secret)
        file->secret = arena_copy(arena, secret, 1, sizeof *secret);
}

static void read_in_memory(Arena *arena, Stream *stream, File *file)
{
    Arena *scratch = stream->scratch;
    uint64_t size = stream_left(stream);
    uint8_t *bytes =
        within_limit(stream->fault, LIMIT_CONFIG_BYTES, size) ? arena_alloc(scratch, (size_t)size, 1) : NULL;
    TextFile text;
    if (!bytes || !stream_read(stream, bytes, (size_t)size) ||
        !text_file_read(scratch, file->path, bytes, (size_t)size, &text, stream->fault))
        return;
    keep_secret(arena, file, &text.secret);
    bool is_state = name_has(file->name, NAME_TRAINER_STATE);
    const Doc *doc = text_file_parse(is_state ? scratch : arena, &text, false, stream->fault);
    file->config = doc && is_state ? top_level_scalars(arena, scratch, doc) : doc;
    file->wrapping = text.wrapping;
}

void read_config(Arena *arena, Source *source, File *file, Fault *fault)
{
    Arena scratch = {0};
    Stream stream = stream_over(source, &scratch, fault);
    if (name_has(file->name, NAME_VOCABULARY) && file->role != ROLE_CONFIG)
        file->vocabulary = vocabulary_read(arena, &stream, file->path);
    else if (name_has(file->name, NAME_TRAINER_STATE) && source->size > LARGEST_STATE_IN_MEMORY)
        file->config = json_read_scalars(arena, &stream);
    else
        read_in_memory(arena, &stream, file);
    /* A stream knows only the line within one string. */
    stream.secret.line = 0;
    keep_secret(arena, file, &stream.secret);
    arena_discard(&scratch, arena);
}

void search_text_for_secrets(Arena *arena, Source *source, const uint8_t *head, size_t head_length, File *file)
{
    uint64_t largest = name_has(file->name, NAME_CONFIG_ENDING) ? LARGEST_SEARCHED_CONFIG : LARGEST_SEARCHED_TEXT;
    if (source->size > largest || source->size < SHORTEST_SECRET || memchr(head, '\0', head_length))
        return;
    Arena scratch = {0};
    Secret secret = {0};
    char *text = arena_alloc(&scratch, (size_t)source->size, 1);
    if (text && source->read_at(source, 0, text, (size_t)source->size, &(Fault){0}))
        secret_hide(text, (size_t)source->size, NULL, &secret);
    keep_secret(arena, file, &secret);
    arena_discard(&scratch, arena);
}
