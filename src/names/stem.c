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

const char *model_stem(Arena *arena, const char *path)
{
    const char *stem = path_stem(arena, path);
    while (word_in_nocase(path_extension(stem), "index safetensors bin pth"))
        stem = path_stem(arena, stem);
    const char *number = shard_number_in(stem);
    return number ? text_copy(arena, stem, (size_t)(number - stem) - 1) : stem;
}

const char *telling_name(Arena *arena, const char *path)
{
    if (classify(path).role != ROLE_CHECKPOINT)
        return "";
    const char *stem = model_stem(arena, path);
    bool is_usual = name_has(classify(text_format(arena, "%s.pt", stem)), NAME_USUAL_MODEL);
    return is_usual ? path_basename(path_dirname(arena, path)) : stem;
}

static const char *without_framework(const char *stem)
{
    return starts_with(stem, "pytorch_") ? stem + strlen("pytorch_") : stem;
}

bool names_same_model(Arena *arena, const char *model, const char *other)
{
    return text_is(without_framework(model_stem(arena, model)), without_framework(model_stem(arena, other))) &&
           text_is(path_dirname(arena, model), path_dirname(arena, other));
}
