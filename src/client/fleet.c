/* pcp papi fleet: turns a set of always-on events on or off, and says what a scrape would get. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/context.h"
#include "client/failure.h"
#include "client/print.h"
#include "client/subcommands.h"

enum {
    PATIENCE = 200 /* pauses */
};
static const uint64_t PAUSE = 50 * MILLISECOND;

static bool is_on(void)
{
    long double on = 0;
    int status = context_number("papi.agent.fleet", &on);

    if (status < 0)
        die("cannot read papi.agent.fleet: %s", pmErrStr(status));
    return on > 0;
}

static void point_link(const char *link, const char *word)
{
    char target[MAXPATHLEN];
    struct stat status;
    bool off = strcmp(word, "off") == 0;

    snprintf(target, sizeof target, "%s/hwpapi/fleet/%s.conf", pmGetConfig("PCP_PMDASADM_DIR"),
             word);
    if (!off && (strchr(word, '/') != NULL || access(target, R_OK) < 0))
        die("there is no profile \"%s\": the choices are containers, hpc and off", word);
    if (lstat(link, &status) == 0 && !S_ISLNK(status.st_mode))
        die("%s is a file of your own, not a link to a profile: move it away first", link);
    if ((unlink(link) < 0 && errno != ENOENT) || (!off && symlink(target, link) < 0))
        die("cannot change %s: %s", link, strerror(errno));
}

static void choose(const char *link, const char *word)
{
    bool wanted = strcmp(word, "off") != 0;

    point_link(link, word);

    int status = context_store("papi.control.reload", "");

    if (status < 0)
        die("cannot have the agent read its config again: %s", pmErrStr(status));
    for (int pauses = 0; is_on() != wanted; pauses++) {
        if (pauses == PATIENCE)
            die("the agent has not taken the change; `pmdapapi --check` and its log say why");
        clock_sleep(PAUSE);
    }
}

static void add_name(const char *name, void *names)
{
    if (text_after(name, "papi.event.") == NULL && text_after(name, "papi.agent.") == NULL)
        list_append(names, mem_strdup(name));
}

/* Takes `text`. */
static void say(const char *lead, char *text)
{
    if (text != NULL && *text != '\0') {
        fputs(lead, stdout);
        print_plain(stdout, text);
        putchar('\n');
    }
    free(text);
}

static void describe(const char *link)
{
    char profile[MAXPATHLEN] = "";
    char pid_file[MAXPATHLEN];
    struct list names = {0};

    if (!is_on()) {
        puts("This host has no profile, so a scrape of papi.fleet gets no event.\n"
             "`sudo pcp papi fleet containers` or `hpc` turns one on.");
    } else {
        printf("The profile is %s.\nA scrape of papi.fleet gets:\n",
               readlink(link, profile, sizeof profile - 1) > 0 ? profile : link);
        pmTraversePMNS_r("papi.fleet", add_name, &names);
        for (size_t i = 0; i < names.count; i++)
            printf("    %s\n", (const char *)names.items[i]);
        list_free_items(&names);
        say("Hardware events are missing: ", context_string("papi.available.reason", NULL));
    }
    say("Lately ", context_string("papi.event.reason", "client.remote"));
    say("Lately ", context_string("papi.event.reason", "client.pcp"));
    snprintf(pid_file, sizeof pid_file, "%s/pmproxy.pid", pmGetConfig("PCP_RUN_DIR"));
    if (is_on() && access(pid_file, F_OK) < 0)
        puts("pmproxy is not running: `sudo systemctl enable --now pmproxy` starts it.");
}

int run_fleet(int argc, char **argv)
{
    static pmLongOptions long_options[] = {
        PMAPI_OPTIONS_HEADER("Options"),
        PMOPT_HELP,
        PMAPI_OPTIONS_END,
    };
    pmOptions options = {.short_options = "?",
                         .long_options = long_options,
                         .short_usage = "fleet [containers | hpc | off]"};
    char link[MAXPATHLEN];

    while (pmGetOptions(argc, argv, &options) != EOF)
        continue;
    options.errors += options.optind + 1 < argc;
    options_check(&options);
    if (!context_is_local(&options))
        die("a profile is a file on the host itself, so run this there");
    context_open(&options);
    snprintf(link, sizeof link, "%s/hwpapi/fleet.conf", pmGetConfig("PCP_SYSCONF_DIR"));
    if (options.optind < argc)
        choose(link, argv[options.optind]);
    describe(link);
    context_close(&options);
    return 0;
}
