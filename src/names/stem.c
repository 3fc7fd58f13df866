#include "names/stem.h"

#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "names/classify.h"

const char *shard_number_in(const char *path)
{
    const char *name = path_basename(path);
    const char *number = strstr(name, "-of-");
    if (!number || !is_ascii_digit(number[strlen("-of-")]))
        return NULL;
    while (number > name && is_ascii_digit(number[-1]))
        number--;
    return number > name + 1 && is_ascii_digit(*number) ? number : NULL;
}

/* `model.safetensors.index.fp16.json` is the index of `model.fp16`. */
const char *model_stem(Arena *arena, const char *path)
{
    const char *stem = path_stem(arena, path);
    const char *variant = "";
    if (ends_with_nocase(path, ".json") && text_is_nocase(path_extension(path_stem(arena, stem)), "index")) {
        variant = path_extension(stem);
        stem = path_stem(arena, stem);
    }
    while (word_in_nocase(path_extension(stem), "index safetensors bin pth"))
        stem = path_stem(arena, stem);
    const char *number = shard_number_in(stem);
    if (number)
        stem = text_copy(arena, stem, (size_t)(number - stem) - 1);
    return *variant ? text_format(arena, "%s.%s", stem, variant) : stem;
}

static bool is_precision(const char *word)
{
    return word_in_nocase(word, "fp16 bf16 fp32 fp8");
}

bool names_variant(Arena *arena, const char *path)
{
    return is_precision(path_extension(model_stem(arena, path)));
}

const char *plain_stem(Arena *arena, const char *path)
{
    const char *stem = model_stem(arena, path);
    if (is_precision(path_extension(stem)))
        stem = path_stem(arena, stem);
    return starts_with(stem, "pytorch_") ? stem + strlen("pytorch_") : stem;
}

bool has_usual_stem(Arena *arena, const char *path)
{
    return name_has(classify(text_format(arena, "%s.pt", model_stem(arena, path))), NAME_USUAL_MODEL);
}

const char *telling_name(Arena *arena, const char *path)
{
    if (classify(path).role != ROLE_CHECKPOINT)
        return "";
    return has_usual_stem(arena, path) ? path_basename(path_dirname(arena, path)) : model_stem(arena, path);
}

bool names_same_model(Arena *arena, const char *model, const char *other)
{
    return text_is(plain_stem(arena, model), plain_stem(arena, other)) &&
           text_is(path_dirname(arena, model), path_dirname(arena, other));
}

bool names_part_of_entry(Arena *arena, const Strings *paths, const char *name)
{
    bool has_top = false;
    bool has_folder = false;
    for (size_t i = 0; paths->count > 1 && i < paths->count; i++) {
        const char *path = paths->items[i];
        if (starts_with(path, name) && *path_extension(path) && path + strlen(name) + 1 == path_extension(path))
            return true;
        has_folder |= strchr(path, '/') != NULL;
        has_top |= !strchr(path, '/') && text_is(name, "final") && has_usual_stem(arena, path);
    }
    return has_top && has_folder;
}
