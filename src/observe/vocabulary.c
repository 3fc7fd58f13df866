#include "observe/vocabulary.h"

#include "base/limit.h"
#include "base/path.h"
#include "syntax/json_stream.h"
#include "syntax/protobuf.h"

enum { MOST_KEPT = 256, LONGEST_KEPT_TEXT = 200 };
enum { MODEL_PIECE = 1, PIECE_TEXT = 1 };

typedef struct {
    Arena *arena;
    Stream *stream;
    JsonReader json;
    Vocabulary vocabulary;
    AddedTokens added; /* all of them, in the scratch arena */
    bool names_generic_class, names_own_code;
} VocabularyReader;

typedef bool (*ItemReader)(VocabularyReader *reader, const JsonValue *item);

static Count id_in(const char *text)
{
    Count id = {0};
    id.known = text && parse_digits(&text, &id.value) && !*text;
    return id;
}

static Count id_of(const JsonValue *value)
{
    return id_in(value->kind == DOC_NUMBER ? value->text : NULL);
}

static const char *keep_text(Arena *arena, const char *text)
{
    size_t length = strnlen(text, LONGEST_KEPT_TEXT);
    char *kept = arena_alloc(arena, length + 1, 1);
    if (!kept)
        return "";
    secret_hide(memcpy(kept, text, length), length, NULL, &(Secret){0});
    return kept;
}

static bool each_item(VocabularyReader *reader, const JsonValue *container, ItemReader read)
{
    for (JsonValue item; json_next(&reader->json, container, &item);)
        if (!read(reader, &item))
            return false;
    return true;
}

static bool add_token(VocabularyReader *reader, AddedToken token)
{
    return within_limit(reader->stream->fault, LIMIT_VALUES, reader->added.count + 1) &&
           PUSH(reader->stream->scratch, &reader->added, token);
}

/* An item of a map from text to id, or of Unigram's list, where the place is the id. */
static bool read_table_item(VocabularyReader *reader, const JsonValue *item)
{
    uint64_t *size = &reader->vocabulary.size;
    Count id = item->key ? id_of(item) : count_of(*size);
    if (id.known)
        *size = max_u64(*size, saturating_add(id.value, 1));
    return true;
}

/* Its id is a field, or else its key. */
static bool read_added_token(VocabularyReader *reader, const JsonValue *record)
{
    Count id = id_in(record->key);
    AddedToken token = {.text = ""};
    for (JsonValue field; record->kind == DOC_MAP && json_next(&reader->json, record, &field);) {
        if (text_is(field.key, "id"))
            id = id_of(&field);
        else if (text_is(field.key, "content"))
            token.text = keep_text(reader->stream->scratch, field.text);
        else if (text_is(field.key, "special"))
            token.is_special = text_is(field.text, "true");
    }
    token.id = id.value;
    return !id.known || add_token(reader, token);
}

static bool read_model_item(VocabularyReader *reader, const JsonValue *item)
{
    return !item->key || !text_is(item->key, "vocab") || each_item(reader, item, read_table_item);
}

static bool read_tokenizer_item(VocabularyReader *reader, const JsonValue *item)
{
    if (text_is(item->key, "added_tokens"))
        return each_item(reader, item, read_added_token);
    return !text_is(item->key, "model") || each_item(reader, item, read_model_item);
}

static bool read_addition(VocabularyReader *reader, const JsonValue *item)
{
    Count id = id_of(item);
    return !id.known || add_token(reader, (AddedToken){id.value, keep_text(reader->stream->scratch, item->key), false});
}

/* A token is named by its text, or by a map with that as its `content`. */
static bool read_named_token(VocabularyReader *reader, const JsonValue *value, Strings *texts)
{
    JsonValue content = *value;
    while (value->kind == DOC_MAP && json_next(&reader->json, value, &content) && !text_is(content.key, "content"))
        content.kind = DOC_NULL;
    if (content.kind != DOC_TEXT)
        return true;
    return within_limit(reader->stream->fault, LIMIT_VALUES, texts->count + 1) &&
           PUSH(reader->arena, texts, keep_text(reader->arena, content.text));
}

static bool read_special_token(VocabularyReader *reader, const JsonValue *value)
{
    return read_named_token(reader, value, &reader->vocabulary.special_texts);
}

static bool read_setting(VocabularyReader *reader, const JsonValue *item)
{
    if (text_is(item->key, "tokenizer_class") && item->kind == DOC_TEXT)
        reader->names_generic_class = word_in(item->text, "PreTrainedTokenizerFast TokenizersBackend");
    reader->names_own_code |= text_is(item->key, "auto_map");
    reader->vocabulary.is_generic = reader->names_generic_class && !reader->names_own_code;
    if (text_is(item->key, "added_tokens_decoder"))
        return each_item(reader, item, read_added_token);
    if (word_in(item->key, "additional_special_tokens extra_special_tokens model_specific_special_tokens"))
        return each_item(reader, item, read_special_token);
    if (word_in(item->key, "pad_token bos_token eos_token cls_token sep_token"))
        return read_named_token(reader, item, &reader->vocabulary.needed_texts);
    return !ends_with_nocase(item->key, "_token") || read_special_token(reader, item);
}

static bool read_json(VocabularyReader *reader, VocabularyKind kind, ItemReader read)
{
    JsonValue root;
    reader->vocabulary.kind = kind;
    if (!json_start(&reader->json, reader->stream, stream_left(reader->stream), JSON_PYTHON, &root))
        return false;
    if (root.kind == DOC_MAP)
        return each_item(reader, &root, read) && json_finish(&reader->json);
    /* Other programs keep a list of words under the name vocab.json. */
    if (json_finish(&reader->json) && kind != VOCABULARY_TABLE)
        fail_at(reader->stream->fault, 1, "it does not hold keys and values");
    return false;
}

/* One token a line. Blank lines at the end are none that a text could give. */
static bool read_lines(VocabularyReader *reader)
{
    uint8_t chunk[4096];
    uint64_t line = 1;
    reader->vocabulary.kind = VOCABULARY_TABLE;
    for (size_t length; (length = (size_t)min_u64(stream_left(reader->stream), sizeof chunk));) {
        if (!stream_read(reader->stream, chunk, length))
            return false;
        for (size_t i = 0; i < length; i++) {
            if (chunk[i] == '\n')
                line++;
            else if (chunk[i] != '\r')
                reader->vocabulary.size = line;
        }
    }
    return true;
}

static bool count_piece(void *context, const ProtoField *field)
{
    Vocabulary *vocabulary = context;
    vocabulary->size += field->number == MODEL_PIECE && field->wire == WIRE_BYTES;
    return true;
}

/* Llama 3 and others keep a text file of their own under SentencePiece's usual name. */
static bool read_pieces(VocabularyReader *reader)
{
    Stream *stream = reader->stream;
    uint8_t head[3];
    reader->vocabulary.kind = VOCABULARY_PIECES;
    if (stream_left(stream) < sizeof head || !stream_read(stream, head, sizeof head))
        return false;
    if (head[0] != (MODEL_PIECE << 3 | WIRE_BYTES) || head[1] == '\n' || head[2] != (PIECE_TEXT << 3 | WIRE_BYTES))
        return false;
    return stream_enter(stream, stream->region) &&
           proto_each_field(stream, stream->region.length, count_piece, &reader->vocabulary);
}

static bool read_by_name(VocabularyReader *reader, const char *name)
{
    if (text_is_nocase(name, "tokenizer.json"))
        return read_json(reader, VOCABULARY_WHOLE, read_tokenizer_item);
    if (text_is_nocase(name, "vocab.json"))
        return read_json(reader, VOCABULARY_TABLE, read_table_item);
    if (text_is_nocase(name, "added_tokens.json"))
        return read_json(reader, VOCABULARY_ADDITIONS, read_addition);
    if (ends_with_nocase(name, ".json"))
        return read_json(reader, VOCABULARY_ADDITIONS, read_setting);
    return ends_with_nocase(name, ".txt") ? read_lines(reader) : read_pieces(reader);
}

static int compare_by_falling_id(const void *a, const void *b)
{
    const AddedToken *x = a;
    const AddedToken *y = b;
    return x->id != y->id ? compare_u64(y->id, x->id) : strcmp(x->text, y->text);
}

/* Every step of a run has a copy of the tokenizer, and some have thousands of added tokens. */
static void keep_highest(VocabularyReader *reader)
{
    AddedTokens *kept = &reader->vocabulary.added;
    bool has_plain = false;
    SORT(&reader->added, compare_by_falling_id);
    EACH (const AddedToken, token, &reader->added) {
        if (kept->count >= MOST_KEPT && (has_plain || token->is_special))
            continue;
        PUSH(reader->arena, kept, (AddedToken){token->id, text_clone(reader->arena, token->text), token->is_special});
        has_plain |= !token->is_special;
    }
}

const Vocabulary *vocabulary_read(Arena *arena, Stream *stream, const char *path)
{
    VocabularyReader reader = {.arena = arena, .stream = stream};
    if (!stream_left(stream)) {
        fail_at(stream->fault, 0, "the file is empty");
        return NULL;
    }
    if (!read_by_name(&reader, path_basename(path)))
        return NULL;
    keep_highest(&reader);
    return arena_copy(arena, &reader.vocabulary, 1, sizeof reader.vocabulary);
}
