/* The directory of a zip archive, zip64 included, as byte ranges. */
#ifndef CKPTCHECK_SYNTAX_ZIP_H
#define CKPTCHECK_SYNTAX_ZIP_H

#include "base/map.h"
#include "syntax/stream.h"

typedef struct {
    const char *name;
    Region data;
    uint64_t header_offset;
    uint32_t crc;
    bool is_encrypted;
    bool has_other_method; /* neither stored nor deflated */
} ZipMember;

/* Whose rules an archive is held to. */
typedef enum {
    ZIP_FOR_PYTORCH, /* which ignores the case of names, and knows no compression but deflate */
    ZIP_FOR_PYTHON,
} ZipRules;

typedef struct Zip {
    VEC(ZipMember) members; /* in directory order, without folders */
    Map by_name;
    ZipRules rules; /* to be chosen before zip_locate_members */
    uint64_t directory_offset;
    uint64_t trailing_bytes;
} Zip;

/* Reads the central directory, which alone is trusted for sizes and CRCs. Allocates from the stream's scratch arena. */
bool zip_read_directory(Stream *stream, Zip *zip);

/* Finds each member's data, and refuses duplicates, overlaps, trailing bytes and members that cannot be read. */
bool zip_locate_members(Stream *stream, Zip *zip);

/* Only after zip_locate_members. */
const ZipMember *zip_find(const Zip *zip, Arena *scratch, const char *name);

/* Empties a directory that has served its purpose. The names of its members stay valid. */
void zip_release(Zip *zip, Arena *scratch);

#endif
