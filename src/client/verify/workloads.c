#include "client/verify/workloads.h"

#include <errno.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    TURNS = 1 << 21,
    PER_TURN = 8, /* loads or additions */
    LINE = 64,    /* bytes */
    PAGES = 512,
    PACKETS = 256,
    CACHES_IN_BUFFER = 8,
};

#define LEAST_BUFFER ((size_t)256 << 20)
#define MOST_BUFFER ((size_t)2 << 30)

#if defined(__x86_64__)
#define AGAIN "dec %0; jnz 1b"
#define LOAD(line) "mov " #line "*64(%1), %%rax;"
#define LOADED "rax"
#define ADD(number) "addsd %%xmm8, %%xmm" #number ";"
#define ZERO(number) "xorpd %%xmm" #number ", %%xmm" #number ";"
#define ADDED "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8"
#elif defined(__aarch64__)
#define AGAIN "subs %0, %0, #1; b.ne 1b"
#define LOAD(line) "ldr x9, [%1, #" #line "*64];"
#define LOADED "x9"
#define ADD(number) "fadd d" #number ", d" #number ", d8;"
#define ZERO(number) "movi d" #number ", #0;"
#define ADDED "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8"
#endif

#ifdef AGAIN
#define EIGHT(of) of(0) of(1) of(2) of(3) of(4) of(5) of(6) of(7)
#define WRITTEN(step) step

/* Each turn is two instructions, of which one is a branch. */
static uint64_t branches(void)
{
    uint64_t left = TURNS;

    __asm__ volatile("1:" AGAIN : "+r"(left) : : "cc");
    return TURNS;
}

static uint64_t instructions(void)
{
    return 2 * branches();
}

/* Each from a line of its own, since a core may serve neighbours with one access. */
static uint64_t loads(void)
{
    static const _Alignas(LINE) char lines[PER_TURN * LINE];
    uint64_t left = TURNS;

    __asm__ volatile("1:" EIGHT(LOAD) AGAIN : "+r"(left) : "r"(lines) : "cc", LOADED);
    return (uint64_t)PER_TURN * TURNS;
}

/* Scalar, and in double precision. */
static uint64_t flops(void)
{
    uint64_t left = TURNS;

    __asm__ volatile(EIGHT(ZERO) ZERO(8) "1:" EIGHT(ADD) AGAIN : "+r"(left) : : "cc", ADDED);
    return (uint64_t)PER_TURN * TURNS;
}
#else
#define WRITTEN(step) NULL
#endif

/* Only the worker has these, and they go with it. */
static volatile char *memory;
static size_t memory_size;
static int loopback = -1;

static int map(size_t size, int advice)
{
    if (memory != NULL)
        munmap((void *)memory, memory_size);

    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memory = mapped != MAP_FAILED ? mapped : NULL;
    memory_size = memory != NULL ? size : 0;
    if (memory == NULL)
        return errno;
    madvise(mapped, size, advice);
    return 0;
}

static void touch(void)
{
    for (size_t at = 0, page = (size_t)getpagesize(); at < memory_size; at += page)
        memory[at] = 1;
}

/* A huge page would serve many touches with one fault. */
static int prepare_faults(void)
{
    return map(PAGES * (size_t)getpagesize(), MADV_NOHUGEPAGE);
}

static uint64_t faults(void)
{
    madvise((void *)memory, memory_size, MADV_DONTNEED);
    touch();
    return PAGES;
}

static size_t largest_cache(void)
{
    size_t largest = 0;

    for (int index = 0; index < 8; index++) {
        char path[96];
        char text[32] = "";

        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/size",
                 sched_getcpu(), index);

        FILE *file = fopen(path, "re");

        if (file == NULL)
            continue;
        if (fgets(text, sizeof text, file) != NULL && strtoul(text, NULL, 10) << 10 > largest)
            largest = strtoul(text, NULL, 10) << 10;
        fclose(file);
    }
    return largest;
}

/* So much larger than the caches that nearly every line comes from memory. */
static int prepare_traffic(void)
{
    size_t size = CACHES_IN_BUFFER * largest_cache();

    size = size < LEAST_BUFFER ? LEAST_BUFFER : size > MOST_BUFFER ? MOST_BUFFER : size;
    if (size / (size_t)getpagesize() > (size_t)sysconf(_SC_AVPHYS_PAGES) / 2)
        return ENOMEM;

    int error = map(size, MADV_HUGEPAGE);

    if (error == 0)
        touch();
    return error;
}

static uint64_t traffic(void)
{
    for (size_t at = 0; at < memory_size; at += LINE)
        (void)memory[at];
    return memory_size;
}

/* A socket that is connected to itself. */
static int prepare_packets(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    loopback = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (loopback < 0 || bind(loopback, (struct sockaddr *)&address, size) < 0 ||
        getsockname(loopback, (struct sockaddr *)&address, &size) < 0 ||
        connect(loopback, (struct sockaddr *)&address, size) < 0)
        return errno;
    return 0;
}

static uint64_t packets(void)
{
    uint64_t sent = 0;
    char byte = 0;

    for (int i = 0; i < PACKETS; i++) {
        sent += write(loopback, &byte, 1) == 1;
        recv(loopback, &byte, 1, MSG_DONTWAIT);
    }
    return sent;
}

/* Loads and additions have more room: Arm and AMD count those that were only speculated, too. */
const struct workload workloads[] = {
    {"instructions", {"TOT_INS:u"}, "instructions:u", 0.01, true, NULL, WRITTEN(instructions)},
    {"branches", {"branches:u", "BR_INS:u"}, "branches:u", 0.02, true, NULL, WRITTEN(branches)},
    {"loads",
     {"L1-dcache-loads:u", "LD_INS:u"},
     "L1-dcache-loads:u",
     0.05,
     true,
     NULL,
     WRITTEN(loads)},
    {"flops", {"DP_OPS:u", "FP_OPS:u"}, NULL, 0.05, true, NULL, WRITTEN(flops)},
    {"memory",
     {"memory.read_bytes", "memory.total_bytes"},
     NULL,
     0.25,
     false,
     prepare_traffic,
     traffic},
    {"faults", {"page-faults:u"}, "page-faults:u", 0.01, false, prepare_faults, faults},
    {"packets", {"net:::lo:rx:packets"}, NULL, 0.01, false, prepare_packets, packets},
};
const size_t workload_count = COUNT_OF(workloads);
