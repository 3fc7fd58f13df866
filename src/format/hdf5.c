/* HDF5 holds Keras's weights, and also data sets of every kind, in which NaN is how a missing value is written. */
#include "format/hdf5.h"

#include "base/path.h"
#include "format/tensor_path.h"
#include "syntax/hdf5/hdf5.h"

enum { LEAST_USER_BLOCK = 512, LARGEST_NEAR_USER_BLOCK = 32 << 10 };

static bool is_named_as_weight(const Hdf5Dataset *dataset)
{
    const char *last = path_basename(dataset->name);
    size_t folder = (size_t)(last - dataset->name);
    size_t vars = strlen("vars/");
    /* Keras 3 */
    if (folder >= vars && starts_with(last - vars, "vars/") && (folder == vars || last[-(ptrdiff_t)vars - 1] == '/'))
        return is_ascii_digit(*last);
    const char *word = *path_extension(last) ? path_extension(last) : last;
    return dataset->rank >= 2 && word_in_nocase(word, "kernel kernel:0 weight embeddings:0");
}

static bool holds_model(const Hdf5Contents *contents)
{
    EACH (const Hdf5Dataset, dataset, &contents->datasets)
        if (is_named_as_weight(dataset))
            return true;
    return contents->has_mark;
}

static bool add_dataset(Probe *probe, const Hdf5Dataset *dataset, bool is_model, Views *views)
{
    const char *name = dataset->name;
    Tensor *tensor = is_model
                         ? tensor_path_add(probe, name, name, dataset->dtype, dataset->shape, dataset->rank)
                         : probe_add_other(probe, TENSOR_RECORD, name, dataset->dtype, dataset->shape, dataset->rank);
    if (!tensor)
        return false;
    if (dataset->unread) {
        tensor->scanned = false;
        probe_skip(probe, "%.200s is stored %s, which is not read", name, dataset->unread);
        return true;
    }
    if (dataset->is_unwritten || !tensor->elements) {
        tensor->has_no_data = tensor->elements > 0;
        return true;
    }
    if (!tensor->dtype->unit_bytes) {
        tensor->bytes = dataset->length;
        tensor->scanned = tensor->dtype != dtype_unknown();
        tensor->tally.nonzero = true;
        return true;
    }
    if (dataset->length < tensor->bytes)
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s has %s bytes of data, but its shape and type need %s", name,
                    show_grouped(dataset->length).text, show_grouped(tensor->bytes).text);
    View view = dense_view(tensor, dataset->offset);
    view.big_endian = dataset->big_endian;
    return probe_add_view(probe, views, view);
}

bool probe_hdf5_region(Probe *probe, Stream *stream, Region region, Views *views)
{
    /* Keras 1 and 2 give each layer's group this attribute. */
    Hdf5Contents contents = {.mark = "weight_names"};
    bool read = hdf5_read(stream, region, &contents);
    bool is_model = holds_model(&contents);
    probe->inventory->may_be_no_model = !is_model;
    if (!read && !is_model && probe->fault.kind == FAULT_LIMIT) {
        probe_leave_unread(probe, text_format(probe->scratch, "it holds more than is read: %s", probe->fault.text));
        probe->fault = (Fault){0};
        return true;
    }
    if (!read)
        return false;
    if (contents.unread)
        probe_leave_unread(probe, text_format(probe->scratch, "it holds %s, which is not read", contents.unread));
    EACH (const Hdf5Dataset, dataset, &contents.datasets)
        if (!add_dataset(probe, dataset, is_model, views))
            return false;
    if (!tensor_path_finish(probe))
        return false;
    /* What was not read may hold more weights, so they cannot be counted. */
    if (contents.unread)
        probe->inventory->weights_at = NULL;
    return true;
}

/* A file may open with a block of its owner's, which holds anything, and whose size is a power of two. */
static Bid bid(const Probe *probe)
{
    if (probe_starts_with(probe, HDF5_MAGIC, HDF5_MAGIC_BYTES))
        return BID_MAGIC;
    return probe->source->size > LEAST_USER_BLOCK ? BID_GUESS : BID_NONE;
}

static bool is_named_as_hdf5(const Probe *probe)
{
    return word_in_nocase(path_extension(probe->path), "h5 hdf5");
}

/* Each look far into a remote file is a request, which text and --quick are spared. */
static uint64_t largest_user_block(const Probe *probe)
{
    bool is_binary = memchr(probe->head, '\0', probe->head_length);
    bool looks_far = is_named_as_hdf5(probe) || (is_binary && !probe->skip_values);
    return min_u64(probe->source->size - HDF5_MAGIC_BYTES, looks_far ? INT64_MAX : LARGEST_NEAR_USER_BLOCK);
}

static bool find_user_block(Probe *probe, uint64_t *length)
{
    Source *source = probe->source;
    uint64_t offsets[64];
    size_t count = 0;
    uint64_t largest = largest_user_block(probe);
    for (uint64_t offset = LEAST_USER_BLOCK; offset <= largest; offset *= 2)
        offsets[count++] = offset;
    if (source->expect_reads && largest > LARGEST_NEAR_USER_BLOCK)
        source->expect_reads(source, offsets, count);
    for (size_t i = 0; i < count; i++) {
        uint8_t magic[HDF5_MAGIC_BYTES];
        *length = offsets[i];
        if (!source->read_at(source, offsets[i], magic, sizeof magic, &probe->fault))
            return false;
        if (memcmp(magic, HDF5_MAGIC, sizeof magic) == 0)
            return true;
    }
    return false;
}

static bool probe_hdf5(Probe *probe)
{
    uint64_t start = 0;
    if (!probe_starts_with(probe, HDF5_MAGIC, HDF5_MAGIC_BYTES) && !find_user_block(probe, &start))
        return false;
    Region region = stored_region(start, probe->source->size - start);
    /* One that ends early is a member of something else, such as a tar archive. */
    if (start && !is_named_as_hdf5(probe) && hdf5_length(&probe->stream, region) < region.length)
        return false;
    probe_claim(probe);
    return !probe->fault.kind && probe_hdf5_region(probe, &probe->stream, region, &probe->pass.views);
}

const Format format_hdf5 = {
    .name = "hdf5",
    .endings = NO_ENDINGS,
    .rank = 16,
    .bid = bid,
    .probe = probe_hdf5,
};
