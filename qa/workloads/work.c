#include "work.h"

#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGES_AT_ONCE = 256
};

void work_pages(uint64_t pages)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = PAGES_AT_ONCE * page_size;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        err(1, "mmap");
    /* A huge page would serve many touches with one fault. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (uint64_t i = 0; i < pages; i++) {
        if (i % PAGES_AT_ONCE == 0 && madvise(memory, size, MADV_DONTNEED) < 0)
            err(1, "madvise");
        ((volatile char *)memory)[i % PAGES_AT_ONCE * page_size] = 1;
    }
    munmap(memory, size);
}

void work_instructions(uint64_t instructions)
{
    uint64_t turns = instructions / 2;

    if (turns == 0)
        return;
#if defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
    errx(1, "no loop of known length is written for this architecture");
#endif
}

void work_pin(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set) < 0)
        err(1, "cannot move to cpu%d", cpu);
}

void work_wait(void)
{
    char byte;

    while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
        continue;
}

uint64_t work_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);

    if (end == text || *end != '\0' || !(number >= 0 && number < 1e18))
        errx(2, "not a count: %s", text);
    return (uint64_t)number;
}
