#include "base/text.h"

#include "base/random.h"

#include <stdio.h>
#include <string.h>

/* The length of the UTF-8 sequence at `bytes`, or 0 if it is not one. */
static size_t decode(const unsigned char *bytes, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(*code >= 0xe0) + (size_t)(*code >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

bool text_is_valid(const char *text)
{
    uint32_t code = 0;
    for (size_t length = 1; *text; text += length)
        if (!(length = decode((const unsigned char *)text, &code)))
            return false;
    return true;
}

/* Controls, line separators, direction overrides, and the two code points that XML forbids. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

static const char *escape(struct pool *pool, const char *text, bool controls)
{
    char *clean = pool_alloc(pool, strlen(text) + 1, 4);
    char *out = clean;
    while (*text) {
        uint32_t code = 0;
        size_t length = decode((const unsigned char *)text, &code);
        if (length && !(controls && is_control(code))) {
            out = mempcpy(out, text, length);
            text += length;
        } else {
            out += sprintf(out, "\\x%02x", (unsigned char)*text++);
        }
    }
    return clean;
}

const char *text_valid(struct pool *pool, const char *text)
{
    return escape(pool, text, false);
}

const char *text_printable(struct pool *pool, const char *text)
{
    return escape(pool, text, true);
}

static bool continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += !continues(*text);
    return width;
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; *text && (count || continues(*text)); text++)
        count -= !continues(*text);
    return text;
}

const char *text_shorten(struct pool *pool, const char *text, size_t width)
{
    size_t full = text_width(text);
    if (full <= width)
        return text;
    size_t head = (width - 1) / 3;
    return pool_printf(pool, "%.*s…%s", (int)(skip_characters(text, head) - text), text,
                       skip_characters(text, full - (width - 1 - head)));
}

const char *text_join(struct pool *pool, text_list pieces, const char *separator)
{
    size_t size = 1;
    EACH(piece, pieces)
        size += strlen(*piece) + strlen(separator);
    char *joined = pool_alloc(pool, size, 1);
    char *end = joined;
    EACH(piece, pieces)
        end = stpcpy(stpcpy(end, piece == pieces.items ? "" : separator), *piece);
    return joined;
}

static const char *shell_word(struct pool *pool, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./%@";
    if (*word && !word[strspn(word, plain)])
        return word;
    char *quoted = pool_alloc(pool, strlen(word) + 1, 4);
    char *out = quoted;
    for (; *word; word++)
        out = *word == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, word, 1);
    return pool_printf(pool, "'%s'", quoted);
}

const char *text_shell_words(struct pool *pool, text_list words)
{
    text_list quoted = {0};
    EACH(word, words)
        PUSH(pool, quoted, shell_word(pool, *word));
    return text_join(pool, quoted, " ");
}

bool text_equal(const char *left, const char *right)
{
    return left && right && strcmp(left, right) == 0;
}

bool text_same(const char *left, const char *right)
{
    return left == right || text_equal(left, right);
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_list_has(text_list list, const char *text)
{
    EACH(item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

size_t text_list_add_new(struct pool *pool, text_list *list, const char *text)
{
    for (size_t position = 0; position < list->count; position++)
        if (text_equal(list->items[position], text))
            return position;
    PUSH(pool, *list, pool_strdup(pool, text));
    return list->count - 1;
}

const char *text_replace(struct pool *pool, const char *text, const char *old, const char *new)
{
    text_list pieces = {0};
    for (const char *at = strstr(text, old); at; at = strstr(text, old)) {
        PUSH(pool, pieces, pool_printf(pool, "%.*s", (int)(at - text), text));
        text = at + strlen(old);
    }
    PUSH(pool, pieces, text);
    return text_join(pool, pieces, new);
}

const char *text_hide_credentials(struct pool *pool, const char *text)
{
    text_list pieces = {0};
    for (const char *at = strstr(text, "://"); at; at = strstr(text, "://")) {
        const char *rest = at + strlen("://");
        const char *end = rest + strcspn(rest, " \n");
        const char *login_end = memrchr(rest, '@', (size_t)(end - rest));
        const char *host = login_end ? login_end + 1 : rest;
        /* Past the host, "@" could belong to a query as well as end a password. */
        host = login_end && login_end > rest + strcspn(rest, "/?#") ? "[hidden]" : host;
        PUSH(pool, pieces,
             pool_printf(pool, "%.*s%.*s", (int)(rest - text), text, (int)strcspn(host, "?#; \n"),
                         host));
        text = end;
    }
    PUSH(pool, pieces, text);
    return text_join(pool, pieces, "");
}

uint64_t text_hash(uint64_t hash, const char *text)
{
    do {
        hash ^= (unsigned char)*text;
        hash = random_next(&hash);
    } while (*text++);
    return hash;
}
