/*
 * PAPI's own multiplexing, to set beside the agent's: counts native events on one CPU, reads them
 * 1,000 times a millisecond apart, and prints in how many of the reads a total fell.
 */
#include <err.h>
#include <papi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_EVENTS = 32,
    READS = 1000
};

static void must(int status, const char *what)
{
    if (status < 0)
        errx(1, "%s: %s", what, PAPI_strerror(status));
}

static int make_set(int cpu)
{
    int set = PAPI_NULL;
    PAPI_option_t option;

    must(PAPI_library_init(PAPI_VER_CURRENT), "start");
    must(PAPI_multiplex_init(), "multiplexing");
    must(PAPI_create_eventset(&set), "event set");
    must(PAPI_assign_eventset_component(set, PAPI_get_component_index("perf_event")), "component");
    option.granularity = (PAPI_granularity_option_t){.eventset = set, .granularity = PAPI_GRN_SYS};
    must(PAPI_set_opt(PAPI_GRANUL, &option), "granularity");
    option.cpu = (PAPI_cpu_option_t){.eventset = set, .cpu_num = (unsigned)cpu};
    must(PAPI_set_opt(PAPI_CPU_ATTACH, &option), "attach");
    must(PAPI_set_multiplex(set), "multiplexing");
    return set;
}

int main(int argc, char **argv)
{
    long long last[MAX_EVENTS] = {0}, now[MAX_EVENTS] = {0};
    int count = argc - 2, falls = 0;

    if (count < 1 || count > MAX_EVENTS)
        errx(2, "usage: papi_multiplex CPU EVENT...");
    int set = make_set(atoi(argv[1]));

    for (int i = 0; i < count; i++)
        must(PAPI_add_named_event(set, argv[2 + i]), argv[2 + i]);
    must(PAPI_start(set), "start");
    for (int turn = 0; turn < READS; turn++) {
        bool fell = false;

        usleep(1000);
        must(PAPI_read(set, now), "read");
        for (int i = 0; i < count; i++)
            fell |= now[i] < last[i];
        memcpy(last, now, sizeof(last));
        falls += fell;
    }
    printf("%d\n", falls);
    return 0;
}
