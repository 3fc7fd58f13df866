/* A config on the first line, then a tensor on each: its name and its sizes, between spaces. */
#include "architecture/architecture.h"
#include "check/misfit_text.h"
#include "harness.h"
#include "syntax/json.h"

enum { MOST_SIZES = 6 };

static Tensor *read_tensor(Arena *arena, const char *line)
{
    Tensor *tensor = NEW(arena, Tensor);
    uint64_t *shape = NEW_ARRAY(arena, uint64_t, MOST_SIZES);
    REQUIRE(tensor && shape);
    size_t length = strcspn(line, " \n");
    *tensor = (Tensor){.name = text_copy(arena, line, length), .dtype = dtype_named("float32"), .shape = shape};
    for (line += length; *line++ == ' ' && tensor->rank < MOST_SIZES && parse_digits(&line, &shape[tensor->rank]);)
        tensor->rank++;
    return shape_elements(shape, tensor->rank, &tensor->elements) ? tensor : NULL;
}

static void judge(Arena *arena, const FitQuestion *question)
{
    ConfigFit fit = architecture_fit(arena, question);
    REQUIRE(fit.recognised <= question->tensors->count);
    if (fit.verdict == FIT_CONTRADICTED)
        REQUIRE(fit.misfits.count && fit.is_in_table && !fit.has_own_code && question->is_loader_config);
    if (fit.verdict == FIT_CONFIRMED)
        REQUIRE(!fit.misfits.count);
    EACH (Misfit *const, misfit, &fit.misfits) {
        MisfitText text = misfit_text(arena, &fit, *misfit, "config", "weights");
        REQUIRE(*text.fault && *text.outcome && (*misfit)->is_certain == (fit.verdict == FIT_CONTRADICTED));
    }
    REQUIRE(!fit.embedding || fit.embedding->rank == 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    const char *text = text_copy(&arena, (const char *)data, size);
    const Doc *config = json_parse(&arena, text, span_until(text, '\n'), false, &(Fault){0});
    Tensors tensors = {0};
    for (const char *line = text; (line = strchr(line, '\n')) && *++line;) {
        Tensor *tensor = read_tensor(&arena, line);
        REQUIRE(!tensor || PUSH(&arena, &tensors, tensor));
    }
    judge(&arena, &(FitQuestion){config, &tensors, .is_loader_config = true, .has_loader_name = true});
    judge(&arena, &(FitQuestion){config, &tensors, .is_loader_config = size % 2, .head_is_optional = true});
    REQUIRE(!arena.failed);
    arena_free(&arena);
    return 0;
}
