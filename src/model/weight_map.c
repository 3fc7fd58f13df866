#include "model/weight_map.h"

#include <string.h>

size_t weight_map_find(const WeightMap *map, const char *name)
{
    for (size_t low = 0, high = map->tensors.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name, map->tensors.items[middle]->name);
        if (!order)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return map->tensors.count;
}
