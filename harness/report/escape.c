#include "report/escape.h"

#include "base/text.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

void write_markup_text(FILE *stream, const char *text)
{
    static const char specials[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    SCOPED_POOL(pool);
    for (const char *at = text_printable(pool, text); *at; at++) {
        const char *special = strchr(specials, *at);
        if (special)
            fputs(entities[special - specials], stream);
        else
            fputc(*at, stream);
    }
}

/* GitHub makes links, mentions and emoji of plain text too; a zero-width space breaks those up. */
static bool begins_autolink(const char *text, const char *at)
{
    bool emoji =
        *at == ':' && isalnum((unsigned char)at[1]) && at[1 + strcspn(at + 1, ": ")] == ':';
    bool web = text_starts(at, "://") ||
               (*at == '.' && at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0);
    return *at == '@' || (*at == '#' && isdigit((unsigned char)at[1])) || emoji || web;
}

void write_markdown_text(FILE *stream, const char *text)
{
    SCOPED_POOL(pool);
    text = text_printable(pool, text);
    text += strspn(text, " ");
    const char *after_digits = text + strspn(text, "0123456789");
    for (const char *at = text; *at; at++) {
        bool inside_word =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        bool starts_block = at == after_digits && strchr(at == text ? "-+=" : ".)", *at) &&
                            !isdigit((unsigned char)at[1]);
        if (strchr("<>&", *at))
            write_markup_text(stream, (char[]){*at, '\0'});
        else
            fprintf(stream, "%s%c",
                    strchr("\\`*[]|~#$!", *at) || (*at == '_' && !inside_word) || starts_block
                        ? "\\"
                        : "",
                    *at);
        if (begins_autolink(text, at))
            fputs("&#8203;", stream);
    }
}

/* The ones that reports use themselves, and those that TeX gives a meaning. */
static const char *latex_for(const char *character)
{
    static const char *const spellings[][2] = {{"\\", "\\textbackslash{}"},
                                               {"^", "\\textasciicircum{}"},
                                               {"~", "\\textasciitilde{}"},
                                               {"<", "\\textless{}"},
                                               {">", "\\textgreater{}"},
                                               {"|", "\\textbar{}"},
                                               {"\"", "\\textquotedbl{}"},
                                               {"`", "\\textasciigrave{}"},
                                               {"'", "\\textquotesingle{}"},
                                               {"[", "{[}"},
                                               {"*", "{*}"},
                                               {"--", "-{}"},
                                               {",,", ",{}"},
                                               {"–", "--"},
                                               {"±", "$\\pm$"},
                                               {"×", "$\\times$"},
                                               {"≤", "$\\le$"},
                                               {"≥", "$\\ge$"},
                                               {"•", "\\textbullet{}"},
                                               {"†", "\\dag{}"},
                                               {"‡", "\\ddag{}"},
                                               {"…", "\\ldots{}"},
                                               {"µ", "\\textmu{}"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_starts(character, spellings[i][0]))
            return spellings[i][1];
    return NULL;
}

static int length_of(const char *character)
{
    unsigned char first = (unsigned char)*character;
    return first < 0x80 ? 1 : 2 + (first >= 0xe0) + (first >= 0xf0);
}

const char *text_for_print(struct pool *pool, const char *text)
{
    text_list pieces = {0};
    for (const char *at = text_printable(pool, text); *at; at += length_of(at)) {
        int length = length_of(at);
        unsigned int code = (unsigned char)*at & (length == 1 ? 0x7fU : 0x7fU >> length);
        for (int i = 1; i < length; i++)
            code = code << 6 | ((unsigned char)at[i] & 0x3f);

        bool is_safe = code <= 0xff || latex_for(at);
        PUSH(pool, pieces,
             is_safe ? pool_printf(pool, "%.*s", length, at) : pool_printf(pool, "U+%04X", code));
    }
    return text_join(pool, pieces, "");
}

void write_latex_text(FILE *stream, const char *text)
{
    SCOPED_POOL(pool);
    for (const char *at = text_for_print(pool, text); *at; at += length_of(at)) {
        if (latex_for(at))
            fputs(latex_for(at), stream);
        else
            fprintf(stream, "%s%.*s", strchr("#$%&_{}", *at) ? "\\" : "", length_of(at), at);
    }
}

void write_csv_text(FILE *stream, const char *text)
{
    SCOPED_POOL(pool);
    text = text_printable(pool, text);
    char first = text[strspn(text, " ")];
    bool quoted = strpbrk(text, ",\";") != NULL;
    fputs(quoted ? "\"" : "", stream);
    fputs(first && strchr("=+-@", first) ? "'" : "", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

void write_csv_number(FILE *stream, double number)
{
    fputc(',', stream);
    if (isfinite(number))
        fprintf(stream, "%.15g", number);
}

/* Octal escapes are decoded after gnuplot has looked for backquotes and macros. */
void write_gnuplot_text(FILE *stream, const char *text)
{
    SCOPED_POOL(pool);
    fputc('"', stream);
    for (const char *at = text_printable(pool, text); *at; at++)
        fprintf(stream, strchr("`@\"'\\$#;{}", *at) ? "\\%03o" : "%c", *at);
    fputc('"', stream);
}

void write_json_text(FILE *stream, const char *text)
{
    SCOPED_POOL(pool);
    json_t *string = json_string(text_printable(pool, text));
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
}
