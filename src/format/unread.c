/* Files that look like weights, in formats that are not read. They are named, so that a report shows them as such. */
#include <fnmatch.h>
#include <pthread.h>

#include "base/path.h"
#include "format/format.h"
#include "syntax/zip.h"

#define MAGIC(at, text) .magic_at = (at), .magic = (text), .magic_length = sizeof(text) - 1

/* A file must meet every condition that its row sets. */
typedef struct {
    const char *name, *description;
    const char *extensions;
    const char *glob;   /* for its last name */
    const char *inside; /* how the name of a folder above it ends */
    size_t magic_at;
    const char *magic;
    size_t magic_length;
    bool is_text;
    bool packs_model; /* its name without the last extension, or that of a member, is a model's */
    bool may_hold_anything;
} UnreadFormat;

static const UnreadFormat known[] = {
    {"tar", "a tar archive", MAGIC(257, "ustar"), .may_hold_anything = true},
    {"tar", "a tar archive", .extensions = "tgz nemo", MAGIC(0, "\x1f\x8b"), .may_hold_anything = true},
    {"tar", "a tar archive", .extensions = "gz xz bz2 zst", .glob = "*.tar.*", .may_hold_anything = true},
    {"compressed", "a compressed model or pickle", .extensions = "gz xz bz2 zst lz4 lzma z", .packs_model = true,
     .may_hold_anything = true},
    {"zip", "a model or pickle inside a zip archive", MAGIC(0, "PK\3\4"), .packs_model = true,
     .may_hold_anything = true},
    {"protobuf", "a protobuf, such as a frozen graph,", .extensions = "pb", .may_hold_anything = true},
    {"tf-data", "TensorFlow's data without its index", .glob = "*.data-[0-9]*-of-[0-9]*", .may_hold_anything = true},
    {"tfjs", "a TensorFlow.js model", .glob = "group[0-9]*-shard[0-9]*of[0-9]*", .may_hold_anything = true},
    {"orbax", "an Orbax checkpoint", .glob = "_CHECKPOINT_METADATA", MAGIC(0, "{"), .is_text = true,
     .may_hold_anything = true},
    {"orbax", "an Orbax checkpoint", .glob = "_METADATA", MAGIC(0, "{\"tree_metadata\""), .is_text = true,
     .may_hold_anything = true},
    {"ocdbt", "a TensorStore database", MAGIC(0, "\x0c\xdb\x3a\x2a"), .may_hold_anything = true},
    {"coreml", "a Core ML model", .extensions = "mlmodel", MAGIC(0, "\x08")},
    {"coreml", "a Core ML model", MAGIC(60, "\0\0\0\0\xef\xbe\xad\xde")},
    {"coreml", "a Core ML model", .inside = "com.apple.CoreML/"},
    {"coreml", "a Core ML model", .inside = ".mlmodelc/", .may_hold_anything = true},
    {"executorch", "an ExecuTorch program", MAGIC(4, "ET12")},
    {"ort", "an ONNX Runtime model", MAGIC(4, "ORTM")},
    {"ggml", "a GGML model", MAGIC(0, "lmgg")},
    {"ggml", "a GGML model", MAGIC(0, "tjgg")},
    {"litertlm", "a LiteRT-LM bundle", MAGIC(0, "LITERTLM")},
    {"tensorrt", "a TensorRT engine", .extensions = "engine plan trt"},
    {"libtorch", "a libtorch archive", .extensions = "ot"},
    {"paddle", "a PaddlePaddle model", .extensions = "pdiparams"},
    {"caffe", "a Caffe model", .extensions = "caffemodel"},
    {"mxnet", "an MXNet model", .extensions = "params", MAGIC(0, "\x12\x01\0\0")},
    {"darknet", "a Darknet model", .extensions = "weights"},
    {"torch7", "a Lua Torch file", .extensions = "t7", .may_hold_anything = true},
    {"boosted-trees", "a model of boosted trees", .extensions = "ubj cbm"},
    {"device-model", "a model compiled for a device", .extensions = "mnn rknn dlc hef kmodel tnnmodel task"},
};

static bool is_binary(const Probe *probe)
{
    for (size_t i = 0; i < probe->head_length; i++)
        if (probe->head[i] < ' ' && (probe->head[i] < '\t' || probe->head[i] > '\r'))
            return true;
    return false;
}

static bool has_magic(const Probe *probe, const UnreadFormat *format)
{
    if (probe->head_length < format->magic_at + format->magic_length)
        return false;
    const uint8_t *found = probe->head + format->magic_at;
    return *found == (uint8_t)*format->magic && memcmp(found, format->magic, format->magic_length) == 0;
}

static bool is_named_as_model(const char *name)
{
    return word_in_nocase(path_extension(name),
                          "pt pth ckpt pkl pickle joblib safetensors gguf onnx h5 keras tflite") ||
           text_is(path_basename(name), "pytorch_model.bin");
}

static bool packs_model(const Probe *probe, const Zip *zip)
{
    if (!zip)
        return is_named_as_model(path_stem(probe->scratch, probe->path));
    EACH (const ZipMember, member, &zip->members)
        if (is_named_as_model(member->name))
            return true;
    return false;
}

/* Every file comes here, and most lack a character that a row's name must have. */
static struct {
    uint64_t all_of; /* in the path */
    uint64_t one_of; /* first in the extension */
} needs[COUNT_OF(known)];

static uint64_t initial_of(const char *word)
{
    return characters_of((char[]){ascii_lower(*word), '\0'});
}

static void lay_out_needs(void)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const UnreadFormat *format = &known[i];
        needs[i].all_of = characters_of(format->inside ? format->inside : "");
        for (const char *at = format->glob; at && *at; at += *at == '[' ? span_until(at, ']') + 1 : 1)
            needs[i].all_of |= strchr("*?[", *at) ? 0 : characters_of((char[]){*at, '\0'});
        for (const char *at = format->extensions; at; at = strchr(at, ' ') ? strchr(at, ' ') + 1 : NULL)
            needs[i].one_of |= initial_of(at);
    }
}

static bool is_named_so(const Probe *probe, const Zip *zip, const UnreadFormat *format)
{
    return (!format->extensions || word_in_nocase(path_extension(probe->path), format->extensions)) &&
           (!format->inside || strstr(probe->path, format->inside)) &&
           (!format->glob || fnmatch(format->glob, path_basename(probe->path), 0) == 0) &&
           (!format->packs_model || packs_model(probe, zip));
}

/* `zip` is NULL for a file that is no archive. */
static const UnreadFormat *find(const Probe *probe, const Zip *zip)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, lay_out_needs);
    bool is_text = !is_binary(probe);
    uint64_t lacking = ~characters_of(probe->path);
    uint64_t initial = initial_of(path_extension(probe->path));
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if ((needs[i].all_of & lacking) || (needs[i].one_of && !(needs[i].one_of & initial)))
            continue;
        const UnreadFormat *format = &known[i];
        if (format->is_text == is_text && (!format->magic || has_magic(probe, format)) &&
            is_named_so(probe, zip, format))
            return format;
    }
    return NULL;
}

/* A name that promises a format which is read is not excused so. Two protobufs of a SavedModel only describe it. */
static Bid bid_on(const Probe *probe, const Zip *zip)
{
    if (probe->name.format || !find(probe, zip))
        return BID_NONE;
    return word_in(path_basename(probe->path), "fingerprint.pb keras_metadata.pb") ? BID_NONE : BID_GUESS;
}

static Bid bid(const Probe *probe)
{
    return bid_on(probe, NULL);
}

static Bid bid_on_archive(const Probe *probe, const Zip *zip)
{
    return zip ? bid_on(probe, zip) : BID_NONE;
}

static bool probe_archive(Probe *probe, Zip *zip)
{
    const UnreadFormat *format = find(probe, zip);
    if (!format)
        return false;
    probe_claim(probe);
    probe->inventory->format_name = format->name;
    probe->inventory->may_be_no_model = format->may_hold_anything;
    probe_leave_unread(probe, text_format(probe->scratch, "%s is not read", format->description));
    return true;
}

static bool probe_unread(Probe *probe)
{
    return probe_archive(probe, NULL);
}

const Format format_unread = {
    .name = "unread",
    .endings = NO_ENDINGS,
    .bid = bid,
    .probe = probe_unread,
    .bid_on_archive = bid_on_archive,
    .probe_archive = probe_archive,
};
