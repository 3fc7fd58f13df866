/* What each row of the table comes to under one config. */
#ifndef CKPTCHECK_ARCHITECTURE_ROW_STATE_H
#define CKPTCHECK_ARCHITECTURE_ROW_STATE_H

#include "architecture/name_tree.h"
#include "architecture/shape.h"

typedef struct {
    RowPresence presence; /* unstated until the row is first asked for */
    const char *because;  /* the condition that makes it required, or that would excuse it */
    bool is_in_doubt;
    ExpectedShapes shapes;
    Value count;

    /* The walk's own. */
    const NameNode *seen_under;
    Misfit *misfit;
} RowState;

typedef struct {
    ConfigKeys keys;
    RowState *states; /* by the row's index */
} RowStates;

RowState *row_state(const RowStates *states, const Row *row);

#endif
