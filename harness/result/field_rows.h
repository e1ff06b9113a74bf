/* What the tables of fields are written with. */
#pragma once

#include "result/fields.h"

static const struct shape number = {.kind = SHAPE_NUMBER, .size = sizeof(double)};
static const struct shape integer = {.kind = SHAPE_INTEGER, .size = sizeof(int64_t)};
static const struct shape boolean = {.kind = SHAPE_BOOL, .size = sizeof(bool)};
static const struct shape text = {.kind = SHAPE_TEXT, .size = sizeof(char *)};
static const struct shape json = {.kind = SHAPE_JSON, .size = sizeof(char *)};
static const struct shape values = {.kind = SHAPE_VALUES, .size = sizeof(struct values)};
static const struct shape name_of = {.kind = SHAPE_NAME, .size = sizeof(void *)};

#define CODE_OF(table)                                                                             \
    (const struct shape)                                                                           \
    {                                                                                              \
        .kind = SHAPE_CODE, .names = (table)                                                       \
    }
#define LIST_OF(element)                                                                           \
    (const struct shape)                                                                           \
    {                                                                                              \
        .kind = SHAPE_LIST, .item = &(element)                                                     \
    }
#define DICTIONARY_OF(element)                                                                     \
    (const struct shape)                                                                           \
    {                                                                                              \
        .kind = SHAPE_DICTIONARY, .item = &(element)                                               \
    }
/* Each table first defines OWNER as its struct. */
#define OBJECT(...)                                                                                \
    .kind = SHAPE_OBJECT, .size = sizeof(OWNER), .fields = (const struct field[])                  \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }
#define KEY(name, member, type)                                                                    \
    {                                                                                              \
        .key = (name), .offset = offsetof(OWNER, member), .shape = &type                           \
    }
#define FIELD(member, type)                                                                        \
    {                                                                                              \
        .key = #member, .offset = offsetof(OWNER, member), .shape = &type                          \
    }
#define REQUIRED(member, type)                                                                     \
    {                                                                                              \
        .key = #member, .offset = offsetof(OWNER, member), .shape = &type, .required = true        \
    }
#define IF_ANY(member, type)                                                                       \
    {                                                                                              \
        .key = #member, .offset = offsetof(OWNER, member), .shape = &type, .omit_empty = true      \
    }

#define CONCLUDED(member, type)                                                                    \
    {                                                                                              \
        .key = #member, .offset = offsetof(OWNER, member), .shape = &type, .concluded = true       \
    }
#define FIGURES(home)                                                                              \
    {                                                                                              \
        .key = "", .figures = (home)                                                               \
    }
