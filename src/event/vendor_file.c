#include "event/vendor_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

#define HEADER "pmdapapi table "
#define FORMAT "1"

enum {
    MOST_BYTES = 16 << 20
};

static bool split_line(char *text, struct vendor_line *line)
{
    const char **const fields[] = {&line->kind, &line->name, &line->pmu,     &line->compat,
                                   &line->text, &line->unit, &line->summary, &line->details};

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = strsep(&text, "\t");
        if (*fields[i] == NULL)
            return false;
    }
    return text == NULL && line->name[0] != '\0';
}

static int parse(struct buffer *content, const char *name, struct vendor_file *file,
                 struct reason *why)
{
    if (strncmp(content->text, HEADER, strlen(HEADER)) != 0)
        return reason_set(why, -EINVAL, "is not a table of pmdapapi's");

    const char *format = content->text + strlen(HEADER);
    size_t digits = strspn(format, "0123456789");

    if (digits > 0 && (digits != strlen(FORMAT) || strncmp(format, FORMAT, digits) != 0))
        return reason_set(why, -EINVAL, "has format %.*s, and this agent reads format " FORMAT,
                          (int)(digits < 9 ? digits : 9), format);
    if (!text_cut_checksum(content->text, content->length))
        return reason_set(why, -EINVAL, "is damaged or cut short: its checksum is wrong");

    char *rest = content->text;
    size_t lines = 0;

    for (const char *at = rest; (at = strchr(at, '\n')) != NULL; at++)
        lines++;
    (void)strsep(&rest, "\n");

    const char *own = strsep(&rest, "\n");

    if (own == NULL || strcmp(own, name) != 0)
        return reason_set(why, -EINVAL, "is the table %.60s, not %s", own != NULL ? own : "", name);
    file->lines = mem_alloc(lines, sizeof(*file->lines));
    while (rest != NULL && *rest != '\0') {
        if (!split_line(strsep(&rest, "\n"), &file->lines[file->count++]))
            return reason_set(why, -EINVAL, "is damaged in line %zu", file->count + 2);
    }
    return 0;
}

int vendor_file_read(const char *directory, const char *name, struct vendor_file *file,
                     struct reason *why)
{
    char *path = mem_printf("%s/%s.table", directory, name);
    struct buffer content = {0};
    struct reason fault;
    int error = file_read(path, MOST_BYTES, &content);

    *file = (struct vendor_file){.text = content.text};
    if (error < 0)
        reason_set(why, error, "cannot read the vendor table %s: %s", path, strerror(-error));
    else if ((error = parse(&content, name, file, &fault)) < 0)
        reason_set(why, error, "%s %s; make or install the tables again", path, fault.text);
    if (error < 0)
        vendor_file_free(file);
    free(path);
    return error;
}

void vendor_file_free(struct vendor_file *file)
{
    free(file->text);
    free(file->lines);
    *file = (struct vendor_file){0};
}
