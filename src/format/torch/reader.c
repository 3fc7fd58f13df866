#include "format/torch/reader.h"

#include "base/limit.h"

enum { FREE_WORK_A_PICKLE_BYTE = 64, COST_OF_REINFLATING = 1024 };

const char *const torch_endings[] = {".pt",          ".pth", ".pth.tar", ".ckpt", ".ptl",
                                     ".torchscript", ".pkl", ".pickle",  NULL};

bool torch_spend(TorchReader *reader, uint64_t work)
{
    Fault *fault = &reader->probe->fault;
    reader->work += work;
    /* Only sharing, which is a pickle's alias, makes the work outgrow the pickle. */
    uint64_t expansion = reader->work - min_u64(reader->work, reader->cost.bytes * FREE_WORK_A_PICKLE_BYTE);
    return within_limit(fault, LIMIT_ALIAS_VALUES, expansion) &&
           within_limit(fault, LIMIT_PICKLE_OPERATIONS, reader->work);
}

bool torch_seek(TorchReader *reader, FilePart part, uint64_t offset, uint64_t length)
{
    Stream *stream = &reader->probe->stream;
    bool is_ahead = stream->region.offset == part.region.offset && stream->region.length == part.region.length &&
                    stream->region.deflated == part.region.deflated && stream->position <= offset;
    if (!is_ahead && !stream_enter(stream, part.region))
        return false;
    /* Reaching far into a deflated part costs as much as inflating it. */
    uint64_t skipped = offset - stream->position;
    uint64_t cost = saturating_add(length, part.region.deflated ? skipped + COST_OF_REINFLATING : 0);
    reader->bytes_reread = saturating_add(reader->bytes_reread, cost);
    uint64_t excess = reader->bytes_reread - min_u64(reader->bytes_reread, reader->probe->source->size);
    return within_limit(stream->fault, LIMIT_INFLATED_BYTES, excess) && stream_skip(stream, skipped);
}

Tensor *torch_list_tensor(TorchReader *reader, TensorListing listing, const Dtype *dtype, const uint64_t *shape,
                          size_t rank)
{
    if (!torch_spend(reader, rank))
        return NULL;
    TensorKind kind = listing.kind >= TENSOR_RECORD && rank >= 2 ? TENSOR_STATE : listing.kind;
    Tensor *tensor = listing.is_counted ? probe_add_tensor(reader->probe, listing.name, dtype, shape, rank)
                                        : probe_add_other(reader->probe, kind, listing.name, dtype, shape, rank);
    if (tensor)
        tensor->is_spread = listing.is_spread;
    return tensor;
}

bool torch_add_view(TorchReader *reader, FilePart part, View view)
{
    if (part.region.deflated)
        return probe_add_view(reader->probe, &part.span->views, view);
    view.offset += part.region.offset;
    return probe_add_view(reader->probe, &reader->probe->pass.views, view);
}

void torch_skip_tensor(TorchReader *reader, TensorListing listing, const char *why)
{
    Probe *probe = reader->probe;
    const char **reason = listing.is_counted ? &probe->inventory->unchecked : &probe->inventory->others_unchecked;
    if (!*reason)
        *reason = text_format(probe->arena, "%s %s", *listing.name ? listing.name : "the tensor", why);
}
