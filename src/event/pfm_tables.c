#include "event/pfm_tables.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <pcp/pmapi.h>
#include <perfmon/pfmlib.h>

#include "base/memory.h"
#include "event/pfm.h"

enum {
    UMASK_SHIFT = 8, /* on x86, the only place where libpfm4 has umasks */
    MOST_PMUS = 100000,
};

/* The kernel's RAPL driver counts in 2^-32 Joules on every model. */
static const double rapl_scale = 0x1p-32;

/* The events of a table, or the umasks of an event. */
struct siblings {
    struct list names; /* as libpfm4 has them */
    char **spellings;
    int *indexes;
    uint64_t *codes;
};

static void siblings_add(struct siblings *siblings, const char *name, int index, uint64_t code)
{
    size_t count = siblings->names.count;

    siblings->indexes = mem_resize(siblings->indexes, count + 1, sizeof(*siblings->indexes));
    siblings->codes = mem_resize(siblings->codes, count + 1, sizeof(*siblings->codes));
    siblings->indexes[count] = index;
    siblings->codes[count] = code;
    list_append(&siblings->names, mem_strdup(name));
}

static void siblings_spell(struct siblings *siblings)
{
    siblings->spellings = mem_alloc(siblings->names.count + 1, sizeof(*siblings->spellings));
    names_spell((const char *const *)siblings->names.items, siblings->names.count,
                siblings->spellings);
}

/* The code of the first sibling with this one's name: the one that libpfm4 finds. */
static uint64_t first_code(const struct siblings *siblings, size_t place)
{
    size_t first = 0;

    while (strcasecmp(siblings->names.items[first], siblings->names.items[place]) != 0)
        first++;
    return siblings->codes[first];
}

static void siblings_free(struct siblings *siblings)
{
    for (size_t i = 0; siblings->spellings != NULL && i < siblings->names.count; i++)
        free(siblings->spellings[i]);
    free((void *)siblings->spellings);
    free(siblings->indexes);
    free(siblings->codes);
    list_free_items(&siblings->names);
}

static bool get_event(int index, pfm_event_info_t *info)
{
    *info = (pfm_event_info_t){.size = sizeof(*info)};
    return pfm_get_event_info(index, PFM_OS_PERF_EVENT, info) == PFM_SUCCESS;
}

static bool get_attribute(int event, int index, pfm_event_attr_info_t *info)
{
    *info = (pfm_event_attr_info_t){.size = sizeof(*info)};
    return pfm_get_event_attr_info(event, index, PFM_OS_PERF_EVENT, info) == PFM_SUCCESS;
}

/* The member that speaks for the table: the first that is present, or else the first. */
static const struct pfm_member *speaker(const struct table *table)
{
    for (size_t i = 0; i < table->members.count; i++) {
        const struct pfm_member *member = table->members.items[i];

        if (member->present)
            return member;
    }
    return table->members.items[0];
}

bool pfm_table_is_present(const struct table *table)
{
    return table->members.count > 0 && speaker(table)->present;
}

static int encode(const struct pfm_member *member, const char *source, struct encoding *encoding,
                  char **name, struct reason *why)
{
    char *text = mem_printf("%s::%s", member->name, source);
    int error = pfm_encode(text, encoding, name, why);

    free(text);
    return error;
}

/* True if one of them is a default. */
static bool list_umasks(int event, struct siblings *umasks)
{
    pfm_event_info_t info;
    pfm_event_attr_info_t attribute;
    bool has_default = false;
    int count = get_event(event, &info) ? info.nattrs : 0;

    for (int i = 0; i < count; i++) {
        if (get_attribute(event, i, &attribute) && attribute.type == PFM_ATTR_UMASK) {
            siblings_add(umasks, attribute.name, i, attribute.code);
            has_default = has_default || attribute.is_dfl;
        }
    }
    return has_default;
}

static struct native *add_native(struct table *table, const struct siblings *events, size_t place,
                                 const char *leaf, const char *source)
{
    struct native *native = table_add(table, events->spellings[place], leaf, source);

    native->event = events->indexes[place];
    native->umask = -1;
    if (first_code(events, place) != events->codes[place]) {
        native->first_bits = first_code(events, place);
        native->own_bits = events->codes[place];
    }
    return native;
}

static void load_event(struct table *table, const struct siblings *events, size_t place)
{
    const char *event = events->names.items[place];
    struct siblings umasks = {0};
    struct encoding encoding;
    bool counts_bare = list_umasks(events->indexes[place], &umasks);

    siblings_spell(&umasks);
    if (umasks.names.count > 0 && pfm_table_is_present(table))
        counts_bare = encode(speaker(table), event, &encoding, NULL, NULL) != PM_ERR_BADSTORE;
    for (size_t i = 0; i < umasks.names.count; i++) {
        char *source = mem_printf("%s:%s", event, (const char *)umasks.names.items[i]);
        struct native *native = add_native(table, events, place, umasks.spellings[i], source);

        native->umask = umasks.indexes[i];
        if (first_code(&umasks, i) != umasks.codes[i]) {
            native->first_bits |= first_code(&umasks, i) << UMASK_SHIFT;
            native->own_bits |= umasks.codes[i] << UMASK_SHIFT;
        }
        counts_bare = counts_bare && strcmp(umasks.spellings[i], "default") != 0;
        free(source);
    }
    if (umasks.names.count == 0 || counts_bare)
        add_native(table, events, place, umasks.names.count > 0 ? "default" : NULL, event);
    siblings_free(&umasks);
}

static int load(struct table *table, struct reason *why)
{
    struct siblings events = {0};
    pfm_event_info_t info;

    (void)why;
    for (int event = speaker(table)->first_event; event != -1; event = pfm_get_event_next(event)) {
        if (get_event(event, &info))
            siblings_add(&events, info.name, event, info.code);
    }
    siblings_spell(&events);
    for (size_t i = 0; i < events.names.count; i++)
        load_event(table, &events, i);
    siblings_free(&events);
    return 0;
}

/* libpfm4 does not say which of the kernel's PMUs a table is for, but any encoding does. */
static struct device *device_of(const struct pfm_member *member)
{
    for (int event = member->first_event; event != -1; event = pfm_get_event_next(event)) {
        pfm_event_info_t info;
        pfm_event_attr_info_t attribute;
        struct encoding encoding;

        if (!get_event(event, &info))
            continue;

        bool has_umask = get_attribute(event, 0, &attribute) && attribute.type == PFM_ATTR_UMASK;
        char *source =
            has_umask ? mem_printf("%s:%s", info.name, attribute.name) : mem_strdup(info.name);
        int error = encode(member, source, &encoding, NULL, NULL);

        free(source);
        if (error == 0)
            return devices_of_type(encoding.type);
    }
    return NULL;
}

/* All the kernel's boxes of that family, since libpfm4 may know of fewer. */
static void place(struct table *table)
{
    const struct device *device = pfm_table_is_present(table) ? device_of(speaker(table)) : NULL;

    if (device != NULL && device->pmu.kind == table->kind)
        devices_of_family(device->pmu.family, &table->devices);
}

static void describe(const struct table *table, const struct native *native, const char *source,
                     struct draft *draft)
{
    pfm_event_info_t info;
    pfm_event_attr_info_t umask;

    if (get_event(native->event, &info) && info.desc != NULL)
        buffer_printf(&draft->summary, "%s", info.desc);
    if (native->umask >= 0 && get_attribute(native->event, native->umask, &umask) &&
        umask.desc != NULL)
        buffer_printf(&draft->summary, " - %s", umask.desc);
    buffer_printf(&draft->details, "\nlibpfm4's event %s::%s.", speaker(table)->name, source);
    if (strstr(table->name, "rapl") != NULL) {
        draft->event.scale = rapl_scale;
        draft->event.unit = UNIT_OTHER;
        (void)snprintf(draft->unit_name, sizeof(draft->unit_name), "Joules");
    }
}

static void refuse_absent(const struct table *table, struct draft *draft)
{
    if (table->kind == PMU_CORE)
        draft_refuse(draft, "%s is another CPU's table; papi.available.tables lists this host's",
                     table->name);
    else
        draft_refuse(draft, "this host has no %s boxes; papi.available.tables lists what it has",
                     table->name);
}

static int add_terms(struct table *table, const struct native *native, const char *source,
                     const struct pfm_member *box, struct draft *draft, struct reason *why)
{
    struct encoding encoding;
    char *name = NULL;
    struct reason cause;
    int error = encode(box != NULL ? box : speaker(table), source, &encoding, &name, &cause);

    if (error == -EOPNOTSUPP) {
        draft_refuse(draft, "%s", cause.text);
        return 0;
    }
    if (error < 0)
        return reason_set(why, error, "%s", cause.text);

    struct device *device = devices_of_type(encoding.type);
    bool has_first_bits = (encoding.config & native->first_bits) == native->first_bits;

    encoding.config = (encoding.config & ~native->first_bits) | native->own_bits;
    if (!has_first_bits)
        draft_refuse(draft, "libpfm4 has two events named %s, and cannot encode this one", source);
    else if (!list_contains(table_devices(table), device))
        refuse_absent(table, draft);
    else if (box != NULL)
        draft_add(draft, device, &encoding, 1, NULL);
    else
        draft_add_each(draft, &table->devices, &encoding, 1, table->kind == PMU_CORE ? name : NULL);
    if (*name == '\0')
        buffer_printf(&draft->details,
                      "\nlibpfm4's code for it is wrong; the agent uses the vendor's.");
    free(name);
    return 0;
}

static void draft_native(struct table *table, const struct native *native, struct draft *draft)
{
    struct reason why;

    describe(table, native, native->source, draft);
    if (table_devices(table)->count == 0)
        refuse_absent(table, draft);
    else if (add_terms(table, native, native->source, NULL, draft, &why) < 0)
        draft_refuse(draft, "%s; it may need more qualifiers, in a custom event", why.text);
}

int pfm_table_qualify(struct table *table, const struct native *native, const char *source,
                      const struct pfm_member *box, struct draft *draft, struct reason *why)
{
    table_start_draft(table, draft);
    describe(table, native, source, draft);

    /* libpfm4 encodes an uncore event only where the kernel has that box. */
    bool placed = table->kind == PMU_CORE || table_devices(table)->count > 0;

    if (placed && (box != NULL ? box : speaker(table))->present)
        return add_terms(table, native, source, box, draft, why);
    refuse_absent(table, draft);
    return 0;
}

bool pfm_has_attribute(const struct native *native, const char *name, struct nearest *nearest)
{
    pfm_event_info_t info;
    pfm_event_attr_info_t attribute;
    int count = get_event(native->event, &info) ? info.nattrs : 0;

    for (int i = 0; i < count; i++) {
        if (!get_attribute(native->event, i, &attribute))
            continue;
        if (strcasecmp(attribute.name, name) == 0)
            return true;
        if (attribute.type == PFM_ATTR_UMASK || strlen(name) > 1)
            nearest_offer(nearest, attribute.name, attribute.name);
    }
    return false;
}

static const struct table_reader pfm_reader = {load, place, draft_native, NULL};

/* "skx_unc_imc" for "skx_unc_imc3"; but the 3 of "amd64_fam19h_zen3_l3" numbers no box. */
static char *fold_name(const char *name)
{
    char *folded =
        strncmp(name, "hisi_", strlen("hisi_")) == 0 ? device_family_name(name) : mem_strdup(name);
    size_t end = strlen(folded);

    while (end > 1 && isdigit((unsigned char)folded[end - 1]))
        end--;
    if (end < 2 || strncmp(folded + end - 2, "_l", 2) != 0)
        folded[end > 1 && folded[end - 1] == '_' ? end - 1 : end] = '\0';
    return folded;
}

static void add_member(const pfm_pmu_info_t *info)
{
    bool uncore = info->type == PFM_PMU_TYPE_UNCORE;
    char *name = uncore ? fold_name(info->name) : mem_strdup(info->name);
    struct table *table = uncore ? tables_find(name) : NULL;
    size_t size = strlen(info->name) + 1;
    struct pfm_member *member = mem_alloc(1, sizeof(*member) + size);

    if (table == NULL || table->kind != PMU_UNCORE)
        table = tables_add(name, uncore ? PMU_UNCORE : PMU_CORE, &pfm_reader);
    member->first_event = info->first_event;
    member->present = info->is_present;
    memcpy(member->name, info->name, size);
    list_append(&table->members, member);
    free(name);
}

static void each_pmu(void (*visit)(const pfm_pmu_info_t *info, void *context), void *context)
{
    /* The library may be newer than its header, so PFM_PMU_MAX is no limit. */
    for (int id = 0; id < MOST_PMUS; id++) {
        pfm_pmu_info_t info = {.size = sizeof(info)};
        int result = pfm_get_pmu_info((pfm_pmu_t)id, &info);

        if (result == PFM_ERR_INVAL || result == PFM_ERR_NOINIT)
            break;
        if (result == PFM_SUCCESS)
            visit(&info, context);
    }
}

static void add_if_it_has_events(const pfm_pmu_info_t *info, void *unused)
{
    (void)unused;
    if (info->first_event != -1 &&
        (info->type == PFM_PMU_TYPE_CORE || info->type == PFM_PMU_TYPE_UNCORE))
        add_member(info);
}

void pfm_tables_add(void)
{
    each_pmu(add_if_it_has_events, NULL);
}

static void name_if_present(const pfm_pmu_info_t *info, void *context)
{
    struct buffer *names = context;

    if (info->is_present)
        buffer_printf(names, "%s%s", names->length > 0 ? " " : "", info->name);
}

char *pfm_tables_present_pmus(void)
{
    struct buffer names = {0};

    each_pmu(name_if_present, &names);
    return names.text;
}

static void note_presence(struct pfm_member *member)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

    member->present = pfm_get_event_info(member->first_event, PFM_OS_NONE, &event) == PFM_SUCCESS &&
                      pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.is_present;
}

void pfm_tables_rescan(void)
{
    /* libpfm4 looks for boxes only as it starts.  Its indexes, which PAPI holds too, stay. */
    pfm_terminate();
    if (pfm_initialize() != PFM_SUCCESS)
        log_warning("libpfm4 did not start again, so its events are missing until a restart");
    for (size_t i = 0; i < tables_all()->count; i++) {
        struct table *table = tables_all()->items[i];

        if (table->kind != PMU_UNCORE || table->members.count == 0)
            continue;
        for (size_t j = 0; j < table->members.count; j++)
            note_presence(table->members.items[j]);
        /* Which of libpfm4's events count without a umask only shows once their box is there. */
        table_unload(table);
        list_clear(&table->devices);
        table->placed = false;
    }
}

const char *pfm_core_table_name(const struct device *core)
{
    const char *name = NULL;

    /* Of two for one CPU the later is the more exact; ix86arch says nothing of the model. */
    for (size_t i = 0; i < tables_all()->count; i++) {
        struct table *table = tables_all()->items[i];

        if (table->kind == PMU_CORE && pfm_table_is_present(table) &&
            strcmp(table->name, "ix86arch") != 0 &&
            (core == NULL || list_contains(table_devices(table), core)))
            name = table->name;
    }
    return name;
}
