#include "pmda/help.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "event/catalog.h"
#include "pmda/fixed.h"
#include "base/protocol.h"

/* Compiled in, since newhelp cannot index names that are dynamic, and the DSO has no folder. */
__asm__(".pushsection .rodata\n"
        "help_file_text: .incbin \"help\"\n"
        ".byte 0\n"
        ".popsection");
extern const char help_file_text[] __attribute__((visibility("hidden")));

static char *last_answer;

/* An entry is a line "@ KEY SUMMARY", and the lines up to the next one. */
static char *from_file(const char *key, bool one_line)
{
    char *heading = mem_printf("\n@ %s ", key);
    const char *text = strstr(help_file_text, heading);
    size_t skip = strlen(heading);

    free(heading);
    if (text == NULL)
        return NULL;
    text += skip;

    const char *body = text + strcspn(text, "\n");
    const char *end = strstr(body, "\n@ ");

    end = end != NULL ? end : body + strlen(body);
    while (end > body && end[-1] == '\n')
        end--;
    if (one_line || end == body)
        return mem_strndup(text, (size_t)(body - text));
    return mem_strndup(body + 1, (size_t)(end - body - 1));
}

/* For Prometheus, which gets no other word of it.  NULL for a count. */
static const char *unit_of(const struct event *event)
{
    static const char *const names[UNIT_OTHER] = {
        NULL, "nanoseconds", "microseconds", "milliseconds", "seconds", "bytes", "KiB", "MiB"};

    return event->unit < UNIT_OTHER ? names[event->unit] : event->unit_name;
}

static char *for_event(struct metric metric, const struct event *event, bool one_line)
{
    static const char *const modes[MODE_COUNT] = {"", ", in user mode", ", in kernel mode"};
    char *key = mem_printf("view.%s",
                           event->class == EVENT_PROVIDED ? "component" : view_name(metric.view));
    char *view = from_file(key, one_line);
    char *common = from_file("view", false);
    struct buffer out = {0};
    struct reason why;

    if (event->class == EVENT_PROVIDED)
        catalog_probe(event);
    if (one_line && event->class == EVENT_PROVIDED) {
        buffer_printf(&out, "%s", event->summary);
    } else if (one_line) {
        buffer_printf(&out, "%s%s, %s", event->summary, modes[metric.mode], view);
    } else {
        catalog_probe(event);
        buffer_printf(&out, "%s\n\n%s", event->help, view);
        if (event->class != EVENT_PROVIDED)
            buffer_printf(&out, "\n\n%s", common);
        if (metric.id != event->id)
            buffer_printf(&out, "\n\nThis name is an alias of %s.", event->name);
        if (metric_check(metric.view, event, &why) < 0)
            buffer_printf(&out, "\n\n" NOT_COUNTABLE "%s", why.text);
    }
    if (one_line && unit_of(event) != NULL)
        buffer_printf(&out, " (%s)", unit_of(event));
    free(common);
    free(view);
    free(key);
    return out.text;
}

static char *for_indom(pmInDom indom, bool one_line)
{
    int serial = (int)pmInDom_serial(indom);
    char *key = serial < SERIAL_COUNT ? mem_printf("%d.%d", HWPAPI, serial) : mem_strdup("boxes");
    char *text = from_file(key, one_line);

    free(key);
    return text;
}

int help_answer(int ident, int type, char **text)
{
    bool one_line = (type & PM_TEXT_ONELINE) != 0;
    const struct fixed *fixed = fixed_by_pmid((pmID)ident);
    const struct event *event = NULL;
    struct metric metric;

    help_finish();
    if (type & PM_TEXT_INDOM)
        last_answer = for_indom((pmInDom)ident, one_line);
    else if (fixed != NULL)
        last_answer = from_file(fixed->name, one_line);
    else if ((event = metric_of((pmID)ident, &metric)) != NULL)
        last_answer = for_event(metric, event, one_line);
    else
        return PM_ERR_PMID;
    *text = last_answer;
    return last_answer != NULL ? 0 : PM_ERR_TEXT;
}

void help_finish(void)
{
    free(last_answer);
    last_answer = NULL;
}
