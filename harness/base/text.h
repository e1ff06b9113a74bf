/* Text from outside, made safe to store and to show. */
#pragma once

#include "base/pool.h"

/* Whether it is UTF-8. */
bool text_is_valid(const char *text);
/* Valid UTF-8: each byte that is not becomes \xNN. */
const char *text_valid(struct pool *pool, const char *text);
/* As text_valid, with control characters spelt out too, so that it is one harmless line. */
const char *text_printable(struct pool *pool, const char *text);
/* Characters in valid UTF-8. */
size_t text_width(const char *text);
/* At most `width` characters, with the middle elided. */
const char *text_shorten(struct pool *pool, const char *text, size_t width);
const char *text_join(struct pool *pool, text_list pieces, const char *separator);
/* Words quoted so that a POSIX shell reads them back unchanged. */
const char *text_shell_words(struct pool *pool, text_list words);
/* Either may be NULL, which equals nothing. */
bool text_equal(const char *left, const char *right);
/* The same, but NULL equals NULL. */
bool text_same(const char *left, const char *right);
bool text_starts(const char *text, const char *prefix);
bool text_list_has(text_list list, const char *text);
/* Appends the text unless the list has it already. Returns its position. */
size_t text_list_add_new(struct pool *pool, text_list *list, const char *text);
/* The text with every `old` replaced. */
const char *text_replace(struct pool *pool, const char *text, const char *old, const char *new);
/* For a metrics URL, or what curl says of one: it loses its user, password and query. */
const char *text_hide_credentials(struct pool *pool, const char *text);
/* 64 well-mixed bits. `hash` is 0, or that of the text before it. */
uint64_t text_hash(uint64_t hash, const char *text);
