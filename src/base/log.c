#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>

#include <pcp/pmapi.h>

#include "base/text.h"

enum {
    LINE_MAX_BYTES = 1024
};

static void format_line(char *line, size_t size, const char *format, va_list args)
{
    char raw[LINE_MAX_BYTES];

    (void)vsnprintf(raw, sizeof(raw), format, args);
    text_escape(line, size, raw, "");
}

int reason_set(struct reason *why, int code, const char *format, ...)
{
    va_list args;

    if (why == NULL)
        return code;
    va_start(args, format);
    format_line(why->text, sizeof(why->text), format, args);
    va_end(args);
    return code;
}

#define DEFINE_LOG(name, priority)                                                                 \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        char line[LINE_MAX_BYTES];                                                                 \
        va_list args;                                                                              \
                                                                                                   \
        va_start(args, format);                                                                    \
        format_line(line, sizeof(line), format, args);                                             \
        va_end(args);                                                                              \
        pmNotifyErr(priority, "%s", line);                                                         \
    }

DEFINE_LOG(log_info, LOG_INFO)
DEFINE_LOG(log_warning, LOG_WARNING)
DEFINE_LOG(log_error, LOG_ERR)
