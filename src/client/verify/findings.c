#include "client/verify/findings.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/context.h"
#include "client/print.h"
#include "client/verify/peer.h"

#define ROW "%-12s %-10s %-9s %3s %5s %15s %15s %8s %15s  %s"

static const char *const verdict_words[VERDICT_COUNT] = {"ok", "skipped", "FAILED"};

static struct figure figure_of(long double count)
{
    if (count < 0)
        return (struct figure){"-"};
    return figure_grouped(count);
}

static void print_row(struct findings *findings, const struct check *check)
{
    char cpu[16] = "-";
    char coverage[16] = "-";
    char off[24] = "-";

    if (findings->checks.count == 1)
        printf(ROW "\n", "WORKLOAD", "SCOPE", "ENGINE", "CPU", "COVER", "EXPECTED", "MEASURED",
               "OFF", "PERF STAT", "VERDICT");
    if (check->expected >= 0)
        snprintf(cpu, sizeof cpu, "%d", check->cpu);
    if (check->measured >= 0 && check->coverage >= 0)
        snprintf(coverage, sizeof coverage, "%d%%", (int)(check->coverage * 100));
    if (check->measured >= 0 && check->expected > 0)
        snprintf(off, sizeof off, "%+.2Lf%%", 100 * (check->measured / check->expected - 1));
    printf(ROW, check->workload, check->scope != NULL ? check->scope : "all",
           *check->engine != '\0' ? check->engine : "-", cpu, coverage,
           figure_of(check->expected).text, figure_of(check->measured).text, off,
           figure_of(check->by_perf).text, verdict_words[check->verdict]);
    if (check->verdict != VERDICT_OK)
        printf(" [%zu]", note_number(&findings->notes, check->reason));
    putchar('\n');
    fflush(stdout);
}

void findings_add(struct findings *findings, const struct check *check)
{
    list_append(&findings->checks, memcpy(mem_alloc(1, sizeof *check), check, sizeof *check));
    findings->verdicts[check->verdict]++;
    if (!findings->json)
        print_row(findings, check);
}

static void write_text(const char *lead, const char *name, const char *text)
{
    printf("%s\"%s\": ", lead, name);
    print_json_string(stdout, text != NULL && *text != '\0' ? text : NULL);
}

/* Takes `text`. */
static void write_fact(const char *name, char *text)
{
    write_text(",\n  ", name, text);
    free(text);
}

static void write_number(const char *name, long double number)
{
    printf(", \"%s\": ", name);
    if (number < 0)
        fputs("null", stdout);
    else
        print_amount(stdout, number);
}

/* The first processor's model, and nothing that could tell one machine from another. */
static void write_processor(void)
{
    static const char *const keys[] = {
        "vendor_id", "cpu family", "model",           "model name",  "stepping", "microcode",
        "cpu",       "revision",   "CPU implementer", "CPU variant", "CPU part", "CPU revision"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    bool is_virtual = false;
    char *line = NULL;
    size_t size = 0;

    printf(",\n  \"cpu\": {\"online\": %ld", sysconf(_SC_NPROCESSORS_ONLN));
    while (file != NULL && getline(&line, &size, file) > 1) {
        const char *value = strstr(line, ": ");

        is_virtual |= strstr(line, " hypervisor") != NULL;
        line[strcspn(line, "\n")] = '\0';
        for (size_t i = 0; value != NULL && i < COUNT_OF(keys); i++)
            if (strcspn(line, "\t:") == strlen(keys[i]) && text_after(line, keys[i]) != NULL)
                write_text(", ", keys[i], value + 2);
    }
    fputs(is_virtual ? ", \"hypervisor\": true}" : "}", stdout);
    if (file != NULL)
        fclose(file);
    free(line);
}

static void write_check(const struct check *check)
{
    write_text("{", "workload", check->workload);
    write_text(", ", "event", check->event);
    write_text(", ", "scope", check->scope);
    write_text(", ", "engine", check->engine);
    printf(", \"multiplexed\": %s", check->multiplexed ? "true" : "false");
    write_number("cpu", check->cpu);
    write_number("expected", check->expected);
    write_number("measured", check->measured);
    write_number("perf", check->by_perf);
    write_number("coverage", check->coverage);
    write_number("background", check->measured < 0 ? -1 : check->background);
    write_number("tolerance", check->tolerance);
    write_text(", ", "verdict",
               check->verdict == VERDICT_FAILED ? "failed" : verdict_words[check->verdict]);
    write_text(", ", "reason", check->reason);
    putchar('}');
}

static void write_report(const struct findings *findings)
{
    struct utsname system = {0};

    uname(&system);
    write_text("{\n  ", "client", VERSION);
    write_fact("agent", context_string("papi.available.libraries", NULL));
    write_text(",\n  ", "pcp", pmGetConfig("PCP_VERSION"));
    write_fact("perf", peer_version());
    write_text(",\n  ", "kernel", system.release);
    write_text(",\n  ", "architecture", system.machine);
    write_processor();
    write_fact("pmus", context_string("papi.available.pmus", NULL));
    write_fact("no_hardware", context_string("papi.available.reason", NULL));
    printf(",\n  \"passed\": %zu, \"failed\": %zu, \"skipped\": %zu,\n  \"checks\": [",
           findings->verdicts[VERDICT_OK], findings->verdicts[VERDICT_FAILED],
           findings->verdicts[VERDICT_SKIPPED]);
    for (size_t i = 0; i < findings->checks.count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", stdout);
        write_check(findings->checks.items[i]);
    }
    fputs("\n  ]\n}\n", stdout);
}

void findings_finish(struct findings *findings)
{
    if (findings->json) {
        write_report(findings);
    } else {
        putchar('\n');
        print_notes(stdout, &findings->notes);
        printf("%zu passed, %zu failed, %zu skipped\n", findings->verdicts[VERDICT_OK],
               findings->verdicts[VERDICT_FAILED], findings->verdicts[VERDICT_SKIPPED]);
    }
    list_free_items(&findings->checks);
    list_free_items(&findings->notes);
}
