/* A checkpoint's tensors as a tree of the dotted parts of their names. */
#ifndef CKPTCHECK_ARCHITECTURE_NAME_TREE_H
#define CKPTCHECK_ARCHITECTURE_NAME_TREE_H

#include "model/inventory.h"

typedef struct NameNode NameNode;

struct NameNode {
    const char *path;    /* a tensor's name, of which the first `end` bytes are this node's */
    uint32_t start, end; /* of its last part */
    size_t tensors;      /* here and beneath */
    const Tensor *tensor;
    NameNode *first_child, *next_sibling;
};

#define EACH_CHILD(child, node) for (const NameNode *child = (node)->first_child; child; child = child->next_sibling)

/* NULL if the arena has failed. */
const NameNode *name_tree_build(Arena *arena, const Tensors *tensors);

/* Whether the node's own part is one of the words. */
bool name_is_in(const NameNode *node, const char *words);

/* The child whose part is that word, or NULL. */
const NameNode *name_child(const NameNode *node, const char *word);

/* The part as the index of a layer, if it is one. */
Count name_index(const NameNode *node);

const char *name_path(Arena *arena, const NameNode *node);

/* A tensor at or beneath the node, which must have one. */
const Tensor *name_any_tensor(const NameNode *node);

#endif
