#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *err, enum status status, const char *format, ...)
{
    err->code = errno;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->status = status;
    err->quotation[0] = '\0';
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    char context[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    error_set(err, cause.status, "%s: %s", context, cause.message);
    error_quote(err, "%s", cause.quotation);
    err->code = cause.code;
}

void error_quote(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->quotation, sizeof err->quotation, format, args);
    va_end(args);
}
