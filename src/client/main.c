/* pcp-papi: finds events, and counts commands, cgroups and CPUs, through pmcd and its agent. */
#include <poll.h>

#include "base/memory.h"
#include "client/context.h"
#include "client/failure.h"
#include "client/subcommands.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} subcommands[] = {
    {"list", run_list, "find events and metrics, and say which count here and why others do not"},
    {"stat", run_stat, "count a command, processes, CPUs or cgroups, as perf stat does"},
    {"top", run_top, "show the busiest containers, commands, processes, threads or CPUs"},
    {"jobs", run_jobs, "show what each container and job has used"},
    {"derive", run_derive, "define the vendor's metrics and your own for pmrep, pmchart and pmie"},
    {"fleet", run_fleet, "count a set of events all the time, for Prometheus to scrape"},
    {"import", run_import, "turn pmdaperfevent's config into this agent's, and keep its names"},
    {"verify", run_verify, "check this host's counts against workloads whose counts are known"},
};

static void usage(FILE *out)
{
    fputs("Usage: pcp [pcp options] papi SUBCOMMAND [options]\n\n", out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-8s%s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\nEach subcommand takes --help.\n", out);
}

/* libpcp ignores SIGPIPE, so a reader that has had enough, as head(1), shows as an error. */
static bool reader_has_gone(void)
{
    struct pollfd out = {.fd = fileno(stdout)};

    return poll(&out, 1, 0) == 1 && (out.revents & (POLLERR | POLLHUP)) != 0;
}

int main(int argc, char **argv)
{
    pmSetProgname("pcp-papi");
    if (argc < 2) {
        usage(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-?") == 0) {
        usage(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        puts("pcp-papi " VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(argv[1], subcommands[i].name) != 0)
            continue;
        /* pmGetOptions() takes the name for its messages from the first argument. */
        argv[1] = argv[0];

        int status = subcommands[i].run(argc - 1, argv + 1);

        if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_has_gone())
            die("cannot write to standard output");
        return status;
    }
    complain("\"%s\" is not a subcommand", argv[1]);
    usage(stderr);
    return STATUS_USAGE;
}
