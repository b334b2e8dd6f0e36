/* pcp papi import: prints the papi.conf that counts what a perfevent.conf does on this host. */
#include <errno.h>

#include "base/file.h"
#include "client/failure.h"
#include "client/import/old_names.h"
#include "client/print.h"
#include "client/subcommands.h"

enum {
    FILE_LIMIT = 1 << 20
};

static void read_file(const char *path, struct list *sections)
{
    struct buffer file = {0};
    struct reason why;
    int line = 0;
    int error = file_read(path, FILE_LIMIT, &file);

    if (error < 0) {
        free(file.text);
        die("cannot read %s: %s", path,
            error == -ESPIPE ? "it is a pipe, not a file" : strerror(-error));
    }
    error = perfevent_parse(file.text, file.length, sections, &line, &why);
    free(file.text);
    if (error < 0) {
        perfevent_free(sections);
        die("%s:%d: %s", path, line, why.text);
    }
}

static void comment(const char *lead, const char *text)
{
    printf("# %s", lead);
    print_plain(stdout, text);
    putchar('\n');
}

static void print_config(const struct translation *translation, const char *path)
{
    comment("From ", path);
    if (translation->section != NULL)
        printf("# The section on its line %d is the one for this host's CPU.\n",
               translation->section->line);
    else
        puts("# None of its sections names a PMU that this host has.");
    if (translation->losses.count > 0)
        puts("#\n# Left out:");
    for (size_t i = 0; i < translation->losses.count; i++)
        comment("  ", translation->losses.items[i]);
    puts("\n[events]");
    for (size_t i = 0; i < translation->carried.count; i++) {
        const struct carried *carried = translation->carried.items[i];

        printf("enable = %-40s # %s\n", carried->entry, carried->setting->name);
    }
    puts("\n# In place of perfalloc, a job's prolog takes the counters, and its epilog gives them "
         "back:\n"
         "#   pmstore papi.control.suspend job$SLURM_JOB_ID=604800\n"
         "#   pmstore papi.control.suspend job$SLURM_JOB_ID=0");
}

static void write_names(const char *path, const char *definitions)
{
    FILE *out = fopen(path, "we");

    if (out == NULL || (fputs(definitions, out) < 0) | (fclose(out) != 0))
        die("cannot write %s: %s", path, strerror(errno));
}

int run_import(int argc, char **argv)
{
    static pmLongOptions long_options[] = {
        PMAPI_OPTIONS_HEADER("Options"),
        {"names", 1, 'n', "FILE", "also write derived metrics with the old names there"},
        PMOPT_HOST,
        PMOPT_HELP,
        PMAPI_OPTIONS_END,
    };
    pmOptions options = {.short_options = "h:n:?",
                         .long_options = long_options,
                         .short_usage = "import [options] PERFEVENT.CONF",
                         .override = option_is_ours};
    static struct translation translation;
    static struct list sections;
    const char *names_path = NULL;

    while (pmGetOptions(argc, argv, &options) != EOF)
        names_path = options.optarg;
    options.errors += options.optind + 1 != argc;
    options_check(&options);
    read_file(argv[options.optind], &sections);
    context_open(&options);
    translate(&translation, &sections);

    char *definitions = old_names_define(&translation, &sections);
    size_t carried = translation.carried.count;

    if (names_path != NULL && carried > 0)
        write_names(names_path, definitions);
    print_config(&translation, argv[options.optind]);
    if (translation.losses.count == 0 && carried == 0)
        complain("no section of %s has events for this host's PMUs", argv[options.optind]);
    else if (translation.losses.count > 0)
        complain("events carried over: %zu; entries left out: %zu, and the comments say why",
                 carried, translation.losses.count);
    free(definitions);
    translation_free(&translation);
    perfevent_free(&sections);
    context_close(&options);
    return carried > 0 ? 0 : STATUS_FAILED;
}
