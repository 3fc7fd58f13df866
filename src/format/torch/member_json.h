/* A JSON document that is a member of an archive. */
#ifndef CKPTCHECK_FORMAT_TORCH_MEMBER_JSON_H
#define CKPTCHECK_FORMAT_TORCH_MEMBER_JSON_H

#include "format/format.h"
#include "syntax/zip.h"

/* Returns NULL on a fault, which anything but an object is. */
const Doc *read_json_member(Probe *probe, const ZipMember *member, Arena *arena);

#endif
