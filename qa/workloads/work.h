/* Work whose counts are known in advance, and the plumbing that the workloads share. */
#ifndef WORKLOADS_WORK_H
#define WORKLOADS_WORK_H

#include <stdint.h>

/* Takes one user-mode page fault for each page. */
void work_pages(uint64_t pages);
/* Runs this many user-mode instructions, half of them branches, and a handful around them. */
void work_instructions(uint64_t instructions);

/* Moves the calling thread to a CPU. */
void work_pin(int cpu);
/* Waits for a line, or the end of the file, on standard input. */
void work_wait(void);
/* A count such as 100000 or 1e8; anything else ends the program. */
uint64_t work_number(const char *text);

#endif
