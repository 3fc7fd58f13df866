#include "base/secret.h"

#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC UPPER LOWER DIGITS

typedef struct {
    const char *kind;
    const char *prefix;
    const char *alphabet; /* of the body, which follows the prefix */
    size_t shortest, longest;
    const char *needs_one_of; /* what a random body all but surely has, and a name or a digest of its length has not */
} Form;

/* A form needs a prefix that its maker chose for scanners to find. Bare hexadecimal keys look like any digest. */
static const Form forms[] = {
    {"a Hugging Face token", "hf_", ALPHANUMERIC, 34, 40, UPPER},
    {"a Hugging Face token", "api_org_", ALPHANUMERIC, 34, 34, UPPER},
    {"a GitHub token", "ghp_", ALPHANUMERIC, 36, 251, UPPER},
    {"a GitHub token", "gho_", ALPHANUMERIC, 36, 251, UPPER},
    {"a GitHub token", "ghu_", ALPHANUMERIC, 36, 251, UPPER},
    {"a GitHub token", "ghs_", ALPHANUMERIC, 36, 251, UPPER},
    {"a GitHub token", "ghr_", ALPHANUMERIC, 36, 251, UPPER},
    {"a GitHub token", "github_pat_", ALPHANUMERIC "_", 82, 244, UPPER},
    {"a GitLab token", "glpat-", ALPHANUMERIC "_-", 20, 300, UPPER},
    /* No peptide has these letters, and no word these digits. */
    {"an AWS access key", "AKIA", UPPER DIGITS, 16, 16, "BJOUXZ" DIGITS},
    {"an AWS access key", "ASIA", UPPER DIGITS, 16, 16, "234567"},
    {"a Weights & Biases key", "wandb_v1_", ALPHANUMERIC "_", 77, 77, UPPER},
    {"an OpenAI key", "sk-proj-", ALPHANUMERIC "_-", 48, 300, UPPER},
    {"an OpenAI key", "sk-svcacct-", ALPHANUMERIC "_-", 48, 300, UPPER},
    {"an OpenAI key", "sk-admin-", ALPHANUMERIC "_-", 48, 300, UPPER},
    {"an OpenAI key", "sk-", ALPHANUMERIC, 48, 48, UPPER},
    {"an Anthropic key", "sk-ant-", ALPHANUMERIC "_-", 90, 120, UPPER},
    {"a Google API key", "AIza", ALPHANUMERIC "_-", 35, 35, UPPER},
    {"a Slack token", "xoxb-", ALPHANUMERIC "-", 40, 100, UPPER},
    {"a Slack token", "xoxp-", ALPHANUMERIC "-", 60, 100, DIGITS},
};

/* The secret half of an AWS key has no prefix, and is known by the name before it. */
static const Form aws_secret = {"an AWS secret key", "", ALPHANUMERIC "/+", 40, 40, UPPER};
static const char *const aws_secret_names[] = {"secret_access_key", "secretaccesskey", "aws_secret_key"};

/* Parts of placeholders, and of the examples in GitHub's manual. */
#define PLACEHOLDER_WORDS "example your token redacted placeholder changeme dummy 16c7e42f292c 1b4a2e778383"

typedef struct {
    const Form *form; /* NULL for none */
    size_t body, end;
} Match;

/* Letters, digits, `-` and `_`, as a bit each: a branch here would be mispredicted all through a digest. */
static bool is_word_byte(char c)
{
    static const uint64_t bits[4] = {0x03ff200000000000, 0x07fffffe87fffffe};
    return bits[(uint8_t)c / 64] >> (uint8_t)c % 64 & 1;
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* Whether `length` characters in a row are each `step` above the one before, as in xxxxxx or 12345678. */
static bool has_run(const char *text, int step, size_t length)
{
    size_t run = 1;
    for (; text[1] && run < length; text++)
        run = text[1] - text[0] == step ? run + 1 : 1;
    return run == length;
}

static bool is_placeholder(const Form *form, const char *body, size_t length)
{
    char text[LONGEST_SECRET];
    snprintf(text, sizeof text, "%.*s", (int)length, body);
    return !strpbrk(text, form->needs_one_of) || has_run(text, 0, 6) || has_run(text, 1, 8) ||
           contains_any_nocase(text, PLACEHOLDER_WORDS);
}

static Match match_form(const Form *form, const char *text, size_t length, size_t start)
{
    size_t body = start + strlen(form->prefix);
    if (body + form->shortest > length || memcmp(text + start, form->prefix, body - start) != 0)
        return (Match){0};
    size_t end = body;
    while (end < length && end - body <= form->longest && is_one_of(text[end], form->alphabet))
        end++;
    bool word_goes_on = end < length && text[end] != '-' && is_word_byte(text[end]);
    if (end - body < form->shortest || end - body > form->longest || word_goes_on ||
        is_placeholder(form, text + body, end - body))
        return (Match){0};
    return (Match){form, body, end};
}

static bool names_aws_secret(const char *text, size_t end)
{
    for (size_t i = 0; i < COUNT_OF(aws_secret_names); i++) {
        size_t length = strlen(aws_secret_names[i]);
        if (end >= length && starts_with_nocase(text + end - length, aws_secret_names[i]))
            return true;
    }
    return false;
}

/* Where a word really starts: after the rest of \n, \u003d or %3D. */
static size_t skip_escape(const char *text, size_t start)
{
    if (start && text[start - 1] == '\\')
        return start + (text[start] == 'u' ? 5 : 1);
    return start && text[start - 1] == '%' ? start + 2 : start;
}

static Match match_prefixed(const char *text, size_t length, size_t start)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Match match = text[start] == forms[i].prefix[0] ? match_form(&forms[i], text, length, start) : (Match){0};
        if (match.form)
            return match;
    }
    return (Match){0};
}

static size_t count_in_body(const char *text, Match match, const char *set)
{
    size_t count = 0;
    for (size_t i = match.body; i < match.end; i++)
        count += is_one_of(text[i], set);
    return count;
}

/* Words are mostly of a few common letters, and digests and dates have few letters of one case or the other. */
static bool looks_random(const char *text, Match match)
{
    size_t length = match.end - match.body;
    bool has_cases = is_one_of('a', match.form->alphabet);
    if (count_in_body(text, match, has_cases ? "aeilnorst" : "AEILNORST") * 5 >= length * 2)
        return false;
    return !has_cases ||
           (count_in_body(text, match, UPPER) * 8 >= length && count_in_body(text, match, LOWER) * 8 >= length);
}

/* What follows the next dash before `end`, or the next underscore before `name_end`; or else `end`. */
static size_t next_part(const char *text, size_t at, size_t name_end, size_t end)
{
    const char *dash = memchr(text + at, '-', end - at);
    size_t next = dash ? (size_t)(dash - text) + 1 : end;
    const char *underscore = at < name_end ? memchr(text + at, '_', (size_t)min_u64(next, name_end) - at) : NULL;
    return underscore ? (size_t)(underscore - text) + 1 : next;
}

/*
 * A token may follow any dash in the word, as in ${NAME:-default}. After an underscore it takes more, since
 * `model_hf_` also starts many names: a random body, and no more before it than a name, which base64 is not.
 */
static Match match_word(const char *text, size_t length, size_t start, size_t end)
{
    enum { LONGEST_NAME = 128 };
    size_t first = skip_escape(text, start);
    for (size_t at = first; at < end; at = next_part(text, at, first + LONGEST_NAME, end)) {
        Match match = match_prefixed(text, length, at);
        if (match.form && (at == first || text[at - 1] == '-' || looks_random(text, match)))
            return match;
    }
    if (ascii_lower(text[end - 1]) != 'y' || !names_aws_secret(text, end))
        return (Match){0};
    while (end < length && is_one_of(text[end], " \t\"'\\:="))
        end++;
    return match_form(&aws_secret, text, length, end);
}

/* Only long words matter, so it looks ahead by the least length, and most bytes of binary data are never read. */
static Match find_from(const char *text, size_t length, size_t at, const char *key)
{
    enum { SHORTEST_WORD = sizeof "aws_secret_key" - 1 };
    if (at == 0 && length == aws_secret.shortest && key && names_aws_secret(key, strlen(key)))
        return match_form(&aws_secret, text, length, 0);
    while (at + SHORTEST_WORD <= length) {
        size_t end = at + SHORTEST_WORD;
        size_t start = end;
        while (start > at && is_word_byte(text[start - 1]))
            start--;
        if (start > at) {
            at = start;
            continue;
        }
        while (end < length && is_word_byte(text[end]))
            end++;
        Match match = match_word(text, length, start, end);
        if (match.form)
            return match;
        at = end;
    }
    return (Match){0};
}

bool secret_is_in(const char *text, size_t length, const char *key)
{
    return length >= SHORTEST_SECRET && find_from(text, length, 0, key).form;
}

bool secret_is_named(const char *text, const char *key)
{
    return names_aws_secret(key, strlen(key)) && secret_is_in(text, strlen(text), key);
}

void secret_set_key(Secret *secret, const char *key)
{
    /* In a pickle the string before a token may be another value, and as private. */
    if (key && strlen(key) <= LONGEST_SECRET_KEY && contains_any_nocase(key, "token key secret auth"))
        snprintf(secret->key, sizeof secret->key, "%s", key);
}

static void describe(Secret *secret, const char *text, Match match, const char *key)
{
    *secret = (Secret){.kind = match.form->kind, .line = 1};
    for (size_t i = 0; i < match.body; i++)
        secret->line += text[i] == '\n';
    secret_set_key(secret, key);
}

void secret_hide(char *text, size_t length, const char *key, Secret *first)
{
    /* Letters, so that it means the same as the token did in any syntax. */
    static const char mask[] = "REDACTED";
    if (length < SHORTEST_SECRET)
        return;
    for (Match match = {0}; (match = find_from(text, length, match.end, key)).form;) {
        if (!first->kind)
            describe(first, text, match, key);
        memset(text + match.body, 'x', match.end - match.body);
        memcpy(text + match.body, mask, sizeof mask - 1);
    }
}

size_t secret_whole_words(const char *text, size_t length)
{
    while (length && is_word_byte(text[length - 1]))
        length--;
    return length;
}
