/*
 * Access tokens of known forms. They are overwritten where a file's bytes become text (a stream's strings, a text
 * file, a Doc), so nothing later holds one, and no output has to remember to hide it.
 */
#ifndef CKPTCHECK_BASE_SECRET_H
#define CKPTCHECK_BASE_SECRET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SHORTEST_SECRET = 20, LONGEST_SECRET = 512, LONGEST_SECRET_KEY = 47 };

/* The first token that was found. All zeros is none. */
typedef struct {
    const char *kind; /* such as "a Hugging Face token" */
    uint32_t line;
    char key[LONGEST_SECRET_KEY + 1]; /* the name that it stood under, or "" */
} Secret;

/* Whether secret_hide would find a token. `key` is the name that the text stands under, or NULL. */
bool secret_is_in(const char *text, size_t length, const char *key);

/* The same, only for a token that is known by its key. */
bool secret_is_named(const char *text, const char *key);

/* Overwrites every token with a word of the same length, and describes the first unless `first` has one already. */
void secret_hide(char *text, size_t length, const char *key, Secret *first);

/* Records the name that a token stood under, if it reads like the name of one. */
void secret_set_key(Secret *secret, const char *key);

/* The length of the text without its last word, which may go on in the text that follows. */
size_t secret_whole_words(const char *text, size_t length);

#endif
