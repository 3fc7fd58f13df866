#include "format/archive.h"

enum { FIRST_NAME_LENGTH_AT = 26, FIRST_NAME_AT = 30 };

Span *archive_span(const Probe *probe, const Zip *zip, const ZipMember *member)
{
    return probe->pass.spans.items[member - zip->members.items];
}

static bool add_spans(Probe *probe, const Zip *zip)
{
    if (!probe->pass.spans.count)
        RESERVE(probe->scratch, &probe->pass.spans, zip->members.count);
    EACH (const ZipMember, member, &zip->members) {
        Span span = {
            .label = member->name,
            .offset = member->data.offset,
            .length = member->data.stored_length,
            /* torch can be told to record none, and then writes 0. */
            .has_crc = member->crc != 0,
            .crc = member->crc,
            .deflated = member->data.deflated,
            .inflated_length = member->data.length,
        };
        Span *stored = arena_copy(probe->scratch, &span, 1, sizeof span);
        if (!stored || !PUSH(probe->scratch, &probe->pass.spans, stored))
            return false;
        probe->inventory->has_crc |= span.has_crc;
        probe->inventory->lacks_crc |= !span.has_crc && span.inflated_length;
    }
    return true;
}

bool archive_holds(const Zip *zip, const char *ending)
{
    EACH (const ZipMember, member, &zip->members)
        if (ends_with_nocase(member->name, ending))
            return true;
    return false;
}

bool archive_open(Probe *probe, Zip *zip)
{
    return zip_locate_members(&probe->stream, zip) && add_spans(probe, zip);
}

const char *archive_first_name(const Probe *probe)
{
    if (probe->head_length <= FIRST_NAME_AT)
        return "";
    uint64_t length = min_u64(load_le(probe->head + FIRST_NAME_LENGTH_AT, 2), probe->head_length - FIRST_NAME_AT);
    return text_copy(probe->scratch, (const char *)probe->head + FIRST_NAME_AT, (size_t)length);
}
