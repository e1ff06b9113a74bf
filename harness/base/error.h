/* The one way to fail: the lowest layer states the cause, callers add context, cli/ prints. */
#pragma once

#include <stdbool.h>

/* These are the process's exit codes too. */
enum status {
    STATUS_OK = 0,
    STATUS_REGRESSION = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_CANNOT_MEASURE = 3,
    STATUS_INCONCLUSIVE = 4,
};

#define QUOTATION_SIZE 3072

struct error {
    enum status status;
    int code; /* errno when it was set */
    /* Any caller may store this in a result, so it never holds what a user's command printed. */
    char message[4096];
    /* That goes here, as a clause to follow the message on the terminal alone. Often empty. */
    char quotation[QUOTATION_SIZE];
};

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void error_set(struct error *err, enum status status, const char *format, ...) PRINTF_LIKE(3);
/* Puts "CONTEXT: " before the message. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Adds a quotation to an error that has been set. CONTEXT keeps it. */
void error_quote(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_result(void)
{
    return false;
}

/* Each fills `err` and is false, so that a function can `return FAIL(...)`. %m names errno. */
#define REJECT(err, ...) (error_set(err, STATUS_BAD_INPUT, __VA_ARGS__), error_result())
#define FAIL(err, ...) (error_set(err, STATUS_CANNOT_MEASURE, __VA_ARGS__), error_result())
#define CONTEXT(err, ...) (error_prefix(err, __VA_ARGS__), error_result())
