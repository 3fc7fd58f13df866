/* What one file of a tokenizer says about token ids: enough to hold it to an embedding, however large the file. */
#ifndef CKPTCHECK_MODEL_VOCABULARY_H
#define CKPTCHECK_MODEL_VOCABULARY_H

#include "base/arena.h"
#include "base/number.h"

/* Of the first three, a loader takes the first that it finds. */
typedef enum {
    VOCABULARY_WHOLE,     /* tokenizer.json */
    VOCABULARY_TABLE,     /* vocab.json or vocab.txt */
    VOCABULARY_PIECES,    /* a SentencePiece model */
    VOCABULARY_ADDITIONS, /* only added and special tokens */
} VocabularyKind;

typedef struct {
    uint64_t id;
    const char *text;
    bool is_special;
} AddedToken;

typedef VEC(AddedToken) AddedTokens;

typedef struct {
    VocabularyKind kind;
    uint64_t size;         /* one past the highest id, without the added tokens */
    AddedTokens added;     /* only the highest, by falling id; always with the highest that is not special */
    Strings special_texts; /* the tokens that it names as special, less the next */
    Strings needed_texts;  /* those that pad, start or end a text */
    bool is_generic;       /* its class has no vocabulary built in, nor does it bring code of its own */
} Vocabulary;

#endif
