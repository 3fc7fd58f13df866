#include "format/torch/member_json.h"

#include "base/limit.h"
#include "syntax/json.h"

const Doc *read_json_member(Probe *probe, const ZipMember *member, Arena *arena)
{
    if (!within_limit(&probe->fault, LIMIT_CONFIG_BYTES, member->data.length) ||
        !stream_enter(&probe->stream, member->data))
        return NULL;
    const char *text = stream_text(&probe->stream, probe->scratch, member->data.length);
    if (!text)
        return NULL;
    Fault fault = {0};
    const Doc *doc = json_parse(arena, text, (size_t)member->data.length, false, &fault);
    if (doc_is(doc, DOC_MAP))
        return doc;
    if (!arena->failed)
        fail(&probe->fault, fault.kind == FAULT_LIMIT ? FAULT_LIMIT : FAULT_MALFORMED, "%.100s cannot be read: %.250s",
             member->name, fault.kind ? fault.text : "it is no JSON object");
    return NULL;
}
