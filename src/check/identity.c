/* What tells the weights of one entry from those of another, for the checks across entries. */
#include "check/check.h"
#include "names/stem.h"

/* A file that failed its own checks has been reported, and is compared with nothing. */
static const Digest *trusted_digest(const Checker *checker, const Binding *binding)
{
    Trust trust = *trust_of(checker, binding);
    if (binding->file && (trust == TRUST_NONE || (trust != TRUST_POINTER && binding->file->content != CONTENT_OTHER)))
        return NULL;
    const Digest *found = binding->file ? &file_identity(binding->file, trust == TRUST_POINTER)->sha256 : NULL;
    return found && found->known ? found : &binding->claim->sha256;
}

/* Indexes and ONNX graphs are equal across steps, so the sum takes in the files that they name. */
static Digest sum_of_files(const Checker *checker)
{
    Digest sum = {0};
    bool has_shards = first_with_role(checker->bound, ROLE_SHARD) != NULL;
    EACH (const Binding, binding, &checker->bound->files) {
        bool is_loose_shard = shard_number_in(binding->claim->path) && is_same_model(checker, binding);
        if (has_shards ? binding->role != ROLE_SHARD
                       : binding->role != ROLE_DATA && !is_loose_shard && !is_part_of_model(checker, binding))
            continue;
        const Digest *digest = trusted_digest(checker, binding);
        if (!digest || !digest->known || format_has(binding->name.format, FORMAT_NAMES_SHARDS))
            return (Digest){0};
        sum.known = true;
        for (size_t i = 0; i < DIGEST_BYTES; i++)
            sum.bytes[i] = (uint8_t)(sum.bytes[i] + digest->bytes[i]);
    }
    return sum;
}

void record_identity(Checker *checker)
{
    if (!checker->bound->skip && first_with_role(checker->bound, ROLE_CHECKPOINT))
        checker->result->weights_files = sum_of_files(checker);
}
