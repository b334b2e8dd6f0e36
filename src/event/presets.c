#include "event/presets.h"

#include <glob.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include <papi.h>

#include "base/memory.h"
#include "event/formula.h"
#include "event/generic.h"
#include "event/ids.h"
#include "event/library.h"
#include "event/pfm.h"
#include "event/pfm_tables.h"
#include "event/sums.h"

/* The presets that a generic event counts exactly. */
static const struct {
    const char *name;
    uint64_t config;
} exact[] = {
    {"TOT_CYC", PERF_COUNT_HW_CPU_CYCLES},     {"TOT_INS", PERF_COUNT_HW_INSTRUCTIONS},
    {"REF_CYC", PERF_COUNT_HW_REF_CPU_CYCLES}, {"BR_INS", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"BR_MSP", PERF_COUNT_HW_BRANCH_MISSES},
};

/* One kind of core, with its part of PAPI's installed table. */
struct kind {
    struct device *core; /* NULL on a host without a PMU, where the help text still has a use */
    const char *table;   /* libpfm4's name for it, or NULL */
    bool read;
    struct list formulas;
};

static struct list kinds;
static char *table_path;
static struct reason source;

static char *find_table(void)
{
    static const char *const patterns[] = {"/usr/share/papi/papi_events.csv",
                                           "/usr/share/papi/*/papi_events.csv",
                                           "/usr/local/share/papi/papi_events.csv"};
    const char *chosen = secure_getenv("PAPI_CSV_EVENT_FILE");
    char *path = chosen != NULL && *chosen != '\0' ? mem_strdup(chosen) : NULL;

    for (size_t i = 0; path == NULL && i < COUNT_OF(patterns); i++) {
        glob_t found = {0};

        if (glob(patterns[i], 0, NULL, &found) == 0)
            path = mem_strdup(found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
    }
    return path;
}

static const struct list *formulas_of(struct kind *kind)
{
    if (kind->read || kind->table == NULL)
        return &kind->formulas;
    if (table_path == NULL)
        table_path = find_table();

    FILE *file = table_path != NULL ? fopen(table_path, "re") : NULL;

    if (file != NULL) {
        formulas_read(file, kind->table, &kind->formulas);
        (void)fclose(file);
        kind->read = true;
    }
    return &kind->formulas;
}

static void find_kinds(void)
{
    const struct list *cores = devices_cores();

    while (kinds.count == 0 || kinds.count < cores->count) {
        struct kind *kind = mem_alloc(1, sizeof(*kind));

        kind->core = cores->count > 0 ? cores->items[kinds.count] : NULL;
        kind->table = pfm_core_table_name(kind->core);
        list_append(&kinds, kind);
    }
}

/* PAPI serves one kind of core at most, and does not say which. */
static bool papi_defines(struct reason *why_not)
{
    if (kinds.count > 1) {
        reason_set(why_not, 0, "PAPI does not serve every kind of core here");
        return false;
    }
    return library_papi_on(why_not);
}

/* By code: looking up a name that this PAPI lacks would make it walk all its native events. */
static bool ask_papi(uint32_t id, const char *symbol, PAPI_event_info_t *info)
{
    int code = (int)((unsigned)PAPI_PRESET_MASK | (id - FIRST_PRESET_ID));

    return PAPI_get_event_info(code, info) == PAPI_OK && strcmp(info->symbol, symbol) == 0;
}

static bool formula_from_papi(const PAPI_event_info_t *info, struct formula *formula)
{
    if (info->count > COUNT_OF(info->name))
        return false;
    for (unsigned i = 0; i < info->count; i++) {
        if (!formula_add_term(formula, info->name[i]))
            return false;
    }
    return formula_weigh(formula, info->derived, info->postfix);
}

static void describe(struct draft *draft, const struct kind *kind, const struct formula *formula)
{
    struct buffer *text = &draft->details;
    const char *plus = "";

    buffer_printf(text, "\nOn %s it is %s", kind->table != NULL ? kind->table : "this CPU",
                  formula->divisor != 1 ? "(" : "");
    for (size_t i = 0; i < formula->count; i++) {
        int64_t weight = formula->weights[i];

        if (weight == 0)
            continue;
        buffer_printf(text, "%s", weight < 0 ? " - " : plus);
        if (imaxabs(weight) != 1)
            buffer_printf(text, "%jd * ", imaxabs(weight));
        buffer_printf(text, "%s", formula->terms[i]);
        plus = " + ";
    }
    if (formula->divisor != 1)
        buffer_printf(text, ") / %" PRId64, formula->divisor);
    buffer_printf(text, ".");
}

static bool add_term(struct draft *draft, const struct kind *kind, const char *term, int64_t weight)
{
    bool qualify = kind->table != NULL && strstr(term, "::") == NULL;
    char *text = qualify ? mem_printf("%s::%s", kind->table, term) : mem_strdup(term);
    struct encoding encoding;
    char *pfm_name = NULL;
    bool added = pfm_encode(text, &encoding, &pfm_name, &draft->why) == 0 ||
                 (qualify && kinds.count == 1 && pfm_encode(term, &encoding, &pfm_name, NULL) == 0);

    if (added && encoding.type == PERF_TYPE_SOFTWARE && kinds.count == 1)
        draft_add(draft, devices_software(), &encoding, weight, pfm_name);
    else if (added && kind->core != NULL && encoding.type == kind->core->type)
        draft_add(draft, kind->core, &encoding, weight, pfm_name);
    else if (added && kind->core != NULL && encoding_is_generic(&encoding))
        generic_add(draft, kind->core, &encoding, weight);
    else
        added = false;
    free(pfm_name);
    free(text);
    return added;
}

static bool add_formula(struct draft *draft, const struct kind *kind, const struct formula *formula)
{
    size_t earlier = draft->terms.count;

    describe(draft, kind, formula);
    for (size_t i = 0; i < formula->count; i++) {
        int64_t weight = formula->weights[i] * draft->event.divisor;

        if (weight != 0 && !add_term(draft, kind, formula->terms[i], weight)) {
            draft_drop(draft, kind->core);
            draft_drop(draft, devices_software());
            return false;
        }
    }
    /* All kinds of core share one divisor. */
    for (size_t i = 0; i < earlier; i++)
        ((struct draft_term *)draft->terms.items[i])->weight *= formula->divisor;
    draft->event.divisor *= formula->divisor;
    return true;
}

/* Where PAPI has no definition: a generic event, or a sum of the vendor's. */
static void add_own(struct draft *draft, const struct kind *kind, const char *name)
{
    if (kind->core != NULL && sums_add(draft, kind->core, name, NULL))
        return;
    for (size_t i = 0; kind->core != NULL && i < COUNT_OF(exact); i++) {
        const struct encoding encoding = {.type = PERF_TYPE_HARDWARE, .config = exact[i].config};

        if (strcmp(exact[i].name, name) != 0)
            continue;
        generic_add(draft, kind->core, &encoding, draft->event.divisor);
        buffer_printf(&draft->details, "\nOn %s it is %s.", kind->core->pmu.name,
                      generic_find(encoding.type, encoding.config));
    }
}

void preset_draft(uint32_t id, struct draft *draft)
{
    char *symbol = mem_printf("PAPI_%s", preset_name(id));
    PAPI_event_info_t *info = mem_alloc(1, sizeof(*info));
    bool known = ask_papi(id, symbol, info);
    struct formula from_papi = {0};

    find_kinds();
    draft_start(draft, EVENT_PRESET);
    buffer_printf(&draft->summary, "%s", known ? info->long_descr : symbol);
    buffer_printf(&draft->details, "\nPAPI's preset %s.", symbol);
    reason_set(&draft->why, 0,
               "PAPI does not define %s for this CPU; papi.available.events lists what counts here",
               symbol);
    for (size_t i = 0; i < kinds.count; i++) {
        const struct formula *formula = NULL;

        if (!papi_defines(NULL))
            formula = formulas_find(formulas_of(kinds.items[i]), symbol);
        else if (known && formula_from_papi(info, &from_papi))
            formula = &from_papi;
        if (formula == NULL || !add_formula(draft, kinds.items[i], formula))
            add_own(draft, kinds.items[i], preset_name(id));
    }
    if (draft->terms.count == 0)
        draft_need_cores(draft);
    formula_free(&from_papi);
    free(info);
    free(symbol);
}

static bool papi_has_presets(void)
{
    PAPI_event_info_t *info = mem_alloc(1, sizeof(*info));
    bool any = false;

    for (uint32_t id = FIRST_PRESET_ID; !any && preset_name(id) != NULL; id++) {
        char *symbol = mem_printf("PAPI_%s", preset_name(id));

        any = ask_papi(id, symbol, info) && info->count > 0;
        free(symbol);
    }
    free(info);
    return any;
}

const char *presets_source(void)
{
    struct reason why_not = {""};
    bool in_table = false;

    find_kinds();
    if (papi_defines(&why_not)) {
        if (papi_has_presets())
            reason_set(&source, 0, "presets come from PAPI %s", library_papi_version());
        else
            reason_set(&source, 0,
                       "presets come from the kernel's generic events, as PAPI %s has none for "
                       "this CPU",
                       library_papi_version());
        return source.text;
    }
    for (size_t i = 0; i < kinds.count; i++)
        in_table = formulas_of(kinds.items[i])->count > 0 || in_table;
    if (in_table)
        reason_set(&source, 0, "presets come from PAPI's table %s (%s)", table_path, why_not.text);
    else
        reason_set(&source, 0,
                   "presets come from the kernel's generic events, as no table of PAPI's has "
                   "this CPU (%s)",
                   why_not.text);
    return source.text;
}

void presets_finish(void)
{
    for (size_t i = 0; i < kinds.count; i++)
        formulas_free(&((struct kind *)kinds.items[i])->formulas);
    list_free_items(&kinds);
    free(table_path);
    table_path = NULL;
}
