/*
 * Shows libpfm4, and through it PAPI, the described processor.  While it starts, its cpuid
 * instructions are replaced by illegal ones, which a signal handler answers.
 */
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "sim.h"

EXPORT int pfm_initialize(void);

#ifdef __x86_64__

enum {
    CPUID = 0xa2, /* the bytes after 0x0f */
    UD2 = 0x0b
};

static struct array sites;

static void answer(int signal, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned family = machine.family < 15 ? machine.family : 15;
    uint32_t vendor[3];
    uint32_t a = 0;

    (void)signal;
    (void)info;
    memcpy(vendor, machine.vendor, sizeof vendor);
    registers[REG_RBX] = registers[REG_RCX] = registers[REG_RDX] = 0;
    switch ((uint32_t)registers[REG_RAX]) {
    case 0:
        a = 0x16;
        registers[REG_RBX] = vendor[0];
        registers[REG_RDX] = vendor[1];
        registers[REG_RCX] = vendor[2];
        break;
    case 1:
        a = (machine.family - family) << 20 | (machine.model >> 4) << 16 | family << 8 |
            (machine.model & 15) << 4 | machine.stepping;
        break;
    case 0xa: /* version 4 of Intel's architectural PMU: four general counters and three fixed */
        a = 0x07300404;
        registers[REG_RDX] = 0x603;
        break;
    default:
        break;
    }
    registers[REG_RAX] = a;
    registers[REG_RIP] += 2;
}

static int find_sites(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (strstr(object->dlpi_name, "/libpfm.so") == NULL)
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        unsigned char *code = (unsigned char *)(object->dlpi_addr + segment->p_vaddr);

        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0)
            continue;
        /* Followed by a high byte of 0 or -1, the two bytes are part of a displacement. */
        for (size_t at = 0; at + 4 <= segment->p_filesz; at++)
            if (code[at] == 0x0f && code[at + 1] == CPUID && code[at + 3] != 0 &&
                code[at + 3] != 0xff)
                array_add(&sites, &code[at + 1]);
    }
    return 1;
}

static void patch(unsigned char byte)
{
    size_t page_size = (size_t)getpagesize();

    for (size_t i = 0; i < sites.count; i++) {
        unsigned char *site = sites.items[i];
        unsigned char *page = site - (uintptr_t)site % page_size;

        if (mprotect(page, page_size, PROT_READ | PROT_WRITE) < 0)
            die("cannot change libpfm4's code");
        *site = byte;
        (void)mprotect(page, page_size, PROT_READ | PROT_EXEC);
    }
}

static int as_described(int (*initialize)(void))
{
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    struct sigaction before;

    sites.count = 0;
    (void)dl_iterate_phdr(find_sites, NULL);
    (void)sigaction(SIGILL, &action, &before);
    patch(UD2);
    int result = initialize();
    patch(CPUID);
    (void)sigaction(SIGILL, &before, NULL);
    return result;
}

#else

static int as_described(int (*initialize)(void))
{
    return initialize();
}

#endif

int pfm_initialize(void)
{
    /* By name, since RTLD_NEXT does not reach what a DSO agent has brought along. */
    void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD);

    if (library == NULL)
        die("libpfm.so.4 is not loaded");
    int result = as_described(__extension__(int (*)(void)) dlsym(library, "pfm_initialize"));
    (void)dlclose(library);
    return result;
}
