#include "result/store.h"

#include "base/file.h"
#include "base/text.h"
#include "result/migrate.h"
#include "result/skim.h"
#include "result/source.h"

#include <stdlib.h>
#include <sys/stat.h>

/* A pipe may never end. A file does, so it may have any size. */
#define PIPE_LIMIT ((size_t)128 << 20)
/*
 * A record takes its whole struct, however few fields the file gives it. The most that switchmark
 * writes is a struct values, of 40 bytes, for the four bytes "[0],".
 */
#define MOST_GROWTH 16
#define FREE_BYTES ((size_t)4 << 20)

struct reader {
    struct pool *pool;
    struct error *err;
    size_t room_bytes; /* left for records */
};

static bool take_room(struct reader *reader, size_t bytes)
{
    if (bytes > reader->room_bytes)
        return REJECT(reader->err,
                      "its records are so empty that they would take over %d times the file's "
                      "size, which is the limit",
                      MOST_GROWTH);
    reader->room_bytes -= bytes;
    return true;
}

static bool read_value(struct reader *reader, const struct shape *shape, json_t *json, char *value);

static bool read_object(struct reader *reader, const struct shape *shape, json_t *json, char *value)
{
    EACH_FIELD(field, shape) {
        json_t *member = field->concluded ? NULL : json_object_get(json, field->key);
        if (field->required && (!member || json_is_null(member)))
            return REJECT(reader->err, "\"%s\" is missing", field->key);
        if (member && !read_value(reader, field->shape, member, value + field->offset))
            return CONTEXT(reader->err, "%s", field->key);
    }
    return true;
}

static bool read_list(struct reader *reader, const struct shape *shape, json_t *json, char *list)
{
    const struct shape *item = shape->item;
    size_t count = json_array_size(json);
    if (!take_room(reader, count * item->size))
        return false;

    char *items = count ? list_extend(reader->pool, list, item->size, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        json_t *member = json_array_get(json, i);
        if (json_is_null(member) && (item->kind == SHAPE_OBJECT || item->kind == SHAPE_TEXT))
            return REJECT(reader->err, "item %zu is null", i);
        if (!read_value(reader, item, member, shape_blank(item, items + i * item->size)))
            return CONTEXT(reader->err, "item %zu", i);
    }
    return true;
}

static bool read_dictionary(struct reader *reader, const struct shape *shape, json_t *json,
                            char *list)
{
    const char *key = NULL;
    json_t *member = NULL;
    if (!take_room(reader, json_object_size(json) * shape->item->size))
        return false;

    json_object_foreach(json, key, member) {
        char *item = shape_blank(shape->item, list_add(reader->pool, list, shape->item->size));
        *(const char **)item = pool_strdup(reader->pool, key);
        if (!read_value(reader, shape->item, member, item))
            return CONTEXT(reader->err, "%s", key);
    }
    return true;
}

static bool read_values(struct reader *reader, json_t *json, struct values *values)
{
    if (json_array_size(json) > METRIC_MAX)
        return REJECT(reader->err, "more than %d metrics", METRIC_MAX);
    values->count = json_array_size(json);
    for (size_t i = 0; i < values->count; i++) {
        json_t *member = json_array_get(json, i);
        if (!json_is_number(member) && !json_is_null(member))
            return REJECT(reader->err, "item %zu is not a number", i);
        values->of[i] = json_is_null(member) ? NAN : json_number_value(member);
    }
    return true;
}

static bool read_integer(struct reader *reader, json_t *json, int64_t *value)
{
    double number = json_number_value(json);
    if (json_is_real(json) && (number != rint(number) || fabs(number) >= 0x1p63))
        return REJECT(reader->err, "not a whole number");
    *value = json_is_real(json) ? (int64_t)number : json_integer_value(json);
    return true;
}

static bool read_code(struct reader *reader, const struct shape *shape, json_t *json,
                      unsigned int *code)
{
    for (*code = 1; shape->names[*code]; ++*code)
        if (text_equal(shape->names[*code], json_string_value(json)))
            return true;
    return REJECT(reader->err, "\"%s\" is not a value that it can have", json_string_value(json));
}

static const char *json_text(struct pool *pool, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    pool_defer(pool, free, text);
    return text;
}

#define TYPE(json_type) (1U << (json_type))

static bool read_value(struct reader *reader, const struct shape *shape, json_t *json, char *value)
{
    static const struct {
        unsigned int types;
        const char *name;
    } expected[] = {
        [SHAPE_NUMBER] = {TYPE(JSON_REAL) | TYPE(JSON_INTEGER), "a number"},
        [SHAPE_INTEGER] = {TYPE(JSON_REAL) | TYPE(JSON_INTEGER), "a whole number"},
        [SHAPE_BOOL] = {TYPE(JSON_TRUE) | TYPE(JSON_FALSE), "true or false"},
        [SHAPE_TEXT] = {TYPE(JSON_STRING), "a string"},
        [SHAPE_CODE] = {TYPE(JSON_STRING), "a string"},
        [SHAPE_JSON] = {TYPE(JSON_OBJECT), "an object"},
        [SHAPE_VALUES] = {TYPE(JSON_ARRAY), "an array"},
        [SHAPE_OBJECT] = {TYPE(JSON_OBJECT), "an object"},
        [SHAPE_LIST] = {TYPE(JSON_ARRAY), "an array"},
        [SHAPE_DICTIONARY] = {TYPE(JSON_OBJECT), "an object"},
    };
    if (json_is_null(json))
        return true;
    if (!(expected[shape->kind].types & TYPE(json_typeof(json))))
        return REJECT(reader->err, "not %s", expected[shape->kind].name);
    switch (shape->kind) {
    case SHAPE_NUMBER:
        *(double *)value = json_number_value(json);
        return true;
    case SHAPE_INTEGER:
        return read_integer(reader, json, (int64_t *)value);
    case SHAPE_BOOL:
        *(bool *)value = json_is_true(json);
        return true;
    case SHAPE_TEXT:
        *(const char **)value = pool_strdup(reader->pool, json_string_value(json));
        return true;
    case SHAPE_CODE:
        return read_code(reader, shape, json, (unsigned int *)value);
    case SHAPE_JSON:
        *(const char **)value = json_text(reader->pool, json);
        return true;
    case SHAPE_VALUES:
        return read_values(reader, json, (struct values *)value);
    case SHAPE_OBJECT:
        return read_object(reader, shape, json, value);
    case SHAPE_LIST:
        return read_list(reader, shape, json, value);
    default:
        return read_dictionary(reader, shape, json, value);
    }
}

/* Reports index these tables by variant and by metric. */
static bool row_fits(const struct scenario_result *scenario, struct values truth,
                     values_list attributed)
{
    bool fits = truth.count && truth.count == scenario->metrics.count &&
                attributed.count == scenario->variants.count;
    EACH(values, attributed)
        fits = fits && values->count == truth.count;
    return fits;
}

static bool check_tables(const struct scenario_result *scenario, struct error *err)
{
    if (scenario->metrics.count > METRIC_MAX)
        return REJECT(err, "more than %d metrics", METRIC_MAX);
    EACH(row, scenario->processes)
        if (!row_fits(scenario, row->truth, row->attributed))
            return REJECT(err, "process row %td does not have a value for each variant and metric",
                          row - scenario->processes.items);
    EACH(row, scenario->cgroups)
        if (!row_fits(scenario, row->truth, row->attributed))
            return REJECT(err, "cgroup row %td does not have a value for each variant and metric",
                          row - scenario->cgroups.items);
    EACH(round, scenario->rounds)
        if (round->background_truth.count &&
            !row_fits(scenario, round->background_truth, round->background_attributed))
            return REJECT(err,
                          "a round's background does not have a value for each variant and metric");
    EACH(round, scenario->rounds)
        EACH(point, round->load)
            if (point->attributed_ns.count != scenario->variants.count)
                return REJECT(err, "a load point does not have a value for each variant");
    return true;
}

bool result_read(struct pool *pool, FILE *stream, const char *name, struct result *result,
                 struct error *err)
{
    SCOPED_POOL(scope);
    size_t size_bytes = 0;
    json_t *json = source_parse(scope, stream, name, &size_bytes, err);
    if (!json)
        return false;

    double schema = json_number_value(json_object_get(json, "schema"));
    if (schema < 1)
        return REJECT(err, "%s: not a switchmark result: it has no \"schema\" number", name);
    if (schema > RESULT_SCHEMA)
        return REJECT(
            err,
            "%s: schema %.0f is newer than the %d that this switchmark reads; upgrade switchmark",
            name, schema, RESULT_SCHEMA);
    migrate_json(json, schema);

    struct reader reader = {pool, err, FREE_BYTES + MOST_GROWTH * size_bytes};
    if (!read_value(&reader, &result_shape, json, shape_blank(&result_shape, result)))
        return CONTEXT(err, "%s: not a valid switchmark result", name);
    EACH(scenario, result->scenarios)
        if (!check_tables(scenario, err))
            return CONTEXT(err, "%s: scenario %s", name, scenario->name);
    return true;
}

/* Reads a pipe or device to its end first, since parsing takes far more memory than the text. */
static FILE *open_result(struct pool *pool, const char *path, struct error *err)
{
    struct stat status;
    struct bytes piped;
    bool is_pipe = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_pipe && !file_read(pool, path, PIPE_LIMIT, &piped, err))
        return NULL;

    FILE *stream = is_pipe ? fmemopen(piped.data, piped.size, "r") : fopen(path, "re");
    if (!stream)
        REJECT(err, "%s: %m", path);
    return pool_stream(pool, stream);
}

bool result_load(struct pool *pool, const char *path, struct result *result, struct error *err)
{
    SCOPED_POOL(scope);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        path = pool_printf(scope, "%s/result.json", path);

    FILE *stream = open_result(scope, path, err);
    return stream && result_read(pool, stream, path, result, err);
}

/* Whether a caveat of its rests on what the skimming dropped. */
static bool lacks_evidence(const struct variant_result *variant)
{
    EACH(program, variant->programs)
        if (variant->sha256 && program->work.missed_work && !program->work.lines.count)
            return true;
    return variant->agent.by_cgroup;
}

/* An earlier schema has figures to be worked out from them. */
static bool needs_amounts(const struct result *result)
{
    bool needs = result->schema < RESULT_SCHEMA;
    EACH(scenario, result->scenarios)
        EACH(variant, scenario->variants)
            needs = needs || lacks_evidence(variant);
    return needs;
}

/* What fails is read again whole, so that the message has the right line. */
bool result_load_figures(struct pool *pool, const char *path, struct result *result,
                         struct error *err)
{
    SCOPED_POOL(scope);
    struct bytes text;
    if (!file_read(scope, path, PIPE_LIMIT, &text, err))
        return result_load(pool, path, result, err);

    skim_result(&text);
    FILE *stream = pool_stream(scope, fmemopen(text.data, text.size, "r"));
    return (stream && result_read(pool, stream, path, result, err) && !needs_amounts(result)) ||
           result_load(pool, path, result, err);
}
