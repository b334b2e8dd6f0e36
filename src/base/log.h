/*
 * The agent's log, and the sentence that travels with an error code.
 * Both escape control characters and bad UTF-8, so that foreign text stays text.
 */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* What failed, why, and what to do next: one line, with no final full stop. */
struct reason {
    char text[400];
};

/* Fills `why`, which may be NULL, and returns `code`: a negative errno or PM_ERR_*. */
int reason_set(struct reason *why, int code, const char *format, ...) PRINTF_LIKE(3);

void log_info(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);
void log_error(const char *format, ...) PRINTF_LIKE(1);

#endif
