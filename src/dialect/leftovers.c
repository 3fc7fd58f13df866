#include "dialect/leftovers.h"

#include <stdlib.h>

#include "dialect/guess.h"

enum { SHORTEST_SPELLING = 22 };

static int compare_addresses(const void *a, const void *b)
{
    return compare_u64((uintptr_t) * (const Doc *const *)a, (uintptr_t) * (const Doc *const *)b);
}

static bool is_accounted_for(const Loader *loader, const Doc *value)
{
    return loader->accounted.count && bsearch((const void *)&value, (const void *)loader->accounted.items,
                                              loader->accounted.count, sizeof(const Doc *), compare_addresses);
}

/* Sixty-four digits are a digest anywhere. Base64 or a shorter run could be anything, unless the key says so. */
static bool is_digest(const char *key, const Doc *value)
{
    DigestKey guess = guess_digest_key(key_normalised(key).text);
    if (guess.is_digest && guess_digest(value, guess.hint).state == DIGEST_WHOLE)
        return true;
    SpeltDigest spelt = digest_spelt(value->text, NULL);
    return guess_digest(value, (DigestHint){0}).state == DIGEST_WHOLE &&
           (spelt.has_prefix || hex_run(spelt.digits) == DIGEST_DIGITS);
}

static void count_unpaired(const Loader *loader, const char *key, const Doc *doc, UnpairedDigests *unpaired)
{
    EACH_ITEM (item, doc)
        count_unpaired(loader, item->key ? item->key : key, item->value, unpaired);
    if (!doc_text(doc) || strnlen(doc->text, SHORTEST_SPELLING) < SHORTEST_SPELLING || is_accounted_for(loader, doc) ||
        !is_digest(key, doc))
        return;
    if (!unpaired->count)
        *unpaired = (UnpairedDigests){.first_key = text_clone(loader->arena, key), .first_line = doc->line};
    unpaired->count++;
}

static void leave_digests(Loader *loader, size_t count, const char *kind, const char *why)
{
    if (count)
        loader_leave_unchecked(
            loader, text_format(loader->arena, "%s %s digest%s", show_grouped(count).text, kind, plural(count)), why,
            0);
}

void record_weaker_digests(Loader *loader)
{
    leave_digests(loader, loader->weaker_digests, "second", "a file is held to one algorithm, SHA-256 if it is given");
}

void record_leftovers(Loader *loader, const Doc *whole)
{
    UnpairedDigests *unpaired = &loader->manifest->unpaired;
    SORT(&loader->accounted, compare_addresses);
    if (whole)
        count_unpaired(loader, "", whole, unpaired);
    leave_digests(loader, unpaired->count, "other", "not plainly paired with a file");
    record_weaker_digests(loader);
    if (loader->uncomputed)
        leave_digests(loader, loader->uncomputed_digests, "further",
                      text_format(loader->arena, "ckptcheck does not compute %s", loader->uncomputed->name));
    if (loader->file->is_signed)
        loader_leave_unchecked(loader, "the OpenPGP signature", "ckptcheck does not check it; use gpg --verify", 0);
}
