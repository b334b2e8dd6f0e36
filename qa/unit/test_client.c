/* The pure parts of pcp-papi: spellings of events, rates from readings, and printing. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "client/print.h"
#include "client/rates.h"
#include "client/spelling.h"
#include "client/stat/mean.h"
#include "client/verify/check.h"
#include "client/words.h"
#include "event/generic.h"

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
        enum mode mode;
    } cases[] = {
        {"TOT_INS", "TOT_INS", MODE_ALL},
        {"papi_tot_ins:k", "TOT_INS", MODE_KERNEL},
        {"papi.proc.user.TOT_INS", "TOT_INS", MODE_USER},
        {"cycles:u", "perf.CYCLES", MODE_USER},
        {"cycles:uk", "perf.CYCLES", MODE_ALL},
        {"cycles:k:u", "perf.CYCLES", MODE_ALL},
        {"perf::CPU-CYCLES", "perf.CYCLES", MODE_ALL},
        {"kernel.perf.CPU.CYCLES", "perf.CYCLES", MODE_KERNEL},
        {"perf::PERF_COUNT_HW_CPU_CYCLES", "perf.CYCLES", MODE_ALL},
        {"branches", "perf.BRANCH_INSTRUCTIONS", MODE_ALL},
        {"task-clock", "perf.TASK_CLOCK", MODE_ALL},
        {"PAPI_CYCLES", NULL, MODE_ALL},
        {"perf.TOT_INS", NULL, MODE_ALL},
        {"user.cycles:k", NULL, MODE_USER},
        {"cycles:k=0", "perf.CYCLES", MODE_USER},
        {"cpucycles:K", "perf.CYCLES", MODE_KERNEL},
        {"TaskClock", "perf.TASK_CLOCK", MODE_ALL},
        {"cycles:h", NULL, MODE_ALL},
        {"cycles:G", NULL, MODE_ALL},
        {"cycles:cpu=0", NULL, MODE_ALL},
        {"cycles:u=0:k=0", NULL, MODE_USER},
        {"cycles:p", NULL, MODE_ALL},
        {":u", NULL, MODE_ALL},
    };
    struct list known = {0};

    (void)state;
    words_split(&known, "TOT_INS perf.CYCLES perf.BRANCH_INSTRUCTIONS perf.TASK_CLOCK", " ");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        enum mode mode;
        char *bare = spelling_strip(cases[i].entry, &mode);
        const char *event = spelling_known(bare, &known);

        assert_string_equal(event != NULL ? event : "none",
                            cases[i].event != NULL ? cases[i].event : "none");
        assert_int_equal(mode, cases[i].mode);
        free(bare);
    }
    list_free_items(&known);
}

static void an_alias_finds_the_one_that_was_logged(void **state)
{
    static const char *const pairs[][2] = {
        {"cycles", "cpucycles"},
        {"branches", "branch-instructions"},
        {"faults", "PAGE.FAULTS"},
        {"cs", "CONTEXT_SWITCHES"},
        {"migrations", "cpu-migrations"},
        {"minor-faults", "PAGE_FAULTS_MIN"},
        {"major-faults", "PAGE_FAULTS_MAJ"},
        {"ref-cycles", "REF_CPU_CYCLES"},
        {"idle-cycles-frontend", "STALLED_CYCLES_FRONTEND"},
        {"idle-cycles-backend", "STALLED_CYCLES_BACKEND"},
    };

    (void)state;
    for (size_t logged = 0; logged < 2 * COUNT_OF(pairs); logged++) {
        struct list known = {0};

        list_append(&known, mem_printf("perf.%s", pairs[logged / 2][logged % 2]));
        for (size_t typed = 0; typed < 2 * COUNT_OF(pairs); typed++)
            assert_int_equal(spelling_known(pairs[typed / 2][typed % 2], &known) != NULL,
                             typed / 2 == logged / 2);
        list_free_items(&known);
    }
}

static bool is_guessed(const char *entry, const char *name)
{
    struct list tables = {0};
    struct list names = {0};

    words_split(&tables, "skx msr", " ");
    spelling_guesses(&names, entry, &tables);

    bool guessed = list_find_text(&names, name) < names.count;

    list_free_items(&tables);
    list_free_items(&names);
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
    struct list entries = {0};

    (void)state;
    spelling_split(&entries, " a,,cpu/event=1,umask=2/u b");
    assert_int_equal(entries.count, 3);
    assert_string_equal(entries.items[1], "cpu/event=1,umask=2/u");
    spelling_split(&entries, "cycles,msr/tsc");
    assert_int_equal(entries.count, 5);
    assert_string_equal(entries.items[4], "msr/tsc");
    list_free_items(&entries);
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
    struct list tables = {0};

    (void)state;
    words_split(&tables, "skx", " ");
    for (int round = 0; round < 5000; round++) {
        char text[12] = "";
        struct list names = {0};
        enum mode mode;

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
        list_free_items(&names);
        free(bare);
        free(plain);
        free(json);
    }
    list_free_items(&tables);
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

static void step(struct model *model, struct rates *rates)
{
    struct reading readings[INSTANCES];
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
            readings[count++] = (struct reading){.instance = i, .value = model->totals[i]};
    }
    rates_feed(rates, model->time, readings, count);
}

static void a_rate_is_exact_or_withheld(void **state)
{
    struct model model = {0};
    struct rates rates = {0};
    int withheld = 0;

    (void)state;
    for (int i = 0; i < INSTANCES; i++)
        model.totals[i] = 0x1p60L;
    for (int frame = 0; frame < 2000; frame++) {
        rates_next_frame(&rates);
        memcpy(model.whole, model.present, sizeof model.whole);
        for (unsigned steps = 1 + below(3); steps > 0; steps--)
            step(&model, &rates);
        for (int i = 0; i < INSTANCES; i++) {
            double rate;

            if (rates_get(&rates, i, &rate) == RATE_KNOWN) {
                assert_true(rate == 1 << i);
            } else {
                assert_false(model.whole[i]);
                withheld++;
            }
        }
    }
    assert_true(withheld > 1000);
    rates_free(&rates);
}

static void a_newborn_has_a_rate_over_the_whole_frame(void **state)
{
    struct rates rates = {0};
    double rate = 0;

    (void)state;
    rates_feed(&rates, 100, &(struct reading){.instance = 1, .from_zero = true, .value = 7}, 1);
    assert_int_equal(rates_get(&rates, 1, &rate), RATE_YOUNG);
    rates_next_frame(&rates);
    rates_feed(&rates, 101, NULL, 0);
    rates_feed(&rates, 102, &(struct reading){.instance = 2, .from_zero = true, .value = 30}, 1);
    rates_feed(&rates, 104, &(struct reading){.instance = 2, .value = 40}, 1);
    assert_int_equal(rates_get(&rates, 2, &rate), RATE_KNOWN);
    assert_true(rate > 9.999 && rate < 10.001);
    rates_free(&rates);
}

static void a_gain_is_of_the_whole_frame_or_withheld(void **state)
{
    struct rates rates = {0};
    long double gain = 0;

    (void)state;
    rates_feed(&rates, 100, &(struct reading){.instance = 1, .value = 7}, 1);
    rates_next_frame(&rates);
    rates_feed(&rates, 101, (struct reading[]){{1, false, 10}, {2, false, 50}}, 2);
    rates_feed(&rates, 102, (struct reading[]){{1, false, 12}, {2, false, 60}}, 2);
    assert_true(rates_gain(&rates, 1, &gain) && gain == 5);
    assert_false(rates_gain(&rates, 2, &gain));
    assert_true(rates_has(&rates, 2) && !rates_has(&rates, 3));
    rates_free(&rates);
}

static void the_spread_of_runs_is_that_of_two_passes(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        long double samples[20];
        long double base = round % 2 ? 1e15L : 0;
        long double sum = 0;
        long double squares = 0;
        unsigned runs = 2 + below(19);
        struct mean mean = {0};

        for (unsigned i = 0; i < runs; i++) {
            samples[i] = below(100000);
            sum += samples[i];
            mean_add(&mean, base + samples[i]);
        }
        for (unsigned i = 0; i < runs; i++)
            squares += powl(samples[i] - sum / runs, 2);
        assert_true(fabsl(mean.value - base - sum / runs) < 0.01L);
        assert_true(fabsl(mean_error(&mean) - sqrtl(squares / (runs - 1) / runs)) < 0.01L);
    }
}

static void no_background_lets_zero_half_or_double_pass(void **state)
{
    (void)state;
    for (int round = 0; round < 2000; round++) {
        struct check check = {.expected = 1e6L + below(1000000), .by_perf = -1};
        long double factor = (long double[]){0, 0.5L, 1, 2}[round % 4];

        check.tolerance = 0.01 + below(25) / 100.0;
        check.background = check.expected * below(factor < 1 ? 20 : 60) / 100;
        check.measured = factor * (check.expected + check.background);
        check_judge(&check);
        assert_int_not_equal(check.verdict, factor == 1 ? VERDICT_FAILED : VERDICT_OK);
        assert_true((check.verdict == VERDICT_OK) == (*check.reason == '\0'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gain_is_of_the_whole_frame_or_withheld),
        cmocka_unit_test(the_spread_of_runs_is_that_of_two_passes),
        cmocka_unit_test(no_background_lets_zero_half_or_double_pass),
        cmocka_unit_test(a_newborn_has_a_rate_over_the_whole_frame),
        cmocka_unit_test(spellings_reach_their_event_and_mode),
        cmocka_unit_test(an_alias_finds_the_one_that_was_logged),
        cmocka_unit_test(native_spellings_are_guessed_but_qualifiers_never_dropped),
        cmocka_unit_test(a_list_is_not_split_between_slashes),
        cmocka_unit_test(random_text_gives_legal_names_and_harmless_output),
        cmocka_unit_test(figures_keep_their_digits),
        cmocka_unit_test(a_rate_is_exact_or_withheld),
    };

    generic_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
