/* With many files, page faults are much of the work that only one thread can do, and huge pages cost a tenth as much.
 */
#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>

static size_t whole_pages(size_t size)
{
    return (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

void *pages_map(size_t size)
{
    char *mapped =
        mmap(NULL, whole_pages(size) + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t skipped = -(uintptr_t)mapped % HUGE_PAGE;
    char *memory = mapped + skipped;
    if (skipped)
        munmap(mapped, skipped);
    munmap(memory + whole_pages(size), HUGE_PAGE - skipped);
#ifdef MADV_HUGEPAGE
    /* A last page that would be far from full is left to small ones. */
    madvise(memory, (size + HUGE_PAGE / 4) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return memory;
}

void pages_unmap(void *memory, size_t size)
{
    munmap(memory, whole_pages(size));
}
