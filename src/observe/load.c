#include "observe/load.h"

#include "base/number.h"

enum { SWAP_MARGIN = 8 << 20 };

size_t load_read_ahead_share(const ReadAheadBudget *budget, uint64_t size)
{
    size_t half = budget->bytes / 2;
    double part = (double)min_u64(size, budget->longest) / (double)max_u64(budget->together, 1);
    return half / budget->sections + (size_t)((double)half * part);
}

bool load_is_dominated_by(const Load *load, uint64_t size)
{
    return load->workers > 1 &&
           (double)size * (double)(load->workers - 1) * load->pair_gain >= (double)(load->bytes_left - size);
}

bool load_wants_pairing(const Load *load, uint64_t own_size)
{
    return load->pair_gain > 1 && load->sections_waiting > load->free_workers && !load_is_dominated_by(load, own_size);
}

bool load_wants_swap(const Load *load, uint64_t own_size, uint64_t waiting_size)
{
    return !load->free_workers && waiting_size > own_size + SWAP_MARGIN &&
           waiting_size >= load->bytes_left / load->workers;
}
