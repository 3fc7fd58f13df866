#include "check/pieces.h"

enum { MOST_RANGES_NAMED = 3, MOST_TENSORS_NAMED = 6 };

void check_pieces(Checker *checker, const Binding *binding)
{
    const PieceFacts *pieces = binding->file->pieces;
    if (pieces && pieces->were_unusable && binding->listing == binding->file->listing)
        flag(checker, (Site){CHECK_DIGEST, binding->path, binding->listing->digest_line, SEVERITY_AS_RULED},
             RULE_PIECES_UNUSABLE, "%s has the declared SHA-256, but its pieces are not this file's", binding->path);
}

/* Neighbours are named as one. Both ends are included, as in an HTTP range. */
static const char *describe_ranges(Arena *arena, const ByteRanges *ranges)
{
    Strings parts = {0};
    for (size_t i = 0; i < ranges->count; i++) {
        uint64_t first = ranges->items[i].offset;
        while (i + 1 < ranges->count && ranges->items[i + 1].offset == range_end(ranges->items[i]))
            i++;
        uint64_t last = range_end(ranges->items[i]) - 1;
        PUSH(arena, &parts, text_format(arena, "%s-%s", show_plain(first).text, show_plain(last).text));
    }
    return text_list(arena, &parts, MOST_RANGES_NAMED);
}

void locate_mismatch(Checker *checker, const Binding *binding, Finding *finding)
{
    const File *file = binding->file;
    if (!file->pieces || !file->pieces->broken.count || binding->listing != file->listing)
        return;
    finding->ranges = file->pieces->broken;
    if (finding->cause)
        return;
    uint64_t broken_bytes = 0;
    EACH (const ByteRange, range, &finding->ranges)
        broken_bytes += range->length;
    if (broken_bytes == file->found.bytes) {
        finding->message = text_format(checker->arena, "%s; it differs in every piece", finding->message);
        return;
    }
    const Strings *tensors = &file->pieces->tensors;
    finding->message =
        text_format(checker->arena, "%s; it differs within bytes %s%s%s", finding->message,
                    describe_ranges(checker->arena, &finding->ranges), tensors->count ? ", which hold data of " : "",
                    text_list(checker->arena, tensors, MOST_TENSORS_NAMED));
    if (!checker->release->is_remote && (file->damage || finding->hint == rule_info(finding->rule)->remedy))
        finding->hint = text_format(
            checker->arena, "fetch those %s again, or the whole file; if the change was meant, update the manifest",
            show_bytes(broken_bytes).text);
}
