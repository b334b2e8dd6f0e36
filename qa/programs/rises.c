/*
 * Fetches counters just before a command, every few milliseconds (-t) while it runs, and just
 * after it.  Prints "METRIC RISE" for each, then how many fetches there were and in how many of
 * them a value fell or was missing.  Instances are summed, unless one is chosen by its number:
 * with -i for all metrics, or as METRIC@NUMBER.
 */
#include <err.h>
#include <stdbool.h>
#include <sys/wait.h>

#include <pcp/pmapi.h>

#define USAGE "usage: rises [-i INSTANCE] [-t MILLISECONDS] METRIC... -- COMMAND [ARGUMENT...]"

enum {
    MAX_METRICS = 64
};

static int count, instances[MAX_METRICS];
static pmID ids[MAX_METRICS];
static int64_t first[MAX_METRICS], last[MAX_METRICS];
static int fetches, falls, gaps;

static bool extract(const pmValueSet *set, int instance, int64_t *sum)
{
    bool found = false;

    *sum = 0;
    for (int i = 0; i < set->numval; i++) {
        pmAtomValue atom;

        if ((instance < 0 || set->vlist[i].inst == instance) &&
            pmExtractValue(set->valfmt, &set->vlist[i], PM_TYPE_64, &atom, PM_TYPE_64) == 0) {
            *sum += atom.ll;
            found = true;
        }
    }
    return found;
}

static void fetch(void)
{
    pmResult *result;
    bool fell = false, missing = false;
    int status = pmFetch(count, ids, &result);

    if (status < 0)
        errx(1, "fetch: %s", pmErrStr(status));
    for (int i = 0; i < count; i++) {
        int64_t value;

        if (!extract(result->vset[i], instances[i], &value)) {
            missing = true;
            continue;
        }
        fell |= value < last[i];
        last[i] = value;
        if (fetches == 0)
            first[i] = value;
    }
    pmFreeResult(result);
    fetches++;
    falls += fell;
    gaps += missing;
}

static void look_up(int index, const char *argument, int instance)
{
    size_t length = strcspn(argument, "@");
    char *name = strndup(argument, length);
    int status = pmLookupName(1, (const char **)&name, &ids[index]);

    if (status < 0)
        errx(1, "%s: %s", name, pmErrStr(status));
    instances[index] = argument[length] == '@' ? atoi(argument + length + 1) : instance;
    free(name);
}

static int run(char **command, int interval)
{
    int status = 0;
    pid_t child = fork();

    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        execvp(command[0], command);
        err(127, "%s", command[0]);
    }
    while (waitpid(child, &status, interval > 0 ? WNOHANG : 0) == 0) {
        usleep((useconds_t)interval * 1000);
        fetch();
    }
    return status;
}

int main(int argc, char **argv)
{
    int instance = -1, interval = 0, status;

    for (int option; (option = getopt(argc, argv, "+i:t:")) != -1;) {
        if (option == 'i')
            instance = atoi(optarg);
        else if (option == 't')
            interval = atoi(optarg);
        else
            errx(2, USAGE);
    }
    char **names = argv + optind;

    while (names[count] != NULL && strcmp(names[count], "--") != 0)
        count++;
    if (count == 0 || count > MAX_METRICS || optind + count + 1 >= argc)
        errx(2, USAGE);
    if ((status = pmNewContext(PM_CONTEXT_HOST, "local:")) < 0)
        errx(1, "%s", pmErrStr(status));
    for (int i = 0; i < count; i++)
        look_up(i, names[i], instance);
    fetch();
    status = run(names + count + 1, interval);
    fetch();
    for (int i = 0; i < count; i++)
        printf("%s %" PRId64 "\n", names[i], last[i] - first[i]);
    printf("fetches %d\nfalls %d\ngaps %d\n", fetches, falls, gaps);
    return status != 0;
}
