/* Writes text so that it stays text in each format. Invalid UTF-8 and controls become \xNN. */
#pragma once

#include "base/pool.h"

#include <stdio.h>

/* For HTML and XML, in content or in a quoted attribute. */
void write_markup_text(FILE *stream, const char *text);
void write_markdown_text(FILE *stream, const char *text);
/* For PDF, whose fonts may lack any letter past Latin-1. Each of those becomes U+NNNN. */
const char *text_for_print(struct pool *pool, const char *text);
/* Likewise, for LaTeX with T1 fonts, in a paragraph or a cell. */
void write_latex_text(FILE *stream, const char *text);
/* One field. What a spreadsheet would take for a formula gets an apostrophe first. */
void write_csv_text(FILE *stream, const char *text);
/* A comma, then the number, or nothing if it is not one. */
void write_csv_number(FILE *stream, double number);
/* Each with its quotes. */
void write_gnuplot_text(FILE *stream, const char *text);
void write_json_text(FILE *stream, const char *text);
