#include "model/signature.h"

bool signed_file_matches(const SignedFile *listed, bool accepts_pointers)
{
    const File *file = listed->file;
    if (!file || file->presence != PRESENCE_READ)
        return false;
    if (listed->sha256.known)
        return digest_equal(&listed->sha256, &file->found.sha256) ||
               digest_equal(&listed->sha256, &file_identity(file, accepts_pointers)->sha256);
    EACH (const RangeDigest, shard, &listed->shards)
        if (!digest_equal(&shard->declared, &shard->found))
            return false;
    return listed->shards.count && count_is(listed->bytes, file->found.bytes);
}
