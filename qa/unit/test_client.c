/* The pure parts of pcp-papi: spellings of events, rates from readings, and printing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "client/meter.h"
#include "client/print.h"
#include "client/spelling.h"

static unsigned seed = 1;

static unsigned below(unsigned limit)
{
    return (unsigned)rand_r(&seed) % limit;
}

static void spellings_reach_their_event_and_mode(void **state)
{
    static const struct {
        const char *entry;
        const char *event;
        enum cpu_mode mode;
    } cases[] = {
        {"TOT_INS", "TOT_INS", IN_BOTH},
        {"papi_tot_ins:k", "TOT_INS", IN_KERNEL},
        {"papi.proc.user.TOT_INS", "TOT_INS", IN_USER},
        {"cycles:u", "perf.CYCLES", IN_USER},
        {"cycles:uk", "perf.CYCLES", IN_BOTH},
        {"cycles:k:u", "perf.CYCLES", IN_BOTH},
        {"perf::CPU-CYCLES", "perf.CYCLES", IN_BOTH},
        {"kernel.perf.CPU.CYCLES", "perf.CYCLES", IN_KERNEL},
        {"perf::PERF_COUNT_HW_CPU_CYCLES", "perf.CYCLES", IN_BOTH},
        {"branches", "perf.BRANCH_INSTRUCTIONS", IN_BOTH},
        {"task-clock", "perf.TASK_CLOCK", IN_BOTH},
        {"PAPI_CYCLES", NULL, IN_BOTH},
        {"perf.TOT_INS", NULL, IN_BOTH},
        {"user.cycles:k", NULL, IN_USER},
        {"cycles:p", NULL, IN_BOTH},
        {":u", NULL, IN_BOTH},
    };
    struct words known = {0};

    (void)state;
    words_split(&known, "TOT_INS perf.CYCLES perf.BRANCH_INSTRUCTIONS perf.TASK_CLOCK", " ");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        enum cpu_mode mode;
        char *bare = spelling_strip(cases[i].entry, &mode);
        const char *event = spelling_known(bare, &known);

        assert_string_equal(event != NULL ? event : "none",
                            cases[i].event != NULL ? cases[i].event : "none");
        assert_int_equal(mode, cases[i].mode);
        free(bare);
    }
    words_free(&known);
}

static bool is_guessed(const char *entry, const char *name)
{
    struct words tables = {0};
    struct words names = {0};

    words_split(&tables, "skx msr", " ");
    spelling_guesses(&names, entry, &tables);

    bool guessed = words_find(&names, name) < names.count;

    words_free(&tables);
    words_free(&names);
    return guessed;
}

static void native_spellings_are_guessed_but_qualifiers_never_dropped(void **state)
{
    (void)state;
    assert_true(is_guessed("skx::INST_RETIRED:ANY_P", "skx.INST_RETIRED.ANY_P"));
    assert_true(is_guessed("inst_retired.any_p", "skx.INST_RETIRED.ANY_P"));
    assert_true(is_guessed("skx::INST_RETIRED", "skx.INST_RETIRED.default"));
    assert_true(is_guessed("MSR/TSC/", "msr.tsc"));
    assert_true(is_guessed("sched:sched_switch", "tracepoint.sched.sched_switch"));
    assert_false(is_guessed("skx::INST_RETIRED:ANY_P:c=1", "skx.INST_RETIRED.ANY_P"));
    assert_false(is_guessed("skx::INST_RETIRED:ANY_P:i", "skx.INST_RETIRED.ANY_P"));
}

static void a_list_is_not_split_between_slashes(void **state)
{
    struct words entries = {0};

    (void)state;
    spelling_split(&entries, " a,,cpu/event=1,umask=2/u b");
    assert_int_equal(entries.count, 3);
    assert_string_equal(entries.items[1], "cpu/event=1,umask=2/u");
    words_free(&entries);
}

static char *printed(void (*print)(FILE *, const char *), const char *text)
{
    char *result = NULL;
    size_t size;
    FILE *out = open_memstream(&result, &size);

    print(out, text);
    fclose(out);
    return result;
}

static void random_text_gives_legal_names_and_harmless_output(void **state)
{
    static const char alphabet[] = "uk:/.,-_ =aZ9\"\\\n\033\xc2\x9b\xe2\x82\xac\xff";
    struct words tables = {0};

    (void)state;
    words_split(&tables, "skx", " ");
    for (int round = 0; round < 5000; round++) {
        char text[12] = "";
        struct words names = {0};
        enum cpu_mode mode;

        for (unsigned i = 0, length = below(sizeof text); i < length; i++)
            text[i] = alphabet[below(sizeof alphabet - 1)];

        char *bare = spelling_strip(text, &mode);
        char *plain = printed(print_plain, text);
        char *json = printed(print_json_string, text);

        assert_memory_equal(bare, text, strlen(bare));
        spelling_guesses(&names, bare, &tables);
        for (size_t i = 0; i < names.count; i++)
            assert_null(strpbrk(names.items[i], ":/,- =\"\\\n\033\xc2\xff"));
        assert_null(strpbrk(plain, "\n\033\xff"));
        assert_null(strstr(plain, "\xc2\x9b"));
        assert_null(strpbrk(json, "\n\033\xff"));
        words_free(&names);
        free(bare);
        free(plain);
        free(json);
    }
    words_free(&tables);
}

static void figures_keep_their_digits(void **state)
{
    (void)state;
    assert_string_equal(figure_grouped(999).text, "999");
    assert_string_equal(figure_grouped(9007199254740993.0L).text, "9,007,199,254,740,993");
    assert_string_equal(figure_short(0.02).text, "0.02");
    assert_string_equal(figure_short(99999).text, "99999");
    assert_string_equal(figure_short(999999).text, "1.00M");
    assert_string_equal(figure_short(2.5e9).text, "2.50G");
}

enum {
    INSTANCES = 6
};

/* Instance i counts 2^i a second, from a total so high that a double would round it. */
struct model {
    long double totals[INSTANCES];
    bool present[INSTANCES];
    bool whole[INSTANCES]; /* this frame has had no gap */
    double time;
};

static void step(struct model *model, struct meter *meter)
{
    struct sample samples[INSTANCES];
    size_t count = 0;
    unsigned elapsed = 1 + below(5);

    model->time += elapsed;
    for (int i = INSTANCES - 1; i >= 0; i--) {
        bool was_present = model->present[i];
        bool falls = below(20) == 0;

        model->present[i] = below(10) != 0;
        model->totals[i] += falls ? -1.0L : (long double)(elapsed << i);
        if (!was_present && model->present[i])
            model->totals[i] += 1e6L;
        if (falls || !was_present || !model->present[i])
            model->whole[i] = false;
        if (model->present[i])
            samples[count++] = (struct sample){i, model->totals[i]};
    }
    meter_feed(meter, model->time, samples, count);
}

static void a_rate_is_exact_or_withheld(void **state)
{
    struct model model = {0};
    struct meter meter = {0};
    int withheld = 0;

    (void)state;
    for (int i = 0; i < INSTANCES; i++)
        model.totals[i] = 0x1p60L;
    for (int frame = 0; frame < 2000; frame++) {
        meter_next_frame(&meter);
        memcpy(model.whole, model.present, sizeof model.whole);
        for (unsigned steps = 1 + below(3); steps > 0; steps--)
            step(&model, &meter);
        for (int i = 0; i < INSTANCES; i++) {
            double rate;

            if (meter_rate(&meter, i, &rate) == RATE_KNOWN) {
                assert_true(rate == 1 << i);
            } else {
                assert_false(model.whole[i]);
                withheld++;
            }
        }
    }
    assert_true(withheld > 1000);
    meter_free(&meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_reach_their_event_and_mode),
        cmocka_unit_test(native_spellings_are_guessed_but_qualifiers_never_dropped),
        cmocka_unit_test(a_list_is_not_split_between_slashes),
        cmocka_unit_test(random_text_gives_legal_names_and_harmless_output),
        cmocka_unit_test(figures_keep_their_digits),
        cmocka_unit_test(a_rate_is_exact_or_withheld),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
