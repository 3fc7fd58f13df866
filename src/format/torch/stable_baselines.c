/* Stable-Baselines3: a zip of `data`, which is JSON with pickles in Base64, and a torch.save archive for each .pth. */
#include "format/archive.h"
#include "format/torch/member_json.h"
#include "format/torch/nested.h"
#include "model/tensor_names.h"

static bool has_member(const Zip *zip, const char *name)
{
    EACH (const ZipMember, member, &zip->members)
        if (text_is(member->name, name))
            return true;
    return false;
}

static bool head_holds(const Probe *probe, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= probe->head_length; at++)
        if (memcmp(probe->head + at, text, length) == 0)
            return true;
    return false;
}

static Bid bid(const Probe *probe, const Zip *zip)
{
    if (!zip)
        return text_is(archive_first_name(probe), "data") && head_holds(probe, "\"policy_class\"") ? BID_MAGIC
                                                                                                   : BID_NONE;
    bool has_policy = has_member(zip, "data") && has_member(zip, "policy.pth");
    return has_policy || has_member(zip, "_stable_baselines3_version") ? BID_MAGIC : BID_NONE;
}

/* cloudpickle writes functions as bytecode, so the imports of a healthy setting look like those of an attack. */
static bool read_settings(Probe *probe, const ZipMember *member)
{
    const Doc *settings = read_json_member(probe, member, probe->arena);
    DocItems scalars = {0};
    EACH_ITEM (item, settings) {
        if (doc_get(item->value, ":serialized:"))
            probe->inventory->code_unchecked = "its settings hold pickles, which loading it runs";
        else if (item->key && (doc_text(item->value) || item->value->kind == DOC_BOOL))
            PUSH(probe->scratch, &scalars, *item);
    }
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, scalars.items, scalars.count, 0);
    return settings && probe->inventory->metadata;
}

static bool read_state(TorchReader *reader, const Zip *zip, const ZipMember *member)
{
    FilePart part = {member->data, archive_span(reader->probe, zip, member)};
    if (text_is(member->name, "policy.pth"))
        return nested_read(reader, part, member->name, nested_describe, NULL);
    return nested_read_others(reader, part, member->name,
                              names_an_optimizer(member->name) ? WITHIN_TRAINING : WITHIN_DATA);
}

static bool probe_stable_baselines(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    zip->rules = ZIP_FOR_PYTHON;
    if (!archive_open(probe, zip))
        return false;
    TorchReader reader = {.probe = probe};
    EACH (const ZipMember, member, &zip->members)
        if (ends_with_nocase(member->name, ".pth") && !read_state(&reader, zip, member))
            return false;
    if (probe->inventory->weights_at)
        probe->inventory->weights_at = "policy.pth";
    probe->inventory->keys = (Strings){0};
    const ZipMember *settings = zip_find(zip, probe->scratch, "data");
    return !settings || read_settings(probe, settings);
}

const Format format_stable_baselines = {
    .name = "stable-baselines",
    .endings = WORDS(NULL),
    .rank = 40,
    .traits = FORMAT_CRCS_COVER_ALL,
    .bid_on_archive = bid,
    .probe_archive = probe_stable_baselines,
};
