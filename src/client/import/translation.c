#include "client/import/translation.h"

#include "base/cpuset.h"
#include "base/memory.h"
#include "client/failure.h"
#include "client/words.h"
#include "event/names.h"
#include "base/protocol.h"

enum {
    NAME_ROOM = 64, /* of a custom event */
    HASH_ROOM = sizeof "_01234567" - 1,
};

/* pmdaperfevent deals the CPUs out in turn. */
struct dealer {
    pmLabelSet *cpus;
    int cpu_count;
    int next_cpu;
    int next_of_node;
};

/* The `rank`th CPU of each node, counted round. */
static void add_from_each_node(struct cpuset *chosen, const struct dealer *dealer, int rank)
{
    int *nodes = mem_alloc((size_t)dealer->cpu_count, sizeof *nodes);

    for (int i = 0; i < dealer->cpu_count; i++)
        nodes[i] = label_number(&dealer->cpus[i], "node");
    for (int i = 0; i < dealer->cpu_count; i++) {
        int before = 0;
        int all = 1;

        for (int k = 0; k < dealer->cpu_count; k++) {
            before += k < i && nodes[k] == nodes[i];
            all += k != i && nodes[k] == nodes[i];
        }
        if (before == rank % all)
            cpuset_add(chosen, (int)dealer->cpus[i].inst);
    }
    free(nodes);
}

/* ":cpu=LIST" or "", to free().  A box is opened once, so only a CPU's number narrows its event. */
static char *qualifier_for(const struct setting *setting, struct dealer *dealer, bool is_uncore)
{
    struct cpuset chosen = {0};

    if (setting->placing == ON_ONE_CPU)
        cpuset_add(&chosen, setting->cpu);
    else if (setting->placing == ON_EACH_CPU || is_uncore)
        return mem_strdup("");
    else if (setting->placing == ON_NEXT_CPU)
        cpuset_add(&chosen, (int)dealer->cpus[dealer->next_cpu++ % dealer->cpu_count].inst);
    else
        add_from_each_node(&chosen, dealer,
                           setting->placing == ON_EACH_NODE ? 0 : dealer->next_of_node++);

    char *list = cpuset_format(&chosen);
    char *qualifier = mem_printf(":cpu=%s", list);

    free(list);
    return qualifier;
}

/* In the syntax of a store, to free(); or NULL, and why. */
static char *spec_of(const struct setting *setting, bool dynamic, const char **why)
{
    static const char *const energies[][2] = {{"RAPL:PACKAGE_ENERGY", "energy.package"},
                                              {"RAPL:PKG_ENERGY", "energy.package"},
                                              {"RAPL:DRAM_ENERGY", "energy.dram"},
                                              {"RAPL:PP0_ENERGY", "power/energy-cores/"},
                                              {"RAPL:PP1_ENERGY", "power/energy-gpu/"}};
    const char *name = setting->name;
    const char *dot = strchr(name, '.');

    for (size_t i = 0; i < COUNT_OF(energies); i++)
        if (strcmp(name, energies[i][0]) == 0)
            return mem_strdup(energies[i][1]);
    if (name_after(name, "RAPL:") != NULL) {
        *why =
            "the kernel counts RAPL's energy only; its limits of power are in /sys/class/powercap";
        return NULL;
    }
    if (name_after(name, "RAW:") != NULL) {
        *why = "it has no rawcode=0xN";
        return setting->raw_code != NULL ? mem_printf("r%s", setting->raw_code) : NULL;
    }
    *why = "a dynamic event is written PMU.EVENT";
    if (!dynamic || dot == NULL)
        return !dynamic ? mem_strdup(name) : NULL;
    if (name_after(name, "software.") != NULL)
        return mem_strdup(dot + 1);
    return mem_printf("%.*s/%s%s/", (int)(dot - name), name, dot + 1,
                      setting->terms.text != NULL ? setting->terms.text : "");
}

static char *custom_name(const char *old)
{
    char *legal = name_make_legal(old);
    char *name = strlen(legal) > NAME_ROOM
                     ? mem_printf("%.*s_%08x", NAME_ROOM - HASH_ROOM, legal, text_hash(old))
                     : mem_strdup(legal);

    free(legal);
    return name;
}

/* What follows `lead` in the metric's help, up to the end of the line; to free(), or NULL. */
static char *line_of_help(pmID id, const char *lead)
{
    char *help = NULL;

    if (pmLookupText(id, PM_TEXT_HELP, &help) < 0)
        return NULL;

    const char *at = strstr(help, lead);
    char *line =
        at != NULL ? mem_strndup(at + strlen(lead), strcspn(at + strlen(lead), "\n")) : NULL;

    free(help);
    return line;
}

static double scale_of(pmID id)
{
    char *label = metric_label(id, "scale");
    double scale = label != NULL ? strtod(label, NULL) : 0;

    free(label);
    return scale;
}

/* NULL, or why it cannot be counted here, to free().  Asking for the help starts no counter. */
static char *describe(struct carried *carried, const char *spec)
{
    struct list events = {0};
    struct metric metric = {0};
    char *reason = definitions_of(spec, &events);
    const struct definition *event = reason == NULL ? events.items[0] : NULL;
    /* The old values are those of each CPU, which a hybrid CPU has where it has no total. */
    const char *view = event != NULL && event->reach <= REACHES_CPUS ? "percpu" : "system";

    if (event != NULL &&
        (events.count > 1 || event_metric(view, event->mode, event->name, &metric) < 0))
        reason = mem_strdup("it is not one event");
    else if (event != NULL)
        reason = line_of_help(metric.id, NOT_COUNTABLE);
    if (event != NULL && reason == NULL) {
        struct metric lasting;
        char *custom = custom_name(carried->setting->name);
        bool is_named = strpbrk(event->key, ":/") == NULL &&
                        event_metric("system", event->mode, event->key, &lasting) == 0;
        double scale = scale_of(metric.id);

        free(carried->name);
        free(carried->entry);
        carried->name = is_named ? mem_printf("%s%s", mode_prefix(event->mode), event->key)
                                 : mem_printf("custom.%s", custom);
        carried->entry = is_named ? mem_strdup(carried->name) : mem_printf("%s=%s", custom, spec);
        carried->is_uncore = event->reach == REACHES_BOXES;
        carried->units = metric.desc.units;
        carried->id = metric.id;
        /* pmdaperfevent gives RAPL's energy in millijoules, and all else as the kernel counts it.
         */
        carried->factor = name_after(carried->setting->name, "RAPL:") != NULL ? 1000
                          : scale != 0                                        ? 1 / scale
                                                                              : 1;
        free(custom);
    }
    definitions_free(&events);
    return reason;
}

static void free_carried(struct carried *carried)
{
    free(carried->entry);
    free(carried->name);
    free(carried);
}

void translation_lose(struct translation *translation, int line, const char *name,
                      const char *reason)
{
    list_append(&translation->losses, mem_printf("line %d, %s: %s", line, name, reason));
}

static void carry(struct translation *translation, struct dealer *dealer,
                  const struct setting *setting, bool dynamic)
{
    const char *why = NULL;
    char *spec = spec_of(setting, dynamic, &why);
    struct carried *carried = mem_alloc(1, sizeof *carried);

    carried->setting = setting;

    char *reason = translation_find(translation, setting->name) != NULL
                       ? mem_strdup("an earlier line has the same name")
                   : spec != NULL ? describe(carried, spec)
                                  : mem_strdup(why);
    char *qualifier = reason == NULL ? qualifier_for(setting, dealer, carried->is_uncore) : NULL;

    if (qualifier != NULL && *qualifier != '\0') {
        char *narrow = mem_printf("%s%s", spec, qualifier);

        reason = describe(carried, narrow);
        free(narrow);
    }
    if (reason != NULL) {
        translation_lose(translation, setting->line, setting->name, reason);
        free_carried(carried);
    } else {
        list_append(&translation->carried, carried);
    }
    free(qualifier);
    free(reason);
    free(spec);
}

/* As pmdaperfevent does, the first that names any PMU of this host, and no other. */
static const struct section *section_for_host(const struct list *sections)
{
    char *names = context_string("papi.available.libpfm", NULL);
    const struct section *found = NULL;
    struct list present = {0};

    if (names == NULL)
        die("cannot read papi.available.libpfm: is the agent older than this program?");
    words_split(&present, names, " ");
    for (size_t i = sections->count; i-- > 0;) {
        const struct section *section = sections->items[i];

        for (size_t k = 0; section->kind == SECTION_OF_PMUS && k < section->names.count; k++)
            if (list_find_text(&present, section->names.items[k]) < present.count)
                found = section;
    }
    list_free_items(&present);
    free(names);
    return found;
}

void translate(struct translation *translation, const struct list *sections)
{
    struct dealer dealer = {0};

    dealer.cpu_count = context_cpus(&dealer.cpus);
    translation->section = section_for_host(sections);
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = sections->items[i];
        bool dynamic = section->kind == SECTION_DYNAMIC;

        for (size_t k = 0;
             (dynamic || section == translation->section) && k < section->settings.count; k++)
            carry(translation, &dealer, section->settings.items[k], dynamic);
    }
    pmFreeLabelSets(dealer.cpus, dealer.cpu_count);
}

const struct carried *translation_find(const struct translation *translation, const char *name)
{
    for (size_t i = 0; i < translation->carried.count; i++) {
        const struct carried *carried = translation->carried.items[i];

        if (strcmp(carried->setting->name, name) == 0)
            return carried;
    }
    return NULL;
}

double carried_kernels_scale(const struct carried *carried)
{
    static const char lead[] = "Encoding on ";
    char *own = line_of_help(carried->id, lead);
    const char *code = own != NULL ? strstr(own, " config=") : NULL;
    double scale = scale_of(carried->id);
    struct list names = {0};

    if (code != NULL && scale == 0) {
        char *table = mem_strndup(own, strcspn(own, ":"));
        char *number = strrchr(table, '_');

        /* The table of uncore_imc_2 is uncore_imc. */
        if (number != NULL && number[1 + strspn(number + 1, "0123456789")] == '\0')
            *number = '\0';
        events_walk(&names, "system", table);
        free(table);
    }
    for (size_t i = 0; i < names.count && scale == 0; i++) {
        struct metric metric;
        char *other = event_metric("system", MODE_ALL, names.items[i], &metric) == 0
                          ? line_of_help(metric.id, " config=")
                          : NULL;

        if (other != NULL && strcmp(other, code + strlen(" config=")) == 0)
            scale = scale_of(metric.id);
        free(other);
    }
    list_free_items(&names);
    free(own);
    return scale;
}

void translation_free(struct translation *translation)
{
    for (size_t i = 0; i < translation->carried.count; i++)
        free_carried(translation->carried.items[i]);
    list_clear(&translation->carried);
    list_free_items(&translation->losses);
}
