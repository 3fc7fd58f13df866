/* HDF5 holds Keras's weights, and also data sets of every kind, in which NaN is how a missing value is written. */
#include "format/hdf5.h"

#include "base/path.h"
#include "format/tensor_path.h"
#include "syntax/hdf5/hdf5.h"

enum { LEAST_USER_BLOCK = 512 };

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

static Bid bid(const Probe *probe)
{
    if (probe_starts_with(probe, HDF5_MAGIC, HDF5_MAGIC_BYTES))
        return BID_MAGIC;
    return word_in_nocase(path_extension(probe->path), "h5 hdf5") ? BID_GUESS : BID_NONE;
}

/* A file may open with a block of its owner's, whose size is a power of two. */
static bool find_start(Probe *probe, uint64_t *start)
{
    uint8_t magic[HDF5_MAGIC_BYTES];
    for (*start = 0; range_fits(*start, sizeof magic, probe->source->size);
         *start = max_u64(2 * *start, LEAST_USER_BLOCK)) {
        if (!stream_enter(&probe->stream, stored_region(*start, sizeof magic)) ||
            !stream_read(&probe->stream, magic, sizeof magic))
            return false;
        if (memcmp(magic, HDF5_MAGIC, sizeof magic) == 0)
            return true;
    }
    return false;
}

static bool probe_hdf5(Probe *probe)
{
    uint64_t start;
    if (!find_start(probe, &start))
        return false;
    probe_claim(probe);
    return probe_hdf5_region(probe, &probe->stream, stored_region(start, probe->source->size - start),
                             &probe->pass.views);
}

const Format format_hdf5 = {
    .name = "hdf5",
    .endings = NO_ENDINGS,
    .rank = 16,
    .bid = bid,
    .probe = probe_hdf5,
};
