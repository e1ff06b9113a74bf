#include "result/store.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define ONE_LINE (-1)

static void write_value(FILE *stream, const struct shape *shape, const char *value, int depth);

static void write_number(FILE *stream, double number)
{
    if (!isfinite(number))
        fputs("null", stream);
    else if (number == rint(number) && fabs(number) < 0x1p53)
        fprintf(stream, "%" PRId64, (int64_t)number);
    else
        fprintf(stream, "%.12g", number);
}

static void write_text(FILE *stream, const char *text)
{
    SCOPED_POOL(pool);
    json_t *string = text ? json_string(text_valid(pool, text)) : json_null();
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
}

/* Separates the members of an array or object, whose own depth is `depth`. */
static void begin_member(FILE *stream, bool first, int depth, const char *key)
{
    fputs(first ? "" : ",", stream);
    if (depth != ONE_LINE)
        fprintf(stream, "\n%*s", depth + 1, "");
    if (key) {
        write_text(stream, key);
        fputs(depth == ONE_LINE ? ":" : ": ", stream);
    }
}

static void end_members(FILE *stream, char bracket, int depth)
{
    if (depth != ONE_LINE)
        fprintf(stream, "\n%*s", depth, "");
    fputc(bracket, stream);
}

static int deeper(int depth)
{
    return depth == ONE_LINE ? ONE_LINE : depth + 1;
}

typedef LIST(const char) any_list;

static any_list list_at(const char *value)
{
    any_list list;
    memcpy(&list, value, sizeof list);
    return list;
}

static bool is_null(const struct shape *shape, const char *value)
{
    switch (shape->kind) {
    case SHAPE_NUMBER:
        return !isfinite(*(const double *)value);
    case SHAPE_TEXT:
    case SHAPE_JSON:
    case SHAPE_NAME:
        return !*(const char *const *)value;
    case SHAPE_CODE:
        return !shape->names[*(const unsigned int *)value];
    case SHAPE_DICTIONARY:
        return !list_at(value).count;
    case SHAPE_OBJECT: {
        struct field_walk walk = {.row = shape->fields};
        const struct field *first = field_next(&walk);
        return shape->nullable && is_null(first->shape, value + first->offset);
    }
    default:
        return false;
    }
}

static void write_object(FILE *stream, const struct shape *shape, const char *value, int depth)
{
    depth = shape->one_line ? ONE_LINE : depth;
    fputc('{', stream);
    bool first = true;
    EACH_FIELD(field, shape) {
        if (field->omit_empty && !list_at(value + field->offset).count)
            continue;
        begin_member(stream, first, depth, NULL);
        first = false;
        fprintf(stream, depth == ONE_LINE ? "\"%s\":" : "\"%s\": ", field->key);
        write_value(stream, field->shape, value + field->offset, deeper(depth));
    }
    end_members(stream, '}', depth);
}

static void write_list(FILE *stream, const struct shape *shape, any_list list, int depth)
{
    bool keyed = shape->kind == SHAPE_DICTIONARY;
    if (!list.count || shape->item->kind == SHAPE_NUMBER || shape->item->kind == SHAPE_VALUES)
        depth = ONE_LINE;
    fputc(keyed ? '{' : '[', stream);
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * shape->item->size;
        begin_member(stream, i == 0, depth, keyed ? *(const char *const *)item : NULL);
        write_value(stream, shape->item, item, deeper(depth));
    }
    end_members(stream, keyed ? '}' : ']', depth);
}

static void write_values(FILE *stream, const struct values *values)
{
    fputc('[', stream);
    for (size_t i = 0; i < values->count; i++) {
        begin_member(stream, i == 0, ONE_LINE, NULL);
        write_number(stream, values->of[i]);
    }
    fputc(']', stream);
}

static void write_value(FILE *stream, const struct shape *shape, const char *value, int depth)
{
    if (is_null(shape, value)) {
        fputs("null", stream);
        return;
    }
    switch (shape->kind) {
    case SHAPE_NUMBER:
        write_number(stream, *(const double *)value);
        break;
    case SHAPE_INTEGER:
        fprintf(stream, "%" PRId64, *(const int64_t *)value);
        break;
    case SHAPE_BOOL:
        fputs(*(const bool *)value ? "true" : "false", stream);
        break;
    case SHAPE_TEXT:
        write_text(stream, *(const char *const *)value);
        break;
    case SHAPE_CODE:
        write_text(stream, shape->names[*(const unsigned int *)value]);
        break;
    case SHAPE_NAME:
        write_text(stream, **(const char *const *const *)value);
        break;
    case SHAPE_JSON:
        fputs(*(const char *const *)value, stream);
        break;
    case SHAPE_VALUES:
        write_values(stream, (const struct values *)value);
        break;
    case SHAPE_OBJECT:
        write_object(stream, shape, value, depth);
        break;
    case SHAPE_LIST:
    case SHAPE_DICTIONARY:
        write_list(stream, shape, list_at(value), depth);
        break;
    }
}

void shape_write(FILE *stream, const struct shape *shape, const void *value, bool one_line)
{
    write_value(stream, shape, value, one_line ? ONE_LINE : 0);
}

bool result_save(const struct result *result, const char *path, struct error *err)
{
    SCOPED_POOL(pool);
    struct output *output = output_open(pool, path, err);
    if (!output)
        return false;
    shape_write(output->stream, &result_shape, result, false);
    fputc('\n', output->stream);
    return output_commit(output, err);
}
