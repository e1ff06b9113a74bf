#include "result/source.h"

/*
 * A parsed object takes over 200 bytes however little it holds, so a small file of hollow ones
 * could take all memory. The limit is on their density and not their number, so that a result of
 * any size opens. The shortest object that switchmark writes has over 20 bytes.
 */
#define LEAST_BYTES_PER_OBJECT 16
#define FREE_OBJECTS 10000

/* Counts the text on its way to the parser. */
struct meter {
    FILE *stream;
    size_t bytes;
    size_t solid_bytes; /* without the white space between values */
    size_t objects;     /* and empty lists */
    char previous;      /* solid byte */
    bool in_string;
    bool escaped;
};

static void count_byte(struct meter *meter, char byte)
{
    if (meter->in_string) {
        meter->in_string = meter->escaped || byte != '"';
        meter->escaped = !meter->escaped && byte == '\\';
        meter->solid_bytes++;
        return;
    }
    if ((unsigned char)byte <= ' ')
        return;

    if (byte == '{' || (byte == ']' && meter->previous == '['))
        meter->objects++;
    meter->in_string = byte == '"';
    meter->previous = byte;
    meter->solid_bytes++;
}

static bool is_hollow(const struct meter *meter)
{
    return meter->objects > FREE_OBJECTS + meter->solid_bytes / LEAST_BYTES_PER_OBJECT;
}

/* Ends the text early if it is hollow. */
static size_t read_metered(void *buffer, size_t size, void *context)
{
    struct meter *meter = context;
    if (is_hollow(meter))
        return 0;

    size_t count = fread(buffer, 1, size, meter->stream);
    for (size_t i = 0; i < count; i++)
        count_byte(meter, ((const char *)buffer)[i]);
    meter->bytes += count;
    return count;
}

static void release_json(void *json)
{
    json_decref(json);
}

json_t *source_parse(struct pool *pool, FILE *stream, const char *name, size_t *size_bytes,
                     struct error *err)
{
    struct meter meter = {.stream = stream};
    json_error_t problem;
    json_t *json = json_load_callback(read_metered, &meter, 0, &problem);

    /* jq spells a large real out as an integer, too long for 64 bits. */
    if (!json && json_error_code(&problem) == json_error_numeric_overflow &&
        fseek(stream, 0, SEEK_SET) == 0) {
        meter = (struct meter){.stream = stream};
        json = json_load_callback(read_metered, &meter, JSON_DECODE_INT_AS_REAL, &problem);
    }
    if (json) {
        pool_defer(pool, release_json, json);
        *size_bytes = meter.bytes;
        return json;
    }

    if (is_hollow(&meter))
        REJECT(err,
               "%s: not a switchmark result: it is past the limit of one object or empty list for "
               "each %d bytes",
               name, LEAST_BYTES_PER_OBJECT);
    else if (json_error_code(&problem) == json_error_premature_end_of_input)
        REJECT(err, "%s:%d: the JSON is truncated", name, problem.line);
    else
        REJECT(err, "%s:%d: not valid JSON: %s", name, problem.line, problem.text);
    return NULL;
}
