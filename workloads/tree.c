/* Writes a C project, the same each time, for a real make and compiler to build. */
#include "load.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char makefile[] = "all: $(patsubst %.c,%.o,$(wildcard *.c))\n"
                               "%.o: %.c\n"
                               "\t@cc -pipe -O1 -c $< -o $@\n";

static FILE *create(const char *name)
{
    FILE *file = fopen(name, "w");
    if (!file)
        die(name);
    return file;
}

static void finish(FILE *file)
{
    if (fclose(file) != 0)
        die("write");
}

/* Files differ tenfold in size, as a real project's do. */
static void write_source(FILE *file, uint64_t state)
{
    fputs("#include <stdlib.h>\n#include <string.h>\n\n", file);
    for (size_t function = 4 + random_below(&state, 36); function > 0; function--)
        fprintf(file,
                "unsigned long digest%zu(const char *text)\n{\n"
                "    unsigned long sum = %zu;\n"
                "    for (size_t i = 0; i < strlen(text); i++)\n"
                "        sum = text[i] & %zu ? sum * %zu + text[i] : sum ^ (sum >> %zu);\n"
                "    return sum + (unsigned long)atol(text);\n}\n\n",
                function, random_below(&state, 1000), 1 + random_below(&state, 63),
                3 + random_below(&state, 999), 1 + random_below(&state, 30));
}

int mode_tree(char **arguments)
{
    char name[64];
    if (!arguments[0] || chdir(arguments[0]) != 0)
        die("the folder for the tree");
    FILE *file = create("Makefile");
    fputs(makefile, file);
    finish(file);
    for (uint64_t unit = 0; unit < argument(arguments, 1, 100); unit++) {
        snprintf(name, sizeof name, "unit%" PRIu64 ".o", unit);
        unlink(name);
        snprintf(name, sizeof name, "unit%" PRIu64 ".c", unit);
        file = create(name);
        write_source(file, unit);
        finish(file);
    }
    return 0;
}
