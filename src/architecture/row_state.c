#include "architecture/row_state.h"

/* Where cases disagree, or may or may not apply, the more lenient one holds. */
static void apply_cases(const ConfigKeys *keys, const Row *row, RowState *state)
{
    const char *shapes = row->shapes;
    size_t shape_cases = 0;
    RowPresence presence = ROW_UNSTATED;
    EACH (const RowCase, item, &row->cases) {
        Truth truth = keys_test(keys, item->condition);
        if (item->presence && (truth == TRUTH_YES || !state->because))
            state->because = item->condition;
        if (truth == TRUTH_NO)
            continue;
        if (item->shapes)
            shapes = truth == TRUTH_YES && !shape_cases ? item->shapes : NULL;
        shape_cases += item->shapes != NULL;
        RowPresence implied =
            truth == TRUTH_UNKNOWN && item->presence && item->presence < row->presence ? row->presence : item->presence;
        if (implied > presence)
            presence = implied;
    }
    state->presence = presence ? presence : row->presence;
    state->shapes = shapes_evaluate(keys, shapes);
}

RowState *row_state(const RowStates *states, const Row *row)
{
    RowState *state = &states->states[row->index];
    if (state->presence)
        return state;
    apply_cases(&states->keys, row, state);
    EACH (const char *const, doubt, &row->doubts)
        state->is_in_doubt |= keys_test(&states->keys, *doubt) != TRUTH_NO;
    const char *count = row->count;
    if (count)
        state->count = keys_evaluate(&states->keys, &count, NULL);
    return state;
}
