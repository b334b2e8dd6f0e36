#include "event/spec_parse.h"

#include <string.h>

#include <pcp/pmapi.h>

#include "event/idmap.h"
#include "event/lookup.h"
#include "event/names.h"
#include "event/spec_event.h"
#include "event/spec_perf.h"

static int apply_qualifiers(struct spec *spec, struct reason *why)
{
    const struct qualifiers *qualifiers = &spec->qualifiers;
    struct buffer definition = {0};
    uint32_t exclude = 0;
    int error = qualifiers_exclusions(qualifiers, &exclude, why);

    if (error < 0)
        return error;
    if (qualifiers->has_cpus && spec->draft.cpus_typed)
        return reason_set(why, PM_ERR_BADSTORE, "%s has a \"cpu=\" already", spec->base);
    if (qualifiers->has_cpus) {
        spec->draft.cpus_typed = true;
        draft_keep_to(&spec->draft, &qualifiers->cpus);
    }
    draft_exclude(&spec->draft, exclude);
    for (enum mode mode = MODE_ALL; mode < MODE_COUNT; mode++) {
        if (spec->named && !qualifiers->has_cpus && exclude == mode_exclusions(mode)) {
            spec->plain = true;
            spec->mode = mode;
        }
    }
    buffer_printf(&definition, "%s", spec->base);
    qualifiers_print(qualifiers, exclude, &definition);
    spec->definition = definition.text;
    return 0;
}

int spec_parse(const char *text, struct spec *spec, struct reason *why)
{
    *spec = (struct spec){0};
    draft_start(&spec->draft, EVENT_NATIVE);
    if (name_after(text, "user.") != NULL)
        spec->qualifiers.on = EXCLUDE_USER;
    else if (name_after(text, "kernel.") != NULL)
        spec->qualifiers.on = EXCLUDE_KERNEL;
    if (spec->qualifiers.on != 0) {
        spec->qualifiers.off = (EXCLUDE_USER | EXCLUDE_KERNEL) & ~spec->qualifiers.on;
        text = strchr(text, '.') + 1;
    }
    if (*text == '\0' || *text == ':')
        return reason_set(why, PM_ERR_BADSTORE, "the name of the event is missing");

    int error = strchr(text, '/') != NULL ? spec_read_terms(text, spec, why)
                                          : spec_read_event(text, spec, why);

    if (error >= 0 && spec->named && name_within(spec->base, CUSTOM_PREFIX)) {
        draft_free(&spec->draft);
        spec_draft(spec->base, &spec->draft);
    }
    return error < 0 ? error : apply_qualifiers(spec, why);
}

void spec_draft_defined(const char *name, const char *definition, struct draft *draft)
{
    struct reason why;
    struct spec spec;

    draft_start(draft, EVENT_CUSTOM);
    if (spec_parse(definition, &spec, &why) == 0) {
        *draft = spec.draft;
        draft_start(&spec.draft, EVENT_CUSTOM);
    } else {
        draft_refuse(draft, "the definition of %s does not hold here: %s", name, why.text);
    }
    spec_free(&spec);
    draft->event.class = EVENT_CUSTOM;
    if (draft->summary.length == 0)
        buffer_printf(&draft->summary, "The event %s", definition);
    else
        buffer_printf(&draft->summary, " (%s)", definition);
    buffer_printf(&draft->details, "\nA custom event, defined as %s.", definition);
}

void spec_draft(const char *name, struct draft *draft)
{
    if (!name_within(name, CUSTOM_PREFIX)) {
        lookup_draft(name, draft);
        return;
    }

    /* No definition that the agent writes names a custom event, but an edited one might. */
    static bool nested;
    const struct mapped *custom = nested ? NULL : idmap_by_name(name);

    if (custom == NULL) {
        draft_start(draft, EVENT_CUSTOM);
        draft_refuse(draft,
                     "the definition of %s does not hold here: it is defined by another custom "
                     "event",
                     name);
        return;
    }
    nested = true;
    spec_draft_defined(name, custom->definition, draft);
    nested = false;
}
