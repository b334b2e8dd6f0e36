#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* Bytes in the printable character at `s`, or 0.  Overlong forms and surrogates are not valid. */
static size_t printable_length(const unsigned char *s)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};

    if (s[0] < 0x80)
        return s[0] >= 0x20 && s[0] != 0x7f;
    if (s[0] < 0xc2 || s[0] > 0xf4)
        return 0;

    size_t length = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
    uint32_t code = s[0] & (0x7fU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    return length;
}

void text_escape(char *out, size_t size, const char *text, const char *also)
{
    const unsigned char *in = (const unsigned char *)text;
    size_t used = 0;

    while (*in != '\0') {
        size_t length = strchr(also, *in) != NULL ? 0 : printable_length(in);

        if (used + (length ? length : 4) >= size)
            break;
        if (length == 0) {
            (void)snprintf(out + used, size - used, "\\%03o", *in++);
            used += 4;
        } else {
            memcpy(out + used, in, length);
            used += length;
            in += length;
        }
    }
    out[used] = '\0';
}

char *text_escaped(const char *text, const char *also)
{
    size_t size = strlen(text) * 4 + 1;
    char *escaped = mem_alloc(size, 1);

    text_escape(escaped, size, text, also);
    return mem_resize(escaped, strlen(escaped) + 1, 1);
}

char *text_instance_name(const char *text)
{
    return text_escaped(text, " \\");
}

static bool is_escape(const char *s)
{
    return s[0] == '\\' && s[1] >= '0' && s[1] <= '3' && s[2] >= '0' && s[2] <= '7' &&
           s[3] >= '0' && s[3] <= '7' && strncmp(s, "\\000", 4) != 0;
}

void text_unescape(char *text)
{
    const char *in = text;

    while (*in != '\0') {
        if (is_escape(in)) {
            *text++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 4;
        } else {
            *text++ = *in++;
        }
    }
    *text = '\0';
}

uint32_t text_hash(const char *text)
{
    uint32_t hash = 2166136261U;

    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0)
        return;

    size_t needed = buffer->length + (size_t)length + 1;

    if (needed > buffer->capacity) {
        buffer->capacity = needed * 2;
        buffer->text = mem_resize(buffer->text, buffer->capacity, 1);
    }
    va_start(args, format);
    (void)vsnprintf(buffer->text + buffer->length, (size_t)length + 1, format, args);
    va_end(args);
    buffer->length += (size_t)length;
}

const char *text_after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

#define CHECKSUM_LINE "end %08" PRIx32 "\n"

void buffer_add_checksum(struct buffer *buffer)
{
    buffer_printf(buffer, CHECKSUM_LINE, text_hash(buffer->text));
}

bool text_cut_checksum(char *text, size_t length)
{
    char found[sizeof("end 01234567\n")];
    char expected[sizeof(found)];

    if (strlen(text) != length || length < sizeof(found) - 1)
        return false;
    length -= sizeof(found) - 1;
    memcpy(found, text + length, sizeof(found));
    text[length] = '\0';
    (void)snprintf(expected, sizeof(expected), CHECKSUM_LINE, text_hash(text));
    return strcmp(found, expected) == 0;
}
