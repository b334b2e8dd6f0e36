/* The map, the list and the CPU set, each held to a plain array through random changes. */
#include <errno.h>

#include "base/cpuset.h"
#include "base/list.h"
#include "base/map.h"
#include "scratch.h"

TEST(a_map_agrees_with_an_array)
{
    enum {
        KEYS = 300
    };
    static const uint64_t strides[] = {1, UINT64_C(1) << 32, UINT64_C(1) << 54};
    static char values[KEYS];

    for (size_t s = 0; s < 3; s++) {
        struct map map = {0};
        const void *model[KEYS] = {0};
        size_t count = 0;

        map_remove(&map, 1);
        for (int step = 0; step < 3000; step++) {
            size_t i = roll(KEYS);
            void *value = roll(2) ? &values[roll(KEYS)] : NULL;

            if (value != NULL)
                map_put(&map, (i + 1) * strides[s], value);
            else
                map_remove(&map, (i + 1) * strides[s]);
            count = count + (value != NULL) - (model[i] != NULL);
            model[i] = value;
            assert_int_equal(map.count, count);
            for (size_t k = 0; k < KEYS; k++)
                assert_ptr_equal(map_get(&map, (k + 1) * strides[s]), model[k]);
        }
        map_clear(&map);
        assert_null(map_get(&map, strides[s]));
    }
}

TEST(a_list_keeps_its_order)
{
    enum {
        STEPS = 1000
    };
    static char items[STEPS];
    void *model[STEPS];
    struct list list = {0};
    size_t count = 0;

    for (size_t step = 0; step < STEPS; step++) {
        size_t at = roll(count + 1);

        if (at < count && roll(3) == 0) {
            const void *item = model[at];

            if (roll(2))
                list_remove_at(&list, at);
            else
                assert_true(list_remove(&list, item));
            assert_false(list_contains(&list, item));
            assert_false(list_remove(&list, item));
            memmove(model + at, model + at + 1, (--count - at) * sizeof(void *));
        } else {
            list_insert(&list, at, &items[step]);
            assert_true(list_contains(&list, &items[step]));
            memmove(model + at + 1, model + at, (count++ - at) * sizeof(void *));
            model[at] = &items[step];
        }
        assert_int_equal(list.count, count);
        assert_memory_equal(list.items, model, count * sizeof(void *));
    }
    list_clear(&list);
}

TEST(a_cpu_set_survives_its_text_form)
{
    for (int round = 0; round < 100; round++) {
        static bool model[CPU_LIMIT];
        struct cpuset set = {{0}};
        struct cpuset parsed;
        size_t span = round % 2 ? 130 : CPU_LIMIT;
        int members = 0;
        int visited = 0;

        memset(model, 0, sizeof(model));
        for (size_t changes = roll(300); changes > 0; changes--) {
            int cpu = (int)roll(span);

            model[cpu] = roll(4) != 0;
            (model[cpu] ? cpuset_add : cpuset_remove)(&set, cpu);
        }
        for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
            assert_int_equal(cpuset_has(&set, cpu), model[cpu]);
            members += model[cpu];
        }
        for (int cpu = -1; (cpu = cpuset_next(&set, cpu)) >= 0; visited++)
            assert_true(model[cpu]);
        assert_int_equal(visited, members);
        assert_int_equal(cpuset_count(&set), members);

        char *text = cpuset_format(&set);

        assert_int_equal(cpuset_parse(&parsed, text), 0);
        assert_memory_equal(&parsed, &set, sizeof(set));
        free(text);
    }
}

TEST(cpu_lists_are_read_as_the_kernel_writes_them)
{
    static const char *const bad[] = {"a", "-1", "3-1", "1-", "1,", ",1", "1,,2", "8192", "0x1"};
    struct cpuset set;
    struct cpuset other;

    assert_int_equal(cpuset_parse(&set, "0-3,8-11,8191\n"), 0);
    assert_int_equal(cpuset_parse(&other, "3-8, 8191"), 0);
    cpuset_intersect(&set, &other);

    char *text = cpuset_format(&set);

    assert_string_equal(text, "3,8,8191");
    free(text);
    for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++) {
        assert_int_equal(cpuset_parse(&set, bad[i]), -EINVAL);
        assert_int_equal(cpuset_count(&set), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(a_list_keeps_its_order),
        cmocka_unit_test(a_cpu_set_survives_its_text_form),
        cmocka_unit_test(cpu_lists_are_read_as_the_kernel_writes_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
