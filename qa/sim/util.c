/* Memory, arrays and the parsing of words. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)fputs("simulator: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    (void)fflush(stderr);
    _exit(70);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);

    if (memory == NULL)
        die("out of memory");
    return memory;
}

char *text(const char *format, ...)
{
    va_list arguments;
    char *result;

    va_start(arguments, format);
    int length = vasprintf(&result, format, arguments);
    va_end(arguments);
    if (length < 0)
        die("out of memory");
    return result;
}

void array_insert(struct array *array, size_t index, void *item)
{
    void **items = (void **)realloc((void *)array->items, (array->count + 1) * sizeof(void *));

    if (items == NULL)
        die("out of memory");
    for (size_t i = array->count++; i > index; i--)
        items[i] = items[i - 1];
    items[index] = item;
    array->items = items;
}

void array_add(struct array *array, void *item)
{
    array_insert(array, array->count, item);
}

void array_remove(struct array *array, const void *item)
{
    size_t kept = 0;

    for (size_t i = 0; i < array->count; i++)
        if (array->items[i] != item)
            array->items[kept++] = array->items[i];
    array->count = kept;
}

uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t x = a * 0x9e3779b97f4a7c15 + b + 1;

    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

uint64_t parse_number(const char *word)
{
    char *end;

    if (word == NULL)
        die("a number is missing");
    uint64_t number = strtoull(word, &end, 0);
    if (end == word || *end != '\0')
        die("\"%s\" is not a number", word);
    return number;
}

uint64_t parse_duration(const char *word)
{
    static const struct {
        const char *name;
        double size;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6},  {"s", 1e9},
                 {"", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    char *end;

    if (word == NULL)
        die("a duration is missing");
    double number = strtod(word, &end);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (end != word && number >= 0 && strcmp(end, units[i].name) == 0)
            return (uint64_t)(number * units[i].size);
    die("\"%s\" is not a duration", word);
}

void parse_cpus(const char *word, bool cpus[MAX_CPUS])
{
    if (word == NULL)
        die("a list of CPUs is missing");
    bool all = strcmp(word, "all") == 0;

    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        cpus[cpu] = all && cpu < machine.cpus;
    for (const char *at = word; !all && *at != '\0';) {
        char *end;
        long first = strtol(at, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

        if (end == at || first < 0 || last >= machine.cpus)
            die("\"%s\" is not a list of this machine's CPUs", word);
        while (first <= last)
            cpus[first++] = true;
        at = *end == ',' ? end + 1 : end;
    }
}

size_t split(char *line, char *words[MAX_WORDS])
{
    size_t count = 0;
    char *rest;

    for (size_t i = 0; i < MAX_WORDS; i++)
        words[i] = NULL;
    for (char *word = strtok_r(line, " \t\n", &rest); word != NULL && *word != '#';
         word = strtok_r(NULL, " \t\n", &rest)) {
        if (count == MAX_WORDS - 1)
            die("too many words after \"%s\"", words[0]);
        words[count++] = word;
    }
    return count;
}
