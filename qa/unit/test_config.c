/* The config file as people write it: the same settings as from a clean file, or line and cause. */
#include <ctype.h>
#include <errno.h>

#include "base/clock.h"
#include "base/config.h"
#include "base/memory.h"
#include "base/text.h"
#include "scratch.h"

static const struct setting {
    const char *section;
    const char *key;
    const char *entries[5];
} sample[] = {
    {"agent", "engine", {"perf"}},
    {"agent", "cache_age", {"250msec"}},
    {"agent", "min_coverage", {"25%"}},
    {"agent", "auto_enable", {"2min"}},
    {"agent", "multiplex", {"no"}},
    {"agent", "cpus", {"0-3,8"}},
    {"agent", "keep_ended", {"90sec"}},
    {"agent", "tables", {"/opt/tables"}},
    {"events", "enable", {"TOT_INS", "x=cpu/event=0x3c,umask=0/u", "perf::CYCLES:k", "{a,b}"}},
    {"limits", "descriptors", {"1"}},
    {"limits", "cgroups", {"2"}},
    {"limits", "processes", {"3"}},
    {"limits", "user_processes", {"4"}},
    {"limits", "user_descriptors", {"5"}},
    {"limits", "ended", {"7"}},
    {"limits", "commands", {"8"}},
    {"limits", "bpf_rows", {"900"}},
    {"cgroups", "source", {"bpf"}},
    {"cgroups", "depth", {"6"}},
    {"cgroups", "containers", {"off"}},
    {"cgroups", "steps", {"yes"}},
    {"cgroups", "include", {"/a/*", "*\\x2d*"}},
    {"cgroups", "exclude", {"/a/b"}},
    {"processes", "match", {"nginx", "[a-z]*d", "Xorg"}},
    {"components", "counters", {"net.*", "infiniband.*_packets:count"}},
    {"components", "levels", {"example.ZERO"}},
    {"access", "pcp", {"read", "all_processes"}},
    {"access", "users", {"none"}},
    {"access", "remote", {"start_cgroups", "control"}},
};

static void assert_entries(const struct list *list, const char *expected)
{
    struct buffer joined = {0};

    buffer_printf(&joined, "%s", "");
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&joined, "%s|", ((const struct config_entry *)list->items[i])->text);
    assert_string_equal(joined.text, expected);
    free(joined.text);
}

static void load(struct config *config, const char *text)
{
    struct reason why = {""};

    write_text("conf", text);
    if (config_load(config, "conf", true, &why) < 0)
        fail_msg("%s in:\n%.2000s", why.text, text);
}

static void assert_is_sample(const struct config *config)
{
    assert_int_equal(config->engine, ENGINE_CHOICE_PERF);
    assert_int_equal(config->cache_age, 250 * MILLISECOND);
    assert_int_equal((int)(config->min_coverage * 1000), 250);
    assert_true(config->auto_enable == 120 && config->auto_enable_given && !config->multiplex);
    assert_string_equal(config->tables, "/opt/tables");
    assert_true(config->cpus_given && config->cpus.words[0] == 0x10f);
    assert_entries(&config->enable, "TOT_INS|x=cpu/event=0x3c,umask=0/u|perf::CYCLES:k|{a,b}|");
    assert_true(config->descriptors == 1 && config->cgroups.limit == 2 && config->processes == 3);
    assert_true(config->user_processes == 4 && config->user_descriptors == 5);
    assert_true(config->ended == 7 && config->commands == 8 && config->bpf_rows == 900);
    assert_true(config->keep_ended == 90 * SECOND && config->cgroup_source == CGROUP_SOURCE_BPF);
    assert_true(config->cgroups.depth == 6 && !config->cgroups.containers && config->cgroups.steps);
    assert_entries(&config->cgroups.include, "/a/*|*\\x2d*|");
    assert_entries(&config->cgroups.exclude, "/a/b|");
    assert_entries(&config->process_match, "nginx|[a-z]*d|Xorg|");
    assert_entries(&config->component_counters, "net.*|infiniband.*_packets:count|");
    assert_entries(&config->component_levels, "example.ZERO|");
    assert_int_equal(config->pcp_rights, RIGHT_READ | RIGHT_ALL_PROCESSES | RIGHT_OWN_PROCESSES);
    assert_int_equal(config->user_rights, 0);
    assert_int_equal(config->remote_rights,
                     RIGHT_START_CGROUPS | RIGHT_READ_CGROUPS | RIGHT_CONTROL);
}

static void write_in_any_case(struct buffer *out, const char *word)
{
    for (; *word != '\0'; word++)
        buffer_printf(out, "%c", roll(3) == 0 ? toupper((unsigned char)*word) : *word);
}

/* The sample, in one of very many styles. */
static char *write_sample(void)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", "\r\r\n"};
    static const char *const blanks[] = {"", " ", "\t", "  \t"};
    static const char *const comments[] = {"", "", " # it's, x = 1", "\t; \"y", "  "};
    static const char *const quotes[] = {"", "", "\"", "'"};
    static const char *const gaps[] = {" ", ",", ", ", "\t"};
    const char *end = ONE_OF(ends);
    const char *margin = ONE_OF(blanks);
    struct buffer out = {0};

    buffer_printf(&out, "%s", roll(3) == 0 ? "\xef\xbb\xbf" : "");
    for (const struct setting *s = sample; s < sample + COUNT_OF(sample); s++) {
        if (s == sample || strcmp(s->section, s[-1].section) != 0) {
            buffer_printf(&out, "%s[%s", ONE_OF(blanks), ONE_OF(blanks));
            write_in_any_case(&out, s->section);
            buffer_printf(&out, "%s]%s%s", ONE_OF(blanks), ONE_OF(comments), end);
        }
        buffer_printf(&out, "%s", margin);
        write_in_any_case(&out, s->key);
        buffer_printf(&out, "%s=%*s", ONE_OF(blanks), roll(20) == 0 ? 5000 : (int)roll(2), "");
        for (const char *const *entry = s->entries; *entry != NULL; entry++) {
            const char *quote = ONE_OF(quotes);

            buffer_printf(&out, "%s%s%s", quote, *entry, quote);
            if (entry[1] == NULL)
                break;
            if (roll(2))
                buffer_printf(&out, "%s", ONE_OF(gaps));
            else if (roll(2))
                buffer_printf(&out, "%s%s%s%s\t", ONE_OF(comments), end, roll(2) ? end : "",
                              margin);
            else
                buffer_printf(&out, "%s%s", roll(2) ? "," : " \\", end);
        }
        buffer_printf(&out, "%s%s", ONE_OF(comments), end);
    }
    if (roll(2))
        out.text[out.length - strlen(end)] = '\0';
    return out.text;
}

TEST(every_style_gives_the_same_settings)
{
    for (int round = 0; round < 1000; round++) {
        struct config config;
        char *text = write_sample();

        load(&config, text);
        assert_is_sample(&config);
        config_free(&config);
        free(text);
    }
}

TEST(a_damaged_file_loads_or_names_a_line)
{
    static const char damage[] = "\"'[]=:#;,/{}\\\n \xff";

    for (int round = 0; round < 2000; round++) {
        struct config config;
        struct reason why;
        char *text = write_sample();

        for (size_t hits = 1 + roll(3); hits > 0; hits--)
            text[roll(strlen(text))] = damage[roll(sizeof(damage) - 1)];
        write_text("conf", text);
        if (config_load(&config, "conf", true, &why) == 0)
            config_free(&config);
        else
            assert_true(strncmp(why.text, "conf:", 5) == 0 && strtol(why.text + 5, NULL, 10) > 0);
        free(text);
    }
}

TEST(an_event_may_be_named_like_a_later_key)
{
    struct config config;

    load(&config, "[events]\nenable = cs\n    levels=cycles\n"
                  "[components]\ncounters = net.*\n    levels=example.ZERO\n");
    assert_entries(&config.enable, "cs|levels=cycles|");
    assert_entries(&config.component_levels, "example.ZERO|");
    config_free(&config);
}

TEST(lists_take_many_forms)
{
    static const char *const forms[][2] = {
        {"[events] enable = a b", "a|b|"},
        {"[events]\nenable: a\nenable = b", "a|b|"},
        {"[events]\nenable = \"a, b\"", "a|b|"},
        {"[events]\nenable =\n  a\n# c\n\n  n=b", "a|n=b|"},
        {"[events]\nenable = {a,\n  b} c", "{a, b}|c|"},
        {"[events]\nenable = a\xc2\xa0z", "a|z|"},
        {"[events]\nenable = a,\n[agent]\nengine = auto", "a|"},
        {"[events]\nenable =", ""},
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct config config;

        load(&config, forms[i][0]);
        assert_entries(&config.enable, forms[i][1]);
        config_free(&config);
    }
}

TEST(a_long_list_is_whole_and_each_entry_knows_its_line)
{
    struct buffer text = {0};
    struct config config;

    buffer_printf(&text, "[events]\nenable =");
    for (int i = 0; i < 6000; i++)
        buffer_printf(&text, "%s EVENT_%d", i % 2000 == 0 ? "\n" : ",", i);
    load(&config, text.text);
    assert_int_equal(config.enable.count, 6000);

    const struct config_entry *last = config.enable.items[5999];

    assert_string_equal(last->text, "EVENT_5999");
    assert_int_equal(last->line, 5);
    config_free(&config);
    free(text.text);
}

static void assert_refused(const char *bytes, size_t length, const char *message)
{
    struct config config;
    struct reason why = {""};

    write_bytes("conf", bytes, length);
    if (config_load(&config, "conf", true, &why) == 0)
        fail_msg("accepted: %.200s", bytes);
    assert_contains(why.text, message);
}

TEST(mistakes_name_the_line_and_the_cause)
{
    static const char *const mistakes[][2] = {
        {"\r\n[agnet]", "conf:2: unknown section [agnet]"},
        {"[agent", "conf:1: [agent lacks its closing ]"},
        {"[agent]\nengin = x", "conf:2: unknown key \"engin\" in [agent], which has engine, "},
        {"enable = a", "conf:1: enable belongs in the section [events]"},
        {"[events]\nenable = a\n  depth=1", "conf:3: depth belongs in the section [cgroups]"},
        {"[events]\nenable = a\n  enabel = b", "conf:3: unknown key \"enabel\""},
        {"[events]\nenable = a\nb", "conf:3: \"b\" is neither"},
        {"[events]\nenable = a;b", "conf:2: ; touches"},
        {"[events]\nenable = a\n 'b\n c\n[agent]", "conf:3: enable: 'b c has a quote"},
        {"[events]\nenable = \xe2\x80\x9cz", "conf:2: \xe2\x80\x9c is a typographic quote"},
        {"[agent]\nengine = auto\n  perf", "conf:3: \"perf\" is neither"},
        {"[agent]\nengine=auto\nengine=perf", "conf:3: engine is already set on line 2"},
        {"[agent]\nengine =", "conf:2: engine cannot be \"\"; write auto, papi or perf"},
        {"[agent]\nmultiplex = ja", "write yes or no"},
        {"[agent]\ncache_age = -1sec", "write an interval"},
        {"[agent]\ncache_age = 1e30", "write an interval"},
        {"[agent]\ncache_age = 1 fortnight", "write an interval"},
        {"[agent]\nauto_enable = 1.5", "write whole seconds"},
        {"[agent]\nmin_coverage = 10", "write a share"},
        {"[agent]\nmin_coverage = 0,1", "write a share"},
        {"[agent]\nmin_coverage = nan", "write a share"},
        {"[agent]\nmin_coverage = 0%", "write a share"},
        {"[agent]\ncpus = 3-1", "write all, or CPU numbers"},
        {"[limits]\ncgroups = 1,024", "write a whole number"},
        {"[limits]\ncgroups = 99999999999999999999", "write a whole number"},
        {"[cgroups]\ninclude = a/*", "must begin with / or *"},
        {"[cgroups]\ninclude = /sys/fs/cgroup/a", "begins with the mount point"},
        {"[cgroups]\ninclude = \"/a /b\"", "looks like a list"},
        {"[processes]\nmatch = \"a, b\"", "looks like a list"},
        {"[access]\nusers = read\n  write", "conf:3: unknown right \"write\""},
        {"[access]\nusers = read none", "both none and other rights"},
        {"[access]\nusers =\n\n", "conf:2: users has no value"},
    };
    char *endless = mem_printf("[events]\nenable = a %040000d", 0);

    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(mistakes[i][0], strlen(mistakes[i][0]), mistakes[i][1]);
    assert_refused("\xff\xfe[\0a\0", 6, "conf:1: a NUL byte: the file is UTF-16");
    assert_refused(endless, strlen(endless), "conf:2: enable: the list has 40002 bytes");
    free(endless);
}

TEST(a_missing_file_is_an_error_only_if_required)
{
    struct config config;
    struct reason why;

    assert_int_equal(config_load(&config, "missing", true, &why), -ENOENT);
    assert_contains(why.text, "missing: cannot read it");
    assert_int_equal(config_load(&config, ".", false, &why), -EISDIR);
    assert_int_equal(config_load(&config, "missing", false, &why), 0);
    assert_int_equal(config.auto_enable, 120);
    config_free(&config);
}

static FILE *shipped;

TEST(the_shipped_file_shows_every_key_with_its_default)
{
    struct buffer text = {0};
    struct config config;
    struct config defaults;
    char line[256];
    size_t keys = 0;

    assert_non_null(shipped);
    buffer_printf(&text, "%s", "");
    while (fgets(line, sizeof(line), shipped) != NULL) {
        bool key = line[0] == '#' && isalpha((unsigned char)line[1]);

        buffer_printf(&text, "%s", line + key);
        keys += key;
    }
    assert_int_equal(keys, COUNT_OF(sample));
    load(&config, text.text);
    config_defaults(&defaults);

#define SAME(member) assert_memory_equal(&config.member, &defaults.member, sizeof(config.member))
    SAME(engine);
    SAME(cache_age);
    SAME(min_coverage);
    SAME(auto_enable);
    SAME(multiplex);
    SAME(keep_ended);
    SAME(ended);
    SAME(commands);
    SAME(bpf_rows);
    SAME(cgroup_source);
    SAME(cpus_given);
    SAME(descriptors);
    if (sysconf(_SC_NPROCESSORS_CONF) <= 64) {
        SAME(processes);
        SAME(user_processes);
        SAME(user_descriptors);
    }
    SAME(cgroups.depth);
    SAME(cgroups.containers);
    SAME(cgroups.steps);
    SAME(cgroups.limit);
    SAME(pcp_rights);
    SAME(user_rights);
    SAME(remote_rights);
    config_free(&config);
    free(text.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_style_gives_the_same_settings),
        cmocka_unit_test(a_damaged_file_loads_or_names_a_line),
        cmocka_unit_test(lists_take_many_forms),
        cmocka_unit_test(an_event_may_be_named_like_a_later_key),
        cmocka_unit_test(a_long_list_is_whole_and_each_entry_knows_its_line),
        cmocka_unit_test(mistakes_name_the_line_and_the_cause),
        cmocka_unit_test(a_missing_file_is_an_error_only_if_required),
        cmocka_unit_test(the_shipped_file_shows_every_key_with_its_default),
    };

    shipped = fopen("config/papi.conf", "r");
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
