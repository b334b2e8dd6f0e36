#include "client/import/old_names.h"

#include <ctype.h>

#include "base/memory.h"
#include "client/derive.h"

/* As pmdaperfevent spells it, to free(); NULL where libpcp would not take that. */
static char *spell(const char *old)
{
    char *name = mem_strdup(old);
    bool legal = true;

    for (char *at = name; *at != '\0'; at++) {
        if (!isalnum((unsigned char)*at) && *at != '.')
            *at = '_';
        legal &= (at > name && at[-1] != '.') || isalpha((unsigned char)*at);
    }
    if (legal && *name != '\0' && name[strlen(name) - 1] != '.')
        return name;
    free(name);
    return NULL;
}

/* pmdaperfevent calls every value a count, a clock's too.  libpcp changes the units of no counter,
 * but a counter of one, multiplied by a plain number, is a counter again. */
static void write_count(struct buffer *out, const struct carried *carried, const char *view,
                        double factor)
{
    const char *units = pmUnitsStr(&carried->units);

    if (carried->units.dimCount == 1)
        buffer_printf(out, "papi.%s.%s", view, carried->name);
    else
        buffer_printf(out,
                      "(1 * mkconst(1, semantics=counter, units=count)) * "
                      "(instant(papi.%s.%s) * mkconst(1, type=u32%s%s%s))",
                      view, carried->name, *units != '\0' ? ", units=\"/ " : "", units,
                      *units != '\0' ? "\"" : "");
    if (factor != 1) {
        buffer_printf(out, " * mkconst(");
        derive_write_number(out, factor);
        buffer_printf(out, ", type=double)");
    }
}

static const char *view_of(const struct carried *carried)
{
    return carried->is_uncore ? "uncore" : "percpu";
}

static void define_counter(struct buffer *out, struct translation *translation,
                           const struct carried *carried)
{
    char *name = spell(carried->setting->name);

    if (name == NULL) {
        translation_lose(translation, carried->setting->line, carried->setting->name,
                         "it is counted, but a derived metric cannot have its old name");
        return;
    }
    buffer_printf(out, "\nperfevent.hwcounters.%s.value = ", name);
    write_count(out, carried, view_of(carried), carried->factor);
    buffer_printf(out, "\nperfevent.hwcounters.%s.value(oneline) = papi.%s.%s\n", name,
                  view_of(carried), carried->name);
    buffer_printf(out, "perfevent.hwcounters.%s.dutycycle = papi.event.coverage[system.%s]\n", name,
                  carried->name);
    free(name);
}

/* The first alternative whose events are all counted, or -1. */
static int choose_alternative(const struct translation *translation, const struct list *settings)
{
    bool whole = true;

    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *setting = settings->items[i];
        const struct setting *next = i + 1 < settings->count ? settings->items[i + 1] : NULL;

        whole &= translation_find(translation, setting->name) != NULL;
        if (next != NULL && next->alternative == setting->alternative)
            continue;
        if (whole)
            return setting->alternative;
        whole = true;
    }
    return -1;
}

/* NULL, or why not. */
static const char *write_sum(struct buffer *out, const struct translation *translation,
                             const struct list *settings)
{
    int alternative = choose_alternative(translation, settings);
    bool by_cpu = true;

    if (alternative < 0)
        return "not all of its events are counted on this host";
    /* Boxes and single CPUs have no instances in common, so their totals are added. */
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *setting = settings->items[i];
        const struct carried *carried = translation_find(translation, setting->name);

        if (setting->alternative == alternative)
            by_cpu &= !carried->is_uncore && carried->setting->placing == ON_EACH_CPU;
    }
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *setting = settings->items[i];
        const struct carried *carried = translation_find(translation, setting->name);

        if (setting->alternative != alternative)
            continue;

        double scale =
            setting->takes_kernels_scale ? carried_kernels_scale(carried) : setting->scale;

        if (setting->takes_kernels_scale && scale == 0)
            return "the kernel has no scale for perf_scale to take";
        buffer_printf(out, "%s", out->length > 0 ? " + " : "");
        write_count(out, carried, by_cpu ? "percpu" : "system", carried->factor * scale);
    }
    return NULL;
}

static bool define_derived(struct buffer *out, struct translation *translation,
                           const struct section *section)
{
    struct buffer sum = {0};
    char *name = spell(section->names.items[0]);
    const char *reason = name == NULL ? "a derived metric cannot have that name"
                                      : write_sum(&sum, translation, &section->settings);

    if (reason != NULL)
        translation_lose(translation, section->line, section->names.items[0], reason);
    else
        buffer_printf(out, "\nperfevent.derived.%s.value = %s\n", name, sum.text);
    free(sum.text);
    free(name);
    return reason == NULL;
}

char *old_names_define(struct translation *translation, const struct list *sections)
{
    const struct list *all = &translation->carried;
    struct buffer out = {0};
    size_t derived = 0;

    buffer_printf(&out, "# pmdaperfevent's names for pmdapapi's events, from `pcp papi import`.\n");
    /* The counters that have a value: none after a gap, which is what job reports look for. */
    for (size_t i = 0; i < all->count; i++)
        buffer_printf(&out, "%scount(papi.%s.%s)%s", i == 0 ? "\nperfevent.active = " : " + ",
                      view_of(all->items[i]), ((const struct carried *)all->items[i])->name,
                      i + 1 == all->count ? "\n" : "");
    for (size_t i = 0; i < all->count; i++)
        define_counter(&out, translation, all->items[i]);
    for (size_t i = 0; i < sections->count; i++)
        if (((const struct section *)sections->items[i])->kind == SECTION_DERIVED)
            derived += define_derived(&out, translation, sections->items[i]);
    buffer_printf(&out, "\nperfevent.derived.active = %zu\n", derived);
    return out.text;
}
