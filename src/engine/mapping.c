/* The public switch for mapped reading. */
#include "store/mapping.h"

#include "ckptcheck/ckptcheck.h"

void ckptcheck_allow_mapping(void)
{
    mapping_allow();
}
