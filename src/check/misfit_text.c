#include "check/misfit_text.h"

#include "base/text.h"

static const char refused[] = "transformers would refuse to load it";
static const char made_up[] = "transformers would fill the gap with random values";

static const char *and_more(Arena *arena, const Misfit *misfit)
{
    if (misfit->times < 2)
        return "";
    return text_format(arena, " (and %s more like it)", show_grouped(misfit->times - 1).text);
}

static MisfitText foreign_text(Arena *arena, const ConfigFit *fit, const Misfit *misfit, const char *config,
                               const char *weights)
{
    const char *naming = misfit->expected ? text_format(arena, "as in %s", misfit->expected)
                                          : text_format(arena, "otherwise, such as %s", misfit->tensor->name);
    const char *fault = text_format(arena, "%s has model_type %s, but %s has no %s, and its tensors are named %s",
                                    config, fit->model_type, weights, misfit->name, naming);
    return (MisfitText){RULE_TENSOR_MISSING, fault, made_up, "publish the config that these weights were saved with"};
}

static MisfitText unplaced_text(Arena *arena, const ConfigFit *fit, const Misfit *misfit, const char *config,
                                const char *weights)
{
    const char *fault =
        text_format(arena, "%s has model_type %s, which has no place for %s; the tensors of %s are named as in %s",
                    config, fit->model_type, misfit->name, weights, misfit->expected);
    return (MisfitText){RULE_CONFIG_SHAPE_MISMATCH, fault, "transformers would run the layers without that module",
                        "publish the config that these weights were saved with"};
}

static MisfitText flattened_text(Arena *arena, const Misfit *misfit, const char *config, const char *weights)
{
    const char *shape = shape_describe(arena, misfit->tensor);
    const char *fault = misfit->expected
                            ? text_format(arena, "%s makes %s %s, but in %s it is %s%s", config, misfit->name,
                                          misfit->expected, weights, shape, and_more(arena, misfit))
                            : text_format(arena, "%s holds %s %s, in the place of the tensors that %s calls for",
                                          weights, misfit->name, shape, config);
    return (MisfitText){
        RULE_CONFIG_SHAPE_MISMATCH, fault, misfit->expected ? refused : made_up,
        "this looks like one rank's share under FSDP or ZeRO-3: gather the full state dict, and save that"};
}

static MisfitText count_text(Arena *arena, const Misfit *misfit, const char *config, const char *weights)
{
    const char *start = text_format(arena, "%s has %s, but %s has %s of %s", config, misfit->keys, weights,
                                    show_grouped(misfit->found).text, misfit->name);
    const char *first = text_format(arena, "%s.%s", misfit->name, show_plain(misfit->first_index).text);
    if (misfit->kind == MISFIT_TOO_FEW)
        return (MisfitText){RULE_TENSOR_MISSING, text_format(arena, "%s, and no %s", start, first), made_up, NULL};
    return (MisfitText){RULE_CONFIG_SHAPE_MISMATCH, start,
                        text_format(arena, "transformers would leave out %s and any after it", first), NULL};
}

static MisfitText missing_text(Arena *arena, const ConfigFit *fit, const Misfit *misfit, const char *config,
                               const char *weights)
{
    const char *fault = text_format(arena, "%s calls for %s, as %s%s%s, but %s has none%s", config, misfit->name,
                                    fit->class_name ? fit->class_name : fit->model_type, *misfit->keys ? " with " : "",
                                    misfit->keys, weights, and_more(arena, misfit));
    return (MisfitText){RULE_TENSOR_MISSING, fault, made_up, NULL};
}

static MisfitText prefix_text(Arena *arena, const Misfit *misfit, const char *config, const char *weights)
{
    const char *fault = text_format(arena, "%s has \"%s.\" in its names, as in %s, but %s calls for names without it",
                                    weights, misfit->expected, misfit->name, config);
    return (MisfitText){RULE_TENSOR_PREFIX, fault, "transformers would not find those weights, and use random values",
                        NULL};
}

MisfitText misfit_text(Arena *arena, const ConfigFit *fit, const Misfit *misfit, const char *config,
                       const char *weights)
{
    switch (misfit->kind) {
    case MISFIT_INVALID:
        return (MisfitText){
            RULE_CONFIG_INVALID,
            text_format(arena, "%s has %s, which makes no size for %s", config, misfit->keys, misfit->name),
            "transformers could not build the model", NULL};
    case MISFIT_FOREIGN:
        return foreign_text(arena, fit, misfit, config, weights);
    case MISFIT_PREFIX:
        return prefix_text(arena, misfit, config, weights);
    case MISFIT_FLATTENED:
        return flattened_text(arena, misfit, config, weights);
    case MISFIT_TOO_FEW:
    case MISFIT_TOO_MANY:
        return count_text(arena, misfit, config, weights);
    case MISFIT_MISSING:
        return missing_text(arena, fit, misfit, config, weights);
    case MISFIT_UNPLACED:
        return unplaced_text(arena, fit, misfit, config, weights);
    default:
        return (MisfitText){RULE_CONFIG_SHAPE_MISMATCH,
                            text_format(arena, "%s has %s, which makes %s %s, but in %s it is %s%s", config,
                                        *misfit->keys ? misfit->keys : "a model_type", misfit->name, misfit->expected,
                                        weights, shape_describe(arena, misfit->tensor), and_more(arena, misfit)),
                            refused, NULL};
    }
}
