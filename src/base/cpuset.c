#include "base/cpuset.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* The number at `*text`, which moves past it, or -1. */
static int take_cpu(const char **text)
{
    char *end = NULL;

    *text = skip_space(*text);
    if (!isdigit((unsigned char)**text))
        return -1;

    unsigned long cpu = strtoul(*text, &end, 10);

    *text = skip_space(end);
    return cpu < CPU_LIMIT ? (int)cpu : -1;
}

int cpuset_parse(struct cpuset *set, const char *text)
{
    struct cpuset parsed = {{0}};

    *set = parsed;
    for (text = skip_space(text); *text != '\0';) {
        int first = take_cpu(&text);
        int last = first;

        if (*text == '-') {
            text++;
            last = take_cpu(&text);
        }
        if (first < 0 || last < first)
            return -EINVAL;
        for (int cpu = first; cpu <= last; cpu++)
            cpuset_add(&parsed, cpu);
        if (*text == ',' && *skip_space(++text) == '\0')
            return -EINVAL;
    }
    *set = parsed;
    return 0;
}

char *cpuset_format(const struct cpuset *set)
{
    struct buffer out = {0};

    for (int first = cpuset_next(set, -1); first >= 0;) {
        int last = first;

        while (cpuset_has(set, last + 1))
            last++;
        buffer_printf(&out, "%s%d", out.length ? "," : "", first);
        if (last > first)
            buffer_printf(&out, "-%d", last);
        first = cpuset_next(set, last);
    }
    return out.text != NULL ? out.text : mem_strdup("");
}

void cpuset_add(struct cpuset *set, int cpu)
{
    if (cpu >= 0 && cpu < CPU_LIMIT)
        set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

void cpuset_remove(struct cpuset *set, int cpu)
{
    if (cpu >= 0 && cpu < CPU_LIMIT)
        set->words[cpu / 64] &= ~(UINT64_C(1) << (cpu % 64));
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
    return cpu >= 0 && cpu < CPU_LIMIT && (set->words[cpu / 64] >> (cpu % 64) & 1) != 0;
}

void cpuset_intersect(struct cpuset *set, const struct cpuset *other)
{
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] &= other->words[i];
}

int cpuset_count(const struct cpuset *set)
{
    int count = 0;

    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        count += __builtin_popcountll(set->words[i]);
    return count;
}

int cpuset_next(const struct cpuset *set, int cpu)
{
    for (cpu++; cpu < CPU_LIMIT; cpu = (cpu / 64 + 1) * 64) {
        uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

        if (rest != 0)
            return cpu + __builtin_ctzll(rest);
    }
    return -1;
}
