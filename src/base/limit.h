/* Every limit on input. A test holds docs/limits.md to this table. */
#ifndef CKPTCHECK_BASE_LIMIT_H
#define CKPTCHECK_BASE_LIMIT_H

#include "base/fault.h"

#define MIB (UINT64_C(1) << 20)

enum { MOST_DIMENSIONS = 64 };

/* X(id, name, value, unit) */
#define LIMITS(X)                                                                            \
    X(MANIFEST_BYTES, "manifest size", 128 * MIB, "bytes")                                   \
    X(CONFIG_BYTES, "config size", 64 * MIB, "bytes")                                        \
    X(DEPTH, "nesting depth", 128, "levels")                                                 \
    X(VALUES, "document size", 3000000, "values")                                            \
    X(ALIAS_VALUES, "alias expansion", 1000000, "values")                                    \
    X(ENTRIES, "entry count", 1000000, "entries")                                            \
    X(HEADER_BYTES, "header size", 100000000, "bytes")                                       \
    X(TENSORS, "tensor count", 1000000, "tensors")                                           \
    X(RANK, "tensor rank", MOST_DIMENSIONS, "dimensions")                                    \
    X(ZIP_MEMBERS, "zip member count", 2000000, "members")                                   \
    X(PICKLE_BYTES, "pickle size", 256 * MIB, "bytes")                                       \
    X(PICKLE_OPERATIONS, "pickle operations", 50000000, "operations")                        \
    X(PICKLE_MEMORY, "pickle memory", 320 * MIB, "bytes")                                    \
    X(FLATBUFFER_READS, "flatbuffer reads", 50000000, "reads")                               \
    X(INFLATED_BYTES, "inflated size", 1024 * MIB, "bytes beyond 100 times the file's size") \
    X(SCAN_BYTES, "scan work", 4096 * MIB, "bytes beyond 64 times the data's size")          \
    X(WEIGHTS_WORK, "weights work", 1024 * MIB, "bytes beyond 256 times the files' size")    \
    X(KEY_BYTES, "key file size", 1 * MIB, "bytes")                                          \
    X(SETTINGS_BYTES, "settings size", 262144, "bytes")                                      \
    X(CERTIFICATES, "certificate count", 16, "certificates in a chain")                      \
    X(URL_BYTES, "URL length", 16384, "bytes")                                               \
    X(REDIRECTS, "redirect count", 10, "redirects")                                          \
    X(REPLY_HEADER_BYTES, "reply header size", 65536, "bytes")                               \
    X(REPLY_BYTES, "reply size", 32 * MIB, "bytes")                                          \
    X(LISTED_FILES, "listing size", 1000000, "files")                                        \
    X(LISTING_PAGES, "listing page count", 10000, "pages")                                   \
    X(OBJECT_KEY_BYTES, "object key length", 1024, "bytes")                                  \
    X(XML_TEXT_BYTES, "XML text size", 16384, "bytes")                                       \
    X(SHARDS, "shard count", 100000, "shards")                                               \
    X(REPORT_BYTES, "report size", 2048 * MIB, "bytes")                                      \
    X(LINKS, "link count", 40, "links on one path")

typedef enum {
#define X(id, name, value, unit) LIMIT_##id,
    LIMITS(X)
#undef X
} Limit;

uint64_t limit_value(Limit limit);

/* Records a fault that names the limit, and returns false. */
bool fail_limit(Fault *fault, Limit limit);

static inline bool within_limit(Fault *fault, Limit limit, uint64_t amount)
{
    return amount <= limit_value(limit) || fail_limit(fault, limit);
}

#endif
