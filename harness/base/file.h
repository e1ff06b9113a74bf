/* Reading whole files, and writing files that appear whole or not at all. */
#pragma once

#include "base/pool.h"

#include <stdio.h>
#include <sys/types.h>

struct bytes {
    char *data; /* followed by a NUL */
    size_t size;
};

/* Refuses a file of more than `limit` bytes. */
bool file_read(struct pool *pool, const char *path, size_t limit, struct bytes *bytes,
               struct error *err);
/* A kernel file's text less trailing white space, or NULL if it cannot be read. */
const char *file_text(struct pool *pool, const char *path);
/* The number at the start of a kernel file, or after `key` at the start of a line. NAN if none. */
double file_number(const char *path, const char *key);
/* The first bytes of a regular file, as text; empty for anything else. */
const char *file_beginning(struct pool *pool, const char *path, size_t size);
/* Whether both exist, and are one file. `right` may be NULL. */
bool file_is_same(const char *left, const char *right);
/* The absolute path with every link followed. Unlike realpath(), it need not exist yet. */
const char *file_resolve(struct pool *pool, const char *path);
/* Whether `inner` is `outer` or lies beneath it, once all links are followed. */
bool file_is_within(const char *inner, const char *outer);
/* The names in a folder, in no order. Empty if it cannot be read. */
text_list file_list(struct pool *pool, const char *folder);
/* The sorted paths that match a shell pattern. */
text_list file_glob(struct pool *pool, const char *pattern);
/* The path of the program that exec would run from `directory` (NULL: this one), or NULL. */
const char *file_find_program(struct pool *pool, const char *name, const char *directory);

/* Who ran sudo, if this process is root by way of it. */
bool invoking_user(uid_t *uid, gid_t *gid);
/* Creates one, for the invoking user, that must not exist yet. Sets errno if it fails. */
bool file_create_directory(const char *path);
/* Creates missing parents too. What it creates belongs to the invoking user. */
bool file_make_directory(const char *path, struct error *err);
/* Makes this command a file's or folder's only writer until `pool` dies, or refuses. */
bool file_lock(struct pool *pool, const char *path, struct error *err);
/* Removes the directory, and all in it, when `pool` dies. */
void pool_tree(struct pool *pool, const char *path);
/* Creates an empty private file in TMPDIR, which stays. NULL on failure. */
const char *file_reserve_temporary(struct pool *pool, const char *stem, const char *suffix);
/* A private directory that is removed with `pool`. */
const char *file_temporary_directory(struct pool *pool, struct error *err);
/* A file with no name, open for writing and reading until `pool` dies. NULL on failure. */
FILE *file_temporary(struct pool *pool, struct error *err);
/* Closes the stream, unless it is NULL, when `pool` dies. Returns it. */
FILE *pool_stream(struct pool *pool, FILE *stream);
/* Whether it is a pipe whose other end has been closed, as by `head`. */
bool stream_has_no_reader(FILE *stream);
/* False, with errno set, if a write to it has failed. Having no reader is no failure. */
bool stream_flush(FILE *stream);

/* A file being written beside its final name. NULL or "-" is standard output. */
struct output {
    FILE *stream;
    const char *path;
    const char *temporary; /* NULL when writing straight to a pipe or device */
};

/* Unless it is committed, the output is discarded with `pool`. */
struct output *output_open(struct pool *pool, const char *path, struct error *err);
bool output_commit(struct output *output, struct error *err);
/* Creates a file, for the invoking user, that must not exist yet. Returns its descriptor or -1. */
int file_create(const char *path);
