#include "client/definition.h"

#include "base/memory.h"
#include "base/protocol.h"
#include "client/words.h"

enum {
    TRIES = 20 /* each of which gets further through a long pattern */
};

enum field {
    REACH,
    NAME,
    KEY,
    LABEL,
    FIELD_COUNT
};

static void append(struct list *definitions, struct definition definition)
{
    list_append(definitions,
                memcpy(mem_alloc(1, sizeof definition), &definition, sizeof definition));
}

static void read_line(const char *line, struct list *definitions)
{
    static const char *const reaches[] = {REACH_ANY, REACH_CPUS, REACH_BOXES, REACH_HOST};
    struct list fields = {0};

    words_split(&fields, line, "\t");
    if (fields.count >= FIELD_COUNT) {
        struct definition definition = {.key = mem_strdup(fields.items[KEY]),
                                        .label = mem_strdup(fields.items[LABEL])};

        definition.name = spelling_strip(fields.items[NAME], &definition.mode);
        while (definition.reach < REACHES_HOST &&
               strcmp(reaches[definition.reach], fields.items[REACH]) != 0)
            definition.reach++;
        append(definitions, definition);
    }
    list_free_items(&fields);
}

/* For the spellings that only this program takes, and for a pmcd that takes no store from here. */
static bool find_by_name(const char *entry, struct list *definitions)
{
    struct definition definition = {0};
    struct events events;
    struct metric metric;

    events_load(&events);
    definition.name = events_find(&events, entry, &definition.mode);
    events_free(&events);
    if (definition.name == NULL)
        return false;
    if (event_metric("uncore", MODE_ALL, definition.name, &metric) == 0)
        definition.reach = REACHES_BOXES;
    definition.key = mem_strdup(definition.name);
    definition.label = mem_strdup(entry);
    append(definitions, definition);
    return true;
}

char *definitions_of(const char *entry, struct list *definitions)
{
    static struct metric define;
    struct list lines = {0};
    int status = define.id != 0 ? 0 : metric_find("papi.control.define", &define);

    for (int try = 0; try < TRIES && (try == 0 ? status == 0 : status == PM_ERR_AGAIN); try++)
        status = metric_store(&define, entry);

    char *answer = define.id != PM_ID_NULL ? metric_fetch_string(&define, PM_IN_NULL) : NULL;

    if (status == 0 && answer != NULL) {
        words_split(&lines, answer, "\n");
        for (size_t i = 0; i < lines.count; i++)
            read_line(lines.items[i], definitions);
        list_free_items(&lines);
    } else if (!find_by_name(entry, definitions)) {
        if (answer != NULL && *answer != '\0')
            return answer;
        free(answer);
        return mem_printf("no event has that name, and the agent cannot be asked to define it (%s)",
                          pmErrStr(status));
    }
    free(answer);
    return NULL;
}

void definitions_free(struct list *definitions)
{
    for (size_t i = 0; i < definitions->count; i++) {
        struct definition *definition = definitions->items[i];

        free(definition->name);
        free(definition->key);
        free(definition->label);
    }
    list_free_items(definitions);
}
