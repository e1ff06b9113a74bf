/* The fleet's verdict for scripts. docs/history.md has the fields. */
#include "report/history.h"

#include "base/text.h"

#include <jansson.h>

static json_t *text_json(const char *text)
{
    SCOPED_POOL(pool);
    return text ? json_string(text_valid(pool, text)) : json_null();
}

static json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *texts_json(text_list texts)
{
    json_t *json = json_array();
    EACH(text, texts)
        json_array_append_new(json, text_json(*text));
    return json;
}

static json_t *step_json(const struct fleet_host *host, const struct step *step)
{
    const struct night *night = &host->nights.items[step->night];
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"host", text_json(host->name)},
        {"scenario", text_json(step->track->scenario)},
        {"variant", text_json(step->track->variant)},
        {"figure", text_json(step->track->name)},
        {"started", text_json(night->started)},
        {"revision", text_json(night->revision)},
        {"ratio", number_json(step->ratio.value)},
        {"low", number_json(step->ratio.low)},
        {"high", number_json(step->ratio.high)},
        {"before", number_json(step->before)},
        {"after", number_json(step->after)},
        {"against", text_json(step->against)},
        {"state", text_json(step_state_names[step->state])},
        {"other_figures", texts_json(step->other_figures)},
        {"changes", texts_json(step->changes)},
        {"result", text_json(night->path)},
        {"id", text_json(step->id)},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(json, members[i].key, members[i].value);
    return json;
}

void history_write_json(FILE *stream, const struct fleet_verdict *verdict)
{
    json_t *hosts = json_array();
    json_t *steps = json_array();
    EACH(host, verdict->hosts) {
        json_array_append_new(
            hosts,
            json_pack("{s:o, s:s, s:b, s:o, s:I, s:I, s:I}", "host", text_json(host->host->name),
                      "state", host_state_names[host->state], "stopped", host->has_stopped, "last",
                      text_json(host->last ? host->last->started : NULL), "results",
                      (json_int_t)host->nights, "figures", (json_int_t)host->figures, "watched",
                      (json_int_t)host->watched));
        EACH(step, host->steps)
            json_array_append_new(steps, step_json(host->host, step));
    }

    json_t *json = json_pack("{s:o, s:o, s:o}", "hosts", hosts, "steps", steps, "passed_over",
                             texts_json(verdict->passed_over));
    json_dumpf(json, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    fputc('\n', stream);
    json_decref(json);
}
